// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading a DWARF package (.dwp), in which the .dwo files of a program are joined. libdw reads
 * packages only from 0.191 on. So each unit's parts are cut out, and given to it as a file of their
 * own. Section 7.3.5 of DWARF 5 has the format, which GNU's for DWARF 4 is nearly the same as.
 */
#pragma once

#include <elfutils/libdw.h>

#include "libutil/cursor.h"

struct op_package;

/** Takes over @fd. NULL if the file is no package, or memory runs out. */
struct op_package *op_package_open(int fd);
void op_package_close(struct op_package *package);

/**
 * A unit from a package. libdw does not know that it belongs to a skeleton unit in the binary, so
 * it can read neither its addresses nor its source files. ranges.h and units.h do that.
 */
struct op_packaged_unit {
	Dwarf_Die die;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	uint64_t base_address; /* what the unit's range lists count from */
	/* These start at the unit's own part of .debug_info, .debug_addr and the range lists. */
	struct op_cursor entries, addresses, range_lists;
	/* These are the package's. */
	Elf *elf;
	Dwarf *dwarf;
};

/** The unit that @skeleton stands for, valid until the close. NULL if the package lacks it. */
const struct op_packaged_unit *op_package_unit(struct op_package *package, Dwarf_Die *skeleton);
