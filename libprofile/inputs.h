// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening what a profile specification names. Every kind of stored data is chosen here. */
#pragma once

#include "libformat/spec.h"

typedef OP_ARRAY(struct op_input *) op_inputs;

/** Append to @inputs, which starts zeroed. @notices must outlive them. */
int op_inputs_open(const struct op_spec *spec, const char *session_dir,
		   const struct op_notices *notices, struct op_error *err, op_inputs *inputs);
void op_inputs_close(op_inputs *inputs);
