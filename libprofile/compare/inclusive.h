// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Inclusive counts for a comparison's rows. One row can stand for several functions, such as those
 * of one name or all of an image's nameless code. Their inclusive counts cannot simply be added,
 * since a stack may pass through more than one. Private to this library.
 */
#pragma once

#include "libprofile/compare/significance.h"
#include "libprofile/views/call_tree.h"

/** The samples in and below some nodes of one class. A zeroed one is empty. */
struct op_inclusive_sum {
	struct op_weighted_tally samples;
	uint32_t open; /* how many of its nodes are on the path that is being visited */
	double squares_at_entry;
};

/**
 * Add each stack below @root once to @total, and once to each sum that @node_sums has for its
 * nodes. That array has an item for every node of @tree, which may be NULL.
 */
void op_sum_inclusive(const struct op_call_tree *tree, const struct op_call_root *root,
		      struct op_inclusive_sum *const *node_sums, struct op_weighted_tally *total);
