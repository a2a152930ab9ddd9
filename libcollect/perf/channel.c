// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/channel.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

/* No change is longer than a mapping with its path. */
enum { CHANGE_MAX_BYTES = PATH_MAX + 256 };

struct counts {
	uint64_t value, enabled, running, lost;
};

uint64_t op_perf_channel_read_lost_outputs(const struct op_perf_channel *channel)
{
	struct counts counts = { 0 };

	if (channel->bpf_output < 0 || read(channel->bpf_output, &counts, sizeof(counts)) < 0)
		return channel->lost_by_old_outputs;
	return channel->lost_by_old_outputs + counts.lost;
}

struct op_perf_reading op_perf_channel_read(const struct op_perf_channel *channel)
{
	struct op_perf_reading sum = { .lost = op_perf_channel_read_lost_outputs(channel) };

	for (size_t i = 0; i < channel->fds.len; i++) {
		struct counts counts = { 0 };

		if (read(channel->fds.items[i], &counts, sizeof(counts)) < 0)
			continue;
		sum.times.enabled += counts.enabled;
		sum.times.running += counts.running;
		sum.lost += counts.lost;
	}
	return sum;
}

/*
 * Ask the descriptors how many records were lost. The ring reports a loss only along with the next
 * record, which may never come.
 */
static uint64_t read_lost(const struct op_perf_channel *channel)
{
	return channel->counts_losses ? op_perf_channel_read(channel).lost : 0;
}

/* How many of the @total lost records have not been reported yet. They now count as reported. */
static uint64_t new_losses(struct op_perf_channel *channel, uint64_t total)
{
	uint64_t news = total > channel->lost_reported ? total - channel->lost_reported : 0;

	channel->lost_reported += news;
	return news;
}

static bool is_nearly_full(struct op_perf_ring *ring)
{
	op_perf_ring_refresh(ring);
	return op_perf_ring_used(ring) > ring->size / 4 * 3;
}

/*
 * Make @sample describe a loss of switches or wake-ups. OFF_CPU needs the span of the loss, which
 * is from the last record that was read until @end. False if the loss has been reported already.
 */
static bool describe_gap(struct op_perf_channel *channel, uint64_t total, uint64_t end,
			 struct op_sample *sample)
{
	sample->kind = op_perf_channel_has_wakeups(channel) ? OP_SAMPLE_LOST_WAKEUPS :
							      OP_SAMPLE_LOST_SWITCHES;
	sample->weight = new_losses(channel, total);
	sample->tid = channel->last_stopped;
	sample->time = channel->last_time;
	sample->lost_until = end;
	return sample->weight;
}

static bool finish_reading(struct op_perf_channel *channel, struct op_sample *sample)
{
	struct op_perf_ring *ring = &channel->ring;

	/* The ring may have overflowed while it was being read, if that was slow. */
	channel->was_full |= is_nearly_full(ring);
	op_perf_ring_release(ring);
	channel->reading = false;
	if (!channel->layout.switches || !channel->was_full || ring->head != ring->tail)
		return false;
	channel->was_full = false;
	const uint64_t total = read_lost(channel);

	return describe_gap(channel, total, (uint64_t)op_record_clock(), sample);
}

/*
 * The BPF program's record directly precedes its sample. If the sample found no room, a record of
 * that loss comes between it and any other.
 */
static void join_copied(struct op_perf_channel *channel, const struct perf_event_header *record,
			struct op_sample *sample)
{
	const struct op_bpf_record *copied = channel->has_copied ? channel->copied : NULL;

	if (copied && record->type == PERF_RECORD_SAMPLE && copied->pc == sample->address)
		sample->copied = copied;
	channel->has_copied = false;
}

/* False if the kernel skipped no samples before the record in `copied`. */
static bool describe_skipped(const struct op_perf_channel *channel, struct op_sample *sample)
{
	*sample = (struct op_sample){ .kind = OP_SAMPLE_SKIPPED,
				      .event = channel->event,
				      .cpu = channel->cpu,
				      .time = channel->last_time,
				      .weight = channel->copied->skipped };
	return sample->weight;
}

static __attribute__((noinline)) bool next_record(struct op_stream *stream, uint64_t until,
						  struct op_sample *sample)
{
	struct op_perf_channel *channel = OP_CONTAINER_OF(stream, struct op_perf_channel, stream);
	const struct perf_event_header *record;

