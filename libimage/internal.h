// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of struct op_binary, which only the files of libimage may use. */
#pragma once

#include "libimage/binary.h"
#include "libimage/elf/elf_file.h"
#include "libimage/suppliers.h"

struct op_binary {
	struct op_elf elf;
	bool owns_fd;
	struct op_id own_id; /* the file's; a finder replaces `image.id` with the recorded one */
	struct op_image image;
	struct op_arena arena;

	/* The next four fields are set by finder/search.c. */
	const struct op_suppliers *suppliers; /* asked last for a debug file; may be NULL */
	const char *host_path; /* the file's path on this machine, with the root */
	bool outside_root; /* `image.name` is a path on this machine whatever the root */
	bool kernel_keys_from_text; /* keys count from .text, as OProfile's do, not from _stext */

	struct op_debug_places *debug_places; /* may be NULL */
	bool debug_searched;
	/*
	 * The separate debug file, whose descriptor is owned. Its `path` is NULL if there is none.
	 */
	struct op_elf debug;

	bool kernel_start_known;
	uint64_t kernel_start;
};
