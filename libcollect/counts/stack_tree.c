// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A node is found by a 64-bit hash of its whole path, so a known stack costs one cache miss and not
 * two for each frame. Among a million nodes, the odds that any two are confused are 1 in 37
 * million.
 */
#include "libcollect/counts/stack_tree.h"

#include "libutil/cleanup.h"

enum { FIRST_SLOT_COUNT = 1024 };

struct __attribute__((packed, aligned(4))) op_tree_slot {
	uint64_t path;
	uint32_t number; /* the node's index plus one; 0 when free */
};

void op_stack_tree_deinit(struct op_stack_tree *tree)
{
	op_array_deinit(&tree->nodes);
	free(tree->slots);
	*tree = (struct op_stack_tree){ .allowance = tree->allowance };
}

static struct op_tree_slot *home_of(const struct op_stack_tree *tree, uint64_t path)
{
	return &tree->slots[path & (tree->slot_count - 1)];
}

static struct op_tree_slot *probe(const struct op_stack_tree *tree, uint64_t path)
{
	struct op_tree_slot *slot = home_of(tree, path);

	while (slot->number && slot->path != path)
		slot = slot + 1 < tree->slots + tree->slot_count ? slot + 1 : tree->slots;
	return slot;
}

static uint64_t extend_path(uint64_t callers, struct op_live_frame frame)
{
	return op_hash_u64(callers ^ (op_hash_u64((uintptr_t)frame.image_path) + frame.key));
}

static size_t slots_for(size_t node_count)
{
	size_t count = FIRST_SLOT_COUNT;

	while (count / 4 * 3 < node_count)
		count *= 2;
	return count;
}

void op_stack_tree_drop_index(struct op_stack_tree *tree)
{
	free(OP_TAKE(tree->slots));
	tree->slot_count = 0;
}

/* The hashes are worked out again, so that the old slots and the new are never held together. */
static bool build_index(struct op_stack_tree *tree, size_t slot_count)
{
	op_stack_tree_drop_index(tree);
	OP_AUTO_FREE uint64_t *paths = malloc((tree->nodes.len + 1) * sizeof(*paths));

	tree->slots = paths ? calloc(slot_count, sizeof(*tree->slots)) : NULL;
	if (!tree->slots)
		return false;
	tree->slot_count = slot_count;
	for (size_t i = 0; i < tree->nodes.len; i++) {
		const struct op_tree_node node = tree->nodes.items[i];

		paths[i] = extend_path(node.parent == OP_NO_PARENT ? 0 : paths[node.parent],
				       node.frame);
	}
	for (uint32_t i = 0; i < tree->nodes.len; i++)
		*probe(tree, paths[i]) = (struct op_tree_slot){ paths[i], i + 1 };
	return true;
}

static bool make_room(struct op_stack_tree *tree, size_t node_count)
{
	if (node_count > INT32_MAX / 4 ||
	    !op_may_take(tree->allowance, OP_MEMORY_COUNTS,
			 (node_count - tree->nodes.len) * sizeof(struct op_tree_node)) ||
	    !op_array_reserve(&tree->nodes, node_count))
		return false;
	if (node_count <= tree->slot_count / 4 * 3)
		return true;
	const size_t count = slots_for(node_count);

	return op_may_take(tree->allowance, OP_MEMORY_COUNTS, count * sizeof(*tree->slots)) &&
	       build_index(tree, count);
}

static struct op_live_frame frame_or_leaf_group(const struct op_live_frame *frames, size_t index)
{
	return (struct op_live_frame){ frames[index].image_path,
				       frames[index].key | (index ? 0 : UINT32_MAX) };
}

/* Set each of @paths to a hash of the frame with that index and of all that frame's callers. */
static void hash_paths(const struct op_live_frame *frames, size_t depth, uint64_t *paths)
{
	for (uint64_t path = 0; depth--; paths[depth] = path)
		path = extend_path(path, frame_or_leaf_group(frames, depth));
}

static uint64_t stack_of(uint32_t leaf_group, const struct op_live_frame *leaf)
{
	return (uint64_t)leaf_group << 32 | (uint32_t)leaf->key;
}

/* Add the nodes of the stack that the tree lacks, and return the index of its leaf group. */
static uint32_t add_nodes(struct op_stack_tree *tree, const struct op_live_frame *frames,
			  size_t depth, const uint64_t *paths)
{
	uint32_t node = OP_NO_PARENT;
	size_t missing = 1;

	while (missing < depth && (node = probe(tree, paths[missing])->number - 1) == OP_NO_PARENT)
		missing++;
	while (missing--) {
		const struct op_live_frame frame = frame_or_leaf_group(frames, missing);

		tree->nodes.items[tree->nodes.len] = (struct op_tree_node){ frame, .parent = node };
		node = (uint32_t)tree->nodes.len++;
		frame.image_path->counted = true;
		*probe(tree, paths[missing]) = (struct op_tree_slot){ paths[missing], node + 1 };
	}
	return node;
}

uint64_t op_stack_tree_add(struct op_stack_tree *tree, const struct op_live_frame *frames,
			   size_t depth, bool known_only)
{
	enum { LIKELY_NEW_FRAMES = 4 };
	uint64_t paths[OP_MAX_FRAMES];

	if (!depth || depth > OP_MAX_FRAMES ||
	    (!tree->slots && tree->nodes.len && !build_index(tree, slots_for(tree->nodes.len))))
		return OP_NO_STACK;
	hash_paths(frames, depth, paths);
	const uint32_t number = tree->slots ? probe(tree, paths[0])->number : 0;

	if (number)
		return stack_of(number - 1, frames);
	if (known_only || !make_room(tree, tree->nodes.len + depth))
		return OP_NO_STACK;
	for (size_t i = 1; i < depth && i <= LIKELY_NEW_FRAMES; i++)
		__builtin_prefetch(home_of(tree, paths[i]));
	return stack_of(add_nodes(tree, frames, depth, paths), frames);
}

size_t op_stack_tree_bytes(const struct op_stack_tree *tree)
{
	/* An index that was dropped comes back with the next stack. */
	const size_t slots =
		tree->slots || !tree->nodes.len ? tree->slot_count : slots_for(tree->nodes.len);

	return tree->nodes.capacity * sizeof(*tree->nodes.items) + slots * sizeof(*tree->slots);
}
