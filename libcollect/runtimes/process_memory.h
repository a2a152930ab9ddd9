// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads another process's memory through /proc/PID/mem. Unlike process_vm_readv(), that never waits
 * for a userfaultfd's handler, and stays with one address space if the pid is reused.
 */
#pragma once

#include "libcollect/helper/helpers.h"

/** Set the first two fields, and `fd` to -1. The file is opened at the first read. */
struct op_process_memory {
	struct op_helpers *helpers;
	uint32_t pid;
	int fd;
	bool needs_helper; /* a page may belong to a file whose server does not answer */
	int64_t next_review; /* when to ask again whether it needs one */
};

void op_process_memory_deinit(struct op_process_memory *memory);

/** Returns 0, -EPERM if the process may not be read, or -EFAULT for any other failure. */
int op_process_memory_read(struct op_process_memory *memory, uint64_t address, size_t len,
			   void *ret);
