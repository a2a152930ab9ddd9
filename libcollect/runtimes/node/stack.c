// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/node/stack.h"

#include <ctype.h>

#include "libcollect/runtimes/node/table.h"
#include "libcollect/unwind/rule.h"
#include "libutil/text.h"

/* ---- Reading the record ---- */

static bool has_function(const struct op_copied_frame *frame)
{
	return frame->texts[OP_TEXT_NAME].encoding != OP_TEXT_ABSENT;
}

static void read_leaf(struct op_node_stack *node, const struct op_copied_frame *leaf)
{
	const struct op_copied_text *code = &leaf->texts[OP_TEXT_LINES];

	node->is_in_v8 = true;
	node->place = op_v8_place_in(code->bytes, code->len, OP_NODE_CODE_BEFORE,
				     (uint32_t)leaf->position);
	node->top_word = leaf->stack_address;
	node->top_offset = leaf->first_line;
}

static bool is_running(const struct op_node_stack *node, enum op_node_frame_kind kind)
{
	const enum op_v8_phase phase = node->place.phase;

	if (kind == OP_NODE_LEAVING)
		return phase == OP_V8_DROPPING_FRAME || phase == OP_V8_LEAVING ||
		       phase == OP_V8_DROPPING_ARGUMENTS;
	return kind == OP_NODE_ENTERING && (phase == OP_V8_ENTERING || phase == OP_V8_BUILDING);
}

void op_node_stack_read(struct op_node_stack *node, const struct op_bpf_record *record)
{
	struct op_bpf_reader reader = op_bpf_reader_over(record);
	struct op_copied_frame frame;

	memset(node, 0, offsetof(struct op_node_stack, frames));
	node->frames_reader = reader;
	while (op_bpf_next_frame(&reader, &frame) && frame.flags != OP_NODE_FRAME) {
		if (frame.flags == OP_NODE_LEAF)
			read_leaf(node, &frame);
		else if (is_running(node, frame.flags))
			node->unframed = frame;
		node->frames_reader = reader;
	}
	reader = node->frames_reader;
	while (node->frame_count < OP_NODE_MAX_FRAMES && op_bpf_next_frame(&reader, &frame) &&
	       frame.flags == OP_NODE_FRAME)
		node->frames[node->frame_count++] =
			(struct op_node_frame){ frame.stack_address, (uint32_t)frame.position,
						has_function(&frame) };
}

/* ---- The sampled code ---- */

static bool is_generated(const struct op_address_space *space, uint64_t address)
{
	const struct op_mapping *mapping = op_address_space_find(space, address);

	return mapping && mapping->anonymous;
}

/*
 * Does the frame pointer belong to the caller of the sampled code at @pc? The interpreter's
 * handlers have no frames either, but they count as the function that they interpret. So a builtin
 * stands for itself only if compiled code called it.
 */
static bool leaf_is_frameless(const struct op_node_stack *node,
			      const struct op_address_space *space, uint64_t pc)
{
	const enum op_v8_phase phase = node->place.phase;

	if (has_function(&node->unframed) || is_generated(space, pc))
		return phase != OP_V8_BODY && phase != OP_V8_BUILDING &&
		       phase != OP_V8_DROPPING_FRAME;
	return node->frame_count && node->frames[0].has_function &&
	       is_generated(space, node->top_word);
}

/* ---- Unwinding ---- */

static enum op_step step_out_of_frameless(const struct op_node_stack *node,
					  struct op_native_frame *frame)
{
	if (node->place.phase == OP_V8_DROPPING_ARGUMENTS) {
		frame->registers.pc = frame->registers.values[node->place.return_register];
		return OP_STEP_CALLER;
	}
	frame->registers.pc = node->top_word;
	*op_frame_sp(frame) += node->top_offset + sizeof(uint64_t);
	return OP_STEP_CALLER;
}

/* One builtin may call another that has no frame. Only the machine code can show that. */
static bool step_between_builtins(struct op_unwind_cursor *cursor)
{
	struct op_unwind_cursor trial = *cursor;

	if (op_unwind_cursor_step(&trial) != OP_STEP_CALLER ||
	    *op_frame_fp(&trial.frame) != *op_frame_fp(&cursor->frame))
		return false;
	cursor->frame = trial.frame;
	return true;
}

