// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a binary's DWARF with libdw, wherever it is kept. */
#pragma once

#include <elfutils/libdwfl.h>

#include "libdebuginfo/package.h"
#include "libimage/binary.h"

struct op_dwarf_file {
	Dwarf *dwarf; /* NULL if the binary has no usable DWARF */
	uint64_t bias; /* add this to a link-time address to get the DWARF's address */
	/*
	 * The binary has real code at address 0. Otherwise, ranges that start at 0 describe code
	 * that the linker dropped.
	 */
	bool code_at_zero;
	Dwfl *relocator; /* owns `dwarf` in a relocatable file */
	Dwarf *shared; /* what dwz moved out to a file of its own */
	int shared_fd;
	struct op_package *package; /* the .dwp, or NULL */
	/* Why DWARF that the binary has cannot be read, in whole or in part; else its text is
	 * empty. */
	struct op_error problem;
};

void op_dwarf_file_init(struct op_dwarf_file *file, struct op_binary *binary, const char *root);
void op_dwarf_file_deinit(struct op_dwarf_file *file);
