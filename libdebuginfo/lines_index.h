// SPDX-License-Identifier: GPL-2.0-or-later
/* The index of DWARF entries by address that lines.c keeps. Private to this library. */
#pragma once

#include "libdebuginfo/lines.h"
#include "libdebuginfo/units.h"

/** What to add to a link-time address to get the DWARF's, which the functions below take. */
uint64_t op_lines_bias(const struct op_lines *lines);

/** The head of the unit that holds @address, or NULL. */
Dwarf_Die *op_lines_unit(struct op_lines *lines, uint64_t address);

/** Set *@ret to the line table's row for @address, or to NULL if none can be trusted. */
int op_lines_row(struct op_lines *lines, uint64_t address, struct op_error *err, Dwarf_Line **ret);

struct op_unit_function {
	const struct op_unit *unit;
	Dwarf_Die *die; /* NULL if no function holds the address */
};

int op_lines_function(struct op_lines *lines, uint64_t address, struct op_error *err,
		      struct op_unit_function *ret);
