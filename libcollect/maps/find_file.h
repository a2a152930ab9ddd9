// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the file behind a mapping and reads its identity, in a helper if that might block. */
#pragma once

#include <sys/stat.h>

#include "libcollect/helper/helpers.h"
#include "libimage/binary.h"
#include "libimage/elf/zip.h"

/** Start with `{ .fd = -1 }`, which means that the file is gone or has changed. */
struct op_found_file {
	int fd; /* owned; a handle if the file is remote */
	/* Owned; NULL unless the file is ELF. It is only an outline if a helper read it. */
	struct op_binary *binary;
	struct stat status;
	bool is_program, has_symbols;
	struct op_zip_member
		member; /* if the file is a zip, what is mapped of it; else of size 0 */
};

void op_found_file_deinit(struct op_found_file *found);

/**
 * Find the file that @change maps, which is to be called @path. Returns NULL once @ret is filled.
 * If the answer is late, returns the job instead, for op_found_file_take().
 */
struct op_job *op_find_file(struct op_helpers *helpers, const struct op_change *change,
			    const char *path, struct op_found_file *ret);

void op_found_file_take(struct op_message *answer, const char *path, struct op_found_file *ret);
