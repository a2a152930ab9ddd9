// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening what a profile specification names. */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/input_kinds.h"

/** Append what @path holds, of any known kind, to @inputs. "-" is standard input. */
int op_inputs_open_path(const char *path, const struct op_open_options *options,
			struct op_error *err, op_inputs *inputs);

/** Append to @inputs, which starts zeroed. The specification gives the options' `sessions`. */
int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs);
