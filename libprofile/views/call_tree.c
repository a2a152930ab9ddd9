// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/call_tree.h"

#include "libprofile/views/call_addresses.h"
#include "libprofile/views/sort.h"
#include "libutil/intmap.h"

typedef OP_ARRAY(uint32_t) numbers;

struct builder {
	struct op_call_tree *tree;
	struct op_call_addresses addresses;
	/* Sorted so that those of one root are together. */
	OP_ARRAY(const struct op_bucket *) buckets;
	/*
	 * gather() maps the profile's frames to the tree's here. grow_nodes() then reuses the array
	 * to map the tree's frames to nodes.
	 */
	numbers map;
	numbers path; /* scratch space */
	numbers arc_addresses; /* each arc's caller and callee */
	/* This finds a node by its parent and function. First children are not in it. */
	struct op_intmap later_children;
};

static void builder_deinit(struct builder *builder)
{
	op_call_addresses_deinit(&builder->addresses);
	op_array_deinit(&builder->buckets);
	op_array_deinit(&builder->map);
	op_array_deinit(&builder->path);
	op_array_deinit(&builder->arc_addresses);
	op_intmap_deinit(&builder->later_children);
}

static bool clear_map(struct builder *builder, size_t len)
{
	if (!op_array_reserve(&builder->map, len + 1) || !builder->map.items)
		return false;
	for (size_t i = 0; i < len; i++)
		builder->map.items[i] = OP_CALL_NONE;
	return true;
}

static int compare_roots(const void *left, const void *right)
{
	const struct op_bucket *a = *(const struct op_bucket *const *)left;
	const struct op_bucket *b = *(const struct op_bucket *const *)right;

	return OP_COMPARE(a->class_index, b->class_index)	    ?:
		       op_owner_compare(a->key.owner, b->key.owner) ?:
		       op_image_ref_compare(a->key.app, b->key.app) ?:
		       OP_COMPARE(a->key.stack_state, b->key.stack_state);
}

static uint32_t add_frame(struct builder *builder, uint32_t parent, struct op_profile_image *image,
			  uint64_t key, bool plain)
{
	struct op_call_frame frame = { parent, op_call_addresses_add(&builder->addresses, image,
								     key, plain) };

	if (frame.place == OP_CALL_NONE || !op_array_push(&builder->tree->frames, frame))
		return OP_CALL_NONE;
	return (uint32_t)builder->tree->frames.len - 1;
}

/*
 * Copy the profile's frame @leaf and its callers into the tree, and return the copy's index. Frames
 * that no shown sample reaches are thus left out.
 */
static uint32_t copy_frames(struct builder *builder, uint32_t leaf)
{
	const struct op_profile *profile = builder->tree->profile;
	uint32_t *map = builder->map.items, at = leaf;

	for (; at != OP_NO_PARENT && map[at] == OP_CALL_NONE;
	     at = op_profile_frame(profile, at)->parent) {
		if (!op_array_push(&builder->path, at))
			return OP_CALL_NONE;
	}
	uint32_t last = at == OP_NO_PARENT ? OP_CALL_NONE : map[at];

	while (builder->path.len) {
		at = builder->path.items[--builder->path.len];
		const struct op_frame *frame = op_profile_frame(profile, at);

		last = map[at] = add_frame(builder, last, frame->image, frame->key, false);
		if (last == OP_CALL_NONE)
			break;
	}
	return last;
}

static bool add_stacks(struct builder *builder, const struct op_bucket *bucket)
{
	bool flat = bucket->key.stack_state == OP_STACK_NONE;
	const struct op_key_counts *counts =
		flat ? &bucket->addresses : &bucket->graph[OP_GRAPH_STACKS];

	for (size_t i = 0; i < counts->entries.len; i++) {
		const struct op_entry *entry = &counts->entries.items[i];
		struct op_call_stack stack = { .bucket = bucket, .tally = op_entry_tally(entry) };

		stack.frame = flat ? add_frame(builder, OP_CALL_NONE, bucket->key.image_ref->image,
					       entry->key, true) :
				     copy_frames(builder, (uint32_t)entry->key);
		if (stack.frame == OP_CALL_NONE || !op_array_push(&builder->tree->stacks, stack))
			return false;
	}
	return true;
}

static bool add_arc_end(struct builder *builder, const struct op_frame *frame)
{
	uint32_t place = op_call_addresses_add(&builder->addresses, frame->image, frame->key, true);

	return place != OP_CALL_NONE && op_array_push(&builder->arc_addresses, place);
}

