// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gathers a runtime's frames for one sample, and joins them to the native ones. No native frame is
 * removed, so a report can give back the native stack as it was.
 */
#pragma once

#include "libcollect/runtimes/frame_names.h"
#include "libcollect/runtimes/runtime.h"

struct op_added_frame {
	uint64_t key;
	size_t host;
};

struct op_mixed_stack {
	struct op_runtime_stack stack;
	struct op_unwind_guide guide; /* give this to the unwinder */
	struct op_runtime_process *process;
	struct op_frame_names *names;
	size_t added_count, most_added;
	bool is_cut;
	struct op_host_frame native[OP_MAX_FRAMES];
	struct op_added_frame added[OP_MAX_FRAMES];
};

void op_mixed_stack_begin(struct op_mixed_stack *mixed, struct op_runtime_process *process,
			  struct op_frame_names *names, const struct op_sample *sample);

/**
 * Call it after the unwinding, with what that gave as @needed_up_to. @native has the addresses of
 * the whole native stack, which stand in for the unwinder's frames if no stack was copied.
 */
void op_mixed_stack_end_walk(struct op_mixed_stack *mixed, const struct op_sample *native,
			     uint64_t needed_up_to);

/** Put the added frames, in the image @where, into the sample's native @stack. */
void op_mixed_stack_join(struct op_mixed_stack *mixed, struct op_image_path *where,
			 struct op_live_stack *stack);
