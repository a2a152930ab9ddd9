// SPDX-License-Identifier: GPL-2.0-or-later
/* --waits: the seconds that each function waited, and in what. text.h declares its function. */
#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/columns.h"
#include "opreport/text/text.h"

enum { SECONDS_WIDTH = 12, PERCENT_WIDTH = 9, APP_WIDTH = 17, FUNCTION_WIDTH = 36 };

static void print_seconds(struct columns *line, struct op_tally tally)
{
	op_buffer_printf(open_cell(line, SECONDS_WIDTH), "%.3f",
			 (double)tally.weight / OP_NS_PER_SECOND);
}

static void print_function(struct report *report, const struct op_wait_site *site)
{
	const struct op_call_function *function = site->function;

	if (site->named_caller) {
		op_escape_text(&report->out.text, site->named_caller->label);
		op_output_add(&report->out, " > ");
	}
	op_escape_text(&report->out.text, function ? function->label : "(unknown)");
	/* The label of a function without a name gives its image already. */
	if (function && function->function && !function->function->unnamed &&
	    function->image_ref->image != site->app->image &&
	    function->image_ref->image->about.kind == OP_IMAGE_FILE) {
		op_output_add(&report->out, " in ");
		print_object(report, function->image_ref, function->image_ref->path);
	}
}

static void print_cause(struct op_buffer *text, const struct op_wait_site *site)
{
	if (site->call)
		op_escape_text(text, site->call->label);
	if (site->call && site->kernel)
		op_buffer_printf(text, " > ");
	if (site->kernel)
		op_escape_text(text, site->kernel->label);
	if (!site->call && !site->kernel)
		op_buffer_printf(text, "(unknown)");
}

static void print_wait(struct report *report, const struct op_wait_row *row, bool with_app)
{
	struct columns line = { .text = &report->out.text };
	const double share = op_tally_percent(op_waiting_total(row->waiting),
					      op_waiting_total(report->waits.total));

	print_seconds(&line, row->waiting.blocked);
	print_seconds(&line, row->waiting.runnable);
	print_cell(&line, PERCENT_WIDTH, op_format_percent(share).text);
	if (with_app) {
		open_cell(&line, APP_WIDTH);
		print_object(report, row->site.app, row->site.app->path);
	}
	open_cell(&line, FUNCTION_WIDTH);
	print_function(report, &row->site);
	print_cause(open_cell(&line, FUNCTION_WIDTH), &row->site);
	end_line(&line);
}

static void print_headings(struct report *report, bool with_app)
{
	struct columns line = { .text = &report->out.text };

	print_cell(&line, SECONDS_WIDTH, "blocked s");
	print_cell(&line, SECONDS_WIDTH, "runnable s");
	print_cell(&line, PERCENT_WIDTH, "%");
	if (with_app)
		print_cell(&line, APP_WIDTH, "app name");
	print_cell(&line, FUNCTION_WIDTH, "symbol name");
	print_cell(&line, FUNCTION_WIDTH, "waited in");
	end_line(&line);
}

void print_waits(struct report *report)
{
	struct op_wait_row *const *rows = report->waits.rows.items;
	bool several_apps = false;

	for (size_t i = 1; i < report->waits.rows.len; i++)
		several_apps |= rows[i]->site.app != rows[0]->site.app;
	if (!report->options->no_header)
		print_headings(report, several_apps);
	for (size_t i = 0; i < report->waits.rows.len && op_output_continue(&report->out); i++)
		print_wait(report, rows[i], several_apps);
}
