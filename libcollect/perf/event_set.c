// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/event_set.h"

#include "libcollect/perf/bpf_output.h"
#include "libcollect/perf/request.h"
#include "libmachine/perf_open.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

OP_DEFINE_CLEANUP(struct op_perf_channel, op_perf_channel_destroy)

void op_perf_set_close(struct op_perf_set *set)
{
	for (size_t i = 0; i < set->channels.len; i++)
		op_perf_channel_destroy(set->channels.items[i]);
	op_array_deinit(&set->channels);
	op_array_deinit(&set->cpus);
}

void op_perf_set_deinit(struct op_perf_set *set)
{
	op_perf_set_close(set);
	if (set->has_program)
		op_bpf_program_close(&set->program);
	op_array_deinit(&set->tasks);
	op_cgroup_scope_deinit(&set->cgroups);
}

static int attach(struct op_perf_channel *channel, int fd, const struct op_perf_request *request,
		  struct op_error *err)
{
	if (op_perf_channel_attach(channel, fd, request->ring_size) == 0)
		return 0;
	if (errno != EPERM && errno != ENOMEM)
		return op_fail_errno(err, "cannot map the ring for %s", request->name);
	return op_hint(err, op_fail(err, EAGAIN, "cannot lock memory for the sample rings"),
		       "Raise ulimit -l or kernel.perf_event_mlock_kb, or end other profilers.");
}

static int attach_tasks(const struct op_perf_set *set, struct op_perf_request *request,
			struct op_perf_channel *channel, struct op_error *err)
{
	for (size_t i = 0; i < set->tasks.len; i++) {
		pid_t task = set->tasks.items[i];
		int fd = op_perf_open(&request->attr, task, (int)channel->cpu);

		if (fd < 0 && errno == ESRCH) /* a thread that ended since it was listed */
			continue;
		if (fd < 0)
			return op_perf_explain(errno, "sample", request->name, task, err);
		OP_TRY(attach(channel, fd, request, err));
	}
	return channel->fds.len ?
		       0 :
		       op_perf_explain(ESRCH, "sample", request->name, set->options->pid, err);
}

/*
 * The kernel gives the same errno for a cgroup that it cannot use as for an event that it lacks.
 * Opening the event without the cgroup shows which of the two it was.
 */
static int explain_cgroup(const struct op_open_cgroup *cgroup, struct op_perf_request *request,
			  uint32_t cpu, struct op_error *err)
{
	const int cause = errno;
	OP_AUTO_CLOSE int fd = op_perf_open(&request->attr, -1, (int)cpu);

	if (fd < 0)
		return op_perf_explain(errno, "sample", request->name, -1, err);
	errno = cause;
	op_error_set(err, cause, "perf_event cannot sample the cgroup %s", cgroup->directory);
	return op_hint(
		err, -EOPNOTSUPP,
		"It needs CONFIG_CGROUP_PERF. If no controller has been enabled since boot, write +pids to the top cgroup.subtree_control.");
}

static int attach_cgroups(const struct op_perf_set *set, struct op_perf_request *request,
			  struct op_perf_channel *channel, struct op_error *err)
{
	for (size_t i = 0; i < set->cgroups.cgroups.len; i++) {
		const struct op_open_cgroup *cgroup = &set->cgroups.cgroups.items[i];

		if (cgroup->fd < 0)
			continue;
		int fd = op_perf_open_cgroup(&request->attr, cgroup->fd, (int)channel->cpu);

		if (fd < 0)
			return explain_cgroup(cgroup, request, channel->cpu, err);
		OP_TRY(attach(channel, fd, request, err));
	}
	return 0;
}

static int attach_scope(const struct op_perf_set *set, struct op_perf_request *request,
			struct op_perf_channel *channel, struct op_error *err)
{
	if (request->by_cgroup)
		return attach_cgroups(set, request, channel, err);
	if (!op_perf_channel_has_wakeups(channel))
		return attach_tasks(set, request, channel, err);
	const int fd = op_perf_open(&request->attr, -1, (int)channel->cpu);

