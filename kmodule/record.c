// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Taking one sample; opsample.h declares the functions. Each user address is resolved to its
 * mapping at once, so the daemon needs no records of mmap, fork or exit.
 */
#include <linux/cgroup.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "opsample.h"

/*
 * The size of a saved frame pointer or return address in the interrupted task; 0 if its frames have
 * no fixed layout.
 */
static unsigned int user_word_size(struct pt_regs *regs)
{
#if defined(CONFIG_X86_64)
	return user_64bit_mode(regs) ? 8 : 4;
#elif defined(CONFIG_X86_32)
	return 4;
#elif defined(CONFIG_ARM64)
	return compat_user_mode(regs) ? 0 : 8;
#elif defined(CONFIG_ARM) && __LINUX_ARM_ARCH__ >= 7
	/* Earlier processors' caches can show the daemon a stale copy of the ring. */
	return 0;
#else
#error "opsample supports x86, arm64, and 32-bit ARM from ARMv7 on"
#endif
}

static bool is_vdso(const struct vm_area_struct *vma)
{
#if defined(CONFIG_ARM) && !defined(CONFIG_VDSO)
	return false;
#else
	return vma->vm_start == (unsigned long)vma->vm_mm->context.vdso;
#endif
}

static u64 without_signature(u64 address)
{
#ifdef CONFIG_ARM64
	return address & (TASK_SIZE_64 - 1);
#else
	return address;
#endif
}

static void capture_kernel_stack(struct opsample_capture *capture, unsigned int limit)
{
	unsigned long pc = capture->frames[0];
	unsigned int depth = 0, first = 0;

#ifdef CONFIG_STACKTRACE
	depth = stack_trace_save(capture->frames, OPSAMPLE_MAX_DEPTH, 0);
#endif
	/* The trace starts with this interrupt's own frames. */
	while (first < depth && capture->frames[first] != pc)
		first++;
	if (first == depth || depth == OPSAMPLE_MAX_DEPTH || depth - first > limit)
		capture->flags |= OPSAMPLE_STACK_CUT;
	if (first == depth) {
		capture->frames[0] = pc;
		return;
	}
	capture->depth = min(depth - first, limit);
	memmove(capture->frames, capture->frames + first, capture->depth * sizeof(pc));
}

static void describe_task(struct opsample_task *task)
{
	memset(task, 0, sizeof(*task));
	strscpy_pad(task->name, current->comm, sizeof(task->name));
	rcu_read_lock();
	/* Once an exiting thread has given up its pid, its group's leader may have been freed. */
	if (pid_alive(current)) {
		const struct task_struct *leader = READ_ONCE(current->group_leader);

		strscpy_pad(task->process_name, leader->comm, sizeof(task->process_name));
		task->started = leader->start_boottime;
	}
#ifdef CONFIG_CGROUP_PERF
	task->cgroup = cgroup_id(task_cgroup(current, perf_event_cgrp_id));
#endif
	rcu_read_unlock();
}

/*
 * Fill a capture from @regs, without taking any lock. False if the sampler does not want the mode
 * (user or kernel) that was interrupted.
 */
bool opsample_capture(const struct opsample_session *session,
		      const struct opsample_sampler *sampler, struct pt_regs *regs,
		      struct opsample_capture *capture)
{
	capture->user = user_mode(regs);
	if (!(sampler->modes & (capture->user ? OPSAMPLE_SAMPLE_USER : OPSAMPLE_SAMPLE_KERNEL)))
		return false;
	capture->task = current;
	capture->time = ktime_get_mono_fast_ns();
	capture->pid = task_tgid_nr(current);
	capture->tid = task_pid_nr(current);
	if (session->config.flags & OPSAMPLE_DESCRIBE_TASKS)
		describe_task(&capture->description);
	capture->event = sampler->event;
	capture->flags = 0;
	capture->frames[0] = instruction_pointer(regs);
	capture->depth = 1;
	if (!capture->user && session->config.stack_depth)
		capture_kernel_stack(capture, session->config.stack_depth);
	return true;
}

