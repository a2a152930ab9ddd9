// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The part of the BPF program that finds the line on which a function begins. The line tells apart
 * the functions of a file that share a name or have none. V8 knows only a position, so the newlines
 * before it are counted in the script's source. That is done at the sample, because the source may
 * move or be freed at any later time, and a function must have the same line in all its samples.
 */
#pragma once

#include "libcollect/runtimes/node/heap.bpf.h"

enum {
	NODE_COUNT_BITS = 24, /* there are no lines beyond a position that needs more */
	NODE_CACHE_BITS = 14,
	/* The count is also kept at every multiple of this many characters. */
	NODE_CHECKPOINT = 16 << 10,
	NODE_MOST_SOURCE_BYTES = 256 << 10, /* in one sample */
	NODE_LOOKUP_BYTES = 64, /* what the search for one checkpoint is charged */
	NODE_SOURCE_BLOCK = sizeof(((struct walk *)0)->words),
};

enum { NODE_NO_COUNT = -1, NODE_COUNT_LATER = -2 };

/*
 * The number of newlines before a position, under the upper bits of a hash of the position and its
 * source. An entry is one word, so that CPUs can share it without a lock.
 */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1 << NODE_CACHE_BITS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
} node_newlines SEC(".maps");

static __always_inline __u64 node_mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15;
	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

__noinline int node_recall_count(__u64 source_key, __u32 position)
{
	const __u64 hash = node_mix(source_key, position);
	const __u32 slot = hash & ((1 << NODE_CACHE_BITS) - 1);
	const volatile __u64 *cached = bpf_map_lookup_elem(&node_newlines, &slot);

	if (!cached)
		return NODE_NO_COUNT;
	const __u64 entry = *cached;

	return (entry ^ hash) >> NODE_COUNT_BITS ? NODE_NO_COUNT :
						   (int)(entry & ((1 << NODE_COUNT_BITS) - 1));
}

static __always_inline void node_keep_count(__u64 source_key, __u32 position, __u32 count)
{
	const __u64 hash = node_mix(source_key, position);
	const __u32 slot = hash & ((1 << NODE_CACHE_BITS) - 1);
	volatile __u64 *cached = bpf_map_lookup_elem(&node_newlines, &slot);

	if (cached)
		*cached = hash >> NODE_COUNT_BITS << NODE_COUNT_BITS | count;
}

/* Count the newlines among the characters in up to a block of bytes, a word at a time. */
__noinline int node_count_in_block(__u64 address, __u64 len)
{
	struct walk *walk = current_walk();

	if (!walk)
		return NODE_NO_COUNT;
	const bool is_wide = NODE_STATE(walk)->piece.width == 2;
	const __u64 low_bits = is_wide ? 0x7fff7fff7fff7fff : 0x7f7f7f7f7f7f7f7f;
	const __u64 newlines = is_wide ? 0x000a000a000a000a : 0x0a0a0a0a0a0a0a0a;
	const __u64 even_bytes = 0x00ff00ff00ff00ff;
	__u64 sums = 0;

	if (len < NODE_SOURCE_BLOCK)
		__builtin_memset(walk->words, 0, NODE_SOURCE_BLOCK);
	PIN(len);
	if (len > NODE_SOURCE_BLOCK)
		len = NODE_SOURCE_BLOCK;
	if (!read_user(walk->words, len, address))
		return NODE_NO_COUNT;
#pragma nounroll
	for (__u32 i = 0; i < NODE_SOURCE_BLOCK / sizeof(__u64); i++) {
		const __u64 word = walk->words[i] ^ newlines;

		/* Only a character that is now zero has its top bit clear after this. */
		sums += ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
	}
	return ((sums & even_bytes) + (sums >> 8 & even_bytes)) * 0x0001000100010001 >> 48;
}

/* Count the newlines in @length characters of `piece`, which are no more than a checkpoint's. */
__noinline int node_count_in_range(__u32 start, __u32 length)
{
	struct walk *walk = current_walk();

	if (!walk)
		return NODE_NO_COUNT;
	struct node_state *state = NODE_STATE(walk);
	const __u64 address = state->piece.address + (__u64)start * state->piece.width;
	const __u64 len = (__u64)length * state->piece.width;
	int count = 0;

	if (state->source_bytes_read >= NODE_MOST_SOURCE_BYTES)
		return NODE_COUNT_LATER;
	state->source_bytes_read += len;
#pragma nounroll
	for (__u64 at = 0; at < 2 * NODE_CHECKPOINT && at < len; at += NODE_SOURCE_BLOCK) {
		const int more = node_count_in_block(address + at, len - at);

		if (more < 0)
			return more;
		count += more;
	}
	return count;
}

/* The last checkpoint up to @position that has a count, or 0. */
__noinline int node_last_checkpoint(__u64 source_key, __u32 position)
{
	__u32 start = position & -NODE_CHECKPOINT;

#pragma nounroll
	for (int i = 0; i < (1 << NODE_COUNT_BITS) / NODE_CHECKPOINT; i++) {
		if (!start || node_recall_count(source_key, start) >= 0)
			break;
		start -= NODE_CHECKPOINT;
	}
	return start;
}

/*
 * The number of newlines before @position in @source. NODE_COUNT_LATER means that this sample has
 * read its share of a long source, and a later one will go on from there.
 */
__noinline int node_count_newlines(__u64 source, __u32 script_id, __u32 position)
{
	struct walk *walk = current_walk();

	if (!walk || position >> NODE_COUNT_BITS)
		return NODE_NO_COUNT;
	struct node_state *state = NODE_STATE(walk);
	const __u64 key = node_mix(node_mix(state->thread_key, script_id), source);
	int count = node_recall_count(key, position);

	if (count >= 0)
		return count;
	/* Node's own modules are external. Their pages may or may not be in memory. */
	if (!v8_find_piece(source, 0) || state->piece.is_external || state->piece.length < position)
		return NODE_NO_COUNT;
	if (state->source_bytes_read >= NODE_MOST_SOURCE_BYTES)
		return NODE_COUNT_LATER;
	__u32 start = node_last_checkpoint(key, position);

	state->source_bytes_read += (position - start) / NODE_CHECKPOINT * NODE_LOOKUP_BYTES;
	count = start ? node_recall_count(key, start) : 0;
	if (count < 0)
		return NODE_COUNT_LATER;
#pragma nounroll
	for (int i = 0; i < NODE_MOST_SOURCE_BYTES / NODE_CHECKPOINT; i++) {
		__u32 length = position - start;

		if (length > NODE_CHECKPOINT)
			length = NODE_CHECKPOINT;
		const int more = node_count_in_range(start, length);

		if (more < 0)
			return more;
		count += more;
		start += length;
		node_keep_count(key, start, count);
		if (start == position)
			return count;
	}
	return NODE_COUNT_LATER;
}
