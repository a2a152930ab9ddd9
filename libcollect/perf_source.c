// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf_source.h"

#include <time.h>

#include "libcollect/machine.h"
#include "libcollect/perf_channel.h"
#include "libcollect/perf_open.h"
#include "libutil/cleanup.h"

enum {
	CHANGE_RING_BYTES = 256 << 10,
	/* At the usual rate an idle CPU takes over 5 s to fill half of this. */
	SAMPLE_RING_LEAST_BYTES = 256 << 10,
	SAMPLE_RING_MOST_BYTES = 2 << 20,
	RING_LEAST_BYTES = 16 << 10,
	RING_MOST_BYTES = 1 << 30,
	/* What to assume of an event whose rate cannot be known. */
	GUESSED_RATE = 10000,
	GUESSED_STACK_DEPTH = 16,
};

typedef OP_ARRAY(struct op_perf_channel *) channel_list;

struct perf_source {
	struct op_source source;
	const struct op_recorder_options *options;
	op_ids cpus;
	OP_ARRAY(pid_t) tasks; /* -1 for the whole system */
	unsigned int ring_shrink; /* halvings, to fit the limit on locked memory */
	channel_list channels; /* those for changes first */
	size_t change_channel_count;
	struct op_perf_scratch scratch;
};

/* One event, as it is opened on every CPU. */
struct request {
	struct perf_event_attr attr;
	struct op_perf_layout layout;
	const char *name;
	uint32_t event;
	size_t ring_size;
};

static struct perf_source *perf_of(struct op_source *source)
{
	return OP_CONTAINER_OF(source, struct perf_source, source);
}

static void close_channels(struct perf_source *perf)
{
	for (size_t i = 0; i < perf->channels.len; i++)
		op_perf_channel_destroy(perf->channels.items[i]);
	op_array_deinit(&perf->channels);
	op_array_deinit(&perf->source.streams);
}

static void destroy(struct op_source *source)
{
	struct perf_source *perf = perf_of(source);

	close_channels(perf);
	op_array_deinit(&perf->cpus);
	op_array_deinit(&perf->tasks);
	free(perf);
}

static int enable(struct op_source *source, bool on, struct op_error *err)
{
	const struct perf_source *perf = perf_of(source);

	/* The kernel does it at the command's exec, so that none of our own code is sampled. */
	if (on && perf->options->scope == OP_SCOPE_COMMAND)
		return 0;
	for (size_t i = perf->change_channel_count; i < perf->channels.len; i++) {
		if (op_perf_channel_control(perf->channels.items[i],
					    on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
					    NULL) < 0)
			return op_fail_errno(err, "cannot %s sampling", on ? "start" : "stop");
	}
	return 0;
}

/* Any descriptor of a channel is woken for its ring, but only while its task lives. */
static bool watch(struct op_source *source, bool changes, op_pollfds *fds)
{
	const struct perf_source *perf = perf_of(source);

	for (size_t i = 0; i < perf->channels.len; i++) {
		const struct op_perf_channel *channel = perf->channels.items[i];
		struct pollfd entry = { .fd = -1, .events = POLLIN };

		if (channel->ended < channel->fds.len &&
		    (changes || i >= perf->change_channel_count))
			entry.fd = channel->fds.items[channel->ended];
		if (!op_array_push(fds, entry))
			return false;
	}
	return true;
}

static void woken(struct op_source *source, const struct pollfd *fds, size_t count)
{
	const struct perf_source *perf = perf_of(source);

	source->finished = true;
	for (size_t i = 0; i < count; i++) {
		struct op_perf_channel *channel = perf->channels.items[i];

		channel->ended += (fds[i].revents & POLLHUP) != 0;
		if (i >= perf->change_channel_count && channel->ended < channel->fds.len)
			source->finished = false;
	}
}

static int read_changes(struct op_source *source, struct op_change_sink *sink, struct op_error *err)
{
	const struct perf_source *perf = perf_of(source);

	for (size_t i = 0; i < perf->change_channel_count; i++)
		OP_TRY(op_perf_channel_read_changes(perf->channels.items[i], sink, err));
	return 0;
}

static size_t ring_size_for(const struct perf_source *perf, uint64_t bytes)
{
	size_t size = OP_MAX((size_t)getpagesize(), (size_t)RING_LEAST_BYTES);

	while (size < bytes >> perf->ring_shrink && size < RING_MOST_BYTES)
		size *= 2;
	return size;
}

