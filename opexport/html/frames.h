// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The page's one prefix tree of functions, which every event, owner and side shares. A stack is
 * known by its innermost frame. Frame 0 is the root, and stands for no function.
 */
#pragma once

#include "libutil/intmap.h"
#include "opexport/html/names.h"

struct html_frame {
	uint32_t function; /* in the list of names.h */
	uint32_t parent, first_child, next_sibling; /* 0 for none */
	uint32_t number; /* in the page, once the frames are written */
};

/** A zeroed one is empty. */
struct html_frames {
	OP_ARRAY(struct html_frame) all;
	struct op_intmap children; /* by parent and function */
	uint32_t *of_node[OP_SIDES]; /* the frame of each node of a side's call tree */
};

void html_frames_deinit(struct html_frames *frames);

/** Add every stack of the @tree of one @side. Returns false when memory runs out. */
bool html_frames_add(struct html_frames *frames, struct html_names *names,
		     const struct op_call_tree *tree, enum op_side side);

/** Number the frames depth first, and write them as a member of the JSON object that is open. */
void html_put_frames(struct html_frames *frames, struct op_json *json);

/** The number that html_put_frames() gave to the frame of a call tree's @node. */
static inline uint32_t html_frame_number(const struct html_frames *frames, enum op_side side,
					 uint32_t node)
{
	return frames->all.items[frames->of_node[side][node]].number;
}
