// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel's fields that the program reads. libbpf finds their offsets in the kernel's BTF. */
#pragma once

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct inode {
	unsigned long i_ino;
	long long i_size;
};

struct file {
	struct inode *f_inode;
};

struct mm_struct {
	struct file *exe_file;
};

struct thread_struct {
	unsigned long fsbase;
};

struct task_struct {
	struct mm_struct *mm;
	__u64 start_time, self_exec_id;
	struct thread_struct thread;
};

struct pt_regs {
	unsigned long ip, sp, bp, di;
};

struct perf_event_attr {
	__u64 sample_period, sample_regs_intr;
};

struct hrtimer {
	long long _softexpires;
};

struct hw_perf_event {
	struct hrtimer hrtimer;
};

/* This wraps one 64-bit number. */
typedef struct {
	__u64 wrapped;
} local64_t;

struct perf_event {
	local64_t count;
	struct perf_event_attr attr;
	struct hw_perf_event hw;
};

/* This is what the context of a perf_event program really points to. */
struct bpf_perf_event_data_kern {
	struct pt_regs *regs;
	struct perf_event *event;
};

#pragma clang attribute pop
