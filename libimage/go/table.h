// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The function table of a Go program (.gopclntab), from Go 1.16 on. It is read a piece at a time,
 * and may be hostile. Addresses are link-time ones.
 */
#pragma once

#include "libimage/go/module.h"

enum { OP_GO_MAX_NAME = 16384 };

/** It owns nothing, and needs no release. Use each from one thread at a time. */
struct op_go_table {
	struct op_go_reader reader;
	struct op_go_module module;
};

/** False if @elf, which must outlive @table, has no table in a known format. */
bool op_go_table_init(struct op_go_table *table, const struct op_elf *elf);

/** Go 1.16 sets no flags. */
enum op_go_function_flag {
	OP_GO_OUTERMOST = 1 << 0, /* TOPFRAME: its stack has no caller */
	OP_GO_WRITES_SP = 1 << 1, /* SPWRITE: it may switch stacks, which no frame size describes */
	OP_GO_ASSEMBLY = 1 << 2, /* from Go 1.18 */
};

struct op_go_function {
	uint64_t start, size;
	uint8_t flags;
	/* Not 0 in wrappers and the runtime's special functions. Each release numbers them anew. */
	uint8_t id;

	/* The rest is for table.c. */
	uint32_t name, frame_sizes, files, lines, first_file;
	uint64_t arrays; /* the address of the offsets of the other values, and then of the data */
	uint32_t value_count;
	uint8_t data_count;
};

/** Find the function that holds @address. The padding between functions is in none. */
bool op_go_function_at(struct op_go_table *table, uint64_t address, struct op_go_function *ret);

/** Copy as much of the name as fits in @size bytes. Returns the length copied, or 0. */
size_t op_go_function_name(struct op_go_table *table, const struct op_go_function *function,
			   char *ret, size_t size);

/**
 * How far the stack pointer is below its value at @function's start, when the instruction at
 * @address is about to run. False if the table does not say, as for C code.
 */
bool op_go_frame_size(struct op_go_table *table, const struct op_go_function *function,
		      uint64_t address, uint32_t *ret);

/**
 * The source line of @address, or 0 if it has none. In inlined code, it is the innermost line. As
 * much of the file's path as fits in @size bytes goes to @file.
 */
uint32_t op_go_source_line(struct op_go_table *table, const struct op_go_function *function,
			   uint64_t address, char *file, size_t size);

/**
 * If @address is in inlined code, copy the innermost callee's name to @name, and set *@site to an
 * address that stands for the call: it has the call's line, and lies in the caller's code.
 */
bool op_go_inlined_call(struct op_go_table *table, const struct op_go_function *function,
			uint64_t address, char *name, size_t size, uint64_t *site);
