// SPDX-License-Identifier: GPL-2.0-or-later
/* What the BPF program and the runtimes share: the map of executables, and a record's frames. */
#pragma once

#include "libcollect/bpf_record.h"

/** Each has a case in run_walker() of sample.bpf.c. */
enum op_bpf_walker { OP_WALKER_NONE, OP_WALKER_PYTHON, OP_WALKER_NODE };

/**
 * An executable. The key is not a pid, so that a new process or a forked child needs no word from
 * the recorder. It has no device, because on overlayfs and btrfs stat() does not give the kernel's.
 */
struct op_bpf_executable {
	__u64 inode, size;
};

enum { OP_BPF_TABLE_BYTES = 256 };

/** How to walk the tasks of one executable. */
struct op_bpf_walk {
	__u32 walker; /* an op_bpf_walker */
	__u32 version; /* the walker's own number for `table`, which comes back in each record */
	__u64 last_used; /* on CLOCK_MONOTONIC */
	__u64 table[OP_BPF_TABLE_BYTES / sizeof(__u64)]; /* the walker's offsets */
};

enum op_bpf_encoding {
	OP_TEXT_ABSENT = 0,
	/* These three are the bytes in a character. Raw data, like a line table, is Latin-1. */
	OP_TEXT_LATIN1 = 1,
	OP_TEXT_UCS2 = 2, /* a pair of surrogates is one character, as in UTF-16 */
	OP_TEXT_UCS4 = 4,
	OP_TEXT_SAME = 5, /* as it last was in this record, with no bytes of its own */
};

struct op_bpf_text {
	__u16 len; /* in bytes */
	__u8 encoding;
	__u8 is_cut;
};

enum op_bpf_text_role { OP_TEXT_NAME, OP_TEXT_FILE, OP_TEXT_LINES, OP_TEXT_ROLES };

enum { OP_BPF_MAX_NAME_BYTES = 1024, OP_BPF_MAX_TEXT_BYTES = 8192 };

/**
 * Frames come innermost first. Each is followed by the bytes of its texts, in order and with no
 * padding. What the numbers mean, and what is in OP_TEXT_LINES, is up to the walker.
 */
struct op_bpf_frame {
	__u64 stack_address; /* in the native frame that runs it; or 0 */
	__u32 first_line;
	__s32 position;
	struct op_bpf_text texts[OP_TEXT_ROLES];
	__u32 flags;
};
