// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport's command line. */
#pragma once

#include "libcli/report_options.h"
#include "libprofile/compare/compare.h"

/** How much a row of a comparison may grow. */
struct limit {
	bool is_set;
	double percent;
};

struct options {
	struct op_command_line line;
	struct op_report_options shared;
	bool symbols, details, debug_info, show_address, accumulated;
	bool global_percent, long_filenames, no_header;
	bool call_graph, inclusive;
	bool json, xml, stats;
	bool time, waits, lines;
	struct limit fail_over[OP_CHANGE_MEASURES]; /* --fail-over and --fail-over-time */
	char *const *argv; /* ends with NULL */
	struct op_sort_order order;
	const char *output_file;
};

/** Returns 0 to go on, 1 if it has printed the help or the version, or a negative errno. */
int options_parse(int argc, char **argv, struct op_error *err, struct options *options);
void options_deinit(struct options *options);

/** Was the specification `{ old } { new }`? */
static inline bool options_compare(const struct options *options)
{
	return options->shared.specs.count > 1;
}

/** What a comparison shows. */
static inline enum op_change_measure options_measure(const struct options *options)
{
	return options->time ? OP_CHANGE_OF_TIME : OP_CHANGE_OF_SHARE;
}

static inline bool options_need_stacks(const struct options *options)
{
	return options->call_graph || options->inclusive;
}

/** Are source lines shown, or sorted by? */
bool options_need_lines(const struct options *options);
