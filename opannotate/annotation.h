// SPDX-License-Identifier: GPL-2.0-or-later
/* What the source and the assembly listings share. */
#pragma once

#include "libcli/output.h"
#include "libprofile/views/source_totals.h"
#include "opannotate/options.h"

struct annotation {
	const struct annotate_options *options;
	const struct op_profile *profile;
	struct op_table table; /* by address, hottest function first */
	struct op_output out;
	struct op_tally *sum; /* scratch, with an item for each class */
	struct op_dict omitted; /* by image path: samples whose line or code was not found */
	bool omits_counts; /* likewise for some imported counts */
	struct op_notices source_notices; /* for trouble with source files */
	struct op_error last_source_notice;
};

int annotate_source(struct annotation *annotation, struct op_error *err);
int annotate_assembly(struct annotation *annotation, struct op_error *err);

/**
 * Append the opening comment, with the command line and the preamble. The caller closes the
 * comment.
 */
void add_heading(const struct annotation *annotation, struct op_buffer *text);

/** Append each class's count and percentage. */
void annotation_add_counts(const struct annotation *annotation, struct op_buffer *text,
			   const struct op_tally *tallies);

/**
 * Append the margin of a line, up to its colon. The margin is blank if @tallies is NULL or has no
 * samples.
 */
void add_margin(const struct annotation *annotation, struct op_buffer *text,
		const struct op_tally *tallies);

/** Append the comment that gives the totals of @functions. */
void add_function_totals(struct annotation *annotation, struct op_buffer *text,
			 struct op_row *const *functions, size_t count);

/** Zero `sum`, and return it. */
struct op_tally *clear_sum(struct annotation *annotation);

/** The real samples of @row, without its imported counts. */
uint64_t row_samples(const struct annotation *annotation, const struct op_row *row);

/** Count @row's samples as left out of the listing, because their line or code was not found. */
int count_omitted(struct annotation *annotation, const struct op_row *row, struct op_error *err);

/**
 * Print on stderr how many samples were left out, and in which images. @lacking names what they
 * lack.
 */
void report_omitted(const struct annotation *annotation, const char *lacking, const char *hint);
