// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/units.h"

#include <dwarf.h>

#include "libutil/hash.h"
#include "libutil/text.h"

enum { MAX_NESTING = 256 };

bool op_next_unit(const struct op_dwarf_file *file, Dwarf_CU **position, Dwarf_Die *head)
{
	uint8_t type;

	while (dwarf_get_units(file->dwarf, *position, position, NULL, &type, head, NULL) == 0)
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			return true;
	return false;
}

struct op_unit op_unit_of(const struct op_dwarf_file *file, Dwarf_Die *head)
{
	struct op_unit unit = { .head = *head, .root = *head };
	Dwarf_Die split = { 0 };
	uint8_t type;

	if (dwarf_cu_info(head->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 ||
	    type != DW_UT_skeleton)
		return unit;
	if (split.addr)
		unit.root = split;
	else if (file->package && (unit.packaged = op_package_unit(file->package, head)))
		unit.root = unit.packaged->die;
	return unit;
}

/* Functions can be anywhere in the tree: in namespaces, in classes, and in other functions. */
static bool visit_children(const struct op_unit *unit, Dwarf_Die parent, int depth,
			   op_function_visitor *visit, void *context)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(&parent, &die) != 0)
		return true;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram && !visit(context, unit, &die))
			return false;
		if (tag != DW_TAG_inlined_subroutine &&
		    !visit_children(unit, die, depth + 1, visit, context))
			return false;
	} while (dwarf_siblingof(&die, &die) == 0);
	return true;
}

bool op_unit_visit_functions(const struct op_unit *unit, op_function_visitor *visit, void *context)
{
	return visit_children(unit, unit->root, 0, visit, context);
}

const char *op_unit_file(const struct op_unit *unit, Dwarf_Attribute *attribute)
{
	Dwarf_Die owner = unit->head;
	Dwarf_Files *files;
	Dwarf_Word number;
	size_t count;

	if (dwarf_formudata(attribute, &number) != 0)
		return NULL;
	/* A split unit uses its head's files. Any other may refer to another unit's entries. */
	if (unit->root.addr == unit->head.addr &&
	    !dwarf_cu_die(attribute->cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL))
		return NULL;
	return dwarf_getsrcfiles(&owner, &files, &count) == 0 && number < count ?
		       dwarf_filesrc(files, (size_t)number, NULL, NULL) :
		       NULL;
}

uint32_t op_unit_hash_declaration(const struct op_unit *unit, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *path =
		op_unit_file(unit, dwarf_attr_integrate(function, DW_AT_decl_file, &attribute));
	const char *file = op_base_name(path ?: "");
	int line = 0;

	dwarf_decl_line(function, &line);
	return op_crc32((uint32_t)line, file, strlen(file));
}

const char *op_die_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *op_die_linkage_name(Dwarf_Die *die)
{
	return op_die_string(die, DW_AT_linkage_name) ?:
							op_die_string(die, DW_AT_MIPS_linkage_name);
}
