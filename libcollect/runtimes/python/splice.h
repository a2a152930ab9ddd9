// SPDX-License-Identifier: GPL-2.0-or-later
/* Places the Python frames that were copied at a sample among its native ones. */
#pragma once

#include "libcollect/runtimes/python/build.h"

/* In both of these, @process's `build` is a struct op_python_build. */

/** Is a call of the evaluator among the native frames? */
bool op_python_is_evaluating(const struct op_runtime_process *process,
			     struct op_runtime_stack *stack);

void op_python_splice(struct op_runtime_process *process, struct op_runtime_stack *stack);
