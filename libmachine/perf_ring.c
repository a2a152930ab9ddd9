// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/perf_ring.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int op_perf_ring_map(struct op_perf_ring *ring, int fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	/* Only a writable mapping keeps the kernel from overwriting what is unread. */
	uint8_t *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -1;
	*ring = (struct op_perf_ring){ .control = (void *)base, .data = base + page, .size = size };
	return 0;
}

void op_perf_ring_unmap(struct op_perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, (size_t)getpagesize() + ring->size);
	*ring = (struct op_perf_ring){ 0 };
}

const struct perf_event_header *op_perf_ring_unwrap(const struct op_perf_ring *ring, size_t len,
						    void *scratch)
{
	size_t at = (size_t)ring->tail & (ring->size - 1);
	size_t first = ring->size - at;

	memcpy(scratch, ring->data + at, first);
	memcpy((uint8_t *)scratch + first, ring->data, len - first);
	return scratch;
}
