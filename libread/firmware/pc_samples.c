// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/pc_samples.h"

void op_pc_samples_deinit(struct op_pc_samples *samples)
{
	op_array_deinit(&samples->hits);
	op_array_deinit(&samples->arcs);
	op_array_deinit(&samples->contexts);
	op_dict_deinit(&samples->tasks);
}

void op_pc_samples_drop(struct op_pc_samples *samples, uint64_t address, uint64_t count)
{
	if (!samples->outside)
		samples->first_outside = address;
	samples->outside += count;
}

size_t op_pc_merge_hits(struct op_entry *hits, size_t count)
{
	size_t kept = 0;

	if (count)
		qsort(hits, count, sizeof(*hits), op_compare_u64);
	for (size_t i = 0; i < count; i++) {
		if (kept && hits[kept - 1].key == hits[i].key) {
			hits[kept - 1].count += hits[i].count;
			hits[kept - 1].weight += hits[i].weight;
		} else {
			hits[kept++] = hits[i];
		}
	}
	return kept;
}
