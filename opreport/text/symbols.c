// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The symbol list, with each symbol's addresses for --details, or its callers and callees for
 * --callgraph. text.h declares its function.
 */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opreport/common/layout.h"
#include "opreport/text/columns.h"
#include "opreport/text/text.h"

enum {
	VMA_WIDTH = 9,
	SAMPLES_WIDTH = 9,
	CUMULATIVE_SAMPLES_WIDTH = 14,
	PERCENT_WIDTH = 9,
	CUMULATIVE_PERCENT_WIDTH = 11,
	CHANGE_WIDTH = 10,
	INCLUSIVE_WIDTH = 10,
	RULE_WIDTH = 79,
	SOURCE_WIDTH = 28,
	NAME_WIDTH = 25,
};

struct listing {
	struct report *report;
	struct columns line;
	bool image_column, app_column;
	int address_digits;
	/* The share that was last formatted. Most rows of a long list repeat the one before. */
	struct {
		double percent;
		struct op_short_text text;
	} share;
};

/* An inclusive comparison shows the inclusive figures alone, in the place of a function's own. */
static bool compares_inclusive(const struct report *report)
{
	return report->comparison && report->comparison->inclusive;
}

/* A column of counts is as wide as its total, and has its event's name for a heading. */
static size_t amount_width(const struct report *report, size_t class_index, size_t usual)
{
	const struct op_profile_event *event = report->profile->classes.items[class_index].event;

	if (!event->is_counted)
		return usual;
	return OP_MAX(usual,
		      OP_MAX(count_width(report, class_index), strlen(event->about.key)) + 2);
}

static void print_class_headings(struct listing *listing, size_t class_index)
{
	const struct report *report = listing->report;
	const bool in_time = shows_time(report, class_index);
	const struct op_profile_event *event = report->profile->classes.items[class_index].event;
	struct columns *line = &listing->line;

	if (compares_time(report)) {
		for (size_t i = 0; i < TIME_CHANGE_COLUMNS; i++)
			print_cell(line, CHANGE_WIDTH, time_change_headings[i]);
		return;
	}
	if (!compares_inclusive(report)) {
		op_escape_text(open_cell(line, amount_width(report, class_index, SAMPLES_WIDTH)),
			       event->is_counted ? event->about.key :
						   amount_heading(report, class_index));
		if (report->options->accumulated)
			print_cell(line,
				   amount_width(report, class_index, CUMULATIVE_SAMPLES_WIDTH),
				   in_time	     ? "cum. ms" :
				   event->is_counted ? "cum. count" :
						       "cum. samples");
		print_cell(line, PERCENT_WIDTH, "%");
		if (report->options->accumulated)
			print_cell(line, CUMULATIVE_PERCENT_WIDTH, "cum. %");
	}
	if (report->options->inclusive) {
		print_cell(line, amount_width(report, class_index, INCLUSIVE_WIDTH),
			   in_time ? "incl. ms" : "inclusive");
		print_cell(line, PERCENT_WIDTH, "incl. %");
	}
	if (report->comparison)
		print_cell(line, CHANGE_WIDTH, "diff %");
}

static void print_headings(struct listing *listing)
{
	const struct options *options = listing->report->options;

	if (options->show_address)
		print_cell(&listing->line, VMA_WIDTH, "vma");
	for (size_t i = 0; i < listing->report->profile->classes.len; i++)
		print_class_headings(listing, i);
	if (options->debug_info)
		print_cell(&listing->line, SOURCE_WIDTH, "linenr info");
	if (listing->image_column)
		print_cell(&listing->line, NAME_WIDTH, "image name");
	if (listing->app_column)
		print_cell(&listing->line, NAME_WIDTH, "app name");
	print_cell(&listing->line, NAME_WIDTH, "symbol name");
	end_line(&listing->line);
}

static void print_source(struct listing *listing, struct op_source_line source)
{
	bool full_path = listing->report->options->long_filenames;

	if (!source.file) {
		print_cell(&listing->line, SOURCE_WIDTH, "(no location information)");
		return;
	}
	op_escape_text(open_cell(&listing->line, SOURCE_WIDTH),
		       full_path ? source.file : op_base_name(source.file));
	op_buffer_printf(listing->line.text, ":%" PRIu32, source.line);
}

/*
 * Print the --inclusive columns. @cell may be NULL. @empty leaves them blank, as on a caller's or
 * callee's line.
 */
