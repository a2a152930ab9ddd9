// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The default report: applications, with their images nested below them. text.h declares its
 * functions.
 */
#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/text.h"

enum { AMOUNT_WIDTH = 9, HEADING_WIDTH = 17, CUT_HEADING_WIDTH = 14, CHANGE_WIDTH = 10 };

static int amount_width(const struct report *report, size_t class_index)
{
	return (int)OP_MAX(count_width(report, class_index), (size_t)AMOUNT_WIDTH);
}

static size_t class_width(const struct report *report, size_t class_index)
{
	if (compares_time(report))
		return (size_t)TIME_CHANGE_COLUMNS * CHANGE_WIDTH;
	return (size_t)amount_width(report, class_index) - AMOUNT_WIDTH + HEADING_WIDTH + 1 +
	       (report->comparison ? CHANGE_WIDTH : 0);
}

static void print_class_heading(struct report *report, size_t class_index)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	add_class_name(&name, report->profile, &report->profile->classes.items[class_index]);
	if (name.len > HEADING_WIDTH) {
		name.len = CUT_HEADING_WIDTH;
		op_buffer_printf(&name, "...");
	}
	const size_t width = class_width(report, class_index) - 1;

	op_buffer_printf(&report->out.text, "%*s", (int)(width - name.len), "");
	op_escape_text(&report->out.text, op_buffer_text(&name));
	op_output_add(&report->out, "|");
}

static void print_column_headings(struct report *report, size_t class_index)
{
	struct op_buffer *text = &report->out.text;

	if (!compares_time(report)) {
		op_buffer_printf(text, "%*s|      %%|%s", amount_width(report, class_index),
				 amount_heading(report, class_index),
				 report->comparison ? "   diff %|" : "");
		return;
	}
	for (size_t i = 0; i < TIME_CHANGE_COLUMNS; i++)
		op_buffer_printf(text, "%*s|", CHANGE_WIDTH - 1, time_change_headings[i]);
}

void print_summary_headings(struct report *report, const char *indent)
{
	if (report->options->no_header)
		return;
	op_output_add(&report->out, indent);
	for (size_t i = 0; i < report->profile->classes.len; i++)
		print_class_heading(report, i);
	op_buffer_printf(&report->out.text, "\n%s", indent);
	for (size_t i = 0; i < report->profile->classes.len; i++)
		print_column_headings(report, i);
	op_buffer_printf(&report->out.text, "\n%s", indent);
	for (size_t i = 0; i < report->profile->classes.len; i++) {
		for (size_t left = class_width(report, i); left; left--)
			op_output_add(&report->out, "-");
	}
	op_output_add(&report->out, "\n");
}

static void print_time_change(struct report *report, const struct op_row *row, size_t class_index)
{
	struct op_short_text figures[TIME_CHANGE_COLUMNS];

	format_time_change(report, row, class_index, figures);
	for (size_t i = 0; i < TIME_CHANGE_COLUMNS; i++)
		op_buffer_printf(&report->out.text, "%*s ", CHANGE_WIDTH - 1, figures[i].text);
}

/* Percentages are relative to the row @whole, or to each class's total if @whole is NULL. */
static void print_row(struct report *report, const struct op_row *row, const struct op_row *whole)
{
	const struct op_image_ref *object = row->image_ref ?: row->app;
	const struct op_cell *cell = row->cells, *whole_cell = whole ? whole->cells : NULL;

	for (size_t i = 0; i < report->profile->classes.len; i++) {
		struct op_tally tally = op_cell_take(&cell, i);
		struct op_tally total = whole ? op_cell_take(&whole_cell, i) :
						report->profile->classes.items[i].total;

		if (compares_time(report)) {
			print_time_change(report, row, i);
			continue;
		}
		op_buffer_printf(&report->out.text, "%*s %7s ", amount_width(report, i),
				 format_amount(report, i, tally).text,
				 format_share(report, row, i, tally, total).text);
		if (report->comparison)
			op_buffer_printf(&report->out.text, "%*s ", CHANGE_WIDTH - 1,
					 format_change(report, row, i).text);
	}
	print_object(report, object, object->path);
	op_output_add(&report->out, "\n");
}

static void print_images(struct report *report, const struct op_row *app)
{
	if (app->children.len == 1 && app->children.items[0]->image_ref == app->app)
		return;
	print_summary_headings(report, "\t");
	for (size_t i = 0; i < app->children.len; i++) {
		op_output_add(&report->out, "\t");
		print_row(report, app->children.items[i],
			  report->options->global_percent || report->comparison ? NULL : app);
	}
}

void print_summary(struct report *report)
{
	if (!report->options->no_header)
		print_preamble(report);
	print_summary_headings(report, "");
	for (size_t i = 0; i < report->table.rows.len && op_output_continue(&report->out); i++) {
		print_row(report, report->table.rows.items[i], NULL);
		print_images(report, report->table.rows.items[i]);
	}
}
