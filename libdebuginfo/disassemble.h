// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Disassembling instructions in objdump's notation. Only a program that calls these functions needs
 * to link $(OPCODES_LIBS).
 */
#pragma once

#include "libdebuginfo/code_view.h"
#include "libdebuginfo/demangle.h"

/** libopcodes has global state, so keep only one disassembler open, and use it from one thread. */
struct op_disassembler;

struct op_disassembly_options {
	/* The list that objdump's -M takes, or NULL. Items for other architectures are ignored. */
	const char *dialect;
	enum op_demangle_mode demangle; /* of the names of branch targets */
};

/** Does any architecture of this libopcodes take @option, an item of a dialect? */
bool op_disassembler_knows(const char *option);

/**
 * @view and @options must outlive *@ret. The names of PLT stubs are added to @view.
 * Fails with ENOTSUP if this libopcodes lacks the architecture.
 */
int op_disassembler_open(struct op_code_view *view, const struct op_disassembly_options *options,
			 struct op_error *err, struct op_disassembler **ret);
void op_disassembler_close(struct op_disassembler *self);

/** The name of the binary's file format, such as "elf64-x86-64". */
const char *op_disassembler_format(const struct op_disassembler *self);

/** The pointers are valid until the next op_disassemble(). */
struct op_instruction {
	size_t size; /* at least 1 */
	const char *text; /* it may have tabs; the names in it are escaped */
	const char *bytes; /* in hex, grouped as the architecture does */
	uint64_t operand_address; /* the address that the text names, such as a jump's; or 0 */
};

/** Decode the instruction, or the data among the code, at @address in @section. */
int op_disassemble(struct op_disassembler *self, const struct op_code_section *section,
		   uint64_t address, struct op_error *err, struct op_instruction *ret);
