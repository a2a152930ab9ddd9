// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Cutting a function's machine code into basic blocks. Only a program that calls these functions
 * needs to link $(OPCODES_LIBS).
 */
#pragma once

#include "libdebuginfo/code_view.h"

enum op_instruction_kind {
	OP_INSTRUCTION_CALL,
	OP_INSTRUCTION_RETURN, /* or a trap */
	OP_INSTRUCTION_BRANCH, /* a jump of any other kind */
	OP_INSTRUCTION_PADDING, /* a no-op, or data among the code */
	OP_INSTRUCTION_PLAIN,
};

struct op_block_instruction {
	uint64_t address;
	uint64_t target; /* the address that a call or a branch names, or else 0 */
	uint32_t size;
	enum op_instruction_kind kind;
	bool starts_block;
};

typedef OP_ARRAY(struct op_block_instruction) op_block_instructions;

/** It holds a disassembler, so keep only one open: see disassemble.h. */
struct op_block_reader;

/**
 * @view must outlive *@ret, and gains the names of PLT stubs. Fails with ENOTSUP if the branches of
 * the binary's architecture are not known.
 */
int op_block_reader_open(struct op_code_view *view, struct op_error *err,
			 struct op_block_reader **ret);
void op_block_reader_close(struct op_block_reader *reader);
OP_DEFINE_CLEANUP(struct op_block_reader, op_block_reader_close)

/**
 * Replace @code with the instructions of @function, or with none if the file lacks its bytes. A
 * block starts after each branch or return, and at each branch's target. A call does not end one.
 * Jump tables are not read, so a case that the one before it falls into starts no block.
 */
int op_block_reader_read(struct op_block_reader *reader, const struct op_code_mark *function,
			 struct op_error *err, op_block_instructions *code);
