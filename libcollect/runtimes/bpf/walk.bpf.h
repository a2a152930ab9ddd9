// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What a walker in the BPF program works with.
 *
 * The verifier checks a function that is not static once, however often it is called. So a walker
 * does each frame in one of those, which makes loading take milliseconds rather than seconds. Such
 * a function takes only numbers, and gets its state from current_walk().
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_helpers.h>

#include "libcollect/runtimes/bpf/layout.h"

/* No walk visits more frames than this, even in a chain that loops. */
enum { MAX_STEPS = 512 };

/* An object's fields are read in one block, which costs a third of reading them one by one. */
enum { BLOCK_BYTES = 256 };

struct block {
	__u8 bytes[BLOCK_BYTES + sizeof(__u64)];
};

struct walk {
	__u64 thread_pointer;
	__u64 pc, sp, fp; /* the user registers, even if the sample is in the kernel */
	__u32 frames_left; /* how many more are wanted */
	__u32 len; /* of `frames`, with the frame in hand */
	__u64 table[OP_BPF_TABLE_BYTES / sizeof(__u64)];
	__u64 state[16]; /* the walker's own; it starts as zeros */
	__u64 words[128]; /* the walker's own too, and not cleared */
	struct block blocks[3];
	__u64 last_texts[OP_TEXT_ROLES]; /* the objects that the texts were last copied from */
	struct op_bpf_frame frame; /* the frame in hand */
	struct op_bpf_record record;
	__u8 frames[OP_BPF_MAX_FRAME_BYTES];
};

/* The kernel never runs two such programs at once on a CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct walk));
} walks SEC(".maps");

static __always_inline struct walk *current_walk(void)
{
	const __u32 only = 0;

	return bpf_map_lookup_elem(&walks, &only);
}

/* Keeps the compiler from checking one copy of @value and using another, which the verifier
 * refuses. */
#define PIN(value) asm volatile("" : "+r"(value))

/** A read fails on a page that is not mapped yet, as a file's may be in a forked child. */
static __always_inline bool read_user(void *ret, __u32 len, __u64 address)
{
	return bpf_probe_read_user(ret, len, (const void *)address) == 0;
}

/** 0 if it cannot be read. */
static __always_inline __u64 read_word(__u64 address)
{
	__u64 word;

	return read_user(&word, sizeof(word), address) ? word : 0;
}

static __always_inline bool read_block(struct block *block, __u8 len, __u64 address)
{
	return read_user(block->bytes, len, address);
}

#define FIELD(type, block, offset) (*(const type *)&(block)->bytes[(__u8)(offset)])

/** Start on `walk->frame`. It is no part of the record until end_frame(). */
static __always_inline void begin_frame(struct walk *walk)
{
	__builtin_memset(&walk->frame, 0, sizeof(walk->frame));
	walk->len = walk->record.len + sizeof(walk->frame);
}

/** If the text in @role was last copied from @object, say so and return true. */
static __always_inline bool reuse_text(struct walk *walk, enum op_bpf_text_role role, __u64 object)
{
	if (!object || walk->last_texts[role] != object)
		return false;
	walk->frame.texts[role].encoding = OP_TEXT_SAME;
	return true;
}

/**
 * Copy @len bytes at @address, which belong to @object. Copy a frame's texts in the order of their
 * roles. False if they cannot be read, or the record is full.
 */
static __always_inline bool copy_text(struct walk *walk, enum op_bpf_text_role role, __u64 object,
				      __u64 address, __u64 len, enum op_bpf_encoding encoding)
{
	const __u64 most = role == OP_TEXT_LINES ? OP_BPF_MAX_TEXT_BYTES : OP_BPF_MAX_NAME_BYTES;
	__u64 at = walk->len, kept = len < most ? len : most;

	PIN(at);
	PIN(kept);
	if (kept > most || at > OP_BPF_MAX_FRAME_BYTES - most ||
	    bpf_probe_read_user(&walk->frames[at], kept, (const void *)address))
		return false;
	walk->frame.texts[role] = (struct op_bpf_text){ kept, encoding, kept < len };
	walk->last_texts[role] = object;
	walk->len = at + kept;
	return true;
}

/** False if the record is full. End the walk at any frame that is begun and then not added. */
static __always_inline bool end_frame(struct walk *walk)
{
	__u64 at = walk->record.len;

	PIN(at);
	if (at > OP_BPF_MAX_FRAME_BYTES - sizeof(walk->frame))
		return false;
	*(struct op_bpf_frame *)&walk->frames[at] = walk->frame;
	walk->record.len = walk->len;
	return true;
}
