// SPDX-License-Identifier: GPL-2.0-or-later
/* The stacks since the last flush, as one prefix tree. */
#pragma once

#include "libcollect/images.h"

struct op_frame {
	struct op_site *site;
	uint64_t key;
};

struct op_tree_node {
	struct op_frame frame;
	uint32_t parent; /* a smaller index, or OP_NO_PARENT */
	uint32_t block_index; /* scratch, while a block is built: the index there plus one */
};

/** Zeroed, it is empty. */
struct op_stack_tree {
	OP_ARRAY(struct op_tree_node) nodes;
	uint32_t *slots; /* a node's index plus one; 0 when free */
	size_t slot_count;
};

void op_stack_tree_deinit(struct op_stack_tree *tree);

/** The leaf's node for @frames, innermost first; OP_NO_PARENT when memory runs out. */
uint32_t op_stack_tree_add(struct op_stack_tree *tree, const struct op_frame *frames, size_t depth);

/** The same, but only if the tree has that stack already. */
uint32_t op_stack_tree_find(const struct op_stack_tree *tree, const struct op_frame *frames,
			    size_t depth);

size_t op_stack_tree_bytes(const struct op_stack_tree *tree);
