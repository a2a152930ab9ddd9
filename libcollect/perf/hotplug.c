// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/hotplug.h"

#include "libmachine/machine.h"
#include "libmachine/record_clock.h"
#include "libmachine/uevent.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

#define CHECK_INTERVAL (5 * OP_NS_PER_SECOND)
/* More than a tick of the coarsest clock that the kernel may time events with. */
#define CLOCK_SLACK (20 * OP_NS_PER_MS)

static bool follows_tasks(const struct op_perf_set *set)
{
	return set->options->scope != OP_SCOPE_SYSTEM;
}

int op_perf_hotplug_start(struct op_perf_set *set, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids online = { 0 };
	OP_AUTO(op_array_deinit_at) op_ids present = { 0 };

	OP_TRY(op_machine_online_cpus(err, &online));
	for (size_t i = 0; i < online.len; i++)
		OP_TRY(op_perf_set_open_cpu(set, online.items[i], err));
	/*
	 * When following tasks, open events on the offline CPUs now too. A child inherits only the
	 * events that exist when it starts, so it would miss those opened when a CPU comes online.
	 */
	if (follows_tasks(set))
		OP_TRY(op_machine_present_cpus(err, &present));
	for (size_t i = 0; i < present.len; i++) {
		if (op_perf_set_open_cpu(set, present.items[i], NULL) == 0)
			set->cpus.items[present.items[i]].complete = false;
	}
	return 0;
}

static void retire(struct op_perf_set *set, struct op_perf_cpu *cpu)
{
	op_perf_set_retire_wakeups(cpu);
	op_perf_set_close_outputs(set, cpu);
	if (!follows_tasks(set) || set->options->cgroup_count)
		op_perf_set_retire(set, cpu, !follows_tasks(set));
}

static void hear_news(struct op_perf_hotplug *hotplug, struct op_perf_set *set)
{
	struct op_uevent news;

	while (op_uevent_next(hotplug->uevents, &news)) {
		const char *number = op_skip_prefix(news.path, "/devices/system/cpu/cpu");
		uint64_t cpu;

		if (!number || !op_parse_u64(number, 10, &cpu))
			continue;
		hotplug->next_check = 0;
		if (!strcmp(news.action, "offline") && cpu < set->cpus.len)
			retire(set, &set->cpus.items[cpu]);
	}
}

/*
 * Has @cpu gone offline and come back without a uevent? The kernel has then ended its events, and
 * the only sign of that is that their enabled time has stopped advancing.
 */
static bool has_stalled(struct op_perf_cpu *cpu, int64_t now)
{
	const uint64_t enabled = op_perf_channel_read(cpu->changes).times.enabled;
	const bool lags = (int64_t)(enabled - cpu->enabled) + CLOCK_SLACK < now - cpu->checked;

	cpu->enabled = enabled;
	cpu->checked = now;
	return lags && op_perf_channel_read(cpu->changes).times.enabled == enabled;
}

static void retire_the_dead(struct op_perf_set *set, const op_ids *online, int64_t now)
{
	const bool cgroups_changed = op_cgroup_scope_refresh(&set->cgroups);

	for (size_t i = 0; i < set->cpus.len; i++) {
		struct op_perf_cpu *cpu = &set->cpus.items[i];

		if (!op_ids_contain(online, (uint32_t)i) ||
		    (cpu->changes && !follows_tasks(set) && has_stalled(cpu, now)))
			retire(set, cpu);
		else if (cgroups_changed)
			op_perf_set_retire(set, cpu, false);
	}
	op_perf_set_sweep(set);
}

static void open_late(struct op_perf_hotplug *hotplug, struct op_perf_set *set, uint32_t number)
{
	const bool was_observed = number < set->cpus.len && set->cpus.items[number].changes;
	struct op_error err;
	const bool failed = op_perf_set_open_cpu(set, number, &err) < 0;

	if (number >= set->cpus.len)
		return;
	struct op_perf_cpu *cpu = &set->cpus.items[number];

	if (failed && !cpu->failing)
		op_notify(&set->options->notices, "It is tried again every few seconds.",
			  "CPU %u is not being sampled: %s", number, err.message);
	cpu->failing = failed;
	hotplug->missed_changes |= !was_observed && cpu->changes;
}

int op_perf_hotplug_follow(struct op_perf_hotplug *hotplug, struct op_perf_set *set,
			   struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_ids online = { 0 };
	const int64_t now = op_record_clock();

	if (hotplug->announced)
		hear_news(hotplug, set);
	hotplug->announced = false;
	if (now < hotplug->next_check)
		return 0;
	hotplug->next_check = now + CHECK_INTERVAL;
	OP_TRY(op_machine_online_cpus(err, &online));
	retire_the_dead(set, &online, now);
	for (size_t i = 0; i < online.len; i++)
		open_late(hotplug, set, online.items[i]);
	return 0;
}
