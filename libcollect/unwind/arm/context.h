// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the code around an address says about it, which its own bytes cannot. Addresses are
 * link-time ones, with bit 0 set for Thumb code.
 */
#pragma once

#include "libcollect/unwind/arm/instruction.h"
#include "libcollect/unwind/walk.h"

void op_arm_fetch(struct op_code_reader *reader, uint32_t address, struct op_arm_instruction *ret);

/**
 * Set bit 0 of a sampled *@pc if its code is Thumb, which perf_event does not say. False if the
 * code leaves that in doubt.
 */
bool op_arm_find_instruction_set(struct op_code_reader *reader, uint32_t *pc);

/** Does a call end at @address? */
bool op_arm_follows_call(struct op_code_reader *reader, uint32_t address);

/**
 * Is the call that ends at @address one of __aeabi_read_tp()? Code for processors before ARMv6K
 * may make that call in the middle of a prologue.
 */
bool op_arm_follows_thread_pointer_call(struct op_code_reader *reader, uint32_t address);

/**
 * Is @pc amid conditional instructions that have moved the stack pointer, if they ran? A sample has
 * no flags to say whether they did.
 */
bool op_arm_is_in_conditional_epilogue(struct op_code_reader *reader, uint32_t pc);

/** Is the bx of @reg at @address a computed goto, rather than a tail call? */
bool op_arm_is_computed_goto(struct op_code_reader *reader, uint32_t address, uint32_t reg);

/** How many entries the table of a tbb or tbh, at @table, is known to have. It is at least 1. */
uint32_t op_arm_count_cases(struct op_code_reader *reader, uint32_t table);

/** The words that a stretch of code uses as data. Zeroed, it is ready to use. */
struct op_arm_literals {
	uint32_t start, searched_to;
	uint8_t is_data[512]; /* a bit for each word from `start` on */
};

/** Does data start at @address, after any padding? So it may after a call that never returns. */
bool op_arm_starts_literals(struct op_code_reader *reader, struct op_arm_literals *literals,
			    uint32_t address);
