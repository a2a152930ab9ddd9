// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the names that someone may have meant by one that matches nothing. */
#pragma once

#include "libutil/buffer.h"

enum { OP_MAX_NEAR_NAMES = 3 };

/** The best candidates so far, best first. A zeroed one is empty. */
struct op_near_names {
	struct op_near_name {
		const char *name;
		size_t distance;
	} items[OP_MAX_NEAR_NAMES];
	size_t len;
};

/**
 * Keep @name, which is borrowed, if it is among the nearest to @typed. A name is near if a few
 * slips of the keyboard turn @typed into it or into its part after the last `::`, or if it contains
 * @typed. Case is ignored.
 */
void op_near_names_consider(struct op_near_names *nearest, const char *typed, const char *name);

/** Append "Did you mean A, B or C?", or nothing if no name was near. */
void op_near_names_suggest(const struct op_near_names *nearest, struct op_buffer *text);
