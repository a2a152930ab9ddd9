// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/lines.h"

#include <dwarf.h>

#include "libdebuginfo/go_lines.h"
#include "libdebuginfo/lines_index.h"
#include "libdebuginfo/range_walk.h"
#include "libdebuginfo/ranges.h"
#include "libdebuginfo/scopes.h"
#include "libdebuginfo/units.h"
#include "libimage/symbols/names.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

enum { MAX_NESTING = 256 };

struct op_lines {
	struct op_binary *binary;
	const char *root;
	struct op_dwarf_file file;
	/*
	 * The code ranges of the compilation units. They are read from the units themselves,
	 * because .debug_aranges may be absent or partial.
	 */
	op_die_ranges units;
	/*
	 * These three caches are keyed by a DWARF entry's address in memory (Dwarf_Die.addr). This
	 * one maps a unit's head to its struct indexed_unit.
	 */
	struct op_dict functions;
	struct op_dict dropped_ends; /* maps a unit to the result of dropped_code_end() */
	struct op_dict callees; /* maps a declaration to its struct callee */
	struct op_dict paths;
	struct op_buffer scratch;
	op_inlined_call_list calls;
	bool has_go_table;
	struct op_go_table go_table;
};

struct indexed_unit {
	struct op_unit unit;
	op_die_ranges functions;
	bool code_at_zero;
};

struct callee {
	const char *name;
	uint32_t namesake;
};

static bool index_units(struct op_lines *lines)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	while (op_next_unit(&lines->file, &unit, &die))
		if (!op_die_ranges_add(&lines->units, &die, NULL, lines->file.code_at_zero))
			return false;
	op_die_ranges_sort(&lines->units);
	return true;
}

int op_lines_open(struct op_binary *binary, const char *root, struct op_error *err,
		  struct op_lines **ret)
{
	OP_AUTO(op_lines_close_at) struct op_lines *lines = calloc(1, sizeof(*lines));

	if (!lines)
		return op_fail_memory(err);
	op_dwarf_file_init(&lines->file, binary, root);
	lines->binary = binary;
	lines->has_go_table = op_go_table_init(&lines->go_table, op_binary_elf(binary));
	lines->functions.value_size = sizeof(struct indexed_unit);
	lines->dropped_ends.value_size = sizeof(uint64_t);
	lines->callees.value_size = sizeof(struct callee);
	lines->root = op_dict_intern(&lines->paths, root);
	if (!lines->root || (lines->file.dwarf && !index_units(lines)))
		return op_fail_memory(err);
	*ret = OP_TAKE(lines);
	return 0;
}

void op_lines_close(struct op_lines *lines)
{
	if (!lines)
		return;
	for (size_t i = 0; i < op_dict_len(&lines->functions); i++) {
		struct indexed_unit *indexed = op_dict_at(&lines->functions, i);

		op_array_deinit(&indexed->functions);
	}
	op_dict_deinit(&lines->functions);
	op_dict_deinit(&lines->dropped_ends);
	op_dict_deinit(&lines->callees);
	op_dict_deinit(&lines->paths);
	op_buffer_deinit(&lines->scratch);
	free(lines->units.items);
	free(lines->calls.items);
	op_dwarf_file_deinit(&lines->file);
	free(lines);
}

const struct op_error *op_lines_problem(const struct op_lines *lines)
{
	return lines->file.problem.message[0] ? &lines->file.problem : NULL;
}

/* Make a relative @source->file absolute, if its unit says where it was compiled. */
static int complete_path(struct op_lines *lines, Dwarf_Die unit, struct op_error *err,
			 struct op_source_line *source)
{
	if (!source->file || source->file[0] == '/')
		return 0;
	const char *directory = op_die_string(&unit, DW_AT_comp_dir);

	if (!directory || directory[0] != '/')
		return 0;
	lines->scratch.len = 0;
	op_buffer_printf(&lines->scratch, "%s/%s", directory[1] ? directory : "", source->file);
	source->file = op_dict_intern(&lines->paths, op_buffer_text(&lines->scratch));
	return source->file && !lines->scratch.failed ? 0 : op_fail_memory(err);
}

/*
 * --gc-sections leaves the rows of dropped functions at address 0, and libdw sorts them in among
 * the real ones. Find where they end: at the last end of a sequence that ends none of the unit's
 * code. No row below that can be trusted. False when memory runs out.
 */