static bool add_arcs(struct builder *builder, const struct op_bucket *bucket,
		     enum op_graph_kind kind)
{
	const struct op_profile *profile = builder->tree->profile;

	for (size_t i = 0; i < bucket->graph[kind].entries.len; i++) {
		const struct op_entry *entry = &bucket->graph[kind].entries.items[i];
		const struct op_frame *callee = op_profile_frame(profile, entry->key);
		struct op_call_arc arc = { .bucket = bucket,
					   .kind = kind,
					   .tally = op_entry_tally(entry) };

		if (callee->parent == OP_NO_PARENT)
			continue;
		if (!add_arc_end(builder, op_profile_frame(profile, callee->parent)) ||
		    !add_arc_end(builder, callee) || !op_array_push(&builder->tree->arcs, arc))
			return false;
	}
	return true;
}

static bool gather(struct builder *builder, const struct op_profile_event *event)
{
	const struct op_profile *profile = builder->tree->profile;

	for (size_t i = 0; i < profile->buckets.len; i++) {
		const struct op_bucket *bucket = profile->buckets.items[i];

		if ((!event || bucket->key.event == event) &&
		    !op_array_push(&builder->buckets, bucket))
			return false;
	}
	op_array_sort(&builder->buckets, compare_roots);
	if (!clear_map(builder, op_dict_len(&profile->frames)))
		return false;
	for (size_t i = 0; i < builder->buckets.len; i++) {
		const struct op_bucket *bucket = builder->buckets.items[i];

		if (!add_stacks(builder, bucket) ||
		    !add_arcs(builder, bucket, OP_GRAPH_ARC_SAMPLES) ||
		    !add_arcs(builder, bucket, OP_GRAPH_ARC_CALLS))
			return false;
	}
	return true;
}

static uint32_t add_node(struct op_call_tree *tree, uint32_t parent,
			 const struct op_call_function *function)
{
	struct op_call_node node = { .function = function,
				     .parent = parent,
				     .first_child = OP_CALL_NONE,
				     .next_sibling = OP_CALL_NONE,
				     .root = (tree->roots.len - 1) & INT32_MAX };

	if (tree->nodes.len >= INT32_MAX || !op_array_push(&tree->nodes, node))
		return OP_CALL_NONE;
	return (uint32_t)tree->nodes.len - 1;
}

/*
 * Find or add the child of @parent for @function. Most nodes have just one child, so the first
 * child is kept out of the hash table.
 */
static uint32_t find_child(struct builder *builder, uint32_t parent,
			   const struct op_call_function *function)
{
	struct op_call_tree *tree = builder->tree;
	uint32_t first = tree->nodes.items[parent].first_child;
	uint64_t key = (uint64_t)parent << 32 | function->index;

	if (first == OP_CALL_NONE) {
		first = add_node(tree, parent, function);
		return tree->nodes.items[parent].first_child = first;
	}
	if (tree->nodes.items[first].function == function)
		return first;
	uint32_t child = (uint32_t)(uintptr_t)op_intmap_get(&builder->later_children, key);

	if (child)
		return child;
	child = add_node(tree, parent, function);
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the value is only ever a number
	if (child == OP_CALL_NONE ||
	    !op_intmap_put(&builder->later_children, key, (void *)(uintptr_t)child))
		return OP_CALL_NONE;
	tree->nodes.items[child].next_sibling = tree->nodes.items[first].next_sibling;
	tree->nodes.items[first].next_sibling = child;
	return child;
}

/*
 * Find or add the node for @frame under the newest root. An entry of `map` that is below that
 * root's index belongs to an earlier root, and is ignored.
 */
static uint32_t find_node(struct builder *builder, uint32_t frame)
{
	const struct op_call_tree *tree = builder->tree;
	uint32_t *map = builder->map.items;
	uint32_t top = tree->roots.items[tree->roots.len - 1].node;

	for (; frame != OP_CALL_NONE && (map[frame] == OP_CALL_NONE || map[frame] < top);
	     frame = tree->frames.items[frame].parent) {
		if (!op_array_push(&builder->path, frame))
			return OP_CALL_NONE;
	}
	uint32_t node = frame == OP_CALL_NONE ? top : map[frame];

	while (builder->path.len) {
		frame = builder->path.items[--builder->path.len];
		const struct op_call_address *place = op_call_frame_address(tree, frame);

		for (uint32_t i = 0; i < place->step_count && node != OP_CALL_NONE; i++)
			node = find_child(builder, node, place->steps[i].function);
		map[frame] = node;
	}
	return node;
}

