// SPDX-License-Identifier: GPL-2.0-or-later
#include "ocount/figures.h"

/* Welford's update keeps its precision where the counts are large and close together. */
int add_to_figure(figures *all, size_t index, const char *label, bool is_time,
		  struct op_reading reading, struct op_error *err)
{
	const struct figure fresh = { .label = label, .is_time = is_time, .least = UINT64_MAX };

	if (index == all->len && !op_array_push(all, fresh))
		return op_fail_memory(err);
	struct figure *figure = &all->items[index];
	const double distance = (double)reading.count - figure->mean;

	figure->mean += distance / (double)++figure->runs;
	figure->squares += distance * ((double)reading.count - figure->mean);
	figure->least = OP_MIN(figure->least, reading.count);
	figure->most = OP_MAX(figure->most, reading.count);
	figure->enabled += reading.enabled;
	figure->running += reading.running;
	return 0;
}

const struct figure *find_figure(const figures *all, const char *label)
{
	for (size_t i = 0; i < all->len; i++) {
		if (!strcmp(all->items[i].label, label))
			return &all->items[i];
	}
	return NULL;
}

/* This is Newton's method, from above. The device's commands do not link the maths library. */
static double square_root(double square)
{
	enum { STEPS = 200 };
	double root = square + 1;

	for (int step = 0; step < STEPS; step++)
		root = (root + square / root) / 2;
	return root;
}

double figure_deviation(const struct figure *figure)
{
	if (figure->runs < 2 || figure->squares <= 0)
		return 0;
	return square_root(figure->squares / (double)(figure->runs - 1));
}
