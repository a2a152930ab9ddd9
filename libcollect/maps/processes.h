// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes being followed, through fork, exec and exit. */
#pragma once

#include "libcollect/maps/data_space.h"

struct op_process {
	uint32_t pid;
	uint64_t born; /* the time of its fork or exec, which tells it from others with this pid */
	bool found_running; /* it was found in /proc, so `born` is the time of that scan */
	struct op_image_path *app; /* held; NULL for a kernel thread */
	bool awaits_app; /* the next file that it maps is its program */
	bool app_is_loader; /* `app` is the dynamic loader; the next program mapped replaces it */
	struct op_address_space space;
	struct op_data_space data; /* empty unless data addresses are recorded */
	struct op_intmap threads; /* a set of thread ids */
	uint64_t ended; /* when its last thread exited, once `threads` is empty */
	uint64_t next_lookup; /* the earliest time to ask /proc about it again */
	bool may_have_runtime; /* it maps a file that is yet to be examined for one */
	struct op_attached_runtime *runtime; /* owned; or NULL */
	void (*detach_runtime)(struct op_attached_runtime *runtime);
};

/** The processes, by pid. A zeroed set is empty. */
struct op_processes {
	struct op_intmap by_pid;
	struct op_allowance *allowance; /* or NULL */
};

void op_processes_deinit(struct op_processes *processes);

static inline struct op_process *op_processes_find(const struct op_processes *processes,
						   uint32_t pid)
{
	return op_intmap_get(&processes->by_pid, pid);
}

/**
 * Is there memory for @count more mappings in @process, which may be NULL? A mapping that there is
 * none for is left out, as if it had not been reported.
 */
bool op_processes_may_map(const struct op_processes *processes, const struct op_process *process,
			  size_t count);

bool op_process_has_thread(const struct op_process *process, uint32_t tid);

/**
 * Find or add the process @pid. A new one has no threads, so it counts as having ended at @time
 * until one is added. NULL when memory runs out.
 */
struct op_process *op_processes_get(struct op_processes *processes, uint32_t pid, uint64_t time);

/**
 * Apply a map, fork, exec or exit. @mapped is what a map refers to, or, if it is known yet, the
 * program that an exec starts. False when memory runs out; the process is then forgotten.
 */
bool op_processes_apply(struct op_processes *processes, const struct op_change *change,
			struct op_mapped_image mapped);

/**
 * Find or add the process of a sample taken at @time, for a source that reports no forks or exits.
 * The process counts as having ended at its latest sample, so it is reaped once its samples stop.
 * @app may be NULL. Returns NULL when memory runs out.
 */
struct op_process *op_processes_note_sample(struct op_processes *processes, uint32_t pid,
					    uint64_t born, struct op_image_path *app,
					    uint64_t time);

/**
 * Forget the processes that ended before @time, and tell @forgotten of each. They are not forgotten
 * at their exit record, because the kernel's work of ending a process can be sampled after that.
 */
void op_processes_reap(struct op_processes *processes, uint64_t time,
		       void (*forgotten)(void *context, uint32_t pid), void *context);
