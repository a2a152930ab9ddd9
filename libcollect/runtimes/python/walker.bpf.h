// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The part of the BPF program that copies a thread's Python frames. It needs no load address, so
 * one table serves every process of an executable.
 */
#pragma once

#include "libcollect/runtimes/bpf/walk.bpf.h"
#include "libcollect/runtimes/python/table.h"

/*
 * CPython keeps each thread's state under a pthread key, even while the thread has released the
 * GIL. glibc has the first keys' values in its thread structure, at 0x310. musl has a pointer to
 * them, at a place where glibc has a zero.
 */
enum { GLIBC_KEYS = 0x300, MUSL_KEYS_POINTER = 0x80, KEY_WORDS = 66 };

/* Line tables are left out beyond this, so that a deep stack has room for its names. */
enum { PYTHON_ROOM_FOR_LINES = 12 << 10 };
enum { PYTHON_ROOM_FOR_NAMES = OP_BPF_MAX_FRAME_BYTES - 3 * OP_BPF_MAX_NAME_BYTES };

struct python_state {
	__u64 frame, cframe; /* the next to visit */
	__u64 code_type, str_type; /* once they have been checked */
	__u64 sound_len; /* of the frames up to the last call of the evaluator that was passed */
	bool is_in_group;
};

_Static_assert(sizeof(struct op_python_table) <= OP_BPF_TABLE_BYTES, "the table must fit");

#define PYTHON_TABLE(walk) ((const struct op_python_table *)(walk)->table)
#define PYTHON_STATE(walk) ((struct python_state *)(walk)->state)

/* A thread state is known by its `thread_id`, which is the thread pointer. */
__noinline int python_is_thread_state(__u64 address)
{
	struct walk *walk = current_walk();

	return walk && address > 0xffff &&
	       read_word(address + PYTHON_TABLE(walk)->thread_id) == walk->thread_pointer;
}

static __always_inline __u64 python_find_thread_state(struct walk *walk)
{
	const __u64 keys = read_word(walk->thread_pointer + MUSL_KEYS_POINTER) ?:
				   walk->thread_pointer + GLIBC_KEYS;

	if (!read_user(walk->words, KEY_WORDS * sizeof(__u64), keys))
		return 0;
#pragma nounroll
	for (int i = 0; i < KEY_WORDS; i++) {
		if (python_is_thread_state(walk->words[i]))
			return walk->words[i];
	}
	return 0;
}

/*
 * A type is known by its size or flags. Its name would not do: that is on a read-only page, which
 * a forked child has not mapped.
 */
static __always_inline bool python_is_code(struct walk *walk, const struct block *object)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct python_state *state = PYTHON_STATE(walk);
	const __u64 type = FIELD(__u64, object, table->object_type);

	if (!state->code_type && read_word(type + table->type_size) == table->code_size)
		state->code_type = type;
	return type && type == state->code_type;
}

static __always_inline bool python_is_str(struct walk *walk, const struct block *object)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct python_state *state = PYTHON_STATE(walk);
	const __u64 type = FIELD(__u64, object, table->object_type);

	if (!state->str_type && read_word(type + table->type_flags) >> table->str_type_bit & 1)
		state->str_type = type;
	return type && type == state->str_type;
}

static __always_inline bool python_copy_str(struct walk *walk, enum op_bpf_text_role role,
					    __u64 address)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct block *str = &walk->blocks[2];

	if (reuse_text(walk, role, address))
		return true;
	if (!read_block(str, table->str_ascii_data, address) || !python_is_str(walk, str))
		return false;
	const __u32 bits = FIELD(__u32, str, table->str_state);
	const __u32 width = bits >> table->str_width_bit & 7;
	const __u8 data =
		bits >> table->str_ascii_bit & 1 ? table->str_ascii_data : table->str_other_data;

	return bits >> table->str_compact_bit & 1 && (width == 1 || width == 2 || width == 4) &&
	       copy_text(walk, role, address, address + data,
			 FIELD(__u64, str, table->str_length) * width, width);
}

