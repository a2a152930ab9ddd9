// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/queue.h"

/*
 * A round, one pass of perf over its rings, holds no more than the rings do. If more than this is
 * waiting even so, the older half is passed on early to bound the memory.
 */
enum { MAX_WAITING_BYTES = 256 << 20 };

static size_t size_of(const struct op_sample *sample)
{
	return sizeof(struct op_waiting_sample) + sample->depth * sizeof(*sample->frames);
}

static bool next_sample(struct op_stream *stream, uint64_t until, struct op_sample *ret)
{
	struct op_perf_data_queue *queue =
		OP_CONTAINER_OF(stream, struct op_perf_data_queue, stream);

	stream->next_time = queue->passed < queue->samples.len ?
				    queue->samples.items[queue->passed].sample.time :
				    UINT64_MAX;
	if (stream->next_time >= until)
		return false;
	*ret = queue->samples.items[queue->passed++].sample;
	return true;
}

void op_perf_data_queue_init(struct op_perf_data_queue *queue, struct op_collector *collector)
{
	*queue = (struct op_perf_data_queue){ .stream.next = next_sample };
	op_order_init(&queue->order, collector);
}

static void drop_first(struct op_perf_data_queue *queue, size_t count)
{
	struct op_waiting_sample *items = queue->samples.items;

	for (size_t i = 0; i < count; i++) {
		queue->sample_bytes -= size_of(&items[i].sample);
		free((void *)items[i].sample.frames);
	}
	queue->samples.len -= count;
	if (count)
		memmove(items, items + count, queue->samples.len * sizeof(*items));
	queue->passed = 0;
}

void op_perf_data_queue_deinit(struct op_perf_data_queue *queue)
{
	drop_first(queue, queue->samples.len);
	op_array_deinit(&queue->samples);
	op_order_deinit(&queue->order);
}

static int compare_samples(const void *left, const void *right)
{
	const struct op_waiting_sample *a = left;
	const struct op_waiting_sample *b = right;

	return OP_COMPARE(a->sample.time, b->sample.time) ?: OP_COMPARE(a->arrival, b->arrival);
}

static int pass_on(struct op_perf_data_queue *queue, uint64_t until, struct op_error *err)
{
	struct op_stream *stream = &queue->stream;

	op_array_sort(&queue->samples, compare_samples);
	int result = op_order_run(&queue->order, &stream, 1, until, err);

	drop_first(queue, queue->passed);
	op_collector_reap(queue->order.collector, until);
	return result;
}

static bool is_full(const struct op_perf_data_queue *queue, size_t limit)
{
	return queue->sample_bytes + queue->order.queue.len * sizeof(struct op_queued_change) >
	       limit;
}

static int note_arrival(struct op_perf_data_queue *queue, uint64_t time, struct op_error *err)
{
	queue->latest = OP_MAX(queue->latest, time);
	if (!is_full(queue, MAX_WAITING_BYTES))
		return 0;
	op_array_sort(&queue->samples, compare_samples);
	if (queue->samples.len)
		OP_TRY(pass_on(queue, queue->samples.items[queue->samples.len / 2].sample.time,
			       err));
	return is_full(queue, (size_t)MAX_WAITING_BYTES / 4 * 3) ?
		       op_perf_data_queue_finish(queue, err) :
		       0;
}

int op_perf_data_queue_sample(struct op_perf_data_queue *queue, const struct op_sample *sample,
			      struct op_error *err)
{
	struct op_waiting_sample waiting = { *sample, queue->arrivals++ };
	const size_t frame_bytes = sample->depth * sizeof(*sample->frames);

	if (!op_array_reserve(&queue->samples, queue->samples.len + 1))
		return op_fail_memory(err);
	if (sample->frames) {
		void *copy = malloc(frame_bytes ?: 1);

		if (!copy)
			return op_fail_memory(err);
		waiting.sample.frames = memcpy(copy, sample->frames, frame_bytes);
	}
	queue->samples.items[queue->samples.len++] = waiting;
	queue->sample_bytes += size_of(sample);
	return note_arrival(queue, sample->time, err);
}

int op_perf_data_queue_change(struct op_perf_data_queue *queue, const struct op_change *change,
			      struct op_error *err)
{
	OP_TRY(queue->order.sink.put(&queue->order.sink, change, err));
	return note_arrival(queue, change->time, err);
}

int op_perf_data_queue_end_round(struct op_perf_data_queue *queue, struct op_error *err)
{
	const uint64_t until = queue->latest_of_last_round;

	/* With nothing new, sorting again would only cost time. */
	if (until == queue->latest)
		return 0;
	queue->latest_of_last_round = queue->latest;
	return pass_on(queue, until, err);
}

int op_perf_data_queue_finish(struct op_perf_data_queue *queue, struct op_error *err)
{
	return pass_on(queue, queue->latest + 1, err);
}
