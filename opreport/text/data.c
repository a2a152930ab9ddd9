// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --data: variables and mappings, with the functions that touched them nested below. text.h
 * declares its functions.
 */
#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/text.h"

void print_cells(struct report *report, const struct op_cell *cell, const struct op_cell *whole)
{
	const struct op_cell *whole_cell = whole;

	for (size_t i = 0; i < report->profile->classes.len; i++) {
		const struct op_tally tally = op_cell_take(&cell, i);
		const struct op_tally total = whole ? op_cell_take(&whole_cell, i) :
						      report->profile->classes.items[i].total;

		op_buffer_printf(&report->out.text, "%9s %7s ",
				 format_amount(report, i, tally).text,
				 op_format_percent(op_tally_percent(tally, total)).text);
	}
}

void print_nested_functions(struct report *report, const struct op_table *functions,
			    const struct op_cell *whole)
{
	struct op_buffer *text = &report->out.text;

	for (size_t i = 0; i < functions->rows.len; i++) {
		const struct op_row *row = functions->rows.items[i];

		op_buffer_printf(text, "\t");
		print_cells(report, row->cells, report->options->global_percent ? NULL : whole);
		op_escape_text(text, row->name ?: "(no symbol)");
		op_buffer_printf(text, " in ");
		print_object(report, row->image_ref, op_row_image_path(row));
		op_buffer_printf(text, "\n");
	}
}

/* A later release may store a value that is not listed, and that is shown as it is. */
static const char *in_words(const char *value)
{
	static const struct op_label words[] = {
		{ OP_DIRECTION_READ, "reading" },
		{ OP_DIRECTION_WRITE, "writing" },
		{ OP_DIRECTION_READ_WRITE, "reading and writing" },
		{ OP_REASON_KERNEL, "in the kernel" },
		{ OP_REASON_NO_MEMORY, "the instruction touches no memory" },
		{ OP_REASON_JOIN, "after a jump, a call or a return" },
		{ OP_REASON_OVERWRITTEN, "a load overwrote its own address" },
		{ OP_REASON_THREAD_LOCAL, "thread-local storage" },
		{ OP_REASON_MANY_ADDRESSES, "the instruction has many addresses" },
		{ OP_REASON_COMPUTED_JUMP, "the function computes its jumps" },
		{ OP_REASON_GENERATED_CODE, "generated code" },
		{ OP_REASON_UNKNOWN_CODE, "the code cannot be decoded" },
	};

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		if (!strcmp(words[i].key, value))
			return words[i].value;
	}
	return value;
}

static void print_datum(struct report *report, const struct op_data_row *datum, bool with_app)
{
	const char *mapping = datum->key.mapping;
	struct op_buffer *text = &report->out.text;

	print_cells(report, datum->cells, NULL);
	if (datum->name) {
		op_escape_text(text, datum->name);
		op_buffer_printf(text, " in ");
	}
	op_escape_text(text, report->options->long_filenames ? mapping : op_base_name(mapping));
	if (with_app) {
		op_buffer_printf(text, " of ");
		print_object(report, datum->key.app, datum->key.app->path);
	}
	if (op_data_row_is_time(datum)) {
		op_buffer_printf(text, ": ");
		op_escape_text(text, in_words(datum->key.direction ?: datum->key.reason));
	}
	op_buffer_printf(text, "\n");
	print_nested_functions(report, &datum->functions, datum->cells);
}

void print_data(struct report *report)
{
	struct op_data_row *const *rows = report->data.rows.items;
	bool several_apps = false, has_time = false;

	for (size_t i = 0; i < report->data.rows.len; i++) {
		several_apps |= rows[i]->key.app != rows[0]->key.app;
		has_time |= op_data_row_is_time(rows[i]);
	}
	if (!report->options->no_header)
		print_preamble(report);
	if (!report->options->no_header && has_time)
		op_buffer_printf(
			&report->out.text,
			"Time by data: a timer's sample is CPU time in an instruction that touched the data\n");
	print_summary_headings(report, "");
	for (size_t i = 0; i < report->data.rows.len && op_output_continue(&report->out); i++)
		print_datum(report, rows[i], several_apps);
}
