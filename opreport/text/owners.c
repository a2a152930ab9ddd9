// SPDX-License-Identifier: GPL-2.0-or-later
/* --by: the owners of the samples, the busiest first. text.h declares its function. */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/text.h"

static void print_owner(struct report *report, const struct op_owner_row *row)
{
	struct op_buffer *text = &report->out.text;

	print_cells(report, row->cells, NULL);
	op_escape_text(text, shown_owner_name(report, row->name));
	if (row->pid)
		op_buffer_printf(text, " (pid %" PRIu64 ")", row->pid);
	op_buffer_printf(text, "%s\n", row->is_rest ? " (other pids)" : "");
	print_nested_functions(report, &row->functions, row->cells);
}

void print_owners(struct report *report)
{
	if (!report->options->no_header)
		print_preamble(report);
	print_summary_headings(report, "");
	for (size_t i = 0; i < report->owners.rows.len && op_output_continue(&report->out); i++)
		print_owner(report, report->owners.rows.items[i]);
}
