// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/thread_names.h"

#include "libmachine/proc.h"
#include "libmachine/record_clock.h"
#include "libutil/clock.h"

/* How long a name from /proc is trusted, where no change would report a new one. */
#define LOOKUP_INTERVAL (250 * OP_NS_PER_MS)
#define REAP_INTERVAL (5 * OP_NS_PER_SECOND)
/* The kernel's work of ending a thread can be sampled for this long after its exit. */
#define EXIT_GRACE (500 * OP_NS_PER_MS)

/* Reaping comes early once the table has grown by a quarter, and by this many threads besides. */
enum { REAP_SLACK = 512 };

struct thread {
	uint32_t pid, tid;
	struct op_thread_name name;
	uint64_t started; /* only in a main thread whose fork was seen */
	uint64_t instance; /* that of the driver's last sample, which tells of a fork or an exec */
	uint64_t next_lookup; /* 0 if the name came from a change */
	uint64_t missed_since; /* when reaping first found it gone; else 0 */
};

void op_thread_names_deinit(struct op_thread_names *names)
{
	for (size_t i = 0; i < names->by_tid.slot_count; i++)
		free(names->by_tid.slots[i].value);
	op_intmap_deinit(&names->by_tid);
}

static struct thread *find_thread(const struct op_thread_names *names, uint32_t pid, uint32_t tid)
{
	struct thread *thread = op_intmap_get(&names->by_tid, tid);

	return thread && thread->pid == pid ? thread : NULL;
}

/* Begin a thread with no name, in place of any that had its id. NULL when memory runs out. */
static struct thread *add_thread(struct op_thread_names *names, uint32_t pid, uint32_t tid)
{
	struct thread *thread = op_intmap_get(&names->by_tid, tid);

	if (!thread) {
		if (!op_may_take(names->allowance, OP_MEMORY_NAMES, 2 * sizeof(*thread)))
			return NULL;
		thread = malloc(sizeof(*thread));
		if (!thread || !op_intmap_put(&names->by_tid, tid, thread)) {
			free(thread);
			return NULL;
		}
	}
	*thread = (struct thread){ .pid = pid, .tid = tid, .next_lookup = 1 };
	return thread;
}

static void set_name(struct thread *thread, struct op_thread_name name)
{
	if (thread && name.text[0]) {
		thread->name = name;
		thread->next_lookup = thread->missed_since = 0;
	}
}

/*
 * A name from /proc is not inherited. It is usually that of kthreadd, whose children get names of
 * their own without a record.
 */
static void follow_fork(struct op_thread_names *names, const struct op_change *fork)
{
	const struct thread *parent = find_thread(names, fork->parent_pid, fork->parent_tid);
	const struct op_thread_name inherited =
		parent && !parent->next_lookup ? parent->name : (struct op_thread_name){ "" };
	struct thread *thread = add_thread(names, fork->pid, fork->tid);

	set_name(thread, inherited);
	if (thread && names->reads_proc && fork->pid != fork->parent_pid)
		thread->started =
			fork->time + (uint64_t)(op_now(CLOCK_BOOTTIME) - op_record_clock());
}

void op_thread_names_follow(struct op_thread_names *names, const struct op_change *change)
{
	const enum op_change_kind kind = change->kind;

	if (kind == OP_CHANGE_LOST)
		op_thread_names_deinit(names);
	if (!op_is_real_pid(change->pid) ||
	    (kind != OP_CHANGE_FORK && kind != OP_CHANGE_EXEC && kind != OP_CHANGE_NAME))
		return;
	struct thread *known = find_thread(names, change->pid, change->tid);

	/* A fork with a name lists a running thread, and /proc may be ahead of what is known. */
	if (kind == OP_CHANGE_FORK && !change->name.text[0])
		follow_fork(names, change);
	else if (kind != OP_CHANGE_FORK || !known || !names->reads_proc)
		set_name(known ?: add_thread(names, change->pid, change->tid), change->name);
}

static const struct thread *find_or_look_up(struct op_thread_names *names,
					    const struct op_sample *sample, uint32_t tid)
{
	struct thread *thread = find_thread(names, sample->pid, tid);
	struct op_thread_name name;

	if (!names->reads_proc || !op_is_real_pid(tid))
		return thread;
	const uint64_t instance = sample->mappings ? sample->mappings->instance : 0;

	if (!thread || (instance && instance != thread->instance))
		thread = add_thread(names, sample->pid, tid);
	if (thread && instance)
		thread->instance = instance;
	if (!thread || !thread->next_lookup || sample->time < thread->next_lookup)
		return thread;
	op_proc_thread_name(sample->pid, tid, name.text, sizeof(name.text));
	/* A thread that has just ended keeps its last name. */
	if (name.text[0])
		thread->name = name;
	thread->next_lookup = sample->time + LOOKUP_INTERVAL;
	return thread;
}

struct op_task_names op_thread_names_find(struct op_thread_names *names,
					  const struct op_sample *sample)
{
	struct op_task_names found = { 0 };

	if (sample->mappings && sample->mappings->task)
		return *sample->mappings->task;
	const struct thread *thread = find_or_look_up(names, sample, sample->tid);
	const struct thread *main_thread =
		sample->tid == sample->pid ? thread : find_or_look_up(names, sample, sample->pid);

	if (thread)
		found.thread = thread->name;
	if (main_thread) {
		found.process = main_thread->name;
		found.started = main_thread->started;
	}
	return found;
}

struct reaping {
	const struct op_processes *processes;
	uint64_t time;
};

/* A main thread names its process for as long as that lasts, even if it has exited itself. */
static bool reap_one(void *value, void *context)
{
	const struct reaping *reaping = context;
	struct thread *thread = value;
	const struct op_process *process = op_processes_find(reaping->processes, thread->pid);

	if (process && (thread->tid == thread->pid || op_process_has_thread(process, thread->tid)))
		return false;
	thread->missed_since = thread->missed_since ?: reaping->time;
	if (process && reaping->time - thread->missed_since < EXIT_GRACE)
		return false;
	free(thread);
	return true;
}

void op_thread_names_reap(struct op_thread_names *names, const struct op_processes *processes,
			  uint64_t time)
{
	if (time < names->next_reap &&
	    names->by_tid.len < names->len_after_reap * 5 / 4 + REAP_SLACK)
		return;
	op_intmap_remove_if(&names->by_tid, reap_one, &(struct reaping){ processes, time });
	names->next_reap = time + REAP_INTERVAL;
	names->len_after_reap = names->by_tid.len;
}
