// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions that each line of a binary calls, for LLVM's sample profile. */
#pragma once

#include "libdebuginfo/basic_blocks.h"
#include "opexport/formats/llvm_records.h"
#include "opexport/formats/sampled_binaries.h"

/** A call, or a jump that ran and may have left its function. */
struct llvm_call_site {
	uint64_t start, end; /* of the instruction */
	uint64_t count;
	const struct op_code_mark *callee; /* NULL if it is indirect */
	uint32_t line; /* the index of its record */
	bool is_jump;
};

/** Set `file` and `records`, and leave the rest zeroed. */
struct llvm_targets {
	const struct sampled_code *file;
	struct llvm_records *records;
	OP_ARRAY(struct llvm_call_site) sites;
	struct op_dict callees; /* by the address of their symbol */
};

void llvm_targets_deinit(struct llvm_targets *targets);

/** Note that @function was entered @entries times, on the scale of the records' counts. */
int llvm_targets_add_function(struct llvm_targets *targets, const struct op_code_mark *function,
			      uint64_t entries, struct op_error *err);

/**
 * If @instruction, of @function, calls or jumps to the start of a function, add that to the record
 * @line with @count. An indirect one is only noted, and any other instruction is ignored.
 */
int llvm_targets_add_site(struct llvm_targets *targets, const struct op_code_mark *function,
			  const struct op_block_instruction *instruction, uint32_t line,
			  uint64_t count, struct op_error *err);

/** After the last function: give the indirect calls the targets that the sampled stacks show. */
int llvm_targets_add_indirect(struct llvm_targets *targets, struct op_error *err);