static bool add_root(struct op_call_tree *tree, const struct op_bucket *bucket)
{
	struct op_call_root root = { .class_index = bucket->class_index,
				     .owner = bucket->key.owner,
				     .app = bucket->key.app,
				     .state = (enum op_stack_state)bucket->key.stack_state,
				     .node = (uint32_t)tree->nodes.len };

	return op_array_push(&tree->roots, root) &&
	       add_node(tree, OP_CALL_NONE, NULL) != OP_CALL_NONE;
}

static bool grow_nodes(struct builder *builder)
{
	struct op_call_tree *tree = builder->tree;

	if (!clear_map(builder, tree->frames.len))
		return false;
	for (size_t i = 0; i < tree->stacks.len; i++) {
		struct op_call_stack *stack = &tree->stacks.items[i];
		bool new_root = !i || (stack[-1].bucket != stack->bucket &&
				       compare_roots(&stack[-1].bucket, &stack->bucket));

		if (new_root && !add_root(tree, stack->bucket))
			return false;
		stack->node = find_node(builder, stack->frame);
		if (stack->node == OP_CALL_NONE)
			return false;
		op_tally_add(&tree->nodes.items[stack->node].self, stack->tally);
	}
	return true;
}

static bool sum_inclusive(struct op_call_tree *tree)
{
	OP_AUTO_FREE uint32_t *open = calloc(tree->functions.len + 1, sizeof(*open));

	for (size_t i = 0; open && i < tree->roots.len; i++) {
		struct op_call_walk walk = { .top = tree->roots.items[i].node,
					     .node = OP_CALL_NONE };

		while (op_call_walk_next(tree, &walk)) {
			struct op_call_node *node = &tree->nodes.items[walk.node];

			if (!node->function)
				continue;
			if (walk.leaving) {
				open[node->function->index]--;
				op_tally_add(&node->inclusive, node->self);
				op_tally_add(&tree->nodes.items[node->parent].inclusive,
					     node->inclusive);
			} else {
				node->recursive = open[node->function->index]++ > 0;
			}
		}
	}
	return open;
}

int op_call_tree_build(const struct op_profile *profile, const struct op_profile_options *loaded,
		       struct op_call_tree_options options, struct op_error *err,
		       struct op_call_tree *tree)
{
	OP_AUTO(builder_deinit) struct builder builder = { .tree = tree, .addresses.tree = tree };

	tree->profile = profile;
	if (!gather(&builder, options.event))
		return op_fail_memory(err);
	OP_TRY(op_call_addresses_name(&builder.addresses, loaded, options.lines, err));
	op_call_addresses_deinit(&builder.addresses);
	for (size_t i = 0; i < builder.arc_addresses.len / 2; i++) {
		tree->arcs.items[i].caller =
			&tree->addresses.items[builder.arc_addresses.items[2 * i]];
		tree->arcs.items[i].callee =
			&tree->addresses.items[builder.arc_addresses.items[2 * i + 1]];
	}
	return grow_nodes(&builder) && sum_inclusive(tree) ? 0 : op_fail_memory(err);
}

void op_call_tree_deinit(struct op_call_tree *tree)
{
	op_array_deinit(&tree->functions);
	op_array_deinit(&tree->addresses);
	op_array_deinit(&tree->frames);
	op_array_deinit(&tree->stacks);
	op_array_deinit(&tree->arcs);
	op_array_deinit(&tree->roots);
	op_array_deinit(&tree->nodes);
	op_dict_deinit(&tree->strings);
}

bool op_call_walk_next(const struct op_call_tree *tree, struct op_call_walk *walk)
{
	if (walk->node == OP_CALL_NONE) {
		walk->node = walk->top;
		return true;
	}
	const struct op_call_node *node = &tree->nodes.items[walk->node];

	if (walk->leaving && walk->node == walk->top)
		return false;
	uint32_t ahead = walk->leaving ? node->next_sibling : node->first_child;

	if (ahead != OP_CALL_NONE)
		walk->node = ahead;
	else if (walk->leaving)
		walk->node = node->parent;
	walk->leaving = ahead == OP_CALL_NONE;
	return true;
}
