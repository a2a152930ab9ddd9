// SPDX-License-Identifier: GPL-2.0-or-later
/* A whole recording, from the kernel's samples to a session on disk: oprofiled's and operf's core.
 */
#pragma once

#include <poll.h>

#include "libformat/session/store.h"
#include "libmachine/event.h"

enum op_scope {
	OP_SCOPE_SYSTEM,
	OP_SCOPE_PROCESS, /* `pid`, its threads, and what they start from now on */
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

/** Everything here, and all that it points to, must outlive the recorder. */
struct op_recorder_options {
	const char *session_dir;
	struct op_store_access access;
	enum op_backend backend;
	enum op_scope scope;
	pid_t pid;
	/*
	 * If there are any, what runs in these cgroups is sampled, from op_recorder_start() on.
	 * The scope then says only whose mappings are followed, and when the recording ends.
	 */
	const char *const *cgroups;
	size_t cgroup_count;

	const struct op_event_spec *events; /* at least one */
	size_t event_count;
	unsigned int frequency; /* samples a second, for events without a count */
	unsigned int stack_depth; /* 0: no stacks */
	enum op_unwind unwind;
	uint32_t stack_copy; /* bytes of each stack to unwind from; 0: follow the depth */
	unsigned int separate;
	bool include_idle;
	bool data_addresses; /* set by op_plan_data_addresses() */
	struct op_regions *regions; /* that the command marks; or NULL */
	const char *const *image_filter; /* absolute paths; none: every image */
	size_t image_filter_count;

	const char *vmlinux; /* or NULL. One that is not the running kernel is refused */
	uint64_t kernel_start, kernel_end; /* both 0: ask the kernel */

	unsigned int flush_interval; /* seconds */
	uint64_t max_size; /* of the session; 0: nothing is ever rolled up or dropped */
	uint64_t max_memory; /* for counts that are yet to be flushed; 0: no limit */
	uint64_t ring_samples; /* the room in each CPU's ring; 0: follow the rate */
	uint64_t ring_headroom; /* drain when this few samples still fit; 0: half the ring */

	struct op_notices notices; /* for the log, or for stderr */
};

/** Totals since the recorder was created. */
struct op_recorder_status {
	const char *backend, *backend_reason;
	bool sampling;
	uint64_t taken, stored, idle, dropped, lost, throttled;
	uint64_t flushes, session_bytes;
	size_t processes, images;
	uint64_t ended_tasks; /* processes and threads */
	bool compacting;
	bool memory_is_full; /* so samples in new places are being dropped */
	const struct op_error *compaction_error; /* why the last one failed, or NULL */
	const struct op_error *write_error; /* why the last flush failed, or NULL */
};

struct op_recorder;

/**
 * Open the events, paused. Nothing on disk is touched yet, so a refusal costs no stored data.
 * The errors are for users: a missing privilege or event says what to do.
 */
int op_recorder_create(const struct op_recorder_options *options, struct op_error *err,
		       struct op_recorder **ret);
/** Does not flush. */
void op_recorder_destroy(struct op_recorder *recorder);

/**
 * Open `current`, to add to what it holds. Call it once, before the first start. The recorder
 * keeps to @top, the open session directory, which must outlive it.
 */
int op_recorder_open_session(struct op_recorder *recorder, int top, struct op_error *err);

int op_recorder_start(struct op_recorder *recorder, struct op_error *err);
/** Stop sampling, and flush. */
int op_recorder_pause(struct op_recorder *recorder, struct op_error *err);

/**
 * Collect, and flush when it is due, until one of @fds (at most 32) has `revents`. Returns 0
 * then, or 1 once every process in the scope has ended. A flush that fails here is posted as a
 * notice and tried again later, with the counts kept in memory.
 */
int op_recorder_run(struct op_recorder *recorder, struct pollfd *fds, size_t count,
		    struct op_error *err);

/** Returns once every sample taken so far is on disk. */
int op_recorder_flush(struct op_recorder *recorder, struct op_error *err);
/** Empty `current`, pending samples included, and begin a new run. */
int op_recorder_reset(struct op_recorder *recorder, struct op_error *err);
/** Flush, rename `current` and begin a new run. Fails as op_store_rename() does. */
int op_recorder_save(struct op_recorder *recorder, const char *name, struct op_error *err);

struct op_recorder_status op_recorder_status(const struct op_recorder *recorder);
