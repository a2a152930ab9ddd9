// SPDX-License-Identifier: GPL-2.0-or-later
/* One pass over /proc/kallsyms, for the names in some parts of the kernel. */
#pragma once

#include "libcollect/kernel/kernel_scan.h"

struct op_named_part {
	struct op_kernel_part where;
	struct op_kernel_symbols symbols; /* the names are not yet finished */
	uint64_t last_symbol; /* the address of its last function, or 0 */
};

/** Say what is wanted, and zero the rest. */
struct op_kallsyms {
	struct op_named_part
		kernel; /* wanted if it has a table of names; missing bounds are filled in */
	OP_ARRAY(struct op_named_part) modules;
	op_kernel_parts programs; /* sorted; each gets its full name */
	size_t last_module;
	uint64_t idle_start; /* of the idle function being passed, or 0 */
	uint64_t idle_letters[UINT8_MAX + 1];
};

/** A @path that cannot be read has no symbols. */
int op_kallsyms_read(struct op_kallsyms *reading, const char *path, struct op_error *err);
void op_kallsyms_deinit(struct op_kallsyms *reading);

/** The one of the sorted @parts that starts at @address, or NULL. */
struct op_kernel_part *op_kernel_part_at(const op_kernel_parts *parts, uint64_t address);
void op_kernel_parts_sort(op_kernel_parts *parts);