/* A record that is being built, in the buffers of its CPU. */
struct draft {
	struct opsample_cpu *cpu;
	struct opsample_record record;
	bool new_file;
};

static void describe_area(struct draft *draft, struct vm_area_struct *vma,
			  struct opsample_area *area)
{
	struct file *file = vma->vm_file;

	*area = (struct opsample_area){ .start = vma->vm_start, .end = vma->vm_end };
	if (file && S_ISREG(file_inode(file)->i_mode)) {
		area->kind = OPSAMPLE_AREA_FILE;
		area->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		area->file = opsample_pin(draft->cpu->session->pins, file, &draft->new_file);
	} else if (is_vdso(vma)) {
		area->kind = OPSAMPLE_AREA_VDSO;
	} else {
		area->kind = OPSAMPLE_AREA_ANONYMOUS;
	}
}

/*
 * Add the mapping that holds @address to the record's areas, unless it is there already. False if
 * @address is not in executable memory, or the record has no room.
 */
static bool add_area_for(struct draft *draft, u64 address)
{
	struct opsample_area *areas = draft->cpu->areas;
	struct vm_area_struct *vma;
	unsigned int i;

	for (i = 0; i < draft->record.area_count; i++) {
		if (address >= areas[i].start && address < areas[i].end)
			return true;
	}
	vma = vma_lookup(current->mm, address);
	if (!vma || !(vma->vm_flags & VM_EXEC) || i == OPSAMPLE_MAX_AREAS)
		return false;
	describe_area(draft, vma, &areas[draft->record.area_count++]);
	return true;
}

/* A frame is the caller's frame pointer, then the return address. */
static bool read_frame(unsigned long at, unsigned int word_size, u64 frame[2])
{
	const void __user *from = (const void __user *)at;
	u32 narrow[2];
	long failed;

	pagefault_disable();
	if (word_size == 8) {
		failed = copy_from_user_nofault(frame, from, 2 * sizeof(u64));
	} else {
		failed = copy_from_user_nofault(narrow, from, sizeof(narrow));
		frame[0] = narrow[0];
		frame[1] = narrow[1];
	}
	pagefault_enable();
	return !failed;
}

/* Follow the frame pointers of the user stack. True if the walk reached the outermost frame. */
static bool walk_user_stack(struct draft *draft, struct pt_regs *regs)
{
	unsigned int word_size = user_word_size(regs);
	unsigned long at = frame_pointer(regs);
	u64 frame[2];

	if (!word_size)
		return false;
	if (word_size == 4)
		at = (u32)at;
	while (at) {
		if (draft->record.depth == draft->cpu->session->config.stack_depth ||
		    at % word_size || !read_frame(at, word_size, frame))
			return false;
		frame[1] = without_signature(frame[1]);
		if (!frame[1])
			break;
		if (!add_area_for(draft, frame[1] - 1))
			return false;
		draft->cpu->frames[draft->record.depth++] = frame[1];
		/*
		 * Stacks grow down, so a caller's frame is at a higher address. A lower value is
		 * not a frame pointer, and following it could loop.
		 */
		if (frame[0] && frame[0] <= at)
			return false;
		at = frame[0];
	}
	return true;
}

/*
 * Add the user addresses and their mappings. False if a stack was wanted and is incomplete. The
 * caller holds mmap_lock.
 */
static bool add_user_part(struct draft *draft, const struct opsample_capture *capture)
{
	unsigned int limit = draft->cpu->session->config.stack_depth;
	struct pt_regs *regs = task_pt_regs(current);
	u64 pc = capture->user ? capture->frames[0] : instruction_pointer(regs);

	if (!capture->user &&
	    (draft->record.depth == limit || (capture->flags & OPSAMPLE_STACK_CUT)))
		return false;
	if (!add_area_for(draft, pc))
		return false;
	if (!capture->user)
		draft->cpu->frames[draft->record.depth++] = pc;
	return !limit || walk_user_stack(draft, regs);
}

/*
 * Record the process's executable. exec sets it before the mm is in use, and exit clears it
 * afterwards, but a prctl can replace it at any time. So a reference is taken before it is used.
 */
