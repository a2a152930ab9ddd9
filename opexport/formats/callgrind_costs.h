// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns a call tree into what Callgrind's format holds: the costs of instructions, and of calls.
 * Readers take a function's inclusive cost to be the sum of the calls to it. A recursive call
 * therefore costs nothing here, and every stack gets a made-up outermost caller: its program, or an
 * unknown one.
 */
#pragma once

#include "libprofile/views/call_tree.h"

#define CALLGRIND_UNKNOWN_CALLER "[unknown caller]"

struct callgrind_function {
	const char *image, *name; /* `image` may be NULL */
	struct op_source_line source;
	uint64_t address;
	uint64_t samples; /* its own and its calls', of all events */
	bool inlined;
};

/**
 * An instruction or a call that has a cost. The struct's bytes are a dictionary key, so it must
 * have no padding.
 */
struct callgrind_site {
	uint64_t address;
	uint32_t function, callee; /* in `functions`; OP_CALL_NONE for the function's own cost */
	const char *file;
	uintptr_t line;
};

struct callgrind_cost {
	struct callgrind_site site;
	uint64_t calls;
	struct op_tally tallies[]; /* for each of the profile's events */
};

/** All the costs of one export. A zeroed struct is empty. */
struct callgrind_costs {
	OP_ARRAY(struct callgrind_function) functions; /* the tree's, then the made-up ones */
	OP_ARRAY(const struct callgrind_cost *) sorted; /* by function, then address */
	struct op_dict sites, programs;
};

/** Fill @costs from @tree. Returns false when memory runs out. */
bool callgrind_costs_gather(const struct op_call_tree *tree, struct callgrind_costs *costs);
void callgrind_costs_deinit(struct callgrind_costs *costs);
