// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The hot path: op_collector_read() and op_collector_sample() of collector.h. A sample in known
 * code costs a few table lookups: no system call, no string, and no allocation but the tables'
 * growth.
 *
 * `taken` is counted as samples leave their stream, apart from their fates. A sample that is
 * mislaid after that leaves the accounting out of balance, and reports say so.
 */
#include "libcollect/core/attribute.h"
#include "libcollect/core/stack.h"

static struct op_event_fates *fates_of(struct op_collector *collector, uint32_t event)
{
	return &collector->window.fates.events[event];
}

/* A prefetch would not do, since the CPU may drop it. */
static void read_into_caches(const volatile void *table, size_t len)
{
	enum { CACHE_LINE_BYTES = 64 };

	for (size_t at = 0; at < len; at += CACHE_LINE_BYTES)
		(void)((const volatile char *)table)[at];
}

/*
 * The profiled programs empty the caches between rounds. Once a round proves to be a busy one, it
 * is far quicker to read the two hot tables in order than to miss their lines one by one.
 */
static void count_taken(struct op_collector *collector, uint32_t event, size_t count)
{
	enum { BUSY_ROUND_SAMPLES = 64 };
	const struct op_count_table *table = &collector->window.table;
	const bool was_busy = collector->taken_in_round >= BUSY_ROUND_SAMPLES;

	fates_of(collector, event)->taken += count;
	collector->taken_in_round += count;
	if (was_busy || collector->taken_in_round < BUSY_ROUND_SAMPLES)
		return;
	read_into_caches(&collector->cache, sizeof(collector->cache));
	read_into_caches(table->recent, table->recent_count * sizeof(*table->recent));
}

static __attribute__((noinline)) void count_uncached(struct op_collector *collector,
						     const struct op_sample *sample)
{
	struct op_event_fates *event = fates_of(collector, sample->event);

	switch (sample->kind) {
	case OP_SAMPLE_USER:
	case OP_SAMPLE_KERNEL:
		event->fates[op_attribute(collector, sample)]++;
		break;
	case OP_SAMPLE_GUEST:
		event->fates[OP_FATE_GUEST]++;
		break;
	case OP_SAMPLE_LOST:
		event->lost += sample->weight;
		break;
	case OP_SAMPLE_LOST_SWITCHES:
	case OP_SAMPLE_LOST_WAKEUPS:
		event->lost += sample->weight;
		op_waits_note_loss(&collector->waits, sample);
		break;
	case OP_SAMPLE_STOPPED:
		event->lost += !op_attribute_stop(collector, sample);
		break;
	case OP_SAMPLE_PREEMPTED:
	case OP_SAMPLE_WOKEN:
	case OP_SAMPLE_RESUMED:
		event->lost +=
			!op_waits_note(&collector->waits, sample->kind, sample->tid, sample->time);
		break;
	case OP_SAMPLE_THROTTLED:
		event->throttled++;
		break;
	case OP_SAMPLE_SKIPPED:
		event->skipped += sample->weight;
		break;
	}
}

/* The number of @sample's stack, or OP_NO_STACK if it does not belong in @cached's series. */
static uint64_t cached_stack(struct op_collector *collector, const struct op_cached_mapping *cached,
			     const struct op_sample *sample, uint64_t leaf_key)
{
	struct op_live_stack *stack = &collector->stack;

	stack->frames[0] = (struct op_live_frame){ cached->image_path, leaf_key };
	op_build_stack(collector, cached->process, sample);
	if (stack->cut != cached->stacks_are_cut)
		return OP_NO_STACK;
	return op_stack_tree_add(&collector->window.stacks, stack->frames, stack->depth,
				 collector->window.table.sealed);
}

/* False if the sample's mapping is not in the cache, or if the tables have no room for it. */
static bool count_cached(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_cached_mapping *cached =
		op_may_use_mapping_cache(sample) ?
			op_mapping_cache_find(&collector->cache, op_cache_key_of(sample),
					      sample->address) :
			NULL;

	if (!cached || cached->has_stacks != (sample->frames != NULL))
		return false;
	uint64_t key = op_cached_offset(cached, sample->address);

	if (cached->is_anonymous)
		key = op_jits_key(&collector->jits, cached->process, sample, cached->image_path,
				  key);
	if (cached->has_stacks &&
	    (key = cached_stack(collector, cached, sample, key)) == OP_NO_STACK)
		return false;
	if (!op_count_table_record(&collector->window.table, cached->series, key, 1, 0))
		return false;
	op_cached_add_to_total(cached);
	return true;
}

static void count_sample(struct op_collector *collector, const struct op_sample *sample)
{
	if (count_cached(collector, sample))
		fates_of(collector, sample->event)->fates[OP_FATE_STORED]++;
	else
		count_uncached(collector, sample);
}

/* Count @batch's samples from @first until one misses the cache, and return that one's index. */
static size_t count_cached_run(struct op_collector *collector, const struct op_sample_batch *batch,
			       size_t first)
{
	struct op_count_table *table = &collector->window.table;
	const size_t room = op_count_table_room(table), most = OP_MIN(batch->len - first, room);
	const uint64_t weight = batch->weight;
	const uint32_t event = batch->event;
	struct op_count_cell cells[OP_BATCH_SIZE];
	size_t done = 0;

	for (const struct op_plain_sample *sample = &batch->items[first]; done < most; sample++) {
		const struct op_cached_mapping *cached = op_mapping_cache_find(
			&collector->cache, op_cache_key(weight, event, sample), sample->address);

		if (!cached || cached->is_anonymous || cached->has_stacks)
			break;
		op_cached_add_to_total(cached);
		cells[done++] = (struct op_count_cell){ op_cached_offset(cached, sample->address),
							cached->series, 1 };
	}
	op_count_table_record_all(table, cells, done);
	fates_of(collector, event)->fates[OP_FATE_STORED] += done;
	return first + done;
}

static void count_batch(struct op_collector *collector, const struct op_sample_batch *batch)
{
	for (size_t i = 0; (i = count_cached_run(collector, batch, i)) < batch->len; i++) {
		const struct op_plain_sample *plain = &batch->items[i];
		const struct op_sample sample = { plain->kind,
						  batch->event,
						  plain->pid,
						  plain->tid,
						  batch->cpu,
						  plain->time,
						  { plain->address },
						  .weight = batch->weight,
						  .cgroup = plain->cgroup };

		count_sample(collector, &sample);
	}
}

/* The other kinds of record report losses and context switches. */
static bool is_taken_sample(const struct op_sample *sample)
{
	return sample->kind == OP_SAMPLE_USER || sample->kind == OP_SAMPLE_KERNEL ||
	       sample->kind == OP_SAMPLE_GUEST;
}

void op_collector_sample(struct op_collector *collector, const struct op_sample *sample)
{
	if (collector->awaits_exec)
		return;
	count_taken(collector, sample->event, is_taken_sample(sample));
	count_sample(collector, sample);
}

static void read_batches(struct op_collector *collector, struct op_stream *stream, uint64_t until)
{
	struct op_sample_batch batch;

	do {
		stream->next_batch(stream, until, &batch);
		if (!batch.len)
			return;
		count_taken(collector, batch.event, batch.len);
		count_batch(collector, &batch);
	} while (batch.len == OP_BATCH_SIZE);
}

void op_collector_read(struct op_collector *collector, struct op_stream *stream, uint64_t until)
{
	struct op_sample sample;

	while (stream->next(stream, until, &sample)) {
		op_collector_sample(collector, &sample);
		if (stream->next_batch && !collector->awaits_exec)
			read_batches(collector, stream, until);
	}
}
