// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Works out a frame's layout from the machine code, by following its branches and adding up what
 * they do to the stack. Addresses are link-time ones. Each function reads a bounded amount of code.
 */
#pragma once

#include "libcollect/unwind/arch.h"
#include "libcollect/unwind/layout.h"
#include "libimage/elf/elf_file.h"

/** Reads an image's code, a block at a time. Set `arch` and `elf`, and zero the rest. */
struct op_code_reader {
	const struct op_arch *arch;
	const struct op_elf *elf;
	/* For code in no file, this reads `block` from `start` on, and sets `len`. */
	void (*fill)(struct op_code_reader *reader);
	uint64_t start;
	size_t len;
	bool failed; /* the file could not be read, so what was concluded must not be kept */
	uint8_t block[1024];
};

/** Up to OP_MAX_INSTRUCTION_BYTES from @address on, or none if it is in no executable segment. */
struct op_cursor op_code_at(struct op_code_reader *reader, uint64_t address);

/** The layout at @pc, from the code that leads from there to the function's return. */
struct op_layout op_walk_to_return(struct op_code_reader *reader, uint64_t pc, bool after_call);

/** The layout at @pc, from the code that leads there from @entry. */
struct op_layout op_walk_from_entry(struct op_code_reader *reader, uint64_t entry, uint64_t pc);

/** Might the function at @entry hand its return address to other code, by an indirect jump? */
bool op_walk_may_jump_away(struct op_code_reader *reader, uint64_t entry);

/** The kind of call that ends at @address, or OP_FLOW_STOP. A direct one sets *@target. */
enum op_flow op_find_call_before(struct op_code_reader *reader, uint64_t address, uint64_t *target);

/** Count the direct calls of @callee from @start up to @end. *@last gets the last one's end. */
size_t op_count_calls(struct op_code_reader *reader, uint64_t start, uint64_t end, uint64_t callee,
		      uint64_t *last);
