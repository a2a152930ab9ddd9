// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads one perf_event ring buffer, and hides its wrap-around and its memory barriers. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "libutil/macros.h"

/** A record's size is 16 bits. */
enum { OP_PERF_RECORD_MAX = 65536 };

/**
 * How far ahead to prefetch. Another CPU wrote the records, so they are not in this one's cache.
 */
enum { OP_PERF_RING_LEAD_BYTES = 1024 };

/** A zeroed ring is not mapped. */
struct op_perf_ring {
	struct perf_event_mmap_page *control;
	const uint8_t *data;
	size_t size; /* of `data`: a power of two */
	uint64_t head, tail;
};

/** Map @size bytes of data for the event @fd. Returns -1 with errno set on failure. */
int op_perf_ring_map(struct op_perf_ring *ring, int fd, size_t size);
void op_perf_ring_unmap(struct op_perf_ring *ring);

/** Load the kernel's write position. Returns the number of unread bytes. */
static inline size_t op_perf_ring_refresh(struct op_perf_ring *ring)
{
	/* Pairs with the kernel's barrier between writing a record and moving the head. */
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	return (size_t)(ring->head - ring->tail);
}

/** How many bytes the kernel cannot reuse yet, as of the last refresh. */
static inline size_t op_perf_ring_used(const struct op_perf_ring *ring)
{
	return (size_t)(ring->head - ring->control->data_tail);
}

/** Let the kernel reuse the consumed bytes. Pointers to consumed records become invalid. */
static inline void op_perf_ring_release(struct op_perf_ring *ring)
{
	/* Pairs with the kernel's read of the tail before it writes there. */
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

const struct perf_event_header *op_perf_ring_unwrap(const struct op_perf_ring *ring, size_t len,
						    void *scratch);

/**
 * The next record as of the last refresh, or NULL. One that straddles the end is copied to
 * @scratch, which has room for OP_PERF_RECORD_MAX bytes.
 */
static inline const struct perf_event_header *op_perf_ring_peek(struct op_perf_ring *ring,
								void *scratch)
{
	if (ring->head == ring->tail)
		return NULL;
	size_t at = (size_t)ring->tail & (ring->size - 1);
	const struct perf_event_header *header = (const void *)(ring->data + at);

	if (header->size < sizeof(*header) || header->size > ring->head - ring->tail) {
		ring->tail = ring->head;
		return NULL;
	}
	return header->size <= ring->size - at ? header :
						 op_perf_ring_unwrap(ring, header->size, scratch);
}

/** Return the unread bytes as of the last refresh, stopping where the ring wraps around. */
static inline const void *op_perf_ring_unread(const struct op_perf_ring *ring, size_t *bytes)
{
	const size_t at = (size_t)ring->tail & (ring->size - 1);

	*bytes = (size_t)OP_MIN(ring->head - ring->tail, (uint64_t)(ring->size - at));
	return ring->data + at;
}

/** Return the next record if it has exactly @size bytes and does not wrap around; else NULL. */
static inline const struct perf_event_header *
op_perf_ring_peek_sized(const struct op_perf_ring *ring, size_t size)
{
	size_t bytes;
	const struct perf_event_header *header = op_perf_ring_unread(ring, &bytes);

	return bytes >= size && header->size == size ? header : NULL;
}

static inline void op_perf_ring_consume(struct op_perf_ring *ring, size_t size)
{
	enum { LINE_BYTES = 64 };

	ring->tail += size;
	/* Limit the prefetch for a large record, which is mostly a stack copy that is not read. */
	for (size_t at = 0; at < size && at < OP_PERF_RING_LEAD_BYTES; at += LINE_BYTES)
		__builtin_prefetch(
			ring->data +
			((size_t)(ring->tail + OP_PERF_RING_LEAD_BYTES - at) & (ring->size - 1)));
}
