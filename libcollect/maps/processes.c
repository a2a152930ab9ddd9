// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/processes.h"

enum { USUAL_MOST_MAPPINGS = 1024 };

static void forget_runtime(struct op_process *process)
{
	if (process->runtime)
		process->detach_runtime(process->runtime);
	process->runtime = NULL;
	process->may_have_runtime = false;
}

static void destroy_process(struct op_process *process)
{
	if (!process)
		return;
	forget_runtime(process);
	op_image_path_release(process->app);
	op_address_space_deinit(&process->space);
	op_data_space_deinit(&process->data);
	op_intmap_deinit(&process->threads);
	free(process);
}

void op_processes_deinit(struct op_processes *processes)
{
	for (size_t i = 0; i < processes->by_pid.slot_count; i++)
		destroy_process(processes->by_pid.slots[i].value);
	op_intmap_deinit(&processes->by_pid);
}

static void forget(struct op_processes *processes, uint32_t pid)
{
	destroy_process(op_intmap_remove(&processes->by_pid, pid));
}

struct op_process *op_processes_get(struct op_processes *processes, uint32_t pid, uint64_t time)
{
	struct op_process *process = op_processes_find(processes, pid);

	if (process)
		return process;
	process = malloc(sizeof(*process));
	if (!process || !op_intmap_put(&processes->by_pid, pid, process)) {
		free(process);
		return NULL;
	}
	*process = (struct op_process){ .pid = pid, .born = time, .ended = time };
	return process;
}

/* A huge address space gives way sooner, so that it cannot keep other processes from being seen. */
bool op_processes_may_map(const struct op_processes *processes, const struct op_process *process,
			  size_t count)
{
	const size_t total = count + (process ? process->space.len : 0);

	return op_may_take(processes->allowance,
			   total > USUAL_MOST_MAPPINGS ? OP_MEMORY_NAMES : OP_MEMORY_MAPS,
			   count * 2 * sizeof(struct op_mapping));
}

bool op_process_has_thread(const struct op_process *process, uint32_t tid)
{
	return op_intmap_get(&process->threads, tid);
}

static bool add_thread(struct op_process *process, uint32_t tid)
{
	return op_intmap_put(&process->threads, tid, process);
}

static void set_app(struct op_process *process, struct op_image_path *app)
{
	op_image_path_release(process->app);
	process->app = op_image_path_hold(app);
	process->awaits_app = process->app_is_loader = false;
}

/*
 * Decide whether @mapped is the process's application. That is the first file mapped after an exec,
 * unless the dynamic loader was run by name: then it is the first program that the loader maps.
 */
static void consider_as_app(struct op_process *process, struct op_mapped_image mapped)
{
	const struct op_file *file = mapped.file;

	if (process->awaits_app || (process->app_is_loader && file && file->is_program)) {
		set_app(process, mapped.image_path);
		process->app_is_loader = file && file->is_elf && !file->is_program;
	}
}

static bool apply_map(const struct op_processes *processes, struct op_process *process,
		      const struct op_change *change, struct op_mapped_image mapped)
{
	const uint64_t image_start = mapped.file ? mapped.file->member_start : 0;
	const struct op_mapping mapping = {
		.start = change->map.start,
		.end = change->map.end,
		.offset = mapped.image_path ? change->map.offset - image_start : 0,
		.mapped = mapped,
		.anonymous = !mapped.image_path,
	};

	if (mapped.image_path && mapped.image_path->image->info.kind == OP_IMAGE_FILE)
		consider_as_app(process, mapped);
	/* Only a scan of /proc gives an exec and its mappings the very same time. */
	process->found_running |= change->time == process->born;
	return add_thread(process, change->tid) &&
	       (op_processes_may_map(processes, process, 1) ?
			op_address_space_map(&process->space, &mapping) :
			op_address_space_unmap(&process->space, mapping.start, mapping.end));
}

static bool apply_fork(const struct op_processes *processes, struct op_process *process,
		       const struct op_change *change)
{
	const struct op_process *parent = op_processes_find(processes, change->parent_pid);

	if (parent && parent != process) {
		set_app(process, parent->app);
		if ((op_processes_may_map(processes, process, parent->space.len) &&
		     !op_address_space_fork(&process->space, &parent->space)) ||
		    !op_data_space_fork(&process->data, &parent->data))
			return false;
	}
	return add_thread(process, change->tid);
}

static bool apply_exec(struct op_process *process, const struct op_change *change,
		       struct op_image_path *app)
{
	forget_runtime(process);
	op_address_space_deinit(&process->space);
	op_data_space_deinit(&process->data);
	if (app)
		set_app(process, app);
	process->awaits_app = true;
	process->born = change->time;
	process->found_running = false;
	/* A thread that execs takes over the pid, and no exit is reported for its old id. */
	op_intmap_deinit(&process->threads);
	return add_thread(process, change->tid);
}

static void apply_exit(struct op_process *process, const struct op_change *change)
{
	op_intmap_remove(&process->threads, change->tid);
	process->ended = change->time;
}

bool op_processes_apply(struct op_processes *processes, const struct op_change *change,
			struct op_mapped_image mapped)
{
	/* Pid 0 stands for every process outside our pid namespace. */
	if (!op_is_real_pid(change->pid))
		return true;
	if (change->kind == OP_CHANGE_FORK && change->parent_pid != change->pid)
		forget(processes, change->pid);

	struct op_process *process = op_processes_get(processes, change->pid, change->time);
	bool done = true;

	if (!process)
		return false;
	if (change->kind == OP_CHANGE_MAP)
		done = apply_map(processes, process, change, mapped);
	else if (change->kind == OP_CHANGE_FORK)
		done = apply_fork(processes, process, change);
	else if (change->kind == OP_CHANGE_EXEC)
		done = apply_exec(process, change, mapped.image_path);
	else
		apply_exit(process, change);
	if (!done)
		forget(processes, change->pid);
	return done;
}

struct op_process *op_processes_note_sample(struct op_processes *processes, uint32_t pid,
					    uint64_t born, struct op_image_path *app, uint64_t time)
{
	struct op_process *process = op_processes_get(processes, pid, born);

	if (process && process->born != born) {
		forget(processes, pid);
		process = op_processes_get(processes, pid, born);
	}
	if (process && app)
		set_app(process, app);
	if (process)
		process->ended = time;
	return process;
}

struct reaping {
	uint64_t time;
	void (*forgotten)(void *context, uint32_t pid);
	void *context;
};

static bool reap_one(void *value, void *context)
{
	const struct reaping *reaping = context;
	struct op_process *process = value;

	if (process->threads.len || process->ended >= reaping->time)
		return false;
	reaping->forgotten(reaping->context, process->pid);
	destroy_process(process);
	return true;
}

void op_processes_reap(struct op_processes *processes, uint64_t time,
		       void (*forgotten)(void *context, uint32_t pid), void *context)
{
	op_intmap_remove_if(&processes->by_pid, reap_one,
			    &(struct reaping){ time, forgotten, context });
}