	return fd < 0 ? op_perf_explain(errno, "sample", request->name, -1, err) :
			attach(channel, fd, request, err);
}

/* *@ret stays NULL while none of the cgroups exists. */
static int open_channel(struct op_perf_set *set, struct op_perf_request request, uint32_t event,
			uint32_t cpu, struct op_error *err, struct op_perf_channel **ret)
{
	OP_AUTO(op_perf_channel_destroy_at)
	struct op_perf_channel *channel =
		op_perf_channel_create(&request.layout, event, cpu, &set->scratch);

	if (!channel)
		return op_fail_memory(err);
	channel->safe_sleep = request.safe_sleep;
	if (set->started)
		request.attr.enable_on_exec = 0;
	OP_TRY(attach_scope(set, &request, channel, err));
	if (!channel->fds.len)
		return 0;
	channel->layout.sample_type = request.attr.sample_type;
	channel->counts_losses = request.attr.read_format & PERF_FORMAT_LOST;
	/*
	 * Enable only now: a sample taken before its event has a ring is not even counted as lost.
	 */
	if ((event == OP_PERF_CHANGES ? set->started : set->sampling) &&
	    op_perf_channel_control(channel, PERF_EVENT_IOC_ENABLE, NULL) < 0)
		return op_fail_errno(err, "cannot start sampling");
	if (!op_array_push(&set->channels, channel))
		return op_fail_memory(err);
	*ret = OP_TAKE(channel);
	return 0;
}

static int open_samples(struct op_perf_set *set, uint32_t index, uint32_t cpu, struct op_error *err)
{
	const struct op_event_spec *event = &set->events[index];
	const struct op_event_variant *own = op_event_variant_on(event, cpu);
	struct op_perf_channel **slot = &set->cpus.items[cpu].samples[index];
	struct op_perf_request request =
		op_perf_sample_request(set->options, event, set->ring_shrink);

	op_perf_tag(set->options, event, index, &request.attr);
	if (own)
		op_perf_select(&request.attr, own);
	if (own || !event->variant_count)
		return open_channel(set, request, index, cpu, err, slot);
	/*
	 * A CPU that was offline at the start is on no PMU's list, so try each variant of the
	 * event. The kernel accepts only the one for that CPU's own PMU.
	 */
	for (size_t i = 0; i < event->variant_count; i++) {
		op_perf_select(&request.attr, &event->variants[i]);
		int result = open_channel(set, request, index, cpu, err, slot);

		if (result != -ENOENT)
			return result;
	}
	return 0;
}

static int attach_program(struct op_perf_set *set, const struct op_perf_cpu *cpu,
			  struct op_error *err)
{
	for (size_t event = 0; set->has_program && event < OP_MAX_EVENTS; event++) {
		if (cpu->samples[event])
			OP_TRY(op_perf_attach_program(cpu->samples[event], &set->events[event],
						      &set->program, err));
	}
	return 0;
}

int op_perf_set_attach_program(struct op_perf_set *set, struct op_bpf_program *program,
			       struct op_error *err)
{
	/* After a failure, some events have the earlier program for good, so that one is kept. */
	if (set->has_program)
		op_bpf_program_close(program);
	else
		set->program = *program;
	*program = OP_NO_BPF_PROGRAM;
	set->has_program = true;
	for (size_t i = 0; i < set->cpus.len; i++)
		OP_TRY(attach_program(set, &set->cpus.items[i], err));
	return 0;
}

