// SPDX-License-Identifier: GPL-2.0-or-later
/* What the source and the assembly listings share. */
#pragma once

#include "libcli/output.h"
#include "libprofile/views/source_totals.h"
#include "opannotate/source_text.h"

struct annotation {
	const struct options *options;
	const struct op_profile *profile;
	struct op_table table; /* by address, hottest function first */
	struct op_output out;
	struct op_tally *sum; /* scratch, with an item for each class */
	struct op_dict unshown; /* samples without a line or code, by image path */
};

int annotate_source(struct annotation *annotation, struct op_error *err);
int annotate_assembly(struct annotation *annotation, struct op_error *err);

/** The comment with the command line and the preamble, without its last line. */
void add_heading(const struct annotation *annotation, struct op_buffer *text);

/** Each class's count and share. */
void add_counts(const struct annotation *annotation, struct op_buffer *text,
		const struct op_tally *tallies);

/** The margin of a line, with its colon. It is blank if @tallies is NULL or has no samples. */
void add_margin(const struct annotation *annotation, struct op_buffer *text,
		const struct op_tally *tallies);

/** The comment that gives the totals of @functions. */
void add_function_totals(struct annotation *annotation, struct op_buffer *text,
			 struct op_row *const *functions, size_t count);

/** Zero `sum`, and return it. */
struct op_tally *clear_sum(struct annotation *annotation);

uint64_t row_samples(const struct op_row *row);

/** Count @row's samples among those that the listing cannot place. */
int count_unshown(struct annotation *annotation, const struct op_row *row, struct op_error *err);

/** Say on stderr how many samples have no @lacking, and in which images. */
void report_unshown(const struct annotation *annotation, const char *lacking, const char *hint);