static void print_inclusive(struct listing *listing, const struct op_cell *cell, size_t class_index,
			    bool empty)
{
	struct op_tally tally =
		cell && cell->class_index == class_index ? cell->inclusive : (struct op_tally){ 0 };
	double share = op_tally_percent(tally, listing->report->graph.totals[class_index]);

	print_cell(&listing->line, amount_width(listing->report, class_index, INCLUSIVE_WIDTH),
		   empty ? "" : format_amount(listing->report, class_index, tally).text);
	print_cell(&listing->line, PERCENT_WIDTH, empty ? "" : op_format_percent(share).text);
}

/*
 * The total that percentages are relative to. Symbol filters reduce the total for rows, but not
 * that for caller and callee lines.
 */
static struct op_tally class_total(const struct report *report, size_t class_index,
				   const struct op_link *link)
{
	if (report->comparison)
		return report->comparison->totals[class_index].sides[OP_NEW].tally;
	return link ? report->graph.totals[class_index] :
		      report->profile->classes.items[class_index].total;
}

/* @link is the caller or callee that @tally belongs to, if any. */
static void print_amount(struct listing *listing, size_t width, size_t class_index,
			 struct op_tally tally, const struct op_link *link)
{
	width = amount_width(listing->report, class_index, width);
	if (link && listing->report->graph.counts_calls)
		op_buffer_printf(open_cell(&listing->line, width), "%" PRIu64, tally.count);
	else
		print_cell(&listing->line, width,
			   format_amount(listing->report, class_index, tally).text);
}

static void print_share(struct listing *listing, const struct op_row *row, size_t class_index,
			struct op_tally tally, struct op_tally total)
{
	const double percent = op_tally_percent(tally, total);

	if (listing->report->comparison || !listing->share.text.text[0] ||
	    percent != listing->share.percent)
		listing->share.text = format_share(listing->report, row, class_index, tally, total);
	listing->share.percent = percent;
	print_cell(&listing->line, PERCENT_WIDTH, listing->share.text.text);
}

static void print_time_change(struct listing *listing, const struct op_row *row, size_t class_index)
{
	struct op_short_text figures[TIME_CHANGE_COLUMNS];

	format_time_change(listing->report, row, class_index, figures);
	for (size_t i = 0; i < TIME_CHANGE_COLUMNS; i++)
		print_cell(&listing->line, CHANGE_WIDTH, figures[i].text);
}

/*
 * Print every column but the names, for @row or for a @link to it. Percentages are relative to
 * @whole, or to class_total() if @whole is NULL.
 */
static void print_figures(struct listing *listing, const struct op_row *row,
			  const struct op_link *link, const struct op_cell *whole,
			  struct op_tally *running)
{
	const struct options *options = listing->report->options;
	const struct op_profile *profile = listing->report->profile;
	const struct op_cell *cell = link ? link->cells : row->cells, *whole_cell = whole;

	if (options->show_address)
		op_buffer_printf(open_cell(&listing->line, VMA_WIDTH), "%0*" PRIx64,
				 listing->address_digits, row->address);
	for (size_t i = 0; i < profile->classes.len; i++) {
		const struct op_cell *current = cell;
		struct op_tally tally = op_cell_take(&cell, i);
		struct op_tally total = whole ? op_cell_take(&whole_cell, i) :
						class_total(listing->report, i, link);

		if (compares_time(listing->report)) {
			print_time_change(listing, row, i);
			continue;
		}
		if (!has_vanished(listing->report, row, i))
			op_tally_add(&running[i], tally);
		print_amount(listing,
			     compares_inclusive(listing->report) ? INCLUSIVE_WIDTH : SAMPLES_WIDTH,
			     i, tally, link);
		if (options->accumulated)
			print_amount(listing, CUMULATIVE_SAMPLES_WIDTH, i, running[i], link);
		print_share(listing, row, i, tally, total);
		if (options->accumulated)
			print_cell(&listing->line, CUMULATIVE_PERCENT_WIDTH,
				   op_format_percent(op_tally_percent(running[i], total)).text);
		if (listing->report->comparison)
			print_cell(&listing->line, CHANGE_WIDTH,
				   format_change(listing->report, row, i).text);
		else if (options->inclusive)
			print_inclusive(listing, current, i, link);
	}
	if (options->debug_info)
		print_source(listing, row->source);
}

static void print_names(struct listing *listing, const struct op_row *row, bool self)
{
	if (listing->image_column) {
		open_cell(&listing->line, NAME_WIDTH);
		print_object(listing->report, row->image_ref, op_row_image_path(row));
	}
	if (listing->app_column) {
		open_cell(&listing->line, NAME_WIDTH);
		print_object(listing->report, row->app, row->app->path);
	}
	op_escape_text(open_cell(&listing->line, NAME_WIDTH), op_row_symbol(row));
	if (row->inlined)
		op_output_add(&listing->report->out, " (inlined)");
	if (self)
		op_output_add(&listing->report->out, " [self]");
	end_line(&listing->line);
}

