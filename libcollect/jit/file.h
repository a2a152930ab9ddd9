// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a perf map or a jitdump incrementally, as its process appends to it. */
#pragma once

#include "libcollect/helper/mirror.h"
#include "libcollect/jit/loads.h"
#include "libcollect/jit/owner.h"

enum { OP_JIT_MAX_FILE_SIZE = 1 << 30 };

/** The reader's state. `{ .fd = -1 }` means that no file is open. */
struct op_jit_file {
	int fd;
	struct op_mirror *mirror; /* if the file is remote, `fd` is that of this copy */
	bool is_dump;
	struct op_jitdump_header header; /* valid once `position` is past the header */
	uint32_t position;
	uint32_t start; /* what lies before this was left by an earlier process */
	bool in_long_line;
	/* The file's state at the last read, which tells an append from a rewrite. */
	struct stat status;
	uint32_t fingerprint;
};

enum op_jit_progress {
	OP_JIT_UP_TO_DATE,
	OP_JIT_FULL, /* the table of loads is full: make room and call again */
	OP_JIT_REWRITTEN, /* the file was rewritten, and the next call reads from its start */
	OP_JIT_UNREADABLE, /* the file is damaged or too large, or memory ran out */
};

/**
 * Read from @fd from now on, which @file takes over. It is a handle if the file is remote, and
 * @subject then describes it.
 */
void op_jit_file_set_fd(struct op_jit_file *file, int fd, struct op_helpers *helpers,
			struct op_job_subject subject);
void op_jit_file_close(struct op_jit_file *file);

/** Apply what is new in @file to @loads. */
enum op_jit_progress op_jit_file_read(struct op_jit_file *file, const struct op_jit_owner *owner,
				      struct op_jit_loads *loads);

/** Make the next read begin with the process's first record again. */
void op_jit_file_rewind(struct op_jit_file *file);
