// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The stacks since the last flush, as one prefix tree. Leaves are most of it and are seldom hit
 * again, so they have no nodes of their own. The leaves that have the same callers, the same image
 * and the same upper half of their key share one node, a leaf group. A stack is then a 64-bit
 * number: the index of its leaf group, and the lower half of its leaf's key.
 */
#pragma once

#include "libcollect/maps/images.h"

enum { OP_MAX_FRAMES = 1024 };

struct op_live_frame {
	struct op_image_path *image_path;
	uint64_t key;
};

/** One sample's stack, innermost frame first. */
struct op_live_stack {
	struct op_live_frame frames[OP_MAX_FRAMES];
	size_t depth;
	bool cut; /* the outermost frame was not reached */
};

struct __attribute__((packed, aligned(4))) op_tree_node {
	struct op_live_frame frame;
	uint32_t parent; /* a smaller index, or OP_NO_PARENT */
};

/** A zeroed tree is empty. */
struct op_stack_tree {
	OP_ARRAY(struct op_tree_node) nodes;
	struct op_tree_slot *slots;
	size_t slot_count;
	struct op_allowance *allowance; /* or NULL */
};

void op_stack_tree_deinit(struct op_stack_tree *tree);

/** Free what only adding needs. The next addition builds it again. */
void op_stack_tree_drop_index(struct op_stack_tree *tree);

#define OP_NO_STACK UINT64_MAX

/**
 * Find or add the stack of @frames, innermost first, and return its number. OP_NO_STACK when memory
 * runs out, or if it needs new nodes and @known_only forbids them.
 */
uint64_t op_stack_tree_add(struct op_stack_tree *tree, const struct op_live_frame *frames,
			   size_t depth, bool known_only);

static inline bool op_is_leaf_group(const struct op_tree_node *node)
{
	return (uint32_t)node->frame.key == UINT32_MAX;
}

/** Rebuild the node of @stack's leaf, which is not stored, from its leaf group. */
static inline struct op_tree_node op_stack_tree_leaf(const struct op_stack_tree *tree,
						     uint64_t stack)
{
	struct op_tree_node leaf = tree->nodes.items[stack >> 32];

	leaf.frame.key -= UINT32_MAX - (uint32_t)stack;
	return leaf;
}

size_t op_stack_tree_bytes(const struct op_stack_tree *tree);
