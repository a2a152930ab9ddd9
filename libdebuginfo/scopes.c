// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/scopes.h"

#include <dwarf.h>

enum { MAX_REFERENCES = 16, MAX_SCOPES = 64 };

Dwarf_Die op_declaration_of(Dwarf_Die *die)
{
	Dwarf_Die declaration = *die, next;
	Dwarf_Attribute attribute;

	for (int i = 0; i < MAX_REFERENCES; i++) {
		if (!dwarf_formref_die(
			    dwarf_attr(&declaration, DW_AT_abstract_origin, &attribute) ?:
				    dwarf_attr(&declaration, DW_AT_specification, &attribute),
			    &next))
			break;
		declaration = next;
	}
	return declaration;
}

/*
 * Move *@scope to the child that contains the entry at @target. Entries are stored depth first, so
 * whole subtrees can be skipped; dwarf_getscopes_die() would walk all of them.
 */
static bool step_towards(Dwarf_Die *scope, Dwarf_Off target)
{
	Dwarf_Die child;

	if (dwarf_child(scope, &child) != 0)
		return false;
	do
		*scope = child;
	while (dwarf_siblingof(&child, &child) == 0 && dwarf_dieoffset(&child) <= target);
	return dwarf_dieoffset(scope) < target;
}

static const char *scope_name(Dwarf_Die *scope)
{
	switch (dwarf_tag(scope)) {
	case DW_TAG_namespace:
		return dwarf_diename(scope) ?: "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return dwarf_diename(scope) ?: "{unnamed type}";
	case DW_TAG_subprogram:
		return dwarf_diename(scope);
	default:
		return NULL;
	}
}

void op_add_scopes(struct op_buffer *name, Dwarf_Die *declaration)
{
	Dwarf_Die scope;

	/* Skip units written in C: their names need no qualifying, and the search can be slow. */
	if (!dwarf_diecu(declaration, &scope, NULL, NULL) || dwarf_srclang(&scope) == DW_LANG_C89 ||
	    dwarf_srclang(&scope) == DW_LANG_C99 || dwarf_srclang(&scope) == DW_LANG_C11)
		return;
	for (int i = 0; i < MAX_SCOPES && step_towards(&scope, dwarf_dieoffset(declaration)); i++) {
		if (scope_name(&scope))
			op_buffer_printf(name, "%s::", scope_name(&scope));
	}
}
