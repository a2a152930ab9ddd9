// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/data_space.h"

#include <unistd.h>

enum {
	BELOW_STACK_POINTER = 64 << 10, /* bytes that a red zone or a signal frame may use */
	USUAL_STACK_LIMIT = 8 << 20,
	/* How far above the program address randomisation can put the heap. */
	FARTHEST_HEAP = (1 << 30) + (1 << 20),
};

static uint64_t page_end(uint64_t address)
{
	const uint64_t mask = (uint64_t)getpagesize() - 1;

	return (address + mask) & ~mask;
}

void op_data_space_deinit(struct op_data_space *space)
{
	op_address_space_deinit(&space->memory);
	op_address_space_deinit(&space->images);
	*space = (struct op_data_space){ 0 };
}

bool op_data_space_fork(struct op_data_space *child, const struct op_data_space *parent)
{
	child->program_end = parent->program_end;
	child->has_heap = parent->has_heap;
	return op_address_space_copy(&child->memory, &parent->memory) &&
	       op_address_space_copy(&child->images, &parent->images);
}

/*
 * Does @map leave the image of @segment loaded? It does if it is the loader mapping a part of that
 * image, or a change of the segment's protection.
 */
static bool belongs_to(const struct op_mapping *segment, const struct op_map *map,
		       const struct op_image_path *image_path)
{
	if (image_path && image_path->path[0] == '/')
		return !strcmp(image_path->path, segment->mapped.image_path->path);
	return segment->mapped.file->is_program ||
	       (segment->anonymous && map->start == segment->start);
}

static bool forget_image(struct op_address_space *images, struct op_mapping of)
{
	uint64_t address = 0;

	for (const struct op_mapping *segment;
	     (segment = op_address_space_next(images, address));) {
		address = segment->end;
		if (segment->mapped.image_path == of.mapped.image_path &&
		    segment->start - segment->offset == of.start - of.offset &&
		    !op_address_space_unmap(images, segment->start, segment->end))
			return false;
	}
	return true;
}

/*
 * The kernel reports no munmap(), so a library is known to be unloaded only when @map overlaps it.
 * The whole library is then forgotten; the program loses only the overlapped range.
 */
static bool forget_replaced_images(struct op_address_space *images, const struct op_map *map,
				   const struct op_image_path *image_path)
{
	uint64_t address = map->start;

	for (const struct op_mapping *next;
	     (next = op_address_space_next(images, address)) && next->start < map->end;) {
		const struct op_mapping segment = *next;

		address = segment.end;
		if (belongs_to(&segment, map, image_path))
			continue;
		if (segment.mapped.file->is_program)
			return op_address_space_unmap(images, map->start, map->end);
		if (!forget_image(images, segment))
			return false;
	}
	return true;
}

/*
 * Where @map really ends. Once a thread's stack has had its guard page split off, the kernel may
 * report the stack merged with the anonymous memory above it. This keeps the two apart.
 */
static uint64_t end_before_merging(const struct op_address_space *memory, const struct op_map *map)
{
	const struct op_mapping *own = op_address_space_find(memory, map->start);

	if (!own || own->mapped.image_path || own->start == map->start || own->end >= map->end)
		return map->end;
	const struct op_mapping *above = op_address_space_find(memory, own->end);

	return above && !above->mapped.image_path && above->end == map->end ? own->end : map->end;
}

bool op_data_space_map(struct op_data_space *space, const struct op_map *map,
		       struct op_image_path *image_path)
{
	const struct op_mapping mapping = {
		.start = map->start,
		.end = image_path ? map->end : end_before_merging(&space->memory, map),
		.mapped.image_path = image_path,
	};

	space->has_heap |= image_path && !strcmp(image_path->path, OP_MAPPING_HEAP);
	return forget_replaced_images(&space->images, map, image_path) &&
	       op_address_space_map(&space->memory, &mapping);
}

/*
 * Find the load bias, which is added to link-time addresses to give run-time ones. Segments can
 * share a page of the file, so only executable segments are matched against @map.
 */
static bool find_bias(const struct op_map *map, const op_load_segments *segments, uint64_t *ret)
{
	for (size_t i = 0; i < segments->len; i++) {
		const struct op_load_segment *segment = &segments->items[i];

		if (segment->executable && map->offset < segment->offset + segment->file_size &&
		    segment->offset < map->offset + (map->end - map->start)) {
			*ret = map->start - map->offset + segment->offset - segment->address;
			return true;
		}
	}
	return false;
}

bool op_data_space_load(struct op_data_space *space, const struct op_map *map,
			struct op_mapped_image mapped, const op_load_segments *segments)
{
	uint64_t bias;

	if (!find_bias(map, segments, &bias))
		return true;
	const bool is_the_program = mapped.file->is_program && !space->program_end;

	for (size_t i = 0; i < segments->len; i++) {
		const struct op_load_segment *segment = &segments->items[i];
		const uint64_t start = bias + segment->address, end = start + segment->memory_size;
		const uint64_t zeroes = OP_MIN(page_end(start + segment->file_size), end);
		const struct op_mapping from_file = { start, zeroes, start - bias, mapped, false };
		const struct op_mapping zeroed = { zeroes, end, zeroes - bias, mapped, true };

		if (!op_address_space_unmap(&space->images, start, end) ||
		    !op_address_space_map(&space->images, &from_file) ||
		    !op_address_space_map(&space->images, &zeroed))
			return false;
		if (is_the_program)
			space->program_end = page_end(end);
	}
	return true;
}

/*
 * The kernel recognises the heap by the program break, but brk() reports its mapping before it
 * moves the break, so the first one is not called [heap]. It is recognised by lying alone, a little
 * above the program, whereas mmap() puts new memory directly below an existing mapping.
 */
bool op_data_space_starts_heap(const struct op_data_space *space, const struct op_map *map)
{
	return !space->has_heap && space->program_end && map->end > space->program_end &&
	       map->start < space->program_end + FARTHEST_HEAP &&
	       !op_address_space_find(&space->memory, map->end);
}

static bool is_live_stack(uint64_t address, uint64_t stack_pointer)
{
	return address >= stack_pointer || stack_pointer - address <= BELOW_STACK_POINTER;
}

/*
 * Is the unmapped @address about to become part of the stack @above it? The page fault that makes a
 * stack grow is sampled before the stack has grown.
 */
static bool extends_stack(const struct op_mapping *above, uint64_t address, uint64_t stack_pointer)
{
	if (!above->mapped.image_path ||
	    strcmp(above->mapped.image_path->path, OP_MAPPING_STACK) != 0)
		return false;
	return above->start - address <= USUAL_STACK_LIMIT ||
	       (stack_pointer &&
		address - stack_pointer + BELOW_STACK_POINTER <= USUAL_STACK_LIMIT);
}

const char *op_data_space_name(const struct op_data_space *space, uint64_t address,
			       uint64_t stack_pointer)
{
	const struct op_mapping *mapping = op_address_space_next(&space->memory, address);

	if (!address || !mapping)
		return NULL;
	if (mapping->start > address)
		return extends_stack(mapping, address, stack_pointer) ? OP_MAPPING_STACK : NULL;
	if (mapping->mapped.image_path)
		return mapping->mapped.image_path->path;
	if (stack_pointer >= mapping->start && stack_pointer < mapping->end &&
	    is_live_stack(address, stack_pointer))
		return OP_MAPPING_STACK;
	return OP_MAPPING_ANONYMOUS;
}
