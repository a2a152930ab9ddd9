// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One CPU's ring; opsample.h declares the functions. User space can write to all of the ring, so
 * the driver keeps its own head and counts and only copies them there. An invalid tail just makes
 * the ring look full.
 */
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "opsample.h"

int opsample_ring_init(struct opsample_ring *ring, u32 size, u32 wake_at)
{
	ring->header = vmalloc_user(PAGE_SIZE + size);
	if (!ring->header)
		return -ENOMEM;
	ring->data = (u8 *)ring->header + PAGE_SIZE;
	ring->size = size;
	ring->wake_at = wake_at;
	return 0;
}

void opsample_ring_free(struct opsample_ring *ring)
{
	vfree(ring->header);
}

static u32 bytes_used(const struct opsample_ring *ring)
{
	/* Pairs with the reader's release store, which follows its last read of the freed bytes. */
	u32 tail = smp_load_acquire(&ring->header->tail);

	return min(READ_ONCE(ring->head) - tail, ring->size);
}

/* Room for a record of @len bytes in one piece, or NULL. */
void *opsample_ring_reserve(struct opsample_ring *ring, u32 len)
{
	u32 at = ring->head & (ring->size - 1);
	u32 padding = ring->size - at < len ? ring->size - at : 0;
	struct opsample_record *pad = (void *)(ring->data + at);

	if (padding + len > ring->size - bytes_used(ring))
		return NULL;
	if (!padding)
		return ring->data + at;
	pad->size = padding;
	pad->type = OPSAMPLE_RECORD_PAD;
	WRITE_ONCE(ring->head, ring->head + padding);
	return ring->data;
}

void opsample_ring_commit(struct opsample_ring *ring, u32 len)
{
	WRITE_ONCE(ring->head, ring->head + len);
	/* Pairs with the reader's acquire, before it reads the record. */
	smp_store_release(&ring->header->head, ring->head);
}

void opsample_ring_lose(struct opsample_ring *ring, unsigned int event, u32 count)
{
	ring->lost[event] += count;
	WRITE_ONCE(ring->header->lost[event], ring->lost[event]);
}

bool opsample_ring_wants_reader(const struct opsample_ring *ring)
{
	return bytes_used(ring) >= ring->wake_at;
}
