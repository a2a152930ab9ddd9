// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The source of one function's code in the compiler's own terms: linkage names, the lines that
 * declare functions, and discriminators. Addresses are those of op_binary_key_address().
 */
#pragma once

#include "libdebuginfo/lines.h"

struct op_source_position {
	uint32_t line; /* 0 for code that has none */
	uint32_t discriminator; /* as DWARF has it: each compiler has its own encoding */
};

/** The function itself, or one inlined call in it. */
struct op_source_scope {
	const char *function; /* the linkage name, or else the plain one, or NULL */
	uint32_t declaration_line; /* 0 if it is not known */
	/* These two are set only in an inlined call. */
	uint32_t parent; /* a smaller index */
	struct op_source_position call;
};

struct op_source_place {
	uint32_t scope; /* the innermost */
	struct op_source_position position;
};

/** A zeroed one is empty, and one may be filled many times. Its strings last as the lines do. */
struct op_function_source {
	OP_ARRAY(struct op_source_scope) scopes; /* the function itself comes first */
	OP_ARRAY(struct op_source_place) places; /* one for each address */
	uint64_t entry; /* where the function starts, if its code is in several parts */
	uint32_t namesake; /* as in struct op_inlined_call */
	const char *producer; /* the compiler's description of itself, or "" */
};

/**
 * Describe the @count sorted @addresses, which lie in one function. If the debug information has no
 * function at the first of them, `scopes` and `places` are left empty.
 */
int op_function_source_read(struct op_lines *lines, const uint64_t *addresses, size_t count,
			    struct op_error *err, struct op_function_source *source);
void op_function_source_deinit(struct op_function_source *source);

/** Does any line in the compilation unit of @address have a discriminator? */
bool op_unit_has_discriminators(struct op_lines *lines, uint64_t address);