static bool dropped_code_end(Dwarf_Die *unit, uint64_t *ret)
{
	OP_AUTO(op_array_deinit_at) op_die_ranges code = { 0 };
	Dwarf_Lines *rows;
	Dwarf_Addr address;
	size_t count;
	bool ends;

	if (dwarf_getsrclines(unit, &rows, &count) != 0 ||
	    dwarf_lineaddr(dwarf_onesrcline(rows, 0), &address) != 0 || address)
		return true;
	if (!op_die_ranges_add(&code, unit, NULL, false))
		return false;
	op_die_ranges_sort(&code);
	while (count-- > 0 && !*ret) {
		Dwarf_Line *row = dwarf_onesrcline(rows, count);

		if (dwarf_lineendsequence(row, &ends) != 0 || !ends ||
		    dwarf_lineaddr(row, &address) != 0)
			continue;
		const struct op_die_range *range = op_die_range_at(&code, address - 1);

		if (!range || range->end != address)
			*ret = address;
	}
	return true;
}

uint64_t op_lines_bias(const struct op_lines *lines)
{
	return lines->file.bias;
}

Dwarf_Die *op_lines_unit(struct op_lines *lines, uint64_t address)
{
	return op_die_ranges_find(&lines->units, address);
}

int op_lines_row(struct op_lines *lines, uint64_t address, struct op_error *err, Dwarf_Line **ret)
{
	Dwarf_Die *unit = op_lines_unit(lines, address);
	Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;

	*ret = NULL;
	if (!row)
		return 0;
	bool added;
	uint64_t *dropped_end =
		op_dict_add(&lines->dropped_ends, &unit->addr, sizeof(unit->addr), &added);

	if (!dropped_end ||
	    (added && !lines->file.code_at_zero && !dropped_code_end(unit, dropped_end)))
		return op_fail_memory(err);
	if (address >= *dropped_end)
		*ret = row;
	return 0;
}

static int find_line(struct op_lines *lines, uint64_t address, struct op_error *err,
		     struct op_source_line *ret)
{
	Dwarf_Line *row;
	int number;

	*ret = (struct op_source_line){ 0 };
	OP_TRY(op_lines_row(lines, address, err, &row));
	if (!row || dwarf_lineno(row, &number) < 0)
		return 0;
	*ret = (struct op_source_line){ dwarf_linesrc(row, NULL, NULL), (uint32_t)number };
	return complete_path(lines, *op_lines_unit(lines, address), err, ret);
}

/* Where there is no line, the symbol table may still know the file. */
static int fill_from_symbols(struct op_lines *lines, const uint64_t *addresses, size_t count,
			     struct op_error *err, struct op_source_line *ret)
{
	OP_AUTO_FREE uint64_t *unknown = calloc(count + 1, sizeof(*unknown));
	OP_AUTO_FREE const char **files = calloc(count + 1, sizeof(*files));
	size_t len = 0;

	if (!unknown || !files)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		if (!ret[i].file)
			unknown[len++] = addresses[i];
	OP_TRY(op_binary_source_files(lines->binary, lines->root, unknown, len, &lines->paths.arena,
				      err, files));
	for (size_t i = 0, next = 0; i < count; i++)
		if (!ret[i].file)
			ret[i] = (struct op_source_line){ files[next++], 0 };
	return 0;
}

int op_lines_find(struct op_lines *lines, const uint64_t *addresses, size_t count,
		  struct op_error *err, struct op_source_line *ret)
{
	for (size_t i = 0; i < count; i++) {
		OP_TRY(find_line(lines, addresses[i] + lines->file.bias, err, &ret[i]));
		if (!ret[i].file && lines->has_go_table)
			OP_TRY(op_go_lines_find(&lines->go_table, addresses[i], &lines->paths, err,
						&ret[i]));
	}
	return lines->file.dwarf ? fill_from_symbols(lines, addresses, count, err, ret) : 0;
}

static bool index_function(void *context, const struct op_unit *unit, Dwarf_Die *function)
{
	struct indexed_unit *indexed = context;

	return op_die_ranges_add(&indexed->functions, function, unit->packaged,
				 indexed->code_at_zero);
}

/* The unit of @head, with its functions indexed on first use. NULL when memory runs out. */
static const struct indexed_unit *index_unit(struct op_lines *lines, Dwarf_Die *head)
{
	bool added;
	struct indexed_unit *indexed =
		op_dict_add(&lines->functions, &head->addr, sizeof(head->addr), &added);

	if (!indexed || !added)
		return indexed;
	indexed->unit = op_unit_of(&lines->file, head);
	indexed->code_at_zero = lines->file.code_at_zero;
	bool complete = op_unit_visit_functions(&indexed->unit, index_function, indexed);

	op_die_ranges_sort(&indexed->functions);
	return complete ? indexed : NULL;
}

