// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/stack_tree.h"

enum { FIRST_SLOT_COUNT = 4096 };

void op_stack_tree_deinit(struct op_stack_tree *tree)
{
	op_array_deinit(&tree->nodes);
	free(tree->slots);
	*tree = (struct op_stack_tree){ 0 };
}

static uint32_t *probe(const struct op_stack_tree *tree, uint32_t parent, struct op_frame frame)
{
	uint64_t mixed = frame.key ^ (uint64_t)parent << 32 ^ (uint64_t)(uintptr_t)frame.site << 12;

	for (size_t at = (size_t)op_hash_u64(mixed);; at++) {
		uint32_t *slot = &tree->slots[at & (tree->slot_count - 1)];

		if (!*slot)
			return slot;
		const struct op_tree_node *node = &tree->nodes.items[*slot - 1];

		if (node->frame.key == frame.key && node->parent == parent &&
		    node->frame.site == frame.site)
			return slot;
	}
}

static bool make_room(struct op_stack_tree *tree, size_t node_count)
{
	size_t count = OP_MAX(tree->slot_count, (size_t)FIRST_SLOT_COUNT);

	if (node_count > INT32_MAX / 4 || !op_array_reserve(&tree->nodes, node_count))
		return false;
	while (count / 2 < node_count)
		count *= 2;
	if (count == tree->slot_count)
		return true;

	uint32_t *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	free(tree->slots);
	tree->slots = slots;
	tree->slot_count = count;
	for (size_t i = 0; i < tree->nodes.len; i++)
		*probe(tree, tree->nodes.items[i].parent, tree->nodes.items[i].frame) =
			(uint32_t)i + 1;
	return true;
}

static struct op_frame frame_or_stem(const struct op_frame *frames, size_t index)
{
	return (struct op_frame){ frames[index].site,
				  frames[index].key | (index ? 0 : UINT32_MAX) };
}

static uint64_t stack_of(uint32_t stem, const struct op_frame *leaf)
{
	return (uint64_t)stem << 32 | (uint32_t)leaf->key;
}

uint64_t op_stack_tree_add(struct op_stack_tree *tree, const struct op_frame *frames, size_t depth)
{
	uint32_t node = OP_NO_PARENT;

	if (!make_room(tree, tree->nodes.len + depth))
		return OP_NO_STACK;
	while (depth--) {
		const struct op_frame frame = frame_or_stem(frames, depth);
		uint32_t *slot = probe(tree, node, frame);

		if (!*slot) {
			tree->nodes.items[tree->nodes.len++] =
				(struct op_tree_node){ .frame = frame, .parent = node };
			frame.site->counted = true;
			*slot = (uint32_t)tree->nodes.len;
		}
		node = *slot - 1;
	}
	return stack_of(node, frames);
}

uint64_t op_stack_tree_find(const struct op_stack_tree *tree, const struct op_frame *frames,
			    size_t depth)
{
	uint32_t node = OP_NO_PARENT;

	while (depth--) {
		uint32_t slot = tree->slots ? *probe(tree, node, frame_or_stem(frames, depth)) : 0;

		if (!slot)
			return OP_NO_STACK;
		node = slot - 1;
	}
	return stack_of(node, frames);
}

size_t op_stack_tree_bytes(const struct op_stack_tree *tree)
{
	return tree->nodes.capacity * sizeof(*tree->nodes.items) +
	       tree->slot_count * sizeof(*tree->slots);
}
