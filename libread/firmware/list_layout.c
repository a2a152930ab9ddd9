// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/list_layout.h"

#include <stdio.h>

#include "libread/firmware/list_keys.h"
#include "libread/firmware/typed_number.h"

#define ADD_HEADING \
	"Put a heading above the columns: 'address' over the addresses, 'count' over the counts if there are any, and 'note' over the rest."

enum {
	/*
	 * This many different addresses with no letter a to f are taken as decimal: hex ones would
	 * hardly all lack letters by chance.
	 */
	MIN_DECIMAL_ADDRESSES = 24,
	MIN_RISING_ROWS = 3,
};

struct example {
	size_t line; /* 0 if there is none */
	char text[40];
};

/* What one column looks like when its cells are read as addresses. */
struct address_evidence {
	/* Cells that are numbers, and those inside the code in either base. */
	size_t numbers, inside;
	size_t hex_like; /* cells inside the code that have 0x, leading zeros or letters */
	size_t lettered, padded;
	/*
	 * Cells that could be hex or decimal, and how many of them lie in the code under each
	 * reading.
	 */
	size_t ambiguous, fit_as_hex, fit_as_decimal;
	uint64_t seen[MIN_DECIMAL_ADDRESSES];
	size_t seen_count;
	struct example first, first_inside, first_ambiguous;
};

/* What one column looks like when its cells are read as counts. */
struct count_evidence {
	size_t numeric, whole, hex, plain, rises;
	uint64_t last;
	struct example first;
};

struct survey {
	struct address_evidence addresses[OP_LIST_COLUMNS];
	struct count_evidence counts[OP_LIST_COLUMNS];
	size_t rows, width, last_width; /* of the rows with an address inside the code */
	bool ragged;
};

int op_list_fail(const struct op_list_layout *layout, size_t line, const char *cell,
		 const char *problem, const char *fix)
{
	return op_hint(layout->err,
		       op_fail(layout->err, EINVAL, "%s:%zu: '%.60s' %s", layout->name, line, cell,
			       problem),
		       "%s", fix);
}

static int fail_at(const struct op_list_layout *layout, const struct example *example,
		   const char *problem, const char *fix)
{
	return op_list_fail(layout, example->line, example->text, problem, fix);
}

static void keep_example(struct example *example, size_t line, const char *cell)
{
	if (example->line)
		return;
	example->line = line;
	snprintf(example->text, sizeof(example->text), "%s", cell);
}

bool op_list_next_row(const struct op_list_layout *layout, struct op_table_reader *row)
{
	if (!op_table_next_row(row))
		return false;
	if (row->delimiter == '\t' && row->cells.len != layout->heading.width)
		op_table_drop_empty_cells(row);
	return true;
}

static bool fits(const struct op_list_layout *layout, bool possible, uint64_t address)
{
	return possible && op_code_map_contains(layout->code, &address);
}

static bool is_inside(const struct op_list_layout *layout, const char *cell)
{
	struct op_typed_address address = op_typed_address(cell);

	return fits(layout, address.can_be_hex, address.hex) ||
	       fits(layout, address.can_be_decimal, address.decimal);
}

/*
 * Does @row have an address in the code where @heading says that the address is? If the heading
 * names no address column, the widths must be equal.
 */
static bool row_matches_heading(const struct op_list_layout *layout,
				const struct op_list_heading *heading, bool spaced,
				const struct op_table_reader *row)
{
	bool named = false;

	for (size_t i = 0; i < OP_LIST_COLUMNS; i++) {
		if (heading->roles[i] != OP_COLUMN_ADDRESS)
			continue;
		named = true;
		if (is_inside(layout, op_table_cell(row, i)) &&
		    (!spaced || heading->width <= row->cells.len + 1))
			return true;
	}
	return !named && heading->width == row->cells.len;
}

/* Does @row have the width of @heading, but an address that is missing or outside the image? */
static bool row_lacks_address(const struct op_list_heading *heading,
			      const struct op_table_reader *row)
{
	for (size_t i = 0; i < OP_LIST_COLUMNS && heading->width == row->cells.len; i++) {
		const char *cell = op_table_cell(row, i);

		if (heading->roles[i] == OP_COLUMN_ADDRESS &&
		    (!*cell || (op_typed_address(cell).valid && !op_typed_count(cell).valid)))
			return true;
	}
	return false;
}

/*
 * Find the heading: the last row that looks like one before the first row of samples that fits it.
 */
