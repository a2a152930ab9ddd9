// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each distinct pair of image and key is stored once, as a frame. The nodes follow breadth first,
 * as frame numbers. A call site nearly always leads to the same function, so a node's first child
 * is stored as its difference from the first child of the previous node with the same frame. That
 * difference is usually 0.
 */
#include "libformat/codec/tree.h"

#include "libformat/limits.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"

struct frame {
	uint64_t key;
	uint32_t image, node;
};

/* A "family" is the children of one node: family 0 is the roots, and family N + 1 is node N's. */
struct layout {
	/* The frame number of each node. */
	uint32_t *frame_of;
	/* The indexes of all nodes, sorted by family and then by frame. */
	uint32_t *children;
	/* Where each family starts in `children`. An extra element marks the end of the last. */
	uint32_t *family_start;
	size_t frame_count;
};

static uint32_t family_of(const struct op_node *node)
{
	return node->parent == OP_NO_PARENT ? 0 : node->parent + 1;
}

/* Return one frame for each node, sorted by image and then key, or NULL without memory. */
static struct frame *sort_frames(const struct op_block *block)
{
	OP_AUTO_FREE struct frame *frames = calloc(block->node_count + 1, sizeof(*frames));
	OP_AUTO_FREE size_t *next = calloc(block->image_count + 1, sizeof(*next));

	if (!frames || !next)
		return NULL;
	for (size_t i = 0; i < block->node_count; i++)
		next[block->nodes[i].image + 1]++;
	for (size_t image = 0; image < block->image_count; image++)
		next[image + 1] += next[image];
	for (uint32_t i = 0; i < block->node_count; i++) {
		const struct op_node *node = &block->nodes[i];

		frames[next[node->image]++] = (struct frame){ node->key, node->image, i };
	}
	for (size_t image = 0, start = 0; image < block->image_count; start = next[image++])
		op_sort_by_u64(frames + start, next[image] - start, sizeof(*frames));
	return OP_TAKE(frames);
}

/* A counting sort by family, which keeps the order of @sorted among siblings. */
static void group_families(const struct op_block *block, const struct frame *sorted,
			   struct layout *layout)
{
	uint32_t *start = layout->family_start;

	for (size_t i = 0; i < block->node_count; i++)
		start[family_of(&block->nodes[i])]++;
	for (size_t i = 1; i < block->node_count + 2; i++)
		start[i] += start[i - 1];
	for (size_t i = block->node_count; i-- > 0;)
		layout->children[--start[family_of(&block->nodes[sorted[i].node])]] =
			sorted[i].node;
}

/* Drop the repeats from @sorted, and note each node's frame. */
static void number_frames(struct frame *sorted, size_t len, struct layout *layout)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		struct frame frame = sorted[i];

		if (!kept || sorted[kept - 1].image != frame.image ||
		    sorted[kept - 1].key != frame.key)
			sorted[kept++] = frame;
		layout->frame_of[frame.node] = (uint32_t)(kept - 1);
	}
	layout->frame_count = kept;
}

static bool add_frames(struct op_buffer *out, const struct op_block *block, struct layout *layout)
{
	OP_AUTO_FREE struct frame *frames = sort_frames(block);

	if (!frames)
		return false;
	group_families(block, frames, layout);
	number_frames(frames, block->node_count, layout);

	op_buffer_add_varint(out, layout->frame_count);
	for (size_t image = 0, first = 0; image < block->image_count; image++) {
		size_t end = first;

		while (end < layout->frame_count && frames[end].image == image)
			end++;
		op_buffer_add_varint(out, end - first);
		for (uint64_t previous = 0; first < end; previous = frames[first++].key)
			op_buffer_add_varint(out, frames[first].key - previous);
	}
	return true;
}

static void add_siblings(struct op_buffer *out, const struct layout *layout, uint32_t family,
			 uint32_t *expected)
{
	uint32_t first = layout->family_start[family], previous = 0;

	for (uint32_t i = first; i < layout->family_start[family + 1]; i++) {
		uint32_t frame = layout->frame_of[layout->children[i]];

		if (i == first) {
			op_buffer_add_zigzag(out, (int64_t)frame - *expected);
			*expected = frame;
		} else {
			op_buffer_add_varint(out, frame - previous);
		}
		previous = frame;
	}
}

static bool add_nodes(struct op_buffer *out, size_t count, const struct layout *layout,
		      uint32_t *stored_index)
{
	OP_AUTO_FREE uint32_t *families = calloc(count + 1, sizeof(*families));
	OP_AUTO_FREE uint32_t *expected = calloc(layout->frame_count + 1, sizeof(*expected));
	uint32_t queued = 0, expected_root = 0;

	if (!families || !expected)
		return false;
	op_buffer_add_varint(out, count);
	for (size_t at = 0; at <= count; at++) {
		const uint32_t *start = &layout->family_start[families[at]];

		op_buffer_add_varint(out, start[1] - start[0]);
		for (uint32_t i = start[0]; i < start[1]; i++) {
			stored_index[layout->children[i]] = queued;
			families[++queued] = layout->children[i] + 1;
		}
	}
	add_siblings(out, layout, 0, &expected_root);
	for (size_t at = 1; at <= count; at++)
		add_siblings(out, layout, families[at],
			     &expected[layout->frame_of[families[at] - 1]]);
	return true;
}

