// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/perf_source.h"

#include "libcollect/maps/proc_scan.h"
#include "libcollect/perf/hotplug.h"
#include "libcollect/perf/request.h"
#include "libcollect/perf/timer_period.h"
#include "libcollect/run_description.h"
#include "libmachine/machine.h"
#include "libmachine/perf_open.h"
#include "libmachine/record_clock.h"
#include "libmachine/uevent.h"
#include "libutil/cleanup.h"

struct perf_source {
	struct op_source source;
	struct op_perf_hotplug hotplug;
	struct op_perf_set set;
	struct op_event_spec events[OP_MAX_EVENTS]; /* with the periods that are really used */
};

static struct perf_source *perf_of(struct op_source *source)
{
	return OP_CONTAINER_OF(source, struct perf_source, source);
}

static void destroy(struct op_source *source)
{
	struct perf_source *perf = perf_of(source);

	op_perf_set_deinit(&perf->set);
	op_close_at(&perf->hotplug.uevents);
	op_array_deinit(&source->streams);
	free(perf);
}

static int follow_cpus(struct perf_source *perf, struct op_error *err)
{
	OP_TRY(op_perf_hotplug_follow(&perf->hotplug, &perf->set, err));
	perf->source.streams.len = 0;
	for (size_t i = 0; i < perf->set.channels.len; i++) {
		struct op_perf_channel *channel = perf->set.channels.items[i];

		if (channel->event != OP_PERF_CHANGES &&
		    !op_array_push(&perf->source.streams, &channel->stream))
			return op_fail_memory(err);
	}
	return 0;
}

static int enable(struct op_source *source, bool on, struct op_error *err)
{
	struct perf_source *perf = perf_of(source);

	/*
	 * Check the CPUs first: an event that ended when its CPU went offline must not be enabled.
	 */
	perf->hotplug.announced = true;
	perf->hotplug.next_check = 0;
	if (on)
		OP_TRY(follow_cpus(perf, err));
	return op_perf_set_enable(&perf->set, on, err);
}

/*
 * The kernel wakes a ring's reader each time a fixed number of bytes has been written, even if the
 * ring was emptied meanwhile. To avoid those wake-ups, a ring that cannot fill during this sleep is
 * not polled, unless it is needed to learn that a task has ended.
 */
static bool needs_watching(const struct perf_source *perf, const struct op_perf_channel *channel,
			   bool changes, int64_t wait)
{
	if (channel->event == OP_PERF_CHANGES)
		return changes;
	return perf->set.options->scope != OP_SCOPE_SYSTEM || wait >= channel->safe_sleep;
}

/*
 * Any descriptor of a channel signals for the shared ring, but only while its task lives, so the
 * first one that has not hung up is polled.
 */
static bool watch(struct op_source *source, bool changes, int64_t wait, op_pollfds *fds)
{
	const struct perf_source *perf = perf_of(source);

	for (size_t i = 0; i < perf->set.channels.len; i++) {
		const struct op_perf_channel *channel = perf->set.channels.items[i];
		struct pollfd entry = { .fd = -1, .events = POLLIN };

		if (channel->ended < channel->fds.len &&
		    needs_watching(perf, channel, changes, wait))
			entry.fd = channel->fds.items[channel->ended];
		if (!op_array_push(fds, entry))
			return false;
	}
	return op_array_push(fds, (struct pollfd){ .fd = perf->hotplug.uevents, .events = POLLIN });
}

static void woken(struct op_source *source, const struct pollfd *fds, size_t count)
{
	struct perf_source *perf = perf_of(source);
	/* Events on a cgroup never hang up, so the channels of changes must show the tasks' end. */
	const bool by_changes = perf->set.options->cgroup_count > 0;

	perf->hotplug.announced |= fds[count - 1].revents != 0;
	source->finished = perf->set.options->scope != OP_SCOPE_SYSTEM;
	for (size_t i = 0; i < count - 1; i++) {
		struct op_perf_channel *channel = perf->set.channels.items[i];

		channel->ended += (fds[i].revents & POLLHUP) != 0;
		if ((channel->event == OP_PERF_CHANGES) == by_changes &&
		    !op_perf_channel_has_wakeups(channel) && channel->ended < channel->fds.len)
			source->finished = false;
	}
}

