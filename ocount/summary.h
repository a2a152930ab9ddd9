// SPDX-License-Identifier: GPL-2.0-or-later
/* What --summary measures, and how its figures and those of --repeat are printed. */
#pragma once

#include "ocount/figures.h"
#include "ocount/print.h"

/** Put the summary's events before the requests that @job has. */
int request_summary(struct count_job *job, struct op_error *err);

/** Say what the summary lacks if its first measure, @timer, was narrowed to user space. */
void warn_of_partial_summary(const struct op_measure *timer);

/** Add one run's @results to @all. @usage is the command's, or NULL if there is none. */
int add_results(figures *all, const struct results *results, const struct rusage *usage,
		struct op_error *err);

void format_figures(const struct count_job *job, const figures *all, struct op_buffer *text);