static void add_program(struct draft *draft)
{
	struct file *program;

	rcu_read_lock();
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 7, 0)
	program = get_file_rcu(&current->mm->exe_file);
#else
	program = rcu_dereference(current->mm->exe_file);
	if (program && !get_file_rcu(program))
		program = NULL;
#endif
	rcu_read_unlock();
	if (!program)
		return;
	draft->record.program = opsample_pin(draft->cpu->session->pins, program, &draft->new_file);
	fput(program);
}

static void add_process(struct draft *draft, const struct opsample_capture *capture)
{
	bool stacks = draft->cpu->session->config.stack_depth;
	bool whole = false;

	draft->record.instance = current->group_leader->start_time + current->self_exec_id;
	add_program(draft);
	if (!capture->user && !stacks)
		return;
	if (mmap_read_trylock(current->mm)) {
		whole = add_user_part(draft, capture);
		mmap_read_unlock(current->mm);
	} else {
		draft->record.flags |= OPSAMPLE_MAP_BUSY;
	}
	if (stacks && !whole)
		draft->record.flags |= OPSAMPLE_STACK_CUT;
}

static void write_record(struct draft *draft, const struct opsample_task *task)
{
	struct opsample_record *record = &draft->record;
	struct opsample_cpu *cpu = draft->cpu;
	u32 frame_bytes = record->depth * sizeof(*cpu->frames);
	u32 area_bytes = record->area_count * sizeof(*cpu->areas);
	u32 task_bytes = cpu->session->config.flags & OPSAMPLE_DESCRIBE_TASKS ? sizeof(*task) : 0;
	u8 *room;

	record->size = sizeof(*record) + frame_bytes + area_bytes + task_bytes;
	room = opsample_ring_reserve(&cpu->ring, record->size);
	if (!room) {
		opsample_ring_lose(&cpu->ring, record->event, 1);
		return;
	}
	memcpy(room, record, sizeof(*record));
	memcpy(room + sizeof(*record), cpu->frames, frame_bytes);
	memcpy(room + sizeof(*record) + frame_bytes, cpu->areas, area_bytes);
	memcpy(room + record->size - task_bytes, task, task_bytes);
	opsample_ring_commit(&cpu->ring, record->size);
}

/* Runs in a hard interrupt on @cpu, but not in an NMI. */
void opsample_record(struct opsample_cpu *cpu, const struct opsample_capture *capture)
{
	struct draft draft = {
		.cpu = cpu,
		.record = {
			.type = capture->user ? OPSAMPLE_RECORD_USER : OPSAMPLE_RECORD_KERNEL,
			.event = capture->event,
			.flags = capture->flags,
			.time = capture->time,
			.pid = capture->pid,
			.tid = capture->tid,
			.depth = capture->depth,
			.kernel_depth = capture->user ? 0 : capture->depth,
		},
	};
	unsigned int i;

	for (i = 0; i < capture->depth; i++)
		cpu->frames[i] = capture->frames[i];
	/*
	 * Deferred work can run after a context switch, when the sampled task's stack is out of
	 * reach.
	 */
	if (capture->task != current)
		draft.record.flags |= OPSAMPLE_STACK_CUT;
	else if (current->mm && !(current->flags & PF_KTHREAD))
		add_process(&draft, capture);
	write_record(&draft, &capture->description);

	if ((draft.new_file || opsample_ring_wants_reader(&cpu->ring)) &&
	    wq_has_sleeper(&cpu->session->readers)) {
		atomic_or((__force int)(draft.new_file ? EPOLLPRI : EPOLLIN), &cpu->pending_events);
		irq_work_queue(&cpu->waking);
	}
}

/*
 * Readers are woken from irq_work, because a wait queue's lock can sleep on a real-time kernel and
 * a timer's interrupt must not take it.
 */
void opsample_wake_readers(struct irq_work *work)
{
	struct opsample_cpu *cpu = container_of(work, struct opsample_cpu, waking);

	wake_up_interruptible_poll(&cpu->session->readers,
				   (__force __poll_t)atomic_xchg(&cpu->pending_events, 0));
}
