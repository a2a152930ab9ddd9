// SPDX-License-Identifier: GPL-2.0-or-later
/* Estimating how often each line of a function ran, from the samples in its basic blocks. */
#pragma once

#include "libdebuginfo/function_source.h"
#include "opexport/formats/llvm_targets.h"

struct llvm_function {
	const struct sampled_function *samples;
	const op_block_instructions *code;
	const struct op_function_source *source; /* with a place for each instruction */
};

/** Can LLVM's profile describe the lines of @scope? That takes its name and its first line. */
bool llvm_scope_is_usable(const struct op_source_scope *scope);

/** Add @function, whose own scope must be usable, to @targets and to its `records`. */
int llvm_count_function(const struct llvm_function *function, struct op_error *err,
			struct llvm_targets *targets);