/* A frame whose table cannot be copied just has no line. */
static __always_inline void python_copy_lines(struct walk *walk, __u64 address)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);

	if (!reuse_text(walk, OP_TEXT_LINES, address) && walk->len < PYTHON_ROOM_FOR_LINES)
		copy_text(walk, OP_TEXT_LINES, address, address + table->bytes_data,
			  read_word(address + table->bytes_length), OP_TEXT_LATIN1);
}

/* Describe the function of the frame that is in the first block. */
__noinline int python_copy_function(void)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct block *frame = &walk->blocks[0], *code = &walk->blocks[1];
	const __u64 address =
		FIELD(__u64, frame, table->frame_code) & ~(__u64)table->frame_code_tags;

	if (!read_block(code, table->code_size, address) || !python_is_code(walk, code) ||
	    !python_copy_str(walk, OP_TEXT_NAME, FIELD(__u64, code, table->code_name)) ||
	    !python_copy_str(walk, OP_TEXT_FILE, FIELD(__u64, code, table->code_file)))
		return false;
	python_copy_lines(walk, FIELD(__u64, code, table->code_lines));
	walk->frame.first_line = FIELD(__u32, code, table->code_first_line);
	walk->frame.position = FIELD(__s32, frame, table->frame_instruction);
	if (table->code_instructions)
		walk->frame.position -= address + table->code_instructions;
	return true;
}

/*
 * Note which call of the evaluator the frame in hand ends. False if the chain of cframes disagrees
 * with that of the frames, as it can while a call is being entered.
 */
static __always_inline bool python_end_group(struct walk *walk, __u64 frame)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct python_state *state = PYTHON_STATE(walk);

	walk->frame.flags = OP_PYTHON_ENDS_GROUP;
	walk->frame.stack_address =
		table->entries == OP_PYTHON_ENTRY_FRAMES ? frame : state->cframe;
	if (!table->thread_cframe)
		return true;
	state->cframe = read_word(state->cframe + table->cframe_previous);
	return table->thread_frame ||
	       read_word(state->cframe + table->cframe_frame) == state->frame;
}

/* End the walk. A frame that fails a check casts doubt on those that led to it. */
static __always_inline bool python_refuse_group(struct walk *walk)
{
	walk->record.len = PYTHON_STATE(walk)->sound_len;
	return false;
}

/* Visit one frame. False once the walk is over. */
__noinline int python_step(void)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct python_state *state = PYTHON_STATE(walk);
	struct block *frame = &walk->blocks[0];
	const __u64 address = state->frame;

	walk->record.is_whole = !address && !state->is_in_group;
	if (!address || !read_block(frame, table->frame_size, address))
		return python_refuse_group(walk);
	const bool ends_group = table->entries < OP_PYTHON_FLAGGED ||
				FIELD(__u8, frame, table->frame_entry) >= table->entry_value;
	const bool has_function = !ends_group || table->entries != OP_PYTHON_ENTRY_FRAMES;

	state->frame = FIELD(__u64, frame, table->frame_previous);
	state->is_in_group = !ends_group;
	if (walk->record.len > PYTHON_ROOM_FOR_NAMES)
		walk->frames_left = 0;
	/* Beyond the frames that are wanted, the walk goes on to find the call that runs them. */
	if (!ends_group && !walk->frames_left)
		return true;
	begin_frame(walk);
	if (has_function && walk->frames_left) {
		if (!python_copy_function())
			return python_refuse_group(walk);
		walk->frames_left--;
	}
	if (!ends_group)
		return end_frame(walk);
	if (!python_end_group(walk, address) || !end_frame(walk))
		return python_refuse_group(walk);
	state->sound_len = walk->record.len;
	return walk->frames_left > 0;
}

static __always_inline void walk_python(struct walk *walk)
{
	const struct op_python_table *table = PYTHON_TABLE(walk);
	struct python_state *state = PYTHON_STATE(walk);
	const __u64 thread = python_find_thread_state(walk);

	/* A thread that Python does not know has no frames of its own. */
	walk->record.is_whole = !thread;
	if (!thread)
		return;
	if (table->thread_cframe)
		state->cframe = read_word(thread + table->thread_cframe);
	state->frame = read_word(table->thread_frame ? thread + table->thread_frame :
						       state->cframe + table->cframe_frame);
#pragma nounroll
	for (int i = 0; i < MAX_STEPS; i++) {
		if (!python_step())
			break;
	}
}