/* Beyond the copy of the stack, a frame is known only by its pc. */
static const struct op_node_frame *find_frame(const struct op_node_stack *node,
					      struct op_native_frame *frame)
{
	for (size_t i = 0; i < node->frame_count; i++) {
		if (frame->chain_index ? i && node->frames[i - 1].return_address ==
							 (uint32_t)frame->registers.pc :
					 node->frames[i].fp == *op_frame_fp(frame))
			return &node->frames[i];
	}
	return NULL;
}

bool op_node_stack_step(const struct op_node_stack *node, struct op_unwind_cursor *cursor,
			enum op_step *ret)
{
	struct op_native_frame *frame = &cursor->frame;

	/* C++ has rules, and leaves the frame pointer alone if it has no use for it. */
	if (cursor->rule->kind != OP_RULE_NONE)
		return false;
	const struct op_node_frame *own = find_frame(node, frame);

	if (node->is_in_v8 && frame->registers.pc == frame->state->registers.pc &&
	    frame->pc_is_exact) {
		if (node->place.phase == OP_V8_UNKNOWN)
			return false;
		if (leaf_is_frameless(node, cursor->space, frame->registers.pc)) {
			*ret = step_out_of_frameless(node, frame);
			return true;
		}
		if (own && !own->has_function && !cursor->mapping->anonymous &&
		    step_between_builtins(cursor)) {
			*ret = OP_STEP_CALLER;
			return true;
		}
	}
	if (own)
		*ret = op_step_by_frame_pointer(frame);
	return own != NULL;
}

/* ---- Adding the functions ---- */

/* An ES module is named by a URL, in which any byte may be written as %XX. */
static const char *path_of(char *name)
{
	const char *in = op_skip_prefix(name, "file:///");
	char *out = name + 1;

	if (!in)
		return name;
	name[0] = '/';
	/* A query or a fragment makes Node load the same file once more. */
	for (; *in && *in != '?' && *in != '#'; in++) {
		const bool is_escape = *in == '%' && isxdigit((unsigned char)in[1]) &&
				       isxdigit((unsigned char)in[2]);
		const long byte = is_escape ? strtol((char[]){ in[1], in[2], '\0' }, NULL, 16) : 0;

		*out++ = byte ? (char)byte : *in;
		in += byte ? 2 : 0;
	}
	*out = '\0';
	return name;
}

static bool add_function(struct op_runtime_stack *stack, size_t host,
			 const struct op_copied_frame *frame)
{
	char name[OP_COPIED_STRING_SIZE], file[OP_COPIED_STRING_SIZE];
	const struct op_runtime_function function = {
		.name = *op_copied_string(&frame->texts[OP_TEXT_NAME], name) ? name : "(anonymous)",
		.file = path_of(op_copied_string(&frame->texts[OP_TEXT_FILE], file)),
		.first_line = frame->first_line,
	};

	return op_runtime_add_frame(stack, host, &function, 0);
}

/*
 * The native frame, from @start on, that @frame belongs to. A callee that has no frame has the same
 * frame pointer, so the outermost one is taken. Without a frame pointer, the caller's pc shows it.
 */
static size_t find_host(const struct op_runtime_stack *stack, size_t start,
			const struct op_node_frame *frame)
{
	for (size_t i = start; i < stack->native_count; i++) {
		const struct op_host_frame *host = &stack->native[i];
		const struct op_host_frame *caller = i + 1 < stack->native_count ? host + 1 : NULL;

		if (host->fp ? host->fp == frame->fp && !(caller && caller->fp == frame->fp) :
			       caller && (uint32_t)caller->pc == frame->return_address)
			return i;
	}
	return OP_NO_HOST;
}

void op_node_stack_join(const struct op_node_stack *node, const struct op_address_space *space,
			struct op_runtime_stack *stack)
{
	const bool leaf_has_frame = node->is_in_v8 && stack->native_count &&
				    !leaf_is_frameless(node, space, stack->native[0].pc);
	struct op_bpf_reader reader = node->frames_reader;
	struct op_copied_frame frame;
	size_t start = 0;

	if (has_function(&node->unframed) && !add_function(stack, 0, &node->unframed))
		return;
	for (size_t i = 0; i < node->frame_count && op_bpf_next_frame(&reader, &frame); i++) {
		const bool is_leaf = i == 0 && leaf_has_frame;
		size_t host = is_leaf ? 0 : find_host(stack, start, &node->frames[i]);

		if (host != OP_NO_HOST)
			start = host + 1;
		/* The kernel's chain leaves out the caller of frameless code. */
		if (host == 0 && !is_leaf)
			host = stack->leaf_only ? OP_NO_HOST : 1;
		if (node->frames[i].has_function && !add_function(stack, host, &frame))
			return;
	}
}