static int find_heading(struct op_list_layout *layout)
{
	OP_AUTO(op_table_reader_deinit) struct op_table_reader row = { .rest = layout->text };
	struct op_list_heading heading = { 0 };
	bool spaced = false;

	while (op_table_next_row(&row)) {
		if (op_list_heading_read(&row, &heading)) {
			spaced = row.delimiter == ' ';
			continue;
		}
		if (heading.line && row_matches_heading(layout, &heading, spaced, &row)) {
			layout->heading = heading;
			return 0;
		}
		/*
		 * Keep the heading even if no address is in the code. Otherwise a count that
		 * happens to lie in the code would be read as an address.
		 */
		if (heading.line && row_lacks_address(&heading, &row))
			layout->heading = heading;
	}
	/*
	 * A space-separated heading may not line up with the columns, but its "hex" or "decimal"
	 * still applies.
	 */
	layout->heading.base = heading.base;
	return row.failed ? op_fail_memory(layout->err) : 0;
}

static bool has_address(const struct op_list_layout *layout, const struct op_table_reader *row)
{
	for (size_t i = 0; i < OP_MIN(row->cells.len, OP_LIST_COLUMNS); i++) {
		if (is_inside(layout, op_table_cell(row, i)))
			return true;
	}
	return false;
}

static void use_comment_as_heading(struct op_list_layout *layout,
				   const struct op_list_heading *comment)
{
	bool has_counts = false;

	for (size_t i = 0; i < OP_LIST_COLUMNS; i++) {
		layout->heading.roles[i] = comment->roles[i];
		layout->heading.contexts[i] = comment->contexts[i];
		has_counts |= comment->roles[i] == OP_COLUMN_COUNT;
	}
	layout->comment_width = comment->width;
	if (!has_counts && comment->width > 1)
		op_notify(layout->notices, "If a column holds counts, head it 'count'.",
			  "%s:%zu: took this comment as a heading, so each line is one sample",
			  layout->name, comment->line);
}

/* Without a heading, a comment such as `# time pc` or keys such as `task=3` may give titles. */
static int find_other_titles(struct op_list_layout *layout)
{
	OP_AUTO(op_table_reader_deinit)
	struct op_table_reader row = { .rest = layout->text, .reads_comments = true };
	struct op_list_heading comment = { 0 };
	struct op_list_keys keys = { 0 };

	while (op_table_next_row(&row)) {
		if (!has_address(layout, &row)) {
			if (!keys.rows)
				op_list_heading_read_comment(&row, &comment);
			continue;
		}
		if (!keys.rows && comment.width == row.cells.len &&
		    row_matches_heading(layout, &comment, true, &row))
			use_comment_as_heading(layout, &comment);
		row.reads_comments = false;
		op_list_keys_note(&keys, &row);
	}
	op_list_keys_apply(&keys, &layout->heading);
	return row.failed ? op_fail_memory(layout->err) : 0;
}

static void note_ambiguous_address(struct address_evidence *column, uint64_t value)
{
	column->ambiguous++;
	if (column->seen_count == MIN_DECIMAL_ADDRESSES)
		return;
	for (size_t i = 0; i < column->seen_count; i++) {
		if (column->seen[i] == value)
			return;
	}
	column->seen[column->seen_count++] = value;
}

static bool note_address(const struct op_list_layout *layout, struct address_evidence *column,
			 size_t line, const char *cell)
{
	struct op_typed_address address = op_typed_address(cell);
	bool as_hex = fits(layout, address.can_be_hex, address.hex);
	bool as_decimal = fits(layout, address.can_be_decimal, address.decimal);

	if (!address.valid)
		return false;
	column->numbers++;
	keep_example(&column->first, line, cell);
	if (!as_hex && !as_decimal)
		return false;
	column->inside++;
	keep_example(&column->first_inside, line, cell);
	column->hex_like += as_hex && (!address.can_be_decimal || address.zero_padded);
	column->lettered += !address.can_be_decimal && !address.marked;
	if (address.can_be_hex && address.can_be_decimal && address.hex != address.decimal) {
		note_ambiguous_address(column, address.decimal);
		keep_example(&column->first_ambiguous, line, cell);
		column->padded += address.zero_padded;
		column->fit_as_hex += as_hex;
		column->fit_as_decimal += as_decimal;
	}
	return true;
}

