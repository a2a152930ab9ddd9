// SPDX-License-Identifier: GPL-2.0-or-later
/* All the memory of one process, for telling what a data address belongs to. */
#pragma once

#include "libcollect/maps/address_space.h"
#include "libimage/symbols/variables.h"

/** A zeroed data space is empty. */
struct op_data_space {
	/* Every mapping, named by its image path. Plain anonymous memory has no image path. */
	struct op_address_space memory;
	/* The images' load segments, keyed by link-time address. A .bss is `anonymous`. */
	struct op_address_space images;
	uint64_t program_end;
	bool has_heap;
};

void op_data_space_deinit(struct op_data_space *space);

/* These return false when memory runs out. */

/** Copy @parent's mappings into the empty @child. */
bool op_data_space_fork(struct op_data_space *child, const struct op_data_space *parent);
/**
 * Add @map, whose name is @image_path, or NULL for plain anonymous memory. An image that @map
 * replaces is forgotten.
 */
bool op_data_space_map(struct op_data_space *space, const struct op_map *map,
		       struct op_image_path *image_path);
/** Add all of an image's @segments, at the addresses that its executable mapping @map implies. */
bool op_data_space_load(struct op_data_space *space, const struct op_map *map,
			struct op_mapped_image mapped, const op_load_segments *segments);

/** Is @map, which the kernel reports as anonymous, the first piece of the process's heap? */
bool op_data_space_starts_heap(const struct op_data_space *space, const struct op_map *map);

/** The name of the memory at @address, or NULL. @stack_pointer is the thread's, or 0. */
const char *op_data_space_name(const struct op_data_space *space, uint64_t address,
			       uint64_t stack_pointer);
