// SPDX-License-Identifier: GPL-2.0-or-later
/* The labels that say whose a sample is: its thread's name, its process's, and its cgroup. */
#pragma once

#include "libcollect/counts/window_counts.h"
#include "libcollect/labels/cgroup_names.h"
#include "libcollect/labels/name_quota.h"
#include "libcollect/labels/thread_names.h"

enum { OP_RECENT_TASKS = 128 };

/** A thread's labels, which hold while its process has this `version` in the mapping cache. */
struct op_recent_task {
	uint32_t pid, tid, cgroup, version;
	const struct op_image_path *app; /* NULL in a free entry */
	uint32_t labels; /* a set of the window's extra labels */
	uint64_t started;
};

struct op_task_labels {
	bool names_threads;
	bool by_cgroup; /* --separate=cgroup, which keeps every name */
	struct op_thread_names threads;
	struct op_cgroup_names *cgroups; /* NULL unless they are recorded */
	bool cgroups_are_from_proc; /* so a move shows only at the next lookup */
	struct op_name_quota thread_quota, cgroup_quota;
	struct op_recent_task recent[OP_RECENT_TASKS];
	bool last_was_refused; /* the latest sample had a name that a quota did not admit */
};

struct op_collector_options;

/** Set up the zeroed @labels. After a failure there is nothing to release. */
int op_task_labels_init(struct op_task_labels *labels, const struct op_collector_options *options,
			struct op_error *err);
void op_task_labels_deinit(struct op_task_labels *labels);

/**
 * Give @hit, which has its application and no extra label yet, the labels and the process of
 * @sample. @version is that of @process in the mapping cache. False when memory runs out.
 */
bool op_task_labels_add(struct op_task_labels *labels, const struct op_sample *sample,
			const struct op_process *process, uint32_t version,
			struct op_extra_labels *extra, struct op_hit *hit);

/** Call it once nothing points to the window's labels, and every version has changed. */
void op_task_labels_end_window(struct op_task_labels *labels);
