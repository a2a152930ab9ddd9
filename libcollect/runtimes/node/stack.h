// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Joins the frames that the BPF walker copied to a sample's native stack. The record also says
 * which frames are V8's, and so leads the unwinder through code that has no unwind rules.
 */
#pragma once

#include "libcollect/runtimes/bpf/record.h"
#include "libcollect/runtimes/node/phase.h"
#include "libcollect/runtimes/runtime.h"

enum { OP_NODE_MAX_FRAMES = 512 };

/** What one record says of the stack. It points into the record. */
struct op_node_stack {
	bool is_in_v8; /* the thread was in generated code or a builtin, and not in C++ */
	struct op_v8_place place;
	uint64_t top_word, top_offset; /* as in OP_NODE_LEAF */
	/* The function whose prologue or epilogue is running; it has no name if there is none. */
	struct op_copied_frame unframed;
	struct op_bpf_reader frames_reader; /* at the first OP_NODE_FRAME */
	size_t frame_count;
	struct op_node_frame {
		uint64_t fp;
		uint32_t return_address; /* its low half */
		bool has_function;
	} frames[OP_NODE_MAX_FRAMES];
};

/** Fill in @node from @record, up to anything in it that is malformed. */
void op_node_stack_read(struct op_node_stack *node, const struct op_bpf_record *record);

/** As `step` in struct op_runtime. */
bool op_node_stack_step(const struct op_node_stack *node, struct op_unwind_cursor *cursor,
			enum op_step *ret);

/** Add the functions to @stack, whose process has the mappings @space. */
void op_node_stack_join(const struct op_node_stack *node, const struct op_address_space *space,
			struct op_runtime_stack *stack);
