// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The part of the BPF program that copies a thread's JavaScript frames. V8's code keeps frame
 * pointers, but native libraries may not. So the walk never passes through native frames: V8 notes
 * where it last left its own code, and saves that note whenever it is entered again.
 */
#pragma once

#include "libcollect/runtimes/bpf/kernel.bpf.h"
#include "libcollect/runtimes/node/function.bpf.h"

/* An Isolate points to itself, and the next word is the lowest address that its stack may reach. */
enum { V8_ISOLATE_SELF = 8, V8_ISOLATE_STACK_LIMIT = 16 };

/* C++ goes on below the limit, for which Node leaves a worker thread 192 KB. */
enum { NODE_STACK_SLACK = 128 << 10 };

enum { NODE_TLS_BLOCK = sizeof(((struct walk *)0)->words), NODE_TLS_BLOCKS = 5 };

enum { RED_ZONE_WORDS = 16 };

/** The words around a frame pointer. */
struct v8_frame {
	__u64 argument_count, function;
	__u64 context; /* or an even number that gives the kind of frame */
	__u64 caller, return_address;
};

enum { V8_FRAME_BELOW = __builtin_offsetof(struct v8_frame, caller) };
enum { V8_ENTRY_FRAME = 2, V8_CONSTRUCT_ENTRY_FRAME = 4, V8_ENTRY_OUTER_EXIT = 64 };

/* Search the block of thread-local variables at @address, downwards. The result is in `object`. */
__noinline int node_search_for_isolate(__u64 address)
{
	struct walk *walk = current_walk();

	if (!walk || !read_user(walk->words, NODE_TLS_BLOCK, address))
		return false;
#pragma nounroll
	for (int i = NODE_TLS_BLOCK / sizeof(__u64) - 1; i >= 0; i--) {
		const __u64 word = walk->words[i];

		if (address + i * sizeof(word) < walk->thread_pointer && word > 0xffff &&
		    !(word & 0xffff800000000007) && read_word(word + V8_ISOLATE_SELF) == word) {
			NODE_STATE(walk)->object = word;
			return true;
		}
	}
	return false;
}

/*
 * A thread-local variable holds the thread's Isolate. Its symbol is hidden from Node 24 on, and its
 * place depends on the other libraries, so the variables below the thread pointer are searched.
 */
static __always_inline __u64 node_find_isolate(struct walk *walk)
{
#pragma nounroll
	for (__u64 i = 0; i < NODE_TLS_BLOCKS; i++) {
		if (node_search_for_isolate((walk->thread_pointer & -NODE_TLS_BLOCK) -
					    i * NODE_TLS_BLOCK))
			return NODE_STATE(walk)->object;
	}
	return 0;
}

/* The lower of two frame pointers, of which either may be 0. */
static __always_inline __u64 node_innermost(__u64 a, __u64 b)
{
	return a - 1 < b - 1 ? a : b;
}

/* Begin a frame, with the description of @function if that is a function of a script's. */
__noinline int node_begin_function(__u64 function)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	begin_frame(walk);
	if (v8_copy_function(function))
		return true;
	begin_frame(walk);
	return false;
}

/*
 * A frame that was just dropped is in the red zone, where not even a signal writes. Only its return
 * address and arguments can lie between the stack pointer and its copy of the frame pointer.
 */
static __always_inline __u64 node_dropped_function(struct walk *walk)
{
	if (!read_user(walk->words, RED_ZONE_WORDS * 8, walk->sp - RED_ZONE_WORDS * 8))
		return 0;
	if (walk->sp == walk->fp)
		return walk->words[RED_ZONE_WORDS - 2];
#pragma nounroll
	for (int i = RED_ZONE_WORDS - 1; i >= 2; i--) {
		if (walk->words[i] == walk->fp)
			return walk->words[i - 2];
	}
	return 0;
}

