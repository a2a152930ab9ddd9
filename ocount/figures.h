// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures of --summary and --repeat: one for each thing measured, over one run or several. */
#pragma once

#include "libcount/meter.h"

struct figure {
	const char *label; /* such as TIMER or calls(parse); borrowed */
	bool is_time; /* in nanoseconds */
	uint64_t runs, least, most;
	double mean, squares; /* `squares` is the sum of the squared distances from the mean */
	uint64_t enabled, running; /* as in struct op_reading, summed over the runs */
};

typedef OP_ARRAY(struct figure) figures;

/** Add one run's @reading to the figure at @index. An @index at the end starts a new figure. */
int add_to_figure(figures *all, size_t index, const char *label, bool is_time,
		  struct op_reading reading, struct op_error *err);

/** The first figure that has @label, or NULL. */
const struct figure *find_figure(const figures *all, const char *label);

/** The sample standard deviation over the runs; 0 after one run. */
double figure_deviation(const struct figure *figure);