static int survey_addresses(const struct op_list_layout *layout, struct survey *survey)
{
	OP_AUTO(op_table_reader_deinit) struct op_table_reader row = { .rest = layout->text };

	while (op_list_next_row(layout, &row)) {
		bool any = false;

		for (size_t i = 0;
		     row.line > layout->heading.line && i < OP_MIN(row.cells.len, OP_LIST_COLUMNS);
		     i++)
			any |= note_address(layout, &survey->addresses[i], row.line,
					    op_table_cell(&row, i));
		if (!any)
			continue;
		op_table_drop_empty_cells(&row);
		if (!survey->rows++)
			survey->width = survey->last_width = row.cells.len;
		survey->ragged |=
			survey->last_width != survey->width || row.cells.len > survey->width;
		survey->last_width = row.cells.len;
	}
	return row.failed ? op_fail_memory(layout->err) : 0;
}

static bool may_hold_addresses(const struct op_list_layout *layout, size_t column)
{
	enum op_column_role role = layout->heading.roles[column];

	return role != OP_COLUMN_COUNT && role != OP_COLUMN_OTHER;
}

/* Score how likely column @i is to hold the addresses; 0 if it cannot. */
static unsigned address_score(const struct op_list_layout *layout, const struct survey *survey,
			      size_t i)
{
	const struct address_evidence *column = &survey->addresses[i];

	if (!column->inside || !may_hold_addresses(layout, i))
		return 0;
	if (layout->heading.roles[i] == OP_COLUMN_ADDRESS)
		return 8;
	bool most = 2 * column->inside >= survey->rows;

	return 1 + 4 * most + (column->hex_like ? 2 : column->inside == survey->rows);
}

/*
 * Is the list a dump, in which every cell is an address? Several rows need three or more columns
 * for that, because two could be pc and lr.
 */
static bool is_dump(const struct op_list_layout *layout, const struct survey *survey)
{
	if (survey->ragged || (survey->width < 3 && survey->rows > 1) || survey->width < 2 ||
	    layout->heading.width > 1)
		return false;
	for (size_t i = 0; i < OP_MIN(survey->width, OP_LIST_COLUMNS); i++) {
		const struct address_evidence *column = &survey->addresses[i];

		if (!column->hex_like && survey->addresses[0].hex_like)
			return false;
		if (!column->inside || (survey->width < 3 && !column->hex_like))
			return false;
	}
	return true;
}

static int fail_no_address(const struct op_list_layout *layout, const struct survey *survey)
{
	const struct address_evidence *fullest = &(struct address_evidence){ 0 };

	for (size_t i = 0; i < OP_LIST_COLUMNS; i++) {
		if (may_hold_addresses(layout, i) &&
		    survey->addresses[i].numbers > fullest->numbers)
			fullest = &survey->addresses[i];
	}
	if (!fullest->numbers)
		return op_hint(
			layout->err,
			op_fail(layout->err, ENODATA, "%s holds no addresses", layout->name),
			"Write one on each line, such as 0x08000130, with a count or without.");
	return op_code_map_hint(
		layout->code,
		op_fail(layout->err, EINVAL, "%s: no address is inside %s (line %zu has %s)",
			layout->name, layout->code->path, fullest->first.line, fullest->first.text),
		layout->err);
}

static int choose_address_column(struct op_list_layout *layout, const struct survey *survey)
{
	size_t tied_column = OP_NO_COLUMN;
	unsigned best = 0;

	for (size_t i = 0; i < OP_LIST_COLUMNS; i++) {
		unsigned score = address_score(layout, survey, i);

		if (score > best) {
			best = score;
			layout->address_column = i;
			tied_column = OP_NO_COLUMN;
		} else if (score == best && tied_column == OP_NO_COLUMN) {
			tied_column = i;
		}
	}
	if (!best)
		return fail_no_address(layout, survey);
	layout->all_addresses = is_dump(layout, survey);
	if (layout->all_addresses)
		op_notify(layout->notices, "If only one column holds samples, head it 'address'.",
			  "%s: took every number as a sampled address", layout->name);
	else if (tied_column != OP_NO_COLUMN)
		return fail_at(layout, &survey->addresses[tied_column].first_inside,
			       "could be the sampled address, and so could a column before it",
			       ADD_HEADING);
	return 0;
}

static int choose_base(struct op_list_layout *layout, const struct address_evidence *column)
{
	size_t hex = column->fit_as_hex, decimal = column->fit_as_decimal;

	layout->hex = layout->heading.base != 10;
	if (layout->heading.base || !decimal ||
	    ((column->lettered || column->padded) && hex >= decimal))
		return 0;
	layout->hex = false;
	if (!column->lettered && (!hex || (column->seen_count == MIN_DECIMAL_ADDRESSES &&
					   decimal >= hex && !column->padded)))
		return 0;
	return fail_at(
		layout, &column->first_ambiguous, "could be hexadecimal or decimal",
		"Write 0x before hexadecimal addresses, or head the column 'address (hex)' or 'address (decimal)'.");
}