/* Write the frames that describe a sample in V8's own code: see enum op_node_frame_kind. */
__noinline int node_describe_leaf(__u64 callee)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const __u64 start = walk->pc - OP_NODE_CODE_BEFORE;
	const __u64 page_end = (walk->pc | 4095) + 1;
	const __u32 above = read_word(walk->sp) == walk->fp ? 8 : 0;

	begin_frame(walk);
	/* The next page is not in memory if no code has been put there yet. */
	if (!copy_text(walk, OP_TEXT_LINES, 0, start, OP_NODE_CODE_BEFORE + OP_NODE_CODE_AFTER,
		       OP_TEXT_LATIN1) &&
	    page_end - walk->pc < OP_NODE_CODE_AFTER)
		copy_text(walk, OP_TEXT_LINES, 0, start, page_end - start, OP_TEXT_LATIN1);
	walk->frame.flags = OP_NODE_LEAF;
	walk->frame.stack_address = read_word(walk->sp + above);
	walk->frame.first_line = above;
	walk->frame.position = walk->pc;
	if (!end_frame(walk))
		return false;
	if (node_begin_function(callee)) {
		walk->frame.flags = OP_NODE_ENTERING;
		end_frame(walk);
	}
	if (node_begin_function(node_dropped_function(walk))) {
		walk->frame.flags = OP_NODE_LEAVING;
		end_frame(walk);
	}
	return true;
}

/* Visit one frame. False once the walk is over. */
__noinline int node_step(void)
{
	struct walk *walk = current_walk();
	struct v8_frame frame;

	if (!walk)
		return false;
	const struct op_v8_table *table = V8_TABLE(walk);
	struct node_state *state = NODE_STATE(walk);
	const __u64 fp = state->frame;

	if (fp < state->floor || fp > state->outermost ||
	    !read_user(&frame, sizeof(frame), fp - V8_FRAME_BELOW))
		return false;
	/* What lies below the stack pointer is left over from an earlier call. */
	const __u64 built = fp - state->floor;
	const bool has_function = built >= 16 && v8_is_object(frame.context) &&
				  (built < 24 || frame.argument_count <= 1 << 20);

	if (node_begin_function(has_function ? frame.function : 0))
		walk->frames_left--;
	walk->frame.flags = OP_NODE_FRAME;
	walk->frame.stack_address = fp;
	walk->frame.position = frame.return_address;
	if (!end_frame(walk))
		return false;
	state->floor = fp + 16;
	state->frame = frame.caller;
	if (built >= V8_ENTRY_OUTER_EXIT &&
	    (frame.context == V8_ENTRY_FRAME || frame.context == V8_CONSTRUCT_ENTRY_FRAME))
		state->frame = node_innermost(
			read_word(fp - V8_ENTRY_OUTER_EXIT),
			table->entry_c_call ? read_word(fp - table->entry_c_call) : 0);
	walk->record.is_whole = fp == state->outermost;
	return walk->frames_left > 0 && !walk->record.is_whole;
}

static __always_inline void walk_node(struct walk *walk)
{
	const struct op_v8_table *table = V8_TABLE(walk);
	struct node_state *state = NODE_STATE(walk);
	struct task_struct *task = bpf_get_current_task_btf();
	const __u64 isolate = node_find_isolate(walk);

	state->outermost = isolate ? read_word(isolate + table->isolate_entry) : 0;
	/* A thread that helps to collect garbage has the Isolate too, but not its stack. */
	walk->record.is_whole =
		state->outermost < walk->sp ||
		walk->sp + NODE_STACK_SLACK < read_word(isolate + V8_ISOLATE_STACK_LIMIT);
	if (walk->record.is_whole)
		return;
	state->thread_key = node_mix(node_mix(task->start_time, task->self_exec_id), isolate);
	state->floor = walk->sp;
	state->frame = node_innermost(read_word(isolate + table->isolate_exit),
				      read_word(isolate + table->isolate_c_call));
	if (!state->frame) {
		state->frame = walk->fp;
		if (!node_describe_leaf(((const struct pt_regs *)bpf_task_pt_regs(task))->di))
			return;
	}
#pragma nounroll
	for (int i = 0; i < MAX_STEPS; i++) {
		if (!node_step())
			break;
	}
}
