// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/driver/ring.h"

#include <sys/mman.h>
#include <unistd.h>

/* Every record's size is a multiple of this, that of a padding record too. */
enum { RECORD_ALIGNMENT = 8 };

static size_t content_size(const struct opsample_record *record)
{
	return sizeof(*record) + record->depth * sizeof(uint64_t) +
	       record->area_count * sizeof(struct opsample_area);
}

static bool is_sound(const struct op_driver_ring *ring, const struct opsample_record *record)
{
	uint32_t to_end = ring->reader->ring_size - (ring->tail & (ring->reader->ring_size - 1));

	if (!record->size || record->size % RECORD_ALIGNMENT ||
	    record->size > OP_MIN(to_end, ring->head - ring->tail))
		return false;
	return record->type == OPSAMPLE_RECORD_PAD ||
	       (record->size >= sizeof(*record) && record->event < ring->reader->event_count &&
		record->depth && record->area_count <= OPSAMPLE_MAX_AREAS &&
		record->size >= content_size(record));
}

static const struct opsample_record *peek(struct op_driver_ring *ring)
{
	while (ring->tail != ring->head) {
		const struct opsample_record *record =
			(const void *)(ring->data + (ring->tail & (ring->reader->ring_size - 1)));

		if (!is_sound(ring, record))
			ring->tail = ring->head;
		else if (record->type == OPSAMPLE_RECORD_PAD)
			ring->tail += record->size;
		else
			return record;
	}
	return NULL;
}

static struct op_area decode_area(struct op_driver_reader *reader, const struct opsample_area *area)
{
	struct op_area decoded = { area->start, area->end, area->offset, OP_AREA_ANONYMOUS,
				   area->file };

	if (area->kind == OPSAMPLE_AREA_VDSO)
		decoded.kind = OP_AREA_VDSO;
	if (area->kind == OPSAMPLE_AREA_FILE) {
		decoded.kind = OP_AREA_FILE;
		op_driver_files_require(&reader->files, area->file);
	}
	return decoded;
}

/* Only a driver that takes OPSAMPLE_DESCRIBE_TASKS leaves room for this after the areas. */
static void decode_task(struct op_driver_reader *reader, const struct opsample_record *record,
			struct op_sample *sample)
{
	const struct opsample_task *task =
		(const void *)((const char *)record + content_size(record));

	if (record->size < content_size(record) + sizeof(*task))
		return;
	reader->task = (struct op_task_names){ .started = task->started };
	memcpy(reader->task.thread.text, task->name, OP_THREAD_NAME_MAX);
	memcpy(reader->task.process.text, task->process_name, OP_THREAD_NAME_MAX);
	reader->mappings.task = &reader->task;
	sample->cgroup = task->cgroup;
}

static void decode(struct op_driver_reader *reader, const struct opsample_record *record,
		   struct op_sample *sample)
{
	const uint64_t *frames = (const void *)(record + 1);
	const struct opsample_area *areas = (const void *)(frames + record->depth);

	op_driver_files_require(&reader->files, record->program);
	for (uint32_t i = 0; i < record->area_count; i++)
		reader->areas[i] = decode_area(reader, &areas[i]);
	reader->mappings = (struct op_sample_mappings){
		.instance = record->instance,
		.program = record->program,
		.areas = reader->areas,
		.count = record->area_count,
		.busy = record->flags & OPSAMPLE_MAP_BUSY,
	};
	*sample = (struct op_sample){
		.kind = record->type == OPSAMPLE_RECORD_USER ? OP_SAMPLE_USER : OP_SAMPLE_KERNEL,
		.event = record->event,
		.pid = record->pid,
		.tid = record->tid,
		.time = record->time,
		.address = frames[0],
		.weight = reader->periods[record->event],
		.frames = reader->stacks ? frames : NULL,
		.depth = record->depth,
		.kernel_depth = record->kernel_depth,
		.stack_cut = record->flags & OPSAMPLE_STACK_CUT,
		.mappings = &reader->mappings,
	};
	decode_task(reader, record, sample);
}

static bool next_loss(struct op_driver_ring *ring, struct op_sample *sample)
{
	for (uint32_t event = 0; event < ring->reader->event_count; event++) {
		uint32_t lost = __atomic_load_n(&ring->header->lost[event], __ATOMIC_RELAXED);

		*sample = (struct op_sample){ OP_SAMPLE_LOST, event,
					      .weight = lost - ring->lost[event] };
		ring->lost[event] = lost;
		if (sample->weight)
			return true;
	}
	return false;
}

static bool next_sample(struct op_stream *stream, uint64_t until, struct op_sample *sample)
{
	struct op_driver_ring *ring = OP_CONTAINER_OF(stream, struct op_driver_ring, stream);

	if (ring->owes_throttle) {
		ring->owes_throttle = false;
		*sample = (struct op_sample){ .kind = OP_SAMPLE_THROTTLED,
					      .event = ring->throttled_event };
		return true;
	}
	if (!ring->reading && next_loss(ring, sample))
		return true;
	/* Pairs with the driver's release, after it has written a record. */
	if (!ring->reading)
		ring->head = __atomic_load_n(&ring->header->head, __ATOMIC_ACQUIRE);

	const struct opsample_record *record = peek(ring);

	ring->reading = record && record->time < until;
	if (!ring->reading) {
		stream->next_time = record ? record->time : UINT64_MAX;
		/*
		 * Pairs with the driver's acquire of `tail`, before it reuses the space that was
		 * read.
		 */
		__atomic_store_n(&ring->header->tail, ring->tail, __ATOMIC_RELEASE);
		return false;
	}
	decode(ring->reader, record, sample);
	sample->cpu = ring->cpu;
	ring->owes_throttle = record->flags & OPSAMPLE_THROTTLED;
	ring->throttled_event = record->event;
	ring->tail += record->size;
	return true;
}

struct op_driver_ring *op_driver_ring_map(struct op_driver_reader *reader, uint32_t cpu)
{
	size_t page = (size_t)getpagesize();
	struct op_driver_ring *ring = malloc(sizeof(*ring));
	uint8_t *base = !ring ? MAP_FAILED :
				mmap(NULL, page + reader->ring_size, PROT_READ | PROT_WRITE,
				     MAP_SHARED, reader->files.device, (off_t)cpu * (off_t)page);

	if (base == MAP_FAILED) {
		free(ring);
		return NULL;
	}
	/* A helper that inherited the mapping, and then hung, would keep the device busy. */
	madvise(base, page + reader->ring_size, MADV_DONTFORK);
	*ring = (struct op_driver_ring){
		.stream.next = next_sample,
		.reader = reader,
		.header = (void *)base,
		.data = base + page,
		.cpu = cpu,
	};
	return ring;
}

void op_driver_ring_unmap(struct op_driver_ring *ring)
{
	munmap(ring->header, (size_t)getpagesize() + ring->reader->ring_size);
	free(ring);
}
