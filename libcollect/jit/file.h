// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a perf map or a jitdump as it grows, each part once. */
#pragma once

#include "libcollect/jit/loads.h"
#include "libcollect/jit/owner.h"

enum { OP_JIT_MAX_FILE_SIZE = 1 << 30 };

/** `{ .fd = -1 }` is no file. */
struct op_jit_file {
	int fd;
	bool is_dump;
	struct op_jitdump_header header; /* once `position` is past it */
	uint32_t position;
	bool in_long_line;
	/* As it was last seen, to tell a file that grew from one that was written anew. */
	struct stat status;
	uint32_t fingerprint;
};

enum op_jit_progress {
	OP_JIT_UP_TO_DATE,
	OP_JIT_FULL, /* make room in the loads, and read on */
	OP_JIT_REWRITTEN, /* forget the loads; reading starts again */
	OP_JIT_UNREADABLE, /* it is damaged or too large, or memory ran out */
};

/** Apply what is new in @file to @loads. */
enum op_jit_progress op_jit_file_read(struct op_jit_file *file, const struct op_jit_owner *owner,
				      struct op_jit_loads *loads);