int op_perf_set_open_cpu(struct op_perf_set *set, uint32_t number, struct op_error *err)
{
	while (set->cpus.len <= number) {
		if (!op_array_push(&set->cpus, (struct op_perf_cpu){ 0 }))
			return op_fail_memory(err);
	}
	struct op_perf_cpu *cpu = &set->cpus.items[number];

	if (cpu->complete)
		return 0;
	if (!cpu->changes) {
		OP_TRY(open_channel(set, op_perf_change_request(set->options, set->ring_shrink),
				    OP_PERF_CHANGES, number, err, &cpu->changes));
		cpu->checked = op_record_clock();
		cpu->enabled = 0;
	}
	for (uint32_t event = 0; event < set->options->event_count; event++) {
		if (!cpu->samples[event])
			OP_TRY(open_samples(set, event, number, err));
	}
	for (uint32_t event = 0; event < set->options->event_count; event++) {
		if (set->events[event].off_cpu && set->wakeup_point.id && !cpu->wakeups)
			OP_TRY(open_channel(set,
					    op_perf_wakeup_request(set->options, set->wakeup_point,
								   set->ring_shrink),
					    event, number, err, &cpu->wakeups));
	}
	OP_TRY(attach_program(set, cpu, err));
	cpu->complete = true;
	return 0;
}

/*
 * Add @channel's times to @sum. An event that follows a task on one CPU counts as enabled wherever
 * the task runs, so its enabled time is the maximum over the CPUs, not the sum.
 */
static void add_times(const struct op_perf_set *set, const struct op_perf_channel *channel,
		      struct op_event_times *sum)
{
	const struct op_event_times times = op_perf_channel_read(channel).times;

	if (set->options->scope == OP_SCOPE_SYSTEM || set->options->cgroup_count)
		sum->enabled += times.enabled;
	else
		sum->enabled = OP_MAX(sum->enabled, times.enabled);
	sum->running += times.running;
}

struct op_event_times op_perf_set_times(const struct op_perf_set *set, uint32_t event)
{
	struct op_event_times sum = set->retired_times[event];

	for (size_t i = 0; i < set->cpus.len; i++) {
		if (set->cpus.items[i].samples[event])
			add_times(set, set->cpus.items[i].samples[event], &sum);
	}
	return sum;
}

void op_perf_set_close_outputs(struct op_perf_set *set, struct op_perf_cpu *cpu)
{
	for (size_t event = 0; set->has_program && event < OP_MAX_EVENTS; event++) {
		if (cpu->samples[event])
			op_perf_close_output(cpu->samples[event], &set->program);
		cpu->complete = false;
	}
}

void op_perf_set_retire(struct op_perf_set *set, struct op_perf_cpu *cpu, bool changes)
{
	op_perf_set_close_outputs(set, cpu);
	for (size_t event = 0; event < OP_MAX_EVENTS; event++) {
		if (!cpu->samples[event])
			continue;
		add_times(set, cpu->samples[event], &set->retired_times[event]);
		op_perf_channel_retire(OP_TAKE(cpu->samples[event]));
	}
	if (changes && cpu->changes)
		op_perf_channel_retire(OP_TAKE(cpu->changes));
	cpu->complete = false;
}

void op_perf_set_retire_wakeups(struct op_perf_cpu *cpu)
{
	if (!cpu->wakeups)
		return;
	op_perf_channel_retire(OP_TAKE(cpu->wakeups));
	cpu->complete = false;
}

void op_perf_set_sweep(struct op_perf_set *set)
{
	size_t kept = 0;

	for (size_t i = 0; i < set->channels.len; i++) {
		struct op_perf_channel *channel = set->channels.items[i];

		if (channel->retired && !op_perf_ring_refresh(&channel->ring))
			op_perf_channel_destroy(channel);
		else
			set->channels.items[kept++] = channel;
	}
	set->channels.len = kept;
}

int op_perf_set_enable(struct op_perf_set *set, bool on, struct op_error *err)
{
	set->started |= on;
	set->sampling = on;
	/*
	 * A command's events are enabled by the kernel at its exec, so our own code is not sampled.
	 */
	const bool by_exec =
		on && set->options->scope == OP_SCOPE_COMMAND && !set->options->cgroup_count;

	for (size_t i = 0; i < set->channels.len; i++) {
		const struct op_perf_channel *channel = set->channels.items[i];

		if (channel->event == OP_PERF_CHANGES || channel->retired ||
		    (by_exec && !op_perf_channel_has_wakeups(channel)))
			continue;
		if (op_perf_channel_control(
			    channel, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL) < 0)
			return op_fail_errno(err, "cannot %s sampling", on ? "start" : "stop");
	}
	return 0;
}
