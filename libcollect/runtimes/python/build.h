// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known of one program or library that holds CPython. */
#pragma once

#include "libcollect/runtimes/python/table.h"
#include "libcollect/runtimes/runtime.h"

/** The function that runs bytecode. */
#define OP_PYTHON_EVALUATOR "_PyEval_EvalFrameDefault"

struct op_python_build {
	const struct op_python_table *table;
	/* The evaluator, and the part that the compiler moved out of it, if that has a symbol. */
	struct op_runtime_symbol evaluator[2];
};

/** The table of Python 3.@minor, or NULL. */
const struct op_python_table *op_python_table_of(uint64_t minor);

/** Fails with ENOTSUP if there is no table for @file. */
int op_python_build_read(const struct op_runtime_file *file, struct op_error *err,
			 struct op_python_build *ret);
