// SPDX-License-Identifier: GPL-2.0-or-later
/* Every channel of a recording, by CPU: opening them, and retiring them with nothing lost. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/perf/channel.h"
#include "libcollect/perf/wakeup_point.h"
#include "libmachine/cgroup_scope.h"

struct op_perf_cpu {
	struct op_perf_channel *changes, *wakeups,
		*samples[OP_MAX_EVENTS]; /* NULL where not open */
	bool complete; /* every channel that this CPU should have is open */
	bool failing; /* opening it failed, and the user has been told */
	/* When `changes` was last seen to work, and for how long it had been enabled then. */
	int64_t checked;
	uint64_t enabled;
};

struct op_perf_set {
	const struct op_recorder_options *options;
	const struct op_event_spec *events;
	OP_ARRAY(pid_t) tasks; /* -1 for the whole system */
	struct op_cgroup_scope cgroups;
	struct op_wakeup_point wakeup_point; /* zero unless OFF_CPU can use this tracepoint */
	unsigned int ring_shrink; /* times the rings are halved to fit in locked memory */
	struct op_bpf_program program; /* owned, if `has_program` */
	bool has_program;
	bool started, sampling; /* sampling has ever been enabled; it is enabled now */

	OP_ARRAY(struct op_perf_cpu) cpus; /* by number */
	OP_ARRAY(struct op_perf_channel *) channels; /* owned; includes the retired ones */
	struct op_event_times retired_times[OP_MAX_EVENTS];
	struct op_perf_scratch scratch;
};

/** Close every channel, discarding what its ring still holds. */
void op_perf_set_close(struct op_perf_set *set);
void op_perf_set_deinit(struct op_perf_set *set);

/** Open the channels that a CPU lacks. Returns -EAGAIN if a ring does not fit in locked memory. */
int op_perf_set_open_cpu(struct op_perf_set *set, uint32_t number, struct op_error *err);

/**
 * Retire @cpu's channels of samples, and with @changes also its channel of changes. What their
 * rings hold can still be read.
 */
void op_perf_set_retire(struct op_perf_set *set, struct op_perf_cpu *cpu, bool changes);

/**
 * Retire only @cpu's channel of wake-ups. That one is tied to the CPU even when the other events
 * follow tasks, so it always ends when the CPU goes offline.
 */
void op_perf_set_retire_wakeups(struct op_perf_cpu *cpu);

/** Likewise, close the events that the BPF program's records come through on @cpu. */
void op_perf_set_close_outputs(struct op_perf_set *set, struct op_perf_cpu *cpu);

/** Attach @program, whose descriptors the set takes, to every channel of samples, now and later. */
int op_perf_set_attach_program(struct op_perf_set *set, struct op_bpf_program *program,
			       struct op_error *err);

/** Destroy the retired channels that have been read to their end. */
void op_perf_set_sweep(struct op_perf_set *set);

int op_perf_set_enable(struct op_perf_set *set, bool on, struct op_error *err);

struct op_event_times op_perf_set_times(const struct op_perf_set *set, uint32_t event);
