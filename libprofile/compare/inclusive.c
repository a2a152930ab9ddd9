// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/inclusive.h"

void op_sum_inclusive(const struct op_call_tree *tree, const struct op_call_root *root,
		      struct op_inclusive_sum *const *node_sums, struct op_weighted_tally *total)
{
	struct op_call_walk walk = { .top = root->node, .node = OP_CALL_NONE };

	while (op_call_walk_next(tree, &walk)) {
		const struct op_call_node *node = &tree->nodes.items[walk.node];
		struct op_inclusive_sum *sum = node_sums[walk.node];

		if (!walk.leaving) {
			if (sum && !sum->open++)
				sum->squares_at_entry = total->squares;
			op_weighted_tally_add(total, node->self);
		} else if (sum && !--sum->open) {
			op_tally_add(&sum->samples.tally, node->inclusive);
			sum->samples.squares += total->squares - sum->squares_at_entry;
		}
	}
}
