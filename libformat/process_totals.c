// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/process_totals.h"

#include "libutil/array.h"

struct rest {
	struct op_label event;
	struct op_entry total;
};

static const char *event_of(const struct op_series *series)
{
	return op_labels_get(series->labels, OP_LABEL_EVENT);
}

/* The labels break ties, so that every machine keeps the same processes. */
static int compare_heaviest_first(const void *left, const void *right)
{
	const struct op_series *a = left, *b = right;

	return strcmp(event_of(a), event_of(b))				  ?:
		       OP_COMPARE(b->entries->weight, a->entries->weight) ?:
		       op_compare_labels(&a->labels, &b->labels);
}

bool op_process_totals_bound(struct op_series *series, size_t *count, size_t limit,
			     struct op_arena *arena)
{
	size_t kept = 0;

	op_sort(series, *count, sizeof(*series), compare_heaviest_first);
	for (size_t at = 0; at < *count;) {
		struct rest *rest = op_arena_alloc(arena, 1, sizeof(*rest));
		const size_t first = kept;

		if (!rest)
			return false;
		*rest = (struct rest){ .event = { OP_LABEL_EVENT, event_of(&series[at]) } };
		for (; at < *count && !strcmp(event_of(&series[at]), rest->event.value); at++) {
			if (series[at].labels.len > 1 && kept - first < limit) {
				series[kept++] = series[at];
				continue;
			}
			op_increase(&rest->total.count, series[at].entries->count);
			op_increase(&rest->total.weight, series[at].entries->weight);
		}
		if (rest->total.count)
			series[kept++] = (struct op_series){ { &rest->event, 1 }, &rest->total, 1 };
	}
	*count = kept;
	return true;
}
