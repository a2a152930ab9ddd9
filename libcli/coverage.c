// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/coverage.h"

#include <unistd.h>

#include "libutil/text.h"

enum { FEW_TASKS = 20, SAMPLES_FOR_EACH_TASK = 10 };

void op_warn_of_short_tasks(const struct op_recorder_status *status,
			    const struct op_notices *notices)
{
	/* Each task loses half a sample on average, so warn only if that comes to 5% or more. */
	if (status->ended_tasks < FEW_TASKS ||
	    status->taken > status->ended_tasks * SAMPLES_FOR_EACH_TASK)
		return;
	op_notify(
		notices,
		"Raise --frequency, or as root profile the command itself or use --system-wide.",
		"%s short processes or threads ran, and are under-counted: each is first sampled a whole period after it starts",
		op_format_count(status->ended_tasks).text);
}

void op_warn_of_privileged_programs(const struct op_recorder_status *status,
				    const struct op_notices *notices)
{
	if (!status->ended_at_exec)
		return;
	op_notify(
		notices,
		geteuid() ? "Run as root, or profile a plain copy of the program." :
			    "Use --system-wide, or profile a plain copy of the program.",
		"the kernel stopped sampling %s process%s at the start of a set-user-ID, set-group-ID, privileged or unreadable program",
		op_format_count(status->ended_at_exec).text, status->ended_at_exec > 1 ? "es" : "");
}

void op_warn_of_escapes(const struct op_command_cgroup *cgroup, double cpu_seconds,
			const struct op_notices *notices)
{
	uint64_t inside_ns;

	if (!op_command_cgroup_cpu_time(cgroup, &inside_ns))
		return;
	const double outside = cpu_seconds - (double)inside_ns / OP_NS_PER_SECOND;

	if (outside > 0.05 + cpu_seconds / 20)
		op_notify(
			notices, "Run it again with --per-task.",
			"%.1f of the command's %.1f CPU seconds are missing: it moved to another cgroup",
			outside, cpu_seconds);
}
