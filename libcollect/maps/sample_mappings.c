// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes in what a sample itself says of its process, so that the rest is as for any other. */
#include "libcollect/core/collector.h"

static bool is_known(const struct op_process *process, const struct op_mapping *mapping)
{
	const struct op_mapping *known = op_address_space_find(&process->space, mapping->start);

	return known && !known->anonymous && known->start == mapping->start &&
	       known->end == mapping->end && known->offset == mapping->offset &&
	       known->backing.site == mapping->backing.site;
}

static bool covers(const struct op_placement *placement, uint64_t address)
{
	for (size_t i = 0; i < placement->count; i++) {
		if (address >= placement->mappings[i].start && address < placement->mappings[i].end)
			return true;
	}
	return false;
}

/* What earlier samples left behind may be out of date, so it must explain none of this one. */
static bool forget_uncovered(struct op_process *process, const struct op_sample *sample)
{
	for (uint32_t i = sample->kernel_depth; i < sample->depth; i++) {
		uint64_t address = sample->frames ? sample->frames[i] - (i > sample->kernel_depth) :
						    sample->address;
		const struct op_mapping *stale =
			covers(sample->placement, address) ?
				NULL :
				op_address_space_find(&process->space, address);

		if (stale && !op_address_space_unmap(&process->space, stale->start, stale->end))
			return false;
	}
	return true;
}

bool op_collector_place(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_placement *placement = sample->placement;

	if (!placement->instance)
		return true;
	op_shortcuts_forget(&collector->shortcuts, sample->pid);
	struct op_process *process =
		op_processes_note_sample(&collector->processes, sample->pid, placement->instance,
					 placement->app, sample->time);

	if (!process)
		return false;
	for (size_t i = 0; i < placement->count; i++) {
		if (!is_known(process, &placement->mappings[i]) &&
		    !op_address_space_map(&process->space, &placement->mappings[i]))
			return false;
	}
	return placement->busy || forget_uncovered(process, sample);
}
