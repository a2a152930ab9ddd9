// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stacks since the last flush, as one prefix tree. Leaves are most of it and are seldom hit
 * again, so they have no nodes: those with one caller and image share a "stem", and a stack is
 * known by its stem's index and the low half of its leaf's key.
 */
#pragma once

#include "libcollect/maps/images.h"

enum { OP_MAX_FRAMES = 1024 };

struct op_live_frame {
	struct op_image_path *site;
	uint64_t key;
};

struct op_tree_node {
	struct op_live_frame frame;
	uint32_t parent; /* a smaller index, or OP_NO_PARENT */
	uint32_t block_index; /* scratch, while a block is built: the index there plus one */
};

/** Zeroed, it is empty. */
struct op_stack_tree {
	OP_ARRAY(struct op_tree_node) nodes;
	struct op_tree_slot *slots;
	size_t slot_count;
};

void op_stack_tree_deinit(struct op_stack_tree *tree);

#define OP_NO_STACK UINT64_MAX

/**
 * The stack of @frames, innermost first. OP_NO_STACK when memory runs out, or if it needs new nodes
 * and @known_only forbids them.
 */
uint64_t op_stack_tree_add(struct op_stack_tree *tree, const struct op_live_frame *frames,
			   size_t depth, bool known_only);

static inline bool op_is_stem(const struct op_tree_node *node)
{
	return (uint32_t)node->frame.key == UINT32_MAX;
}

/** The node that @stack's leaf would have. */
static inline struct op_tree_node op_stack_tree_leaf(const struct op_stack_tree *tree,
						     uint64_t stack)
{
	struct op_tree_node leaf = tree->nodes.items[stack >> 32];

	leaf.frame.key -= UINT32_MAX - (uint32_t)stack;
	return leaf;
}

size_t op_stack_tree_bytes(const struct op_stack_tree *tree);
