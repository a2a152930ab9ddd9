// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/frames.h"

#include "opexport/html/pack.h"

/* The root is nobody's child, so find_child() returns it to report failure. */
enum { ROOT = 0 };

void html_frames_deinit(struct html_frames *frames)
{
	op_array_deinit(&frames->all);
	op_intmap_deinit(&frames->children);
	for (int side = 0; side < OP_SIDES; side++)
		free(frames->of_node[side]);
}

static uint32_t find_child(struct html_frames *frames, uint32_t parent, uint32_t function)
{
	const uint64_t key = (uint64_t)parent << 32 | function;
	uint32_t child = (uint32_t)(uintptr_t)op_intmap_get(&frames->children, key);

	if (child)
		return child;
	const struct html_frame frame = { function, parent,
					  .next_sibling = frames->all.items[parent].first_child };

	child = (uint32_t)frames->all.len;
	if (!op_array_push(&frames->all, frame) ||
	    // NOLINTNEXTLINE(performance-no-int-to-ptr): the value is only ever a number
	    !op_intmap_put(&frames->children, key, (void *)(uintptr_t)child))
		return ROOT;
	return frames->all.items[parent].first_child = child;
}

/* Cut stacks lie under one frame that says so, and samples without a stack under their image. */
static uint32_t add_outermost(struct html_frames *frames, struct html_names *names,
			      enum op_stack_state state, const struct op_call_function *function,
			      uint32_t name)
{
	if (state == OP_STACK_WHOLE)
		return find_child(frames, ROOT, name);
	const uint32_t group =
		find_child(frames, ROOT,
			   state == OP_STACK_CUT ? html_name_cut(names) :
						   html_name_image(names, function->image_ref));

	return group == ROOT ? ROOT : find_child(frames, group, name);
}

bool html_frames_add(struct html_frames *frames, struct html_names *names,
		     const struct op_call_tree *tree, enum op_side side)
{
	OP_AUTO_FREE uint32_t *name_of = calloc(tree->functions.len + 1, sizeof(*name_of));
	uint32_t *of_node = frames->of_node[side] = calloc(tree->nodes.len + 1, sizeof(*of_node));

	if (!name_of || !of_node ||
	    (!frames->all.len && !op_array_push(&frames->all, (struct html_frame){ 0 })))
		return false;
	for (size_t i = 0; i < tree->functions.len; i++)
		name_of[i] = html_name_function(names, tree->functions.items[i]);
	for (size_t i = 0; i < tree->nodes.len; i++) {
		const struct op_call_node *node = &tree->nodes.items[i];
		const struct op_call_root *root = &tree->roots.items[node->root];

		if (!node->function)
			continue;
		const uint32_t name = name_of[node->function->index];

		of_node[i] =
			node->parent == root->node ?
				add_outermost(frames, names, root->state, node->function, name) :
				find_child(frames, of_node[node->parent], name);
		if (of_node[i] == ROOT)
			return false;
	}
	return true;
}

/*
 * The bytes are varints: the number of frames after the root; for each, how many steps up from the
 * frame before it its parent is; and then each one's function.
 */
void html_put_frames(struct html_frames *frames, struct op_json *json)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer bytes = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer functions = { 0 };
	struct html_frame *all = frames->all.items;
	uint32_t number = 0, steps_up = 0;

	op_buffer_add_varint(&bytes, frames->all.len - 1);
	for (uint32_t at = all[ROOT].first_child; at != ROOT;) {
		all[at].number = ++number;
		op_buffer_add_varint(&bytes, steps_up);
		op_buffer_add_varint(&functions, all[at].function);
		steps_up = 0;
		if (all[at].first_child) {
			at = all[at].first_child;
			continue;
		}
		for (steps_up = 1; at != ROOT && !all[at].next_sibling; steps_up++)
			at = all[at].parent;
		at = all[at].next_sibling;
	}
	op_buffer_add(&bytes, functions.data, functions.len);
	bytes.failed |= functions.failed;
	html_put_packed(json, "frames", &bytes);
}
