// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The BPF program, which runs at each sample. If the task's executable is in `executables`, it has
 * that runtime's walker copy the frames, with their names, into a record that precedes the sample.
 */
#include "libcollect/runtimes/bpf/walk.bpf.h"

#include <bpf/bpf_core_read.h>
#include <linux/errno.h>

#include "libcollect/runtimes/bpf/kernel.bpf.h"
#include "libcollect/runtimes/node/walker.bpf.h"
#include "libcollect/runtimes/python/walker.bpf.h"

char licence[] SEC("license") = "GPL";

enum { DROP_SAMPLE, KEEP_SAMPLE };

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 256);
	__uint(key_size, sizeof(struct op_bpf_executable));
	__uint(value_size, sizeof(struct op_bpf_walk));
} executables SEC(".maps");

/* The loader sets its size. */
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} outputs SEC(".maps");

/* An event's count at its last sample. Each task that inherits an event has one of its own. */
struct last_sample {
	__u64 event, count;
};

enum { LAST_SAMPLE_BITS = 8 };

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1 << LAST_SAMPLE_BITS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct last_sample));
} last_samples SEC(".maps");

/*
 * While a CPU is in a system call on a BPF map, or in a tracing program, the kernel drops the
 * samples of any event that has a program, and counts them nowhere. They show as whole periods by
 * which the event's count has moved on.
 */
static __always_inline __u32 count_skipped(struct perf_event *event, __u64 tag)
{
	const __u32 slot = (__u64)event * 0x9e3779b97f4a7c15 >> (64 - LAST_SAMPLE_BITS);
	struct last_sample *last = bpf_map_lookup_elem(&last_samples, &slot);
	const __u64 period = BPF_CORE_READ(event, attr.sample_period);
	__u64 count, late = 0, periods = 0;

	/* The helper that reads a count refuses an event that tasks inherit. */
	if (!last || !period || bpf_core_read(&count, sizeof(count), &event->count))
		return 0;
	/* A late timer leaves out periods too, as when a virtual CPU is held up. */
	if (tag & OP_BPF_TAG_TIMER)
		late = bpf_ktime_get_ns() - BPF_CORE_READ(event, hw.hrtimer._softexpires);
	if (late > count)
		late = 0;
	if (last->event == (__u64)event && count - late > last->count)
		periods = (count - late - last->count + period / 2) / period;
	*last = (struct last_sample){ (__u64)event, count - late % period };
	return periods > 1 ? periods - 1 : 0;
}

static __always_inline void run_walker(struct walk *walk)
{
	switch (walk->record.walker) {
	case OP_WALKER_PYTHON:
		walk_python(walk);
		break;
	case OP_WALKER_NODE:
		walk_node(walk);
		break;
	}
}

static __always_inline void walk_task(struct walk *walk, __u64 tag)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct inode *inode = task->mm->exe_file->f_inode;
	const struct op_bpf_executable executable = { inode->i_ino, inode->i_size };
	struct op_bpf_walk *how = bpf_map_lookup_elem(&executables, &executable);

	if (!how)
		return;
	const struct pt_regs *user = (const struct pt_regs *)bpf_task_pt_regs(task);
	const __u64 now = bpf_ktime_get_ns();

	/* Every CPU reads this entry, so it is written seldom. */
	if (now - how->last_used > 1000000000)
		how->last_used = now;
	walk->thread_pointer = task->thread.fsbase;
	walk->pc = user->ip;
	walk->sp = user->sp;
	walk->fp = user->bp;
	walk->frames_left = tag >> OP_BPF_TAG_DEPTH_SHIFT;
	__builtin_memcpy(walk->table, how->table, sizeof(walk->table));
	__builtin_memset(walk->state, 0, sizeof(walk->state));
	__builtin_memset(walk->last_texts, 0, sizeof(walk->last_texts));
	walk->record.walker = how->walker;
	walk->record.version = how->version;
	run_walker(walk);
}

SEC("perf_event")
int opsample_frames(void *context)
{
	struct bpf_perf_event_data_kern *data = context;
	struct perf_event *event = BPF_CORE_READ(data, event);
	const __u64 tag = BPF_CORE_READ(event, attr.sample_regs_intr);
	struct walk *walk = current_walk();

	if (!walk)
		return KEEP_SAMPLE;
	walk->record = (struct op_bpf_record){ .magic = OP_BPF_MAGIC };
	if (tag & OP_BPF_TAG_EVERY_PERIOD)
		walk->record.skipped = count_skipped(event, tag);
	walk_task(walk, tag);

	const __u64 output =
		bpf_get_smp_processor_id() * OP_BPF_OUTPUTS_PER_CPU + (tag & OP_BPF_TAG_EVENT);

	if (!walk->record.walker && !walk->record.skipped)
		return KEEP_SAMPLE;
	walk->record.pc = BPF_CORE_READ(data, regs, ip);

	__u64 len = walk->record.len;

	PIN(len);
	if (len > OP_BPF_MAX_FRAME_BYTES)
		return KEEP_SAMPLE;
	/* A full ring counts the record as lost, so the sample must not be counted again. */
	return bpf_perf_event_output(context, &outputs, (__u32)output, &walk->record,
				     sizeof(walk->record) + len) == -ENOSPC ?
		       DROP_SAMPLE :
		       KEEP_SAMPLE;
}