int op_lines_function(struct op_lines *lines, uint64_t address, struct op_error *err,
		      struct op_unit_function *ret)
{
	Dwarf_Die *head = op_lines_unit(lines, address);
	const struct indexed_unit *indexed = head ? index_unit(lines, head) : NULL;

	if (head && !indexed)
		return op_fail_memory(err);
	*ret = (struct op_unit_function){ 0 };
	if (indexed) {
		ret->unit = &indexed->unit;
		ret->die = op_die_ranges_find(&indexed->functions, address);
	}
	return 0;
}

static bool holds(const struct op_unit *unit, Dwarf_Die *die, uint64_t address)
{
	struct op_range_walk at = { .die = die, .packaged = unit->packaged };

	while (op_range_walk_next(&at))
		if (at.start <= address && address < at.end)
			return true;
	return false;
}

/* Move *@scope to its child that holds @address. */
static bool descend(const struct op_unit *unit, Dwarf_Die *scope, uint64_t address)
{
	Dwarf_Die child;

	if (dwarf_child(scope, &child) != 0)
		return false;
	do {
		if (holds(unit, &child, address)) {
			*scope = child;
			return true;
		}
	} while (dwarf_siblingof(&child, &child) == 0);
	return false;
}

static struct op_source_line call_site(const struct op_unit *unit, Dwarf_Die *call)
{
	struct op_source_line site = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	site.file = op_unit_file(unit, dwarf_attr(call, DW_AT_call_file, &attribute));
	if (site.file &&
	    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0)
		site.line = (uint32_t)number;
	return site;
}

/*
 * The qualified name of the function that @call inlines, for a function that has no mangled name.
 * NULL when memory runs out.
 */
static const struct callee *find_callee(struct op_lines *lines, const struct op_unit *unit,
					Dwarf_Die *call, const char *bare_name)
{
	Dwarf_Die declaration = op_declaration_of(call);
	bool added;
	struct callee *callee =
		op_dict_add(&lines->callees, &declaration.addr, sizeof(declaration.addr), &added);

	if (!callee || !added)
		return callee;
	lines->scratch.len = 0;
	op_add_scopes(&lines->scratch, &declaration);
	op_buffer_printf(&lines->scratch, "%s", bare_name);
	callee->name = op_dict_intern(&lines->paths, op_buffer_text(&lines->scratch));
	callee->namesake = op_unit_hash_declaration(unit, &declaration);
	return callee->name && !lines->scratch.failed ? callee : NULL;
}

static int add_call(struct op_lines *lines, const struct op_unit *unit, Dwarf_Die *die,
		    struct op_error *err)
{
	const char *bare_name = op_die_string(die, DW_AT_name);
	struct op_inlined_call call = {
		.function = op_die_linkage_name(die),
		.site = call_site(unit, die),
	};

	if (!call.function && !bare_name)
		return 0;
	if (!call.function) {
		const struct callee *callee = find_callee(lines, unit, die, bare_name);

		if (!callee)
			return op_fail_memory(err);
		call.function = callee->name;
		call.namesake = callee->namesake;
	}
	OP_TRY(complete_path(lines, unit->head, err, &call.site));
	return op_array_push(&lines->calls, call) ? 0 : op_fail_memory(err);
}

int op_lines_inlined(struct op_lines *lines, uint64_t address, struct op_error *err,
		     struct op_inlined_calls *ret)
{
	struct op_unit_function function;

	address += lines->file.bias;
	OP_TRY(op_lines_function(lines, address, err, &function));
	lines->calls.len = 0;
	if (function.die) {
		const struct op_unit *unit = function.unit;
		Dwarf_Die scope = *function.die;

		for (int depth = 0; depth < MAX_NESTING && descend(unit, &scope, address); depth++)
			if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
				OP_TRY(add_call(lines, unit, &scope, err));
	} else if (lines->has_go_table) {
		OP_TRY(op_go_lines_inlined(&lines->go_table, address, &lines->paths, err,
					   &lines->calls));
	}
	*ret = (struct op_inlined_calls){ lines->calls.items, lines->calls.len };
	return 0;
}