static void print_details(struct listing *listing, const struct op_row *row,
			  struct op_tally *running)
{
	struct report *report = listing->report;

	memset(running, 0, report->profile->classes.len * sizeof(*running));
	for (size_t i = 0; i < row->children.len && op_output_continue(&report->out); i++) {
		op_output_add(&report->out, "  ");
		print_figures(listing, row->children.items[i], NULL,
			      report->options->global_percent ? NULL : row->cells, running);
		end_line(&listing->line);
	}
}

static void print_links(struct listing *listing, const struct op_links *links, bool ascending,
			struct op_tally *running)
{
	struct report *report = listing->report;
	/*
	 * Call counts cannot be shown as a percentage of all samples, so they ignore
	 * --global-percent.
	 */
	bool global = report->options->global_percent && !report->graph.counts_calls;

	memset(running, 0, report->profile->classes.len * sizeof(*running));
	for (size_t i = 0; i < links->shown.len && op_output_continue(&report->out); i++) {
		const struct op_link *link =
			&links->shown.items[ascending ? links->shown.len - 1 - i : i];

		op_output_add(&report->out, "  ");
		print_figures(listing, link->other, link, global ? NULL : links->total, running);
		print_names(listing, link->other, link->self);
	}
}

static void print_rule(struct listing *listing)
{
	char rule[RULE_WIDTH];

	memset(rule, '-', sizeof(rule));
	op_buffer_add(listing->line.text, rule, sizeof(rule));
	end_line(&listing->line);
}

static bool some_class_has_several_apps(const struct op_profile *profile)
{
	for (size_t i = 1; i < profile->buckets.len; i++) {
		const struct op_bucket *a = profile->buckets.items[i - 1],
				       *b = profile->buckets.items[i];

		if (a->class_index == b->class_index && a->key.charged != b->key.charged)
			return true;
	}
	return false;
}

static void choose_columns(struct listing *listing)
{
	const op_rows *rows = &listing->report->table.rows;
	uint64_t highest = 0;

	listing->app_column = listing->report->comparison ?
				      listing->report->comparison->several_apps :
				      some_class_has_several_apps(listing->report->profile);
	for (size_t i = 0; i < rows->len; i++) {
		const struct op_row *row = rows->items[i];

		listing->image_column |= row->image_ref != row->app;
		/*
		 * A function with no samples of its own may belong to an application that has none
		 * either, which the check above misses.
		 */
		listing->app_column |= listing->report->tree.profile &&
				       listing->report->profile->classes.len == 1 &&
				       row->app != rows->items[0]->app;
		highest = OP_MAX(highest, row->address);
	}
	listing->address_digits = highest > UINT32_MAX ? 16 : 8;
}

/* Sorted rows are scattered in memory, so ask for those after row @index ahead of their turn. */
static void prefetch_rows(const op_rows *rows, size_t index)
{
	enum { AHEAD = 4 };

	if (index + 2 * AHEAD >= rows->len)
		return;
	const struct op_row *soon = rows->items[index + AHEAD],
			    *later = rows->items[index + 2 * AHEAD];

	__builtin_prefetch(&later->name);
	__builtin_prefetch(&later->cells);
	__builtin_prefetch(soon->name);
	__builtin_prefetch(soon->cells);
}

void print_symbols(struct report *report)
{
	struct listing listing = { .report = report, .line.text = &report->out.text };
	size_t classes = report->profile->classes.len;
	bool call_graph = report->options->call_graph;
	/*
	 * Each class has two running totals: one over the symbols, and one over the current
	 * symbol's addresses, callers or callees.
	 */
	OP_AUTO_FREE struct op_tally *running = calloc(2 * classes, sizeof(*running));

	if (!running) {
		report->out.failure = ENOMEM;
		return;
	}
	choose_columns(&listing);
	if (!report->options->no_header) {
		print_preamble(report);
		print_headings(&listing);
	}
	if (call_graph)
		print_rule(&listing);
	for (size_t i = 0; i < report->table.rows.len && op_output_continue(&report->out); i++) {
		const struct op_row *row = report->table.rows.items[i];

		prefetch_rows(&report->table.rows, i);
		if (call_graph)
			print_links(&listing, &op_graph_row_of(row)->callers, true,
				    running + classes);
		print_figures(&listing, row, NULL, NULL, running);
		print_names(&listing, row, false);
		print_details(&listing, row, running + classes);
		if (call_graph) {
			print_links(&listing, &op_graph_row_of(row)->callees, false,
				    running + classes);
			print_rule(&listing);
		}
	}
}
