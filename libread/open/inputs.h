// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the inputs that a path or a profile specification names, whatever their kind. */
#pragma once

#include "libformat/spec/spec.h"
#include "libread/input_kinds.h"

/** Append what @path holds, of any known kind, to @inputs. "-" is standard input. */
int op_inputs_open_path(const char *path, const struct op_open_options *options,
			struct op_error *err, op_inputs *inputs);

/**
 * Append the fleet, archives or sessions that @spec names to @inputs, which starts zeroed. The
 * `sessions` of @options is ignored in favour of the specification's.
 */
int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs);