	if (!channel->reading) {
		channel->reading = true;
		if ((is_nearly_full(&channel->ring) || channel->was_full) &&
		    !channel->layout.switches) {
			channel->was_full = false;
			sample->kind = OP_SAMPLE_LOST;
			sample->weight = new_losses(channel, read_lost(channel));
			sample->time = until; /* the loss came after every record in the ring */
			return true;
		}
	}
	stream->next_time = UINT64_MAX;
	while ((record = op_perf_ring_peek(&channel->ring, channel->scratch->record))) {
		if (channel->copied && op_perf_decode_bpf(record, channel->copied)) {
			op_perf_ring_consume(&channel->ring, record->size);
			channel->has_copied = channel->copied->walker;
			if (describe_skipped(channel, sample))
				return true;
			continue;
		}
		bool wanted = op_perf_decode_sample(&channel->layout, record,
						    &channel->scratch->stack, sample);
		const bool is_loss = wanted && record->type == PERF_RECORD_LOST;
		/*
		 * A loss of switches began before its record's time, so report it whatever @until
		 * is.
		 */
		const bool is_gap = is_loss && channel->layout.switches;

		if (wanted && !is_gap && sample->time >= until) {
			stream->next_time = sample->time;
			break;
		}
		join_copied(channel, record, sample);
		op_perf_ring_consume(&channel->ring, record->size);
		if (is_loss)
			channel->lost_in_records += sample->weight;
		if (is_gap) {
			wanted = describe_gap(channel, channel->lost_in_records, sample->time,
					      sample);
		} else if (is_loss) {
			sample->weight = new_losses(channel, channel->lost_in_records);
		} else {
			channel->last_time = OP_MAX(channel->last_time, sample->time);
			channel->last_stopped = sample->kind == OP_SAMPLE_STOPPED ? sample->tid : 0;
		}
		if (wanted)
			return true;
	}
	return finish_reading(channel, sample);
}

/* The size of the channel's next sample if that is plain, and otherwise 0. */
static size_t plain_size(const struct op_perf_channel *channel)
{
	const uint64_t type = channel->layout.sample_type;

	if (channel->layout.switches || channel->has_copied)
		return 0;
	if (type == (OP_PERF_PLAIN_FIELDS | PERF_SAMPLE_CGROUP))
		return sizeof(struct op_perf_cgroup_record);
	return type == OP_PERF_PLAIN_FIELDS ? sizeof(struct op_perf_plain_record) : 0;
}

static uint64_t cgroup_in(const void *record, size_t size)
{
	const struct op_perf_cgroup_record *longer = record;

	return size == sizeof(*longer) ? longer->cgroup : 0;
}

/* A plain sample is decoded here, without the cost of the general decoder. */
static bool next_sample(struct op_stream *stream, uint64_t until, struct op_sample *sample)
{
	struct op_perf_channel *channel = OP_CONTAINER_OF(stream, struct op_perf_channel, stream);
	const size_t size = plain_size(channel);
	const struct perf_event_header *record =
		size ? op_perf_ring_peek_sized(&channel->ring, size) : NULL;

	sample->event = channel->event;
	sample->cpu = channel->cpu;
	if (!record || record->type != PERF_RECORD_SAMPLE)
		return next_record(stream, until, sample);
	op_perf_decode_plain(&channel->layout, record, sample);
	sample->cgroup = cgroup_in(record, size);
	if (sample->time >= until) {
		stream->next_time = sample->time;
		channel->reading = false;
		op_perf_ring_release(&channel->ring);
		return false;
	}
	op_perf_ring_consume(&channel->ring, size);
	return true;
}

/* This is inlined for each @size, so that the loop has no branch on it. */
static inline __attribute__((always_inline)) size_t
read_plain(struct op_perf_ring *ring, size_t size, uint64_t until, struct op_plain_sample *items)
{
	size_t bytes, len = 0;
	const char *at = op_perf_ring_unread(ring, &bytes);

	for (const size_t most = OP_MIN(bytes / size, (size_t)OP_BATCH_SIZE); len < most;
	     at += size) {
		const struct op_perf_plain_record *record = (const void *)at;

		if (record->header.type != PERF_RECORD_SAMPLE || record->header.size != size ||
		    record->time >= until)
			break;
		__builtin_prefetch(at + OP_PERF_RING_LEAD_BYTES);
		items[len++] = (struct op_plain_sample){ record->address,
							 record->pid,
							 record->tid,
							 record->time,
							 op_perf_sample_kind(&record->header),
							 (uint32_t)cgroup_in(record, size) };
	}
	ring->tail += len * size;
	return len;
}

