// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --frames. A stored stack has all the native frames, and a runtime's frames inside the native ones
 * that run them, their hosts. Every view has the same samples.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/array.h"

enum op_frame_choice {
	OP_FRAMES_ALL, /* a runtime's frames take the place of their hosts */
	OP_FRAMES_RUNTIME, /* only those, in the stacks that have any */
	OP_FRAMES_NATIVE,
};

typedef OP_ARRAY(struct op_node) op_chosen_nodes;

/**
 * Make @block's tree show the frames of @choice. Every node keeps its index: one that is hidden
 * becomes a copy of the frame that takes its samples. The new nodes are in the empty @storage.
 * Returns false when memory runs out.
 */
bool op_choose_frames(struct op_block *block, enum op_frame_choice choice,
		      op_chosen_nodes *storage);