static int read_changes(struct op_source *source, struct op_change_sink *sink, struct op_error *err)
{
	struct perf_source *perf = perf_of(source);

	OP_TRY(follow_cpus(perf, err));
	for (size_t i = 0; i < perf->set.channels.len; i++) {
		if (perf->set.channels.items[i]->event == OP_PERF_CHANGES)
			OP_TRY(op_perf_channel_read_changes(perf->set.channels.items[i], sink,
							    err));
	}
	if (!perf->hotplug.missed_changes)
		return 0;
	perf->hotplug.missed_changes = false;
	const struct op_change loss = { .kind = OP_CHANGE_LOST,
					.time = (uint64_t)op_record_clock() };

	return sink->put(sink, &loss, err);
}

static struct op_event_times read_times(struct op_source *source, uint32_t event)
{
	return op_perf_set_times(&perf_of(source)->set, event);
}

static int compare_ids(const void *left, const void *right)
{
	return OP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static int attach_program(struct op_source *source, struct op_bpf_program *program,
			  struct op_error *err)
{
	struct op_perf_set *set = &perf_of(source)->set;

	OP_TRY(op_perf_set_attach_program(set, program, err));
	source->program = &set->program;
	return 0;
}

static int list_tasks(struct op_perf_set *set, struct op_error *err)
{
	const struct op_recorder_options *options = set->options;
	OP_AUTO(op_array_deinit_at) op_ids tids = { 0 };
	bool listed = true;

	if (options->scope == OP_SCOPE_SYSTEM)
		listed = op_array_push(&set->tasks, -1);
	else if (options->scope == OP_SCOPE_COMMAND)
		listed = op_array_push(&set->tasks, options->pid);
	else
		OP_TRY(op_proc_list_threads((uint32_t)options->pid, err, &tids));
	for (size_t i = 0; i < options->other_pid_count; i++)
		OP_TRY(op_proc_list_threads(options->other_pids[i], err, &tids));
	/* Two ids in the list may be of one process, whose threads must not be sampled twice. */
	op_array_sort(&tids, compare_ids);
	for (size_t i = 0; listed && i < tids.len; i++) {
		if (!i || tids.items[i] != tids.items[i - 1])
			listed = op_array_push(&set->tasks, (pid_t)tids.items[i]);
	}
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
		if (op_event_needs_kernel(&events[i]))
			return op_perf_explain_kernel("sample", events[i].name, err);
		events[i].kernel = false;
	}
	return 0;
}

static int check_wakeups(struct op_perf_set *set, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids online = { 0 };
	struct op_wakeup_point point;

	OP_TRY(op_wakeup_point_find(err, &point));
	OP_TRY(op_machine_online_cpus(err, &online));
	struct op_perf_request request = op_perf_wakeup_request(set->options, point, 0);
	OP_AUTO_CLOSE int fd = op_perf_open(&request.attr, -1, (int)online.items[0]);

	if (fd < 0)
		return op_perf_explain(errno, "sample", request.name, -1, err);
	set->wakeup_point = point;
	return 0;
}

static void look_for_wakeups(struct op_perf_set *set)
{
	struct op_error why = { 0 };

	if (check_wakeups(set, &why) < 0)
		op_notify(&set->options->notices, *why.hint ? why.hint : NULL,
			  "OFF_CPU counts a woken thread as blocked until it runs: %s",
			  why.message);
}

