// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/frame_choice.h"

#include "libformat/runtime_frames.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

enum code_kind { NATIVE, GENERATED, RUNTIME, PYTHON };

struct chooser {
	const struct op_node *stored;
	struct op_node *shown;
	const uint8_t *kinds; /* the code_kind of each of the block's images */
};

/* The image's own record may have been lost, but a runtime's identity follows from its name. */
static enum code_kind kind_of(const struct op_frame_image *image)
{
	if (image->id.kind != OP_ID_SYNTHETIC)
		return NATIVE;
	const struct op_image runtime = op_runtime_image(image->path);

	if (op_id_equal(&runtime.id, &image->id))
		return strcmp(image->path, op_runtime_words[OP_RUNTIME_PYTHON].image) ? RUNTIME :
											PYTHON;
	return op_skip_prefix(image->path, "anon (") ? GENERATED : NATIVE;
}

static bool is_runtime(const struct chooser *chooser, const struct op_node *node)
{
	return chooser->kinds[node->image] >= RUNTIME;
}

/* Each of these three is given a node whose parent has been chosen already. */

static struct op_node choose_all(const struct chooser *chooser, struct op_node node)
{
	if (!is_runtime(chooser, &node) || is_runtime(chooser, &chooser->stored[node.parent]))
		return node;
	node.parent = chooser->shown[node.parent].parent;
	/* With -X perf, a trampoline that is named after the same function calls the host. */
	if (chooser->kinds[node.image] == PYTHON && node.parent != OP_NO_PARENT &&
	    chooser->kinds[chooser->shown[node.parent].image] == GENERATED)
		node.parent = chooser->shown[node.parent].parent;
	return node;
}

static struct op_node choose_runtime(const struct chooser *chooser, struct op_node node)
{
	const struct op_node *caller = &chooser->shown[node.parent];

	if (!is_runtime(chooser, &node))
		return is_runtime(chooser, caller) ? *caller : node;
	if (!is_runtime(chooser, caller))
		node.parent = OP_NO_PARENT;
	return node;
}

/* A runtime's frame is left only at the root, where a cut stack has no native frame around it. */
static struct op_node choose_native(const struct chooser *chooser, struct op_node node)
{
	const struct op_node *caller = &chooser->shown[node.parent];

	if (is_runtime(chooser, &node))
		return *caller;
	if (is_runtime(chooser, caller))
		node.parent = OP_NO_PARENT;
	return node;
}

bool op_choose_frames(struct op_block *block, enum op_frame_choice choice, op_chosen_nodes *storage)
{
	static struct op_node (*const choose[])(const struct chooser *, struct op_node) = {
		[OP_FRAMES_ALL] = choose_all,
		[OP_FRAMES_RUNTIME] = choose_runtime,
		[OP_FRAMES_NATIVE] = choose_native,
	};

	if (block->kind != OP_BLOCK_STACKS || !block->node_count)
		return true;
	OP_AUTO_FREE uint8_t *kinds = malloc(block->image_count);
	bool has_runtime = false;

	if (!kinds)
		return false;
	for (size_t i = 0; i < block->image_count; i++) {
		kinds[i] = (uint8_t)kind_of(&block->images[i]);
		has_runtime |= kinds[i] >= RUNTIME;
	}
	if (!has_runtime)
		return true;
	if (!op_array_reserve(storage, block->node_count))
		return false;
	const struct chooser chooser = { block->nodes, storage->items, kinds };

	for (size_t i = 0; i < block->node_count; i++) {
		const struct op_node node = block->nodes[i];

		storage->items[i] =
			node.parent == OP_NO_PARENT ? node : choose[choice](&chooser, node);
	}
	storage->len = block->node_count;
	block->nodes = storage->items;
	return true;
}
