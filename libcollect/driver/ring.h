// SPDX-License-Identifier: GPL-2.0-or-later
/* One CPU's ring of the driver, read as a stream of samples that list their own mappings. */
#pragma once

#include "kmodule/opsample_abi.h"
#include "libcollect/driver/files.h"

/** What the rings of one source share. They are read one at a time. */
struct op_driver_reader {
	struct op_driver_files files;
	uint64_t periods[OPSAMPLE_MAX_EVENTS];
	size_t event_count;
	bool stacks;
	uint32_t ring_size;

	/* The sample that was yielded last points to these two. */
	struct op_sample_mappings mappings;
	struct op_task_names task;
	struct op_area areas[OPSAMPLE_MAX_AREAS];
};

struct op_driver_ring {
	struct op_stream stream;
	struct op_driver_reader *reader;
	struct opsample_ring_header *header;
	const uint8_t *data;
	uint32_t cpu, head, tail;
	uint32_t lost[OPSAMPLE_MAX_EVENTS]; /* the driver's counts of losses, as last reported */
	bool reading, owes_throttle;
	uint32_t throttled_event;
};

/** Map the ring of @cpu. NULL with errno set on failure; ENXIO if that CPU has none yet. */
struct op_driver_ring *op_driver_ring_map(struct op_driver_reader *reader, uint32_t cpu);
void op_driver_ring_unmap(struct op_driver_ring *ring);