/* Each ring has a page of control data before it. */
static uint64_t ring_bytes(const struct op_perf_set *set, uint64_t ring_limit)
{
	const uint64_t page = (uint64_t)getpagesize();
	const unsigned int shrink = set->ring_shrink;
	struct op_recorder_options options = *set->options;

	options.ring_limit = ring_limit;
	uint64_t bytes = page + op_perf_change_request(&options, shrink).ring_size;

	for (size_t i = 0; i < options.event_count; i++)
		bytes += page + op_perf_sample_request(&options, &set->events[i], shrink).ring_size;
	if (set->wakeup_point.id)
		bytes += page +
			 op_perf_wakeup_request(&options, set->wakeup_point, shrink).ring_size;
	return bytes * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
}

/* A ring of this size is usual on a machine with many CPUs, so shrinking to it is no news. */
static bool has_small_ring(const struct op_perf_set *set)
{
	enum { AMPLE_BYTES = 2 << 20 };

	for (size_t i = 0; i < set->options->event_count; i++) {
		if (op_perf_sample_request(set->options, &set->events[i], set->ring_shrink)
			    .ring_size < AMPLE_BYTES)
			return true;
	}
	return false;
}

static int prepare_event(const struct op_recorder_options *options, struct op_event_spec *event,
			 struct op_error *err)
{
	const struct op_event_use use = { .stacks = options->stack_depth > 0,
					  .data_addresses = options->data_addresses,
					  .precision = options->precision };

	return op_event_prepare(event, use, err);
}

static int open_source(struct perf_source *perf, struct op_event_spec *events, struct op_error *err)
{
	enum { MAX_HALVINGS = 7 };
	struct op_perf_set *set = &perf->set;
	int result;

	OP_TRY(list_tasks(set, err));
	OP_TRY(op_cgroup_scope_open(&set->cgroups, set->options->cgroups,
				    set->options->cgroup_count, err));
	OP_TRY(leave_out_forbidden_kernel(set->options, events, err));
	for (size_t i = 0; i < set->options->event_count; i++) {
		OP_TRY(prepare_event(set->options, &events[i], err));
		perf->events[i] = events[i];
		if (op_event_measures_time(&events[i]))
			perf->events[i].count =
				op_timer_period(events[i].count, op_new_run_id().bytes[0]);
		if (events[i].off_cpu)
			look_for_wakeups(set);
	}
	while ((result = op_perf_hotplug_start(set, err)) == -EAGAIN &&
	       set->ring_shrink++ < MAX_HALVINGS)
		op_perf_set_close(set);
	perf->source.ring_bytes = ring_bytes(set, set->options->ring_limit);
	/* With data addresses the ring is larger, but each process makes many more changes. */
	perf->source.holds_many_changes =
		!set->options->data_addresses &&
		op_perf_change_request(set->options, set->ring_shrink).ring_size >=
			OP_PERF_ROOMY_CHANGE_BYTES;
	perf->source.wanted_ring_bytes = ring_bytes(set, 0);
	if (result == 0 && set->ring_shrink > op_perf_spare_halvings(set->options) &&
	    (set->options->ring_samples || has_small_ring(set)))
		op_notify(
			&set->options->notices,
			"If samples are lost, raise ulimit -l or kernel.perf_event_mlock_kb.",
			"the sample rings have 1/%u of their size, to fit the limit on locked memory",
			1U << set->ring_shrink);
	return result;
}

int op_perf_source_create(const struct op_recorder_options *options, struct op_event_spec *events,
			  struct op_error *err, struct op_source **ret)
{
	struct perf_source *perf = calloc(1, sizeof(*perf));

	if (!perf)
		return op_fail_memory(err);
	perf->set.options = options;
	perf->set.events = perf->events;
	perf->hotplug.uevents = op_uevent_open();
	perf->source = (struct op_source){
		.name = "perf",
		.enable = enable,
		.watch = watch,
		.woken = woken,
		.read_changes = read_changes,
		.read_times = read_times,
		.attach_program = attach_program,
		.destroy = destroy,
	};
	int result = open_source(perf, events, err);

	if (result < 0)
		destroy(&perf->source);
	else
		*ret = &perf->source;
	return result;
}
