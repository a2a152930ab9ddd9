// SPDX-License-Identifier: GPL-2.0-or-later
/* From the kernel's perf_event records, in this machine's byte order, to plain ones. */
#pragma once

#include "libcollect/bpf_record.h"
#include "libcollect/source.h"
#include "libcollect/unwind/arch.h"
#include "libmachine/perf_abi.h"

enum { OP_PERF_MAX_FRAMES = 1024 };

/**
 * What an event records for OFF_CPU: nothing, context switches alone, switches with a sample at
 * each stop, or wake-ups.
 */
enum op_perf_switches {
	OP_SWITCHES_NONE,
	OP_SWITCHES_ONLY,
	OP_SWITCHES_SAMPLED,
	OP_SWITCHES_WAKEUPS
};

/** What an event's records hold. It must have a thread id, a time, and sample_id_all. */
struct op_perf_layout {
	uint64_t sample_type;
	uint64_t period; /* the weight of a sample that carries none */
	uint32_t max_depth; /* stacks are cut here; at most OP_PERF_MAX_FRAMES */
	bool data_maps; /* decode the mappings that are not executable too */
	bool only_user_pc; /* the callers that the kernel finds in a program may be false */
	bool only_stack_pointer; /* the stack pointer is the only user register recorded */
	bool finds_access; /* the samples are a timer's, whose data address must be decoded */
	enum op_perf_switches switches;
	uint32_t woken_offset; /* where the woken thread's id is in a wake-up's raw data */
};

struct op_perf_stack {
	uint64_t frames[OP_PERF_MAX_FRAMES];
	struct op_user_state user;
};

static inline enum op_sample_kind op_perf_sample_kind(const struct perf_event_header *record)
{
	/* A table is used because a branch on the CPU mode could not be predicted. */
	static const uint8_t kinds[PERF_RECORD_MISC_CPUMODE_MASK + 1] = {
		OP_SAMPLE_GUEST, OP_SAMPLE_KERNEL, OP_SAMPLE_USER,  OP_SAMPLE_GUEST,
		OP_SAMPLE_GUEST, OP_SAMPLE_GUEST,  OP_SAMPLE_GUEST, OP_SAMPLE_GUEST,
	};

	_Static_assert(PERF_RECORD_MISC_KERNEL == 1 && PERF_RECORD_MISC_USER == 2, "as listed");
	return kinds[record->misc & PERF_RECORD_MISC_CPUMODE_MASK];
}

/*
 * The usual sample has only these fields, and then its cgroup if the kernel can give that. It is
 * decoded at a fraction of the general cost.
 */
enum { OP_PERF_PLAIN_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME };

struct op_perf_plain_record {
	struct perf_event_header header;
	uint64_t address;
	uint32_t pid, tid;
	uint64_t time;
};

struct op_perf_cgroup_record {
	struct op_perf_plain_record plain;
	uint64_t cgroup;
};

/** @record must begin as an op_perf_plain_record. `event` and `cpu` are left as they are. */
static inline void op_perf_decode_plain(const struct op_perf_layout *layout,
					const struct perf_event_header *record,
					struct op_sample *sample)
{
	struct op_perf_plain_record plain;

	memcpy(&plain, record, sizeof(plain));
	sample->kind = op_perf_sample_kind(record);
	sample->address = plain.address;
	sample->pid = plain.pid;
	sample->tid = plain.tid;
	sample->time = plain.time;
	sample->weight = layout->period;
	/* Only these fields are cleared: zeroing all of *@sample would double the decoding time. */
	sample->cgroup = sample->data_address = sample->stack_pointer = 0;
	sample->access = OP_ACCESS_UNSAID;
	sample->frames = NULL;
	sample->depth = sample->kernel_depth = 0;
	sample->user = NULL;
	sample->mappings = NULL;
	sample->copied = NULL;
}

/**
 * Decode a sample, or a record of loss or throttling; false for any other record. `event` is
 * left as it is, and so is `cpu` unless the record has one. The sample may point into @stack.
 */
bool op_perf_decode_sample(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_perf_stack *stack,
			   struct op_sample *sample);

/**
 * If @record is the BPF program's, copy it to @ret and return true. @ret must have room for
 * OP_BPF_MAX_FRAME_BYTES after it.
 */
bool op_perf_decode_bpf(const struct perf_event_header *record, struct op_bpf_record *ret);

/** Decode a change to executable memory; false for any other record. The path is in @record. */
bool op_perf_decode_change(const struct op_perf_layout *layout,
			   const struct perf_event_header *record, struct op_change *ret);

/** The time of a record that is not a sample, or 0. */
uint64_t op_perf_record_time(const struct op_perf_layout *layout,
			     const struct perf_event_header *record);