static struct request new_request(const struct perf_source *perf, const struct op_event_spec *event)
{
	struct request request = { .attr = op_perf_attr(event), .name = event->name };

	request.attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	request.attr.sample_id_all = 1;
	request.attr.use_clockid = 1;
	request.attr.clockid = CLOCK_MONOTONIC;
	request.attr.watermark = 1;
	request.attr.inherit = perf->options->scope != OP_SCOPE_SYSTEM;
	request.attr.enable_on_exec = perf->options->scope == OP_SCOPE_COMMAND;
	return request;
}

/*
 * Build-ids are not asked for: kernels then mark the records of every other profiler that is
 * running as holding one too, and the inode is needed anyway to find the file.
 */
static struct request change_request(const struct perf_source *perf, const char *name)
{
	const struct op_event_spec dummy = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .user = true };
	struct request request = new_request(perf, &dummy);

	request.name = name;
	request.ring_size = ring_size_for(perf, CHANGE_RING_BYTES);
	request.attr.disabled = request.attr.enable_on_exec;
	request.attr.mmap = request.attr.mmap2 = 1;
	request.attr.comm = request.attr.comm_exec = 1;
	request.attr.task = 1;
	request.attr.ksymbol = 1;
	request.attr.wakeup_watermark = 1;
	return request;
}

static void size_sample_ring(const struct perf_source *perf, const struct op_event_spec *event,
			     struct request *request)
{
	const struct op_recorder_options *options = perf->options;
	uint64_t words = 4 + (options->stack_depth ? 3 + GUESSED_STACK_DEPTH : 0);
	uint64_t sample_bytes = words * sizeof(uint64_t);
	uint64_t rate = op_event_is_timer(event) ? OP_NS_PER_SECOND / event->count : GUESSED_RATE;
	/* A second's worth outlasts a slow flush. */
	uint64_t bytes = OP_MIN(OP_MAX(rate * sample_bytes, (uint64_t)SAMPLE_RING_LEAST_BYTES),
				(uint64_t)SAMPLE_RING_MOST_BYTES);

	if (options->ring_samples)
		bytes = OP_MIN(options->ring_samples, (uint64_t)RING_MOST_BYTES) * sample_bytes;
	request->ring_size = ring_size_for(perf, bytes);

	uint64_t headroom = options->ring_headroom * sample_bytes;

	if (!headroom || headroom >= request->ring_size)
		headroom = request->ring_size / 2;
	request->attr.wakeup_watermark = (uint32_t)(request->ring_size - headroom);
}

static struct request sample_request(const struct perf_source *perf,
				     const struct op_event_spec *events, uint32_t index)
{
	struct request request = new_request(perf, &events[index]);
	long depth = OP_MIN((long)perf->options->stack_depth,
			    op_kernel_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH));

	request.event = index;
	request.attr.sample_period = request.layout.period = events[index].count;
	request.attr.read_format = PERF_FORMAT_LOST;
	if (depth > 0) {
		request.attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
		request.attr.sample_max_stack = (uint16_t)depth;
		request.layout.max_depth = (uint32_t)depth;
	}
	size_sample_ring(perf, &events[index], &request);
	return request;
}

/* Returns -EAGAIN if the ring does not fit in locked memory. */
static int fill_channel(const struct perf_source *perf, struct request *request,
			struct op_perf_channel *channel, struct op_error *err)
{
	for (size_t i = 0; i < perf->tasks.len; i++) {
		pid_t task = perf->tasks.items[i];
		int fd = op_perf_open(&request->attr, task, (int)channel->cpu);

		if (fd < 0 && errno == ESRCH) /* a thread that ended since it was listed */
			continue;
		if (fd < 0)
			return op_perf_explain(errno, request->name, task, err);
		if (op_perf_channel_attach(channel, fd, request->ring_size) == 0)
			continue;
		if (errno != EPERM && errno != ENOMEM)
			return op_fail_errno(err, "cannot map the ring for %s", request->name);
		return op_hint(
			err, op_fail(err, EAGAIN, "cannot lock memory for the sample rings"),
			"Raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers.");
	}
	channel->counts_losses = request->attr.read_format & PERF_FORMAT_LOST;
	return channel->fds.len ? 0 :
				  op_perf_explain(ESRCH, request->name, perf->options->pid, err);
}

