// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding the definitions of a function or variable by its name in the source, and reading a
 * binary's entry point, loader and soname.
 */
#pragma once

#include <limits.h>

#include "libimage/binary.h"

enum op_definition_kind {
	OP_DEFINES_FUNCTION,
	OP_DEFINES_THUMB_FUNCTION,
	OP_DEFINES_IFUNC, /* the address is that of the code that chooses the function */
	OP_DEFINES_FRAGMENT, /* NAME.part.N: what is left of a function whose start was inlined */
	OP_DEFINES_VARIABLE,
	OP_DEFINES_THREAD_LOCAL,
};

struct op_definition {
	enum op_definition_kind kind;
	/*
	 * Addresses are link-time ones. A function's is that of the first instruction that runs
	 * exactly once in every call.
	 */
	uint64_t address, size;
	bool is_global;
};

typedef OP_ARRAY(struct op_definition) op_definitions;

/**
 * Fill the empty @ret, each address once, with the symbols called @name and the compiler's
 * renamings of them, such as NAME.constprop.0. The tables are those of op_binary_name_keys().
 */
int op_binary_definitions(struct op_binary *binary, const char *name, struct op_error *err,
			  op_definitions *ret);

/** The link-time address at which a program starts. */
uint64_t op_binary_entry(const struct op_binary *binary);

/* These copy the path of the dynamic loader, and the soname. False if the binary has none. */
bool op_binary_loader(const struct op_binary *binary, char ret[PATH_MAX]);
bool op_binary_soname(const struct op_binary *binary, char ret[PATH_MAX]);
