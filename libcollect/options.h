// SPDX-License-Identifier: GPL-2.0-or-later
/* What to record, and how: the settings that the recorder, its sources and the unwinder share. */
#pragma once

#include "libformat/session/store.h"
#include "libmachine/event_probe.h"

enum op_scope {
	OP_SCOPE_SYSTEM,
	OP_SCOPE_PROCESS, /* `pid` and `other_pids`, their threads, and what they start later */
	OP_SCOPE_COMMAND, /* `pid` is a child that waits to exec; sampling starts when it does */
};

enum op_unwind { OP_UNWIND_AUTO, OP_UNWIND_FP, OP_UNWIND_CFI };

enum op_backend { OP_BACKEND_AUTO, OP_BACKEND_DRIVER, OP_BACKEND_PERF };

enum {
	OP_SEPARATE_LIB = 1 << 0,
	OP_SEPARATE_KERNEL = 1 << 1,
	OP_SEPARATE_THREAD = 1 << 2,
	OP_SEPARATE_CPU = 1 << 3,
	OP_SEPARATE_CGROUP = 1 << 4,
};

enum { OP_MAX_FREQUENCY = 100000, OP_MAX_STACK_DEPTH = 1024, OP_MAX_STACK_COPY = 63 << 10 };

/* Without stacks, this much of each is copied: enough to tell what the innermost frame runs. */
enum { OP_LEAF_STACK_COPY = 256 };

/** Everything here, and all that it points to, must outlive the recorder. */
struct op_recorder_options {
	const char *session_dir;
	struct op_store_access access;
	enum op_backend backend;
	enum op_scope scope;
	pid_t pid;
	const uint32_t *other_pids;
	size_t other_pid_count;
	/* For OP_SCOPE_COMMAND, if they are known: its words, ending with NULL, and its program. */
	const char *const *command;
	const char *command_path;
	/*
	 * If there are any, what runs in these cgroups is sampled, from op_recorder_start() on.
	 * The scope then says only whose mappings are followed, and when the recording ends.
	 */
	const char *const *cgroups;
	size_t cgroup_count;

	const struct op_event_spec *events; /* at least one */
	size_t event_count;
	unsigned int frequency; /* samples a second, for events without a count */
	enum op_precision precision; /* of hardware events */
	unsigned int stack_depth; /* 0: no stacks */
	enum op_unwind unwind;
	uint32_t stack_copy; /* bytes of each stack to unwind from; 0: chosen from `stack_depth` */
	unsigned int runtimes; /* a bit for each op_runtime_id whose functions are wanted */
	bool runtimes_were_named; /* by the user, rather than by default */
	unsigned int separate;
	bool include_idle;
	bool data_addresses; /* set by op_plan_data_addresses() */
	struct op_access_finder *access_finder; /* the same, if an event is a timer; or NULL */
	struct op_regions *regions; /* the regions that the command marks; or NULL */
	const char *const *image_filter; /* absolute paths; none: every image */
	size_t image_filter_count;

	/* The kernel's file, or NULL. A file that is not the running kernel is refused. */
	const char *vmlinux;
	uint64_t kernel_start, kernel_end; /* both 0: ask the kernel */

	unsigned int flush_interval; /* seconds */
	uint64_t max_size; /* of the session; 0: nothing is ever rolled up or dropped */
	uint64_t max_memory; /* for counts that are yet to be flushed; 0: no limit */
	uint64_t max_rss; /* for all of the process; 0: no limit, not even the cgroup's */
	uint64_t ring_limit; /* bytes for one CPU's rings of samples; 0: no limit */
	uint64_t ring_samples; /* the room in each CPU's ring; 0: chosen from the sampling rate */
	uint64_t ring_headroom; /* drain when this few samples still fit; 0: half the ring */

	struct op_notices notices; /* for the log, or for stderr */
};
