// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints ocount's results, as a table or as comma-separated rows. */
#pragma once

#include "libutil/buffer.h"
#include "ocount/job.h"

struct results {
	const struct count_job *job;
	const struct op_measure *measures;
	size_t measure_count;
	op_count_rows rows;
	int64_t elapsed_ns;
};

double percent_counted(struct op_reading reading);
void add_csv_field(struct op_buffer *text, const char *field);

/** Append the row that has the current time, with as many decimals as @interval_ms needs. */
void add_timestamp(struct op_buffer *text, uint64_t interval_ms);

void format_results(const struct results *results, struct op_buffer *text);

/** Say on stderr which counts are estimates. Returns whether any is. */
bool warn_of_scaling(const struct results *results);
