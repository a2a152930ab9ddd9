// SPDX-License-Identifier: GPL-2.0-or-later
/* .eh_frame_hdr, which lists where functions start even when their symbols are gone. */
#pragma once

#include "libimage/elf/elf_file.h"

struct op_unwind_index {
	const struct op_elf *elf;
	const GElf_Phdr *segment;
	uint64_t count; /* 0 if there is none, or it has an unusual form */
};

struct op_unwind_index op_unwind_index_of(const struct op_elf *elf);

/* Link-time addresses: of function @number, in ascending order, and of its description. */
uint64_t op_unwind_index_start(const struct op_unwind_index *index, uint64_t number);
uint64_t op_unwind_index_description(const struct op_unwind_index *index, uint64_t number);

/** Where the first function after @address starts, or UINT64_MAX. */
uint64_t op_unwind_index_next(const struct op_unwind_index *index, uint64_t address);