static void note_count(struct count_evidence *column, size_t line, const char *cell)
{
	struct op_typed_count count = op_typed_count(cell);

	if (!op_looks_numeric(cell) && !count.valid)
		return;
	keep_example(&column->first, line, cell);
	column->rises += count.valid && (!column->numeric || count.value > column->last);
	column->last = count.value;
	column->numeric++;
	column->whole += count.valid;
	column->plain += count.valid && count.plain;
	column->hex += op_typed_address(cell).marked;
}

static int survey_counts(const struct op_list_layout *layout, struct survey *survey)
{
	OP_AUTO(op_table_reader_deinit) struct op_table_reader row = { .rest = layout->text };

	while (op_list_next_row(layout, &row)) {
		if (row.line <= layout->heading.line ||
		    !op_typed_address(op_table_cell(&row, layout->address_column)).valid)
			continue;
		for (size_t i = 0; i < OP_MIN(row.cells.len, OP_LIST_COLUMNS); i++)
			note_count(&survey->counts[i], row.line, op_table_cell(&row, i));
	}
	return row.failed ? op_fail_memory(layout->err) : 0;
}

static unsigned count_score(const struct op_list_layout *layout, const struct survey *survey,
			    size_t i)
{
	const struct count_evidence *column = &survey->counts[i];
	enum op_column_role role = layout->heading.roles[i];

	if (i == layout->address_column || !column->numeric || role == OP_COLUMN_OTHER ||
	    role == OP_COLUMN_ADDRESS)
		return 0;
	/*
	 * A column of fractions scores lowest. It is chosen only if no other column has counts, and
	 * its cells are then refused.
	 */
	return role == OP_COLUMN_COUNT				 ? 3 :
	       column->plain || column->whole == column->numeric ? 2 :
								   1;
}

/* Refuse an untitled column of counts that could as well hold row numbers, times or registers. */
static int check_untitled_counts(const struct op_list_layout *layout,
				 const struct count_evidence *column)
{
	bool may_number_rows = layout->count_column < layout->address_column &&
			       column->rises == column->numeric && column->rises >= MIN_RISING_ROWS;

	if (column->hex || !column->whole || may_number_rows ||
	    layout->heading.ambiguous_columns >> layout->count_column & 1)
		return fail_at(layout, &column->first,
			       "could be a count, or something else such as a time or a register",
			       ADD_HEADING);
	if (layout->heading.width > layout->count_column)
		op_notify(layout->notices, "If it holds something else, head it 'note'.",
			  "%s: took column %zu as the counts", layout->name,
			  layout->count_column + 1);
	return 0;
}

static int choose_count_column(struct op_list_layout *layout, const struct survey *survey)
{
	size_t tied_column = OP_NO_COLUMN;
	unsigned best = 0;

	for (size_t i = OP_LIST_COLUMNS; i--;) {
		unsigned score = count_score(layout, survey, i);

		if (!score || score < best)
			continue;
		tied_column = score == best ? layout->count_column : OP_NO_COLUMN;
		best = score;
		layout->count_column = i;
	}
	if (!best)
		return 0;
	if (tied_column != OP_NO_COLUMN)
		return fail_at(layout, &survey->counts[tied_column].first,
			       "could be the count, or part of it, and so could a column before it",
			       "Write counts without separators. " ADD_HEADING);
	const struct count_evidence *column = &survey->counts[layout->count_column];

	layout->counts_are_plain = column->plain > 0;
	if (layout->heading.roles[layout->count_column] == OP_COLUMN_COUNT)
		return 0;
	return check_untitled_counts(layout, column);
}

int op_list_layout_find(struct op_list_layout *layout)
{
	OP_AUTO_FREE struct survey *survey = calloc(1, sizeof(*survey));

	if (!survey)
		return op_fail_memory(layout->err);
	layout->count_column = OP_NO_COLUMN;
	OP_TRY(find_heading(layout));
	if (!layout->heading.line)
		OP_TRY(find_other_titles(layout));
	OP_TRY(survey_addresses(layout, survey));
	OP_TRY(choose_address_column(layout, survey));
	OP_TRY(choose_base(layout, &survey->addresses[layout->address_column]));
	if (layout->all_addresses)
		return 0;
	OP_TRY(survey_counts(layout, survey));
	return choose_count_column(layout, survey);
}
