// SPDX-License-Identifier: GPL-2.0-or-later
/* The union of an image's name lists, and the function that each key falls in. */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"
#include "libutil/array.h"

enum { OP_MAX_CANDIDATES = 8 };

struct op_function {
	uint64_t start, size; /* in keys */
	const char *name; /* mangled; NULL where different names claim these keys */
	/* Only then: the first OP_MAX_CANDIDATES of them in strcmp() order, and a NULL. */
	const char *const *candidates;
};

struct op_function_span {
	uint64_t start, end;
	const struct op_function *function;
};

/** A zeroed one is empty. */
struct op_functions {
	OP_ARRAY(struct op_function) all;
	size_t distinct; /* how many there were when repeats were last dropped */
	OP_ARRAY(struct op_function_span) spans; /* sorted and disjoint */
};

/** @name's text is borrowed. False when memory runs out. */
bool op_functions_add(struct op_functions *functions, const struct op_name *name);

/** Why a key can have several names. Unless it is for nesting or aliases, no name is picked. */
enum op_name_conflicts {
	OP_NAMES_ALIASED,
	OP_NAMES_RENAMED, /* files that differ only in their symbols have one identity */
	OP_NAMES_REWRITTEN, /* the keys held different code at different times */
};

/** Call once, after the last addition. False when memory runs out. */
bool op_functions_index(struct op_functions *functions, enum op_name_conflicts conflicts,
			struct op_arena *arena);

/** The span that holds @key, or NULL. */
const struct op_function_span *op_functions_find(const struct op_functions *functions,
						 uint64_t key);

void op_functions_deinit(struct op_functions *functions);
