// SPDX-License-Identifier: GPL-2.0-or-later
/* All the memory of one process, for telling what a data address belongs to. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libimage/symbols/variables.h"

/** Zeroed, it is empty. */
struct op_data_space {
	/* Every mapping. Its image_path's path is its name; plain anonymous memory has no
	 * image_path. */
	struct op_address_space memory;
	/* Load segments, by link-time address. The pages of a .bss count as `anonymous`. */
	struct op_address_space images;
	uint64_t program_end;
	bool has_heap;
};

void op_data_space_deinit(struct op_data_space *space);

/* These return false when memory runs out. */

/** Fill the empty @child. */
bool op_data_space_fork(struct op_data_space *child, const struct op_data_space *parent);
/** @image_path may be NULL. An image that was in the mapping's place is forgotten. */
bool op_data_space_map(struct op_data_space *space, const struct op_map *map,
		       struct op_image_path *image_path);
/** Place all of an image's @segments, given one of its executable mappings. */
bool op_data_space_load(struct op_data_space *space, const struct op_map *map,
			struct op_mapped_image mapped, const op_load_segments *segments);

/** Is @map, which the kernel calls anonymous, the first that brk() has made? */
bool op_data_space_starts_heap(const struct op_data_space *space, const struct op_map *map);

/** The name of the memory at @address, or NULL. @stack_pointer is the thread's, or 0. */
const char *op_data_space_name(const struct op_data_space *space, uint64_t address,
			       uint64_t stack_pointer);
