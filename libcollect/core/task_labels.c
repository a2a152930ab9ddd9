// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/task_labels.h"

#include "libcollect/core/collector.h"
#include "libutil/text.h"

#define UNKNOWN_NAME "[unknown]"
/* The idle task, a task outside the recorder's pid namespace, or one that has given up its pid. */
#define NO_PROCESS "[no process]"

enum { FREE_NAMES_FOR_A_PROGRAM = 128, FREE_CGROUPS = 256 };

int op_task_labels_init(struct op_task_labels *labels, const struct op_collector_options *options,
			struct op_error *err)
{
	labels->names_threads = options->names_threads;
	labels->by_cgroup = options->by_cgroup;
	labels->threads.reads_proc = options->lookup != NULL;
	labels->thread_quota.free_names = FREE_NAMES_FOR_A_PROGRAM;
	labels->cgroup_quota.free_names = FREE_CGROUPS;
	if (!options->by_cgroup && !options->names_cgroups)
		return 0;
	const int result = op_cgroup_names_create(options->command_cgroup, err, &labels->cgroups);

	/* A machine without cgroups is recorded without them, unless they were asked for. */
	return options->by_cgroup || result == -ENOMEM ? result : 0;
}

void op_task_labels_deinit(struct op_task_labels *labels)
{
	op_thread_names_deinit(&labels->threads);
	op_cgroup_names_destroy(labels->cgroups);
	op_name_quota_deinit(&labels->thread_quota);
	op_name_quota_deinit(&labels->cgroup_quota);
}

/* Each program has a quota of its own, so that one with endless names costs the others none. */
static const char *bounded_name(struct op_task_labels *labels, const struct op_sample *sample,
				const char *app, const char *name)
{
	const struct op_name_request request = {
		.group = op_hash_bytes(app, strlen(app)),
		.name = *name			    ? name :
			op_is_real_pid(sample->pid) ? UNKNOWN_NAME :
						      NO_PROCESS,
		.time = sample->time,
		.is_exempt = !*name || !strncmp(name, op_base_name(app), OP_THREAD_NAME_MAX),
	};

	return op_name_quota_label(&labels->thread_quota, request, &labels->last_was_refused);
}

static bool add_names(struct op_task_labels *labels, const struct op_sample *sample,
		      struct op_extra_labels *extra, struct op_recent_task *task)
{
	static const char thread_key[] = OP_LABEL_THREAD, process_key[] = OP_LABEL_PROCESS;
	struct op_task_names names = { 0 };

	if (op_is_real_pid(sample->pid))
		names = op_thread_names_find(&labels->threads, sample);
	const char *thread = bounded_name(labels, sample, task->app->path, names.thread.text);
	const char *process =
		strcmp(names.process.text, names.thread.text) != 0 ?
			bounded_name(labels, sample, task->app->path, names.process.text) :
			thread;

	task->started = names.started / OP_NS_PER_MS;
	return op_extra_labels_add(extra, (struct op_label){ thread_key, thread }, &task->labels) &&
	       (process == thread ||
		op_extra_labels_add(extra, (struct op_label){ process_key, process },
				    &task->labels));
}

static bool add_cgroup(struct op_task_labels *labels, const struct op_sample *sample,
		       const struct op_process *process, struct op_extra_labels *extra,
		       uint32_t *set)
{
	static const char separate_key[] = OP_LABEL_CGROUP, merged_key[] = OP_LABEL_IN_CGROUP;
	const char *name =
		op_cgroup_names_find(labels->cgroups, sample, process ? process->born : 0);

	labels->cgroups_are_from_proc = !sample->cgroup;
	if (labels->by_cgroup || !name)
		return op_extra_labels_add(extra, (struct op_label){ separate_key, name }, set);
	name = op_name_quota_label(&labels->cgroup_quota,
				   (struct op_name_request){ .name = name, .time = sample->time },
				   &labels->last_was_refused);
	return op_extra_labels_add(extra, (struct op_label){ merged_key, name }, set);
}

static bool is_same_task(const struct op_recent_task *a, const struct op_recent_task *b)
{
	return a->tid == b->tid && a->pid == b->pid && a->cgroup == b->cgroup &&
	       a->version == b->version && a->app == b->app;
}

bool op_task_labels_add(struct op_task_labels *labels, const struct op_sample *sample,
			const struct op_process *process, uint32_t version,
			struct op_extra_labels *extra, struct op_hit *hit)
{
	struct op_recent_task *recent = &labels->recent[sample->tid % OP_RECENT_TASKS];
	struct op_recent_task task = { sample->pid, sample->tid, (uint32_t)sample->cgroup, version,
				       .app = hit->key.app };

	labels->last_was_refused = false;
	if (is_same_task(recent, &task))
		task = *recent;
	else if ((labels->names_threads && !add_names(labels, sample, extra, &task)) ||
		 (labels->cgroups && !add_cgroup(labels, sample, process, extra, &task.labels)))
		return false;
	else if (!labels->last_was_refused)
		*recent = task;
	hit->key.extra = task.labels;
	hit->started = task.started;
	/* Samples that are separated by thread have their pids, and need no totals beside them. */
	if (labels->names_threads && op_is_real_pid(sample->pid) && !hit->key.pid)
		hit->pid = sample->pid;
	return true;
}

void op_task_labels_end_window(struct op_task_labels *labels)
{
	op_name_quota_end_window(&labels->thread_quota);
	op_name_quota_end_window(&labels->cgroup_quota);
	if (labels->cgroups)
		op_cgroup_names_trim(labels->cgroups);
}
