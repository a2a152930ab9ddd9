// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A page's call tree under a single root, for the tree and the flame graph. The root is the page's
 * function if it has one, and otherwise all of its samples.
 */
#pragma once

#include "optop/pages/page.h"

struct branch {
	struct row row; /* its key is made from the path to it */
	struct branch *parent, *first_child, *next_sibling;
	size_t depth;
	bool holds_match; /* it or a branch below it matches the search */
	uint64_t offset; /* the size of all that lies to its left in a flame graph */
};

/** A zeroed one is empty. */
struct branches {
	struct branch *root;
	struct op_dict index; /* parents come before their children */
};

enum branch_order { HEAVIEST_FIRST, BY_NAME };

/** Fill @branches, in place of what it held, from the selection of @page. */
int branches_build(struct branches *branches, const struct page *page, enum branch_order order,
		   struct op_error *err);
void branches_deinit(struct branches *branches);

/** The branch after @branch in a depth-first walk, which skips its children unless @descend. */
struct branch *branch_next(const struct branch *branch, bool descend);

/** What a share goes by: the weight, or the samples if there is no weight. */
uint64_t branch_size(const struct branches *branches, const struct branch *branch);
