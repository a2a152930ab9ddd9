// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading .eh_frame_hdr, which lists where functions start even when their symbols are gone. */
#pragma once

#include "libimage/elf/elf_file.h"

struct op_unwind_index {
	const struct op_elf *elf;
	const GElf_Phdr *segment;
	uint64_t count; /* of functions; 0 if the index is absent or in an unusual encoding */
};

struct op_unwind_index op_unwind_index_of(const struct op_elf *elf);

/*
 * These give the link-time address of function @number, and that of its frame description entry
 * (FDE). Functions are numbered in ascending order of address.
 */
uint64_t op_unwind_index_start(const struct op_unwind_index *index, uint64_t number);
uint64_t op_unwind_index_description(const struct op_unwind_index *index, uint64_t number);

/** Where the first function after @address starts, or UINT64_MAX. */
uint64_t op_unwind_index_next(const struct op_unwind_index *index, uint64_t address);

struct op_unwind_index_entry {
	uint64_t start, description;
};

enum { OP_UNWIND_INDEX_BATCH = 1024 };

/** Read a batch of entries, from number @first on. Returns how many; 0 if the read fails. */
size_t op_unwind_index_read(const struct op_unwind_index *index, uint64_t first,
			    struct op_unwind_index_entry ret[OP_UNWIND_INDEX_BATCH]);
