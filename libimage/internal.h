// SPDX-License-Identifier: GPL-2.0-or-later
/* What the files of libimage share about a binary. */
#pragma once

#include "libimage/binary.h"
#include "libimage/elf/elf_file.h"
#include "libimage/suppliers.h"

struct op_binary {
	struct op_elf elf;
	bool owns_fd;
	struct op_image image;
	struct op_arena arena;

	/* Set by the finder. */
	const struct op_suppliers *suppliers; /* to ask last for a debug file; or NULL */
	const char *host_path; /* where `image.name`, a path under the root, is on this machine */
	bool outside_root; /* `image.name` is a path on this machine whatever the root */
	bool kernel_keys_from_text; /* as OProfile counts them */

	const char *const *debug_directories;
	size_t debug_directory_count;
	bool debug_searched;
	struct op_elf debug; /* its `path` is NULL if there is none; else the descriptor is owned */

	bool kernel_start_known;
	uint64_t kernel_start;
};
