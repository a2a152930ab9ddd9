// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/sample_mappings.h"

static const struct op_mapped_image *numbered_file(const struct op_maps *maps, uint32_t number)
{
	return op_intmap_get(&maps->numbered_files, number);
}

/* An area has no file when the driver had too many in use. Nothing is known of its code then. */
static bool is_usable(const struct op_maps *maps, const struct op_area *area)
{
	return area->kind != OP_AREA_FILE || numbered_file(maps, area->file);
}

static struct op_mapping mapping_of(struct op_maps *maps, const struct op_sample *sample,
				    const struct op_area *area)
{
	struct op_mapping mapping = { .start = area->start, .end = area->end };

	if (area->kind == OP_AREA_FILE) {
		/* Shared anonymous memory and a JIT's code buffer have a file, but no image. */
		mapping.mapped = *numbered_file(maps, area->file);
		mapping.offset = mapping.mapped.image_path ? area->offset : 0;
	} else if (area->kind == OP_AREA_VDSO) {
		const struct op_change change = { OP_CHANGE_MAP, .tid = sample->tid,
						  .map = { .start = area->start,
							   .end = area->end } };

		mapping.mapped.image_path = op_vdsos_resolve(&maps->vdsos, &maps->images, &change);
	}
	mapping.anonymous = !mapping.mapped.image_path;
	return mapping;
}

static bool has_mapping(const struct op_process *process, const struct op_mapping *mapping)
{
	const struct op_mapping *known = op_address_space_find(&process->space, mapping->start);

	return known && !known->anonymous && known->start == mapping->start &&
	       known->end == mapping->end && known->offset == mapping->offset &&
	       known->mapped.image_path == mapping->mapped.image_path;
}

static bool covers(const struct op_maps *maps, const struct op_sample_mappings *mappings,
		   uint64_t address)
{
	for (size_t i = 0; i < mappings->count; i++) {
		const struct op_area *area = &mappings->areas[i];

		if (address >= area->start && address < area->end)
			return is_usable(maps, area);
	}
	return false;
}

/* A mapping from an earlier sample may be out of date, so it must not explain this sample. */
static bool forget_uncovered(const struct op_maps *maps, struct op_process *process,
			     const struct op_sample *sample)
{
	for (uint32_t i = sample->kernel_depth; i < sample->depth; i++) {
		uint64_t address = sample->frames ? sample->frames[i] - (i > sample->kernel_depth) :
						    sample->address;
		const struct op_mapping *stale =
			covers(maps, sample->mappings, address) ?
				NULL :
				op_address_space_find(&process->space, address);

		if (stale && !op_address_space_unmap(&process->space, stale->start, stale->end))
			return false;
	}
	return true;
}

bool op_maps_apply_sample(struct op_maps *maps, const struct op_sample *sample)
{
	const struct op_sample_mappings *mappings = sample->mappings;

	if (!mappings->instance)
		return true;
	const struct op_mapped_image *program = numbered_file(maps, mappings->program);
	struct op_process *process =
		op_processes_note_sample(&maps->processes, sample->pid, mappings->instance,
					 program ? program->image_path : NULL, sample->time);

	if (!process)
		return false;
	for (size_t i = 0; i < mappings->count; i++) {
		if (!is_usable(maps, &mappings->areas[i]))
			continue;
		const struct op_mapping mapping = mapping_of(maps, sample, &mappings->areas[i]);

		if (!has_mapping(process, &mapping) &&
		    !op_address_space_map(&process->space, &mapping))
			return false;
	}
	return mappings->busy || forget_uncovered(maps, process, sample);
}