static void next_batch(struct op_stream *stream, uint64_t until, struct op_sample_batch *batch)
{
	enum {
		PLAIN = sizeof(struct op_perf_plain_record),
		WITH_CGROUP = sizeof(struct op_perf_cgroup_record)
	};
	struct op_perf_channel *channel = OP_CONTAINER_OF(stream, struct op_perf_channel, stream);
	const size_t size = plain_size(channel);
	size_t len = 0;

	if (size == WITH_CGROUP)
		len = read_plain(&channel->ring, WITH_CGROUP, until, batch->items);
	else if (size == PLAIN)
		len = read_plain(&channel->ring, PLAIN, until, batch->items);
	batch->event = channel->event;
	batch->cpu = channel->cpu;
	batch->weight = channel->layout.period;
	batch->len = len;
}

struct op_perf_channel *op_perf_channel_create(const struct op_perf_layout *layout, uint32_t event,
					       uint32_t cpu, struct op_perf_scratch *scratch)
{
	struct op_perf_channel *channel = malloc(sizeof(*channel));

	if (channel)
		*channel = (struct op_perf_channel){ .stream = { .next = next_sample,
								 .next_batch = next_batch },
						     .layout = *layout,
						     .scratch = scratch,
						     .event = event,
						     .cpu = cpu,
						     .bpf_output = -1 };
	return channel;
}

void op_perf_channel_destroy(struct op_perf_channel *channel)
{
	if (!channel)
		return;
	op_perf_ring_unmap(&channel->ring);
	for (size_t i = 0; i < channel->fds.len; i++)
		close(channel->fds.items[i]);
	op_array_deinit(&channel->fds);
	op_close_at(&channel->bpf_output);
	free(channel->copied);
	free(channel);
}

int op_perf_channel_attach(struct op_perf_channel *channel, int fd, size_t ring_size)
{
	if (!op_array_push(&channel->fds, fd)) {
		close(fd);
		errno = ENOMEM;
		return -1;
	}
	if (channel->ring.control)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, channel->fds.items[0]);
	return op_perf_ring_map(&channel->ring, fd, ring_size);
}

int op_perf_channel_control(const struct op_perf_channel *channel, unsigned long request,
			    const void *argument)
{
	for (size_t i = 0; i < channel->fds.len; i++) {
		if (ioctl(channel->fds.items[i], request, argument) < 0)
			return -1;
	}
	return 0;
}

void op_perf_channel_retire(struct op_perf_channel *channel)
{
	op_perf_channel_control(channel, PERF_EVENT_IOC_DISABLE, NULL);
	channel->ended = channel->fds.len;
	channel->retired = true;
}

static int put_loss(const struct op_perf_channel *channel, struct op_change_sink *sink,
		    struct op_error *err)
{
	const struct op_change loss = { .kind = OP_CHANGE_LOST, .time = channel->last_time };

	return sink->put(sink, &loss, err);
}

int op_perf_channel_read_changes(struct op_perf_channel *channel, struct op_change_sink *sink,
				 struct op_error *err)
{
	struct op_perf_ring *ring = &channel->ring;
	const uint64_t first = ring->tail;
	const struct perf_event_header *record;
	int result = 0;

	op_perf_ring_refresh(ring);
	while (result == 0 && (record = op_perf_ring_peek(ring, channel->scratch->record))) {
		struct op_change change;

		channel->last_time = op_perf_record_time(&channel->layout, record);
		if (op_perf_decode_change(&channel->layout, record, &change))
			result = sink->put(sink, &change, err);
		op_perf_ring_consume(ring, record->size);
	}
	/*
	 * A loss must be known before the samples after it are attributed, so look at how full the
	 * ring got rather than wait for the kernel's record of it.
	 */
	op_perf_ring_refresh(ring);
	bool overflowed = ring->head - first + CHANGE_MAX_BYTES > ring->size;

	op_perf_ring_release(ring);
	return result == 0 && overflowed ? put_loss(channel, sink, err) : result;
}