static int open_on_each_cpu(struct perf_source *perf, struct request request, struct op_error *err)
{
	request.layout.sample_type = request.attr.sample_type;
	for (size_t i = 0; i < perf->cpus.len; i++) {
		struct op_perf_channel *channel = op_perf_channel_create(
			&request.layout, request.event, perf->cpus.items[i], &perf->scratch);

		if (!channel || !op_array_push(&perf->channels, channel)) {
			op_perf_channel_destroy(channel);
			return op_fail_memory(err);
		}
		OP_TRY(fill_channel(perf, &request, channel, err));
	}
	return 0;
}

static int open_channels(struct perf_source *perf, const struct op_event_spec *events,
			 struct op_error *err)
{
	OP_TRY(open_on_each_cpu(perf, change_request(perf, events[0].name), err));
	perf->change_channel_count = perf->channels.len;
	for (uint32_t event = 0; event < perf->options->event_count; event++)
		OP_TRY(open_on_each_cpu(perf, sample_request(perf, events, event), err));
	for (size_t i = perf->change_channel_count; i < perf->channels.len; i++) {
		if (!op_array_push(&perf->source.streams, &perf->channels.items[i]->stream))
			return op_fail_memory(err);
	}
	return 0;
}

static int list_tasks(struct perf_source *perf, struct op_error *err)
{
	const struct op_recorder_options *options = perf->options;
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };
	bool listed = true;

	if (options->scope == OP_SCOPE_SYSTEM)
		listed = op_array_push(&perf->tasks, -1);
	else if (options->scope == OP_SCOPE_COMMAND)
		listed = op_array_push(&perf->tasks, options->pid);
	else
		OP_TRY(op_proc_list_threads((uint32_t)options->pid, err, &tids));
	for (size_t i = 0; listed && i < tids.len; i++)
		listed = op_array_push(&perf->tasks, (pid_t)tids.items[i]);
	return listed ? 0 : op_fail_memory(err);
}

/* An ordinary user may sample their own processes, but usually not the kernel's work for them. */
static int leave_out_forbidden_kernel(const struct op_recorder_options *options,
				      struct op_event_spec *events, struct op_error *err)
{
	struct op_event_spec dummy = { .type = PERF_TYPE_SOFTWARE,
				       .config = PERF_COUNT_SW_DUMMY,
				       .kernel = true,
				       .user = true };
	struct perf_event_attr attr = op_perf_attr(&dummy);
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, 0, -1);
	bool forbidden = fd < 0 && errno == EACCES && options->scope != OP_SCOPE_SYSTEM;

	for (size_t i = 0; forbidden && i < options->event_count; i++) {
		bool kernel_only =
			!events[i].user || (events[i].type == PERF_TYPE_SOFTWARE &&
					    events[i].config == PERF_COUNT_SW_CONTEXT_SWITCHES);

		if (kernel_only)
			return op_hint(
				err,
				op_fail(err, EACCES,
					"cannot sample %s in the kernel: kernel.perf_event_paranoid is %ld",
					events[i].name,
					op_kernel_setting("perf_event_paranoid", 2)),
				"Run as root, or grant CAP_PERFMON.");
		events[i].kernel = false;
	}
	return 0;
}

static int open_source(struct perf_source *perf, struct op_event_spec *events, struct op_error *err)
{
	enum { MOST_HALVINGS = 7 };
	int result;

	OP_TRY(op_machine_online_cpus(err, &perf->cpus));
	OP_TRY(list_tasks(perf, err));
	OP_TRY(leave_out_forbidden_kernel(perf->options, events, err));
	while ((result = open_channels(perf, events, err)) == -EAGAIN &&
	       perf->ring_shrink++ < MOST_HALVINGS)
		close_channels(perf);
	return result;
}

int op_perf_source_create(const struct op_recorder_options *options, struct op_event_spec *events,
			  struct op_error *err, struct op_source **ret)
{
	struct perf_source *perf = calloc(1, sizeof(*perf));

	if (!perf)
		return op_fail_memory(err);
	perf->options = options;
	perf->source = (struct op_source){
		.name = "perf",
		.enable = enable,
		.watch = watch,
		.woken = woken,
		.read_changes = read_changes,
		.destroy = destroy,
	};
	int result = open_source(perf, events, err);

	if (result < 0)
		destroy(&perf->source);
	else
		*ret = &perf->source;
	return result;
}
