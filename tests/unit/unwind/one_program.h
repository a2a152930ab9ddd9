// SPDX-License-Identifier: GPL-2.0-or-later
/* A process that maps one ELF file, for the unwinder's unit tests and its fuzz target. */
#pragma once

#include "libcollect/unwind/unwind.h"

enum { PROGRAM_START = 0x10000, PROGRAM_END = 0x20000 };

/** Zeroed, it maps nothing. */
struct process {
	struct op_images images;
	struct op_files files;
	struct op_address_space space;
};

/** Map the file at @fd in place of any earlier one. */
static inline bool map_program(struct process *process, int fd)
{
	struct op_mapping mapping = { .start = PROGRAM_START, .end = PROGRAM_END };
	struct op_change change = { .kind = OP_CHANGE_MAP,
				    .map = { .path = "/program", .fd = &fd } };
	struct op_error err;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return false;
	change.map.device = status.st_dev;
	change.map.inode = status.st_ino;
	return op_files_resolve(&process->files, &process->images, &change, &err,
				&mapping.mapped) == 0 &&
	       op_address_space_map(&process->space, &mapping);
}

static inline void process_deinit(struct process *process)
{
	op_address_space_deinit(&process->space);
	op_files_deinit(&process->files);
	op_images_deinit(&process->images);
}
