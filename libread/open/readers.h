// SPDX-License-Identifier: GPL-2.0-or-later
/* What this build can read. host_readers.c or device_readers.c defines it. */
#pragma once

#include "libformat/session/session.h"
#include "libformat/spec/spec.h"
#include "libread/input_kinds.h"

struct op_readers {
	const struct op_input_kind *const *kinds; /* for op_inputs_open_as() */
	op_session_opener *open_session;
	int (*open_fleet)(const struct op_spec *spec, const struct op_open_options *options,
			  struct op_error *err, op_inputs *inputs);
};

extern const struct op_readers op_readers;