uint32_t *op_add_tree(struct op_buffer *out, const struct op_block *block)
{
	size_t count = block->node_count;
	OP_AUTO_FREE uint32_t *stored_index = calloc(count + 1, sizeof(*stored_index));
	OP_AUTO_FREE uint32_t *room = calloc(3 * count + 2, sizeof(*room));

	op_buffer_add_varint(out, block->image_count);
	for (size_t i = 0; i < block->image_count; i++) {
		op_add_id(out, &block->images[i].id);
		op_buffer_add_string(out, block->images[i].path);
	}
	if (stored_index && room) {
		struct layout layout = { room, room + count, room + 2 * count, 0 };

		if (add_frames(out, block, &layout) && add_nodes(out, count, &layout, stored_index))
			return OP_TAKE(stored_index);
	}
	out->failed = true;
	return NULL;
}

struct stored_frame {
	uint64_t key;
	uint32_t image;
	/* The frame of the first child of the latest node that had this frame and any children. */
	uint32_t expected;
};

static struct stored_frame *take_frames(struct op_fields *fields, size_t image_count, size_t *count)
{
	struct stored_frame *frames =
		op_take_array(fields, OP_LIMIT_NODES, "frames", sizeof(*frames), count);
	size_t filled = 0;

	for (uint32_t image = 0; image < image_count; image++) {
		uint64_t left = op_cursor_varint(&fields->in), key = 0;

		for (; left && filled < *count; left--) {
			key += op_cursor_varint(&fields->in);
			frames[filled++] = (struct stored_frame){ .key = key, .image = image };
		}
		if (left)
			op_fields_reject(fields, "a tree has more frames than it states");
	}
	if (filled < *count)
		op_fields_reject(fields, "a tree has fewer frames than it states");
	return frames;
}

static void take_parents(struct op_fields *fields, struct op_node *nodes, size_t count)
{
	size_t filled = 0;

	/*
	 * Read a family only once its parent has been read, so that even corrupt data puts parents
	 * before children.
	 */
	for (uint32_t family = 0; family <= filled; family++) {
		uint64_t left = op_cursor_varint(&fields->in);

		for (; left && filled < count; left--)
			nodes[filled++].parent = family ? family - 1 : OP_NO_PARENT;
		if (left)
			op_fields_reject(fields, "a tree has more nodes than it states");
	}
	if (filled < count)
		op_fields_reject(fields, "a tree has fewer nodes than it states");
}

static void take_nodes(struct op_fields *fields, struct stored_frame *frames, size_t frame_count,
		       struct op_block *block)
{
	size_t count;
	struct op_node *nodes =
		op_take_array(fields, OP_LIMIT_NODES, "stack nodes", sizeof(*nodes), &count);

	take_parents(fields, nodes, count);
	uint32_t *frame_of = op_fields_alloc(fields, count, sizeof(*frame_of));
	uint32_t expected_root = 0;
	uint64_t frame = 0;

	for (size_t i = 0; frame_of && i < count; i++) {
		uint32_t parent = nodes[i].parent;

		if (i && nodes[i - 1].parent == parent) {
			frame += op_cursor_varint(&fields->in);
		} else {
			uint32_t *expected = parent == OP_NO_PARENT ?
						     &expected_root :
						     &frames[frame_of[parent]].expected;

			frame = *expected + (uint64_t)op_cursor_zigzag(&fields->in);
			*expected = (uint32_t)frame;
		}
		if (frame >= frame_count) {
			op_fields_reject(fields, "a node's frame is not in the table");
			return;
		}
		frame_of[i] = (uint32_t)frame;
		nodes[i].image = frames[frame].image;
		nodes[i].key = frames[frame].key;
	}
	block->nodes = nodes;
	block->node_count = count;
}

void op_take_tree(struct op_fields *fields, struct op_block *block)
{
	struct op_frame_image *images = op_take_array(fields, OP_LIMIT_FRAME_IMAGES, "images",
						      sizeof(*images), &block->image_count);
	size_t frame_count;

	for (size_t i = 0; i < block->image_count; i++) {
		images[i].id = op_take_id(fields);
		images[i].path = op_cursor_string(&fields->in);
	}
	block->images = images;

	struct stored_frame *frames = take_frames(fields, block->image_count, &frame_count);

	take_nodes(fields, frames, frame_count, block);
}
