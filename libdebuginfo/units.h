// SPDX-License-Identifier: GPL-2.0-or-later
/* A compilation unit and its functions, whether they are in the binary, a .dwo or a package. */
#pragma once

#include "libdebuginfo/dwarf_file.h"

struct op_unit {
	Dwarf_Die
		head; /* the unit's entry in the binary, which has its code ranges and its lines */
	Dwarf_Die root; /* the parent of its other entries; it differs from `head` if it is split */
	const struct op_packaged_unit *packaged; /* NULL unless `root` is in a package */
};

/** Set *@head to the next unit that can have code. *@position starts as NULL. False at the end. */
bool op_next_unit(const struct op_dwarf_file *file, Dwarf_CU **position, Dwarf_Die *head);

/** The unit of @head. If it is split and its other part is missing, it has no functions. */
struct op_unit op_unit_of(const struct op_dwarf_file *file, Dwarf_Die *head);

/** Return false to stop. */
typedef bool op_function_visitor(void *context, const struct op_unit *unit, Dwarf_Die *function);

/** Visit the entry of every function, declarations included. False if @visit stopped it. */
bool op_unit_visit_functions(const struct op_unit *unit, op_function_visitor *visit, void *context);

/** The source file whose number is in @attribute, which may be NULL, of an entry of @unit. */
const char *op_unit_file(const struct op_unit *unit, Dwarf_Attribute *attribute);

/**
 * Hash the file and line that declare @function. Only the file's base name counts, since units may
 * reach one header by different paths.
 */
uint32_t op_unit_hash_declaration(const struct op_unit *unit, Dwarf_Die *function);

/** The string attribute @name of @die, or of the entry that it is a copy of; or NULL. */
const char *op_die_string(Dwarf_Die *die, unsigned int name);
/** The mangled name of the function that @die is or calls, or NULL. */
const char *op_die_linkage_name(Dwarf_Die *die);
