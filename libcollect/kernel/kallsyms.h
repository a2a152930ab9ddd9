// SPDX-License-Identifier: GPL-2.0-or-later
/* One pass over /proc/kallsyms, for the names in some parts of the kernel. */
#pragma once

#include "libcollect/kernel/kernel_scan.h"

struct op_named_part {
	struct op_kernel_part where;
	struct op_kernel_symbols symbols; /* op_packed_symbols_finish() is still to be called */
	uint64_t last_symbol; /* the address of its last function, or 0 */
};

/** Set `kernel`, `modules` and `programs` to the parts that need names, and zero the rest. */
struct op_kallsyms {
	/* Its symbols are read only if `symbols.names` is set. Bounds of 0 are filled in. */
	struct op_named_part kernel;
	OP_ARRAY(struct op_named_part) modules;
	op_kernel_parts programs; /* sorted; each gets its full name */
	size_t last_module;
	bool is_hidden; /* the file shows no addresses, so the rest of it is not read */
	/* Where the previous symbol starts, if it is an idle function; else 0. */
	uint64_t idle_start;
	uint64_t idle_letters[UINT8_MAX + 1];
};

/** Read the wanted symbols from @path. A file that cannot be read gives none, and is no error. */
int op_kallsyms_read(struct op_kallsyms *reading, const char *path, struct op_error *err);
void op_kallsyms_deinit(struct op_kallsyms *reading);

/** The one of the sorted @parts that starts at @address, or NULL. */
struct op_kernel_part *op_kernel_part_at(const op_kernel_parts *parts, uint64_t address);
void op_kernel_parts_sort(op_kernel_parts *parts);
