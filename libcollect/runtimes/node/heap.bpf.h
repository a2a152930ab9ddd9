// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The part of the BPF program that reads V8's objects and strings. A reference to an object is its
 * address plus one, and a small integer is in the upper half of its word.
 */
#pragma once

#include "libcollect/runtimes/bpf/walk.bpf.h"
#include "libcollect/runtimes/node/table.h"

enum { V8_TAG = 1, V8_MAP_TYPE = 12 };

enum {
	V8_STRING_LENGTH = 12,
	V8_STRING_HEADER = 16, /* the characters follow it, or else two words that lead to them */
	V8_FIRST_NONSTRING_TYPE = 128,
	/* These are the bits of a string's instance type. */
	V8_STRING_FORM = 7,
	V8_STRING_ONE_BYTE = 8,
	V8_STRING_UNCACHED = 16,
};

enum v8_string_form {
	V8_SEQUENTIAL = 0,
	V8_CONS = 1,
	V8_EXTERNAL = 2,
	V8_SLICED = 3,
	V8_THIN = 5,
};

enum { V8_MOST_STRING_LEVELS = 16, V8_MOST_STRING_PIECES = 8 };

/** Characters of a string that lie together in memory. */
struct v8_piece {
	__u64 address;
	__u32 length, width;
	__u32 string_length;
	bool is_external;
};

struct node_state {
	__u64 frame; /* the next to visit */
	__u64 floor; /* no live frame is below this address */
	__u64 outermost;
	__u64 thread_key; /* no other thread has had it, nor this one before an exec */
	__u64 object; /* where v8_read_object() found its object */
	struct v8_piece piece;
	__u32 source_bytes_read;
};

_Static_assert(sizeof(struct op_v8_table) <= OP_BPF_TABLE_BYTES, "the table must fit");
_Static_assert(sizeof(struct node_state) <= sizeof(((struct walk *)0)->state), "so must the state");

#define V8_TABLE(walk) ((const struct op_v8_table *)(walk)->table)
#define NODE_STATE(walk) ((struct node_state *)(walk)->state)

#define V8_INTEGER(block, offset) FIELD(__s32, block, (offset) + 4)

static __always_inline bool v8_is_object(__u64 word)
{
	return (word & 7) == V8_TAG;
}

/*
 * Read the first @len bytes of an object into the first block. Returns its instance type, or -1.
 * While the garbage collector is at work, an object that has moved begins with its new address.
 */
__noinline int v8_read_object(__u64 reference, __u32 len)
{
	struct walk *walk = current_walk();
	__u64 address = reference - V8_TAG;
	__u16 type;

	if (!walk || !v8_is_object(reference) || !read_block(&walk->blocks[0], len, address))
		return -1;
	if (!v8_is_object(FIELD(__u64, &walk->blocks[0], 0))) {
		address = FIELD(__u64, &walk->blocks[0], 0);
		if (!read_block(&walk->blocks[0], len, address))
			return -1;
	}
	const __u64 map = FIELD(__u64, &walk->blocks[0], 0);

	if (!v8_is_object(map) || !read_user(&type, sizeof(type), map - V8_TAG + V8_MAP_TYPE))
		return -1;
	NODE_STATE(walk)->object = address;
	return type;
}

/* Set `piece` to the characters of @string from @offset on, for as far as they lie together. */
__noinline int v8_find_piece(__u64 string, __u32 offset)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	struct node_state *state = NODE_STATE(walk);
	struct v8_piece *piece = &state->piece;

	piece->length = ~0U;
#pragma nounroll
	for (int level = 0; level < V8_MOST_STRING_LEVELS; level++) {
		const __u32 type = v8_read_object(string, V8_STRING_HEADER);
		const __u32 length = FIELD(__u32, &walk->blocks[0], V8_STRING_LENGTH);
		const __u64 body = state->object + V8_STRING_HEADER;
		__u32 first_length;

		if (type >= V8_FIRST_NONSTRING_TYPE || offset > length)
			return false;
		if (!level)
			piece->string_length = length;
		if (piece->length > length - offset)
			piece->length = length - offset;
		piece->width = type & V8_STRING_ONE_BYTE ? 1 : 2;
		piece->is_external = (type & V8_STRING_FORM) == V8_EXTERNAL;
		switch (type & V8_STRING_FORM) {
		case V8_SEQUENTIAL:
			piece->address = body + (__u64)offset * piece->width;
			return true;
		case V8_EXTERNAL:
			piece->address = read_word(body + 8) + (__u64)offset * piece->width;
			return !(type & V8_STRING_UNCACHED);
		case V8_CONS:
			string = read_word(body);
			if (!read_user(&first_length, sizeof(first_length),
				       string - V8_TAG + V8_STRING_LENGTH))
				return false;
			if (offset >= first_length) {
				offset -= first_length;
				string = read_word(body + 8);
			}
			break;
		case V8_SLICED:
			string = read_word(body);
			offset += read_word(body + 8) >> 32;
			break;
		case V8_THIN:
			string = read_word(body);
			break;
		default:
			return false;
		}
	}
	return false;
}

/* Make @string the name or the file of the frame in hand. */
__noinline int v8_copy_string(__u64 string, __u32 is_file)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	const struct v8_piece *piece = &NODE_STATE(walk)->piece;
	struct op_bpf_text *text =
		is_file ? &walk->frame.texts[OP_TEXT_FILE] : &walk->frame.texts[OP_TEXT_NAME];

#pragma nounroll
	for (int i = 0; i < V8_MOST_STRING_PIECES; i++) {
		if (!v8_find_piece(string, text->len ? text->len / text->encoding : 0) ||
		    (text->len && text->encoding != piece->width))
			return false;
		const __u64 room = OP_BPF_MAX_NAME_BYTES - text->len;
		__u64 at = walk->len, len = (__u64)piece->length * piece->width;

		if (len > room)
			len = room;
		PIN(at);
		PIN(len);
		if (len > OP_BPF_MAX_NAME_BYTES ||
		    at > OP_BPF_MAX_FRAME_BYTES - OP_BPF_MAX_NAME_BYTES ||
		    !read_user(&walk->frames[at], len, piece->address))
			return false;
		walk->len += len;
		text->len += len;
		text->encoding = piece->width;
		text->is_cut = text->len < (__u64)piece->string_length * piece->width;
		if (!text->is_cut || text->len == OP_BPF_MAX_NAME_BYTES)
			return true;
	}
	return false;
}
