// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What passes between the perf_event source and the BPF program of runtimes/bpf/, which runs at
 * each sample and writes a record into the ring just before it. Both compile this header.
 */
#pragma once

#include <linux/types.h>

/*
 * One program serves every event, and learns about the one in hand from a tag. The tag is the
 * event's `sample_regs_intr`, which the kernel otherwise ignores here, and which children inherit.
 */
enum {
	OP_BPF_TAG_EVENT = 0xff, /* the index among the run's events */
	OP_BPF_TAG_TIMER = 1 << 8,
	/* Every period yields a sample, in the kernel or not, so a missing one was skipped. */
	OP_BPF_TAG_EVERY_PERIOD = 1 << 9,
	OP_BPF_TAG_DEPTH_SHIFT = 16, /* above this are the most frames wanted */
};

/** The map of output events has this many slots for each CPU, one for each event. */
enum { OP_BPF_OUTPUTS_PER_CPU = 16 };

/** This lies where a sample has its thread id, and is larger than any. */
enum { OP_BPF_MAGIC = 0x46504230 };

enum { OP_BPF_MAX_FRAME_BYTES = 28 << 10 };

/** What a record usually adds to a sample, for the size of a ring. */
enum { OP_BPF_USUAL_FRAME_BYTES = 256 };

/** `len` bytes of frames follow it: see runtimes/bpf/layout.h. */
struct op_bpf_record {
	__u32 magic;
	__u32 skipped; /* samples that the kernel dropped since this event's last one */
	__u64 pc; /* of the sample that it belongs to */
	__u32 version; /* that of the op_bpf_walk that was used */
	__u16 len;
	__u8 walker; /* an op_bpf_walker; 0 if the task runs no known program */
	__u8 is_whole; /* the walk reached the runtime's outermost frame */
};
