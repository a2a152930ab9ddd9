// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognises code that a process has copied from a file to other memory at the same address, as
 * some do to get huge pages. Only equal bytes are evidence of that, so this reads the process's
 * memory, and is used only where the user has asked for a look into the process.
 */
#pragma once

#include <limits.h>

#include "libcollect/helper/helpers.h"

enum { OP_REMEMBERED_GAPS = 32 };

/** A range of one process's addresses that lies between two mapped files. */
struct op_address_gap {
	uint32_t pid;
	uint64_t start, end;
};

/** Set `helpers`, and zero the rest. */
struct op_copied_code {
	struct op_helpers *helpers; /* borrowed */
	/* No file's code belongs in these gaps, so a JIT's many mappings there cost nothing. */
	struct op_address_gap empty[OP_REMEMBERED_GAPS];
	size_t next_empty;
	uint64_t second; /* on op_record_clock(), and how many processes were looked at in it */
	uint32_t looks;
};

/**
 * Call this for every change. Returns true if @change maps a copy of a file's code. *@ret is then
 * the mapping of that file which it stands for, with its path in @path.
 */
bool op_copied_code_find(struct op_copied_code *state, const struct op_change *change,
			 char path[PATH_MAX], struct op_map *ret);
