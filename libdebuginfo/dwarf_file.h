// SPDX-License-Identifier: GPL-2.0-or-later
/* Opening a binary's DWARF with libdw, wherever it is kept. */
#pragma once

#include <elfutils/libdwfl.h>

#include "libimage/binary.h"

struct op_dwarf_file {
	Dwarf *dwarf; /* NULL if there is none that can be used */
	uint64_t bias; /* added to a link-time address, gives the DWARF's */
	bool code_at_zero; /* else ranges that start there are of code that the linker dropped */
	Dwfl *relocator; /* owns `dwarf` in a relocatable file */
	Dwarf *shared; /* what dwz moved out to a file of its own */
	int shared_fd;
};

void op_dwarf_file_init(struct op_dwarf_file *file, struct op_binary *binary, const char *root);
void op_dwarf_file_deinit(struct op_dwarf_file *file);
