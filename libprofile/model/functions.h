// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An index from an image's keys to its functions, built from all the name lists that were saved for
 * the image. A key is an offset in the image, as records.h defines it.
 */
#pragma once

#include "libformat/runtime_frames.h"
#include "libutil/arena.h"
#include "libutil/array.h"

enum { OP_MAX_CANDIDATES = 8 };

/** Whether identical functions share this code. DWARF then describes it for only one of them. */
enum op_folding {
	OP_NOT_FOLDED,
	OP_FOLDED,
	OP_FOLDED_FROM_ONE_SOURCE, /* instances of one template, which share their lines */
};

struct op_function {
	uint64_t start, size; /* in keys */
	const char *name; /* mangled; NULL if the range has conflicting names */
	/*
	 * If `name` is NULL, this lists the conflicting names in strcmp() order, followed by NULL:
	 * all of them if they were folded, and otherwise up to OP_MAX_CANDIDATES.
	 */
	const char *const *candidates;
	bool unnamed; /* only its range is known, and `name` is made from its image and address */
	enum op_folding folding;
	const char *name_without_dwarf; /* if it is folded: the one name that its symbols give */
	const struct op_runtime_function *in_runtime; /* its parts, if it is a runtime's; or NULL */
};

struct op_function_span {
	uint64_t start, end;
	const struct op_function *function;
};

/** A zeroed one is empty. */
struct op_functions {
	OP_ARRAY(struct op_function) all;
	size_t distinct; /* the length of `all` when duplicates were last removed */
	OP_ARRAY(struct op_function_span) spans; /* sorted and disjoint */
};

/** Add a function, whose name is borrowed. Returns false when memory runs out. */
bool op_functions_add(struct op_functions *functions, const struct op_name *name);

/**
 * What it means when several names cover one key. With aliases, one name is chosen. In the other
 * two cases the key is shown as ambiguous, with all its candidates.
 */
enum op_name_conflicts {
	OP_NAMES_ALIASED,
	OP_NAMES_RENAMED, /* files that differ only in their symbols have one identity */
	OP_NAMES_REWRITTEN, /* the keys held different code at different times */
};

/**
 * Build `spans`. Call this once, after the last op_functions_add(). Returns false when memory runs
 * out.
 */
bool op_functions_index(struct op_functions *functions, enum op_name_conflicts conflicts,
			struct op_arena *arena);

/** The span that holds @key, or NULL. */
const struct op_function_span *op_functions_find(const struct op_functions *functions,
						 uint64_t key);

/**
 * The function that holds @key, or NULL. *@until is lowered, if need be, so that every key from
 * @key to below it has the same answer. That saves a search for most of a list of ascending keys.
 */
const struct op_function *op_functions_find_run(const struct op_functions *functions, uint64_t key,
						uint64_t *until);

void op_functions_deinit(struct op_functions *functions);
