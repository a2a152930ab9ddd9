// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/function_source.h"

#include <dwarf.h>

#include "libdebuginfo/lines_index.h"
#include "libdebuginfo/range_walk.h"

enum { MAX_NESTING = 256 };

/* This is DW_AT_GNU_discriminator, which only newer releases of elfutils define. */
enum { CALL_DISCRIMINATOR = 0x2136 };

struct scope_walk {
	const struct op_unit *unit;
	const uint64_t *addresses;
	uint64_t bias;
	struct op_function_source *source;
};

/* The number in @attribute, or 0 if that is NULL. */
static uint32_t number_in(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) == 0 ? (uint32_t)number : 0;
}

static bool add_scope(struct op_function_source *source, Dwarf_Die *die, uint32_t parent)
{
	Dwarf_Attribute attribute;
	struct op_source_scope scope = {
		.function = op_die_linkage_name(die) ?: op_die_string(die, DW_AT_name),
		.parent = parent,
	};

	scope.declaration_line = number_in(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
	scope.call.line = number_in(dwarf_attr(die, DW_AT_call_line, &attribute));
	scope.call.discriminator = number_in(dwarf_attr(die, CALL_DISCRIMINATOR, &attribute));
	return op_array_push(&source->scopes, scope);
}

/* Give the addresses in @call to @scope. The calls within it come later, and take theirs back. */
static void claim_addresses(const struct scope_walk *walk, Dwarf_Die *call, uint32_t scope)
{
	struct op_range_walk range = { .die = call, .packaged = walk->unit->packaged };
	const size_t count = walk->source->places.len;

	while (op_range_walk_next(&range)) {
		for (size_t i =
			     OP_SEARCH(at, count, walk->addresses[at] + walk->bias < range.start);
		     i < count && walk->addresses[i] + walk->bias < range.end; i++)
			walk->source->places.items[i].scope = scope;
	}
}

static bool add_inlined_calls(const struct scope_walk *walk, Dwarf_Die *parent, uint32_t scope,
			      int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die) != 0)
		return true;
	do {
		uint32_t inner = scope;

		if (dwarf_tag(&die) == DW_TAG_inlined_subroutine) {
			inner = (uint32_t)walk->source->scopes.len;
			if (!add_scope(walk->source, &die, scope))
				return false;
			claim_addresses(walk, &die, inner);
		} else if (dwarf_tag(&die) != DW_TAG_lexical_block) {
			continue;
		}
		if (!add_inlined_calls(walk, &die, inner, depth + 1))
			return false;
	} while (dwarf_siblingof(&die, &die) == 0);
	return true;
}

static struct op_source_position position_of(Dwarf_Line *row)
{
	unsigned int discriminator;
	int line;

	if (!row || dwarf_lineno(row, &line) != 0 ||
	    dwarf_linediscriminator(row, &discriminator) != 0)
		return (struct op_source_position){ 0 };
	return (struct op_source_position){ (uint32_t)line, discriminator };
}

int op_function_source_read(struct op_lines *lines, const uint64_t *addresses, size_t count,
			    struct op_error *err, struct op_function_source *source)
{
	const uint64_t bias = op_lines_bias(lines);
	struct op_unit_function function = { 0 };

	source->scopes.len = source->places.len = 0;
	if (count)
		OP_TRY(op_lines_function(lines, addresses[0] + bias, err, &function));
	if (!function.die)
		return 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row;

		OP_TRY(op_lines_row(lines, addresses[i] + bias, err, &row));
		if (!op_array_push(&source->places,
				   (struct op_source_place){ .position = position_of(row) }))
			return op_fail_memory(err);
	}
	const struct scope_walk walk = { function.unit, addresses, bias, source };
	struct op_range_walk first = { .die = function.die, .packaged = function.unit->packaged };
	Dwarf_Die root = function.unit->root;

	source->entry = op_range_walk_next(&first) ? first.start - bias : addresses[0];
	source->namesake = op_unit_hash_declaration(function.unit, function.die);
	source->producer = op_die_string(&root, DW_AT_producer) ?: "";
	return add_scope(source, function.die, 0) && add_inlined_calls(&walk, function.die, 0, 0) ?
		       0 :
		       op_fail_memory(err);
}

void op_function_source_deinit(struct op_function_source *source)
{
	op_array_deinit(&source->scopes);
	op_array_deinit(&source->places);
}

bool op_unit_has_discriminators(struct op_lines *lines, uint64_t address)
{
	Dwarf_Die *unit = op_lines_unit(lines, address + op_lines_bias(lines));
	Dwarf_Lines *rows;
	size_t count;

	if (!unit || dwarf_getsrclines(unit, &rows, &count) != 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (position_of(dwarf_onesrcline(rows, i)).discriminator)
			return true;
	}
	return false;
}
