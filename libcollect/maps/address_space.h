// SPDX-License-Identifier: GPL-2.0-or-later
/* The executable mappings of one process, or of the kernel. */
#pragma once

#include "libcollect/maps/files.h"

struct op_mapping {
	uint64_t start, end;
	uint64_t offset; /* the key (offset in the image) that the address `start` has */
	/* Anonymous memory has no image path until its first sample needs one. */
	struct op_mapped_image mapped;
	bool anonymous;
};

/** A zeroed address space is empty. It holds a reference to each mapping's mapped image. */
struct op_address_space {
	OP_ARRAY(struct op_mapping) mappings; /* sorted and disjoint */
};

void op_address_space_deinit(struct op_address_space *space);

/* These return false when memory runs out, and leave @space as it was. */

/** The kernel reports no munmap, so a new mapping trims whatever it overlaps. */
bool op_address_space_map(struct op_address_space *space, const struct op_mapping *mapping);
bool op_address_space_unmap(struct op_address_space *space, uint64_t start, uint64_t end);
/**
 * Copy @parent's mappings into the empty @child. Anonymous mappings lose their image, because the
 * child's code there may come to differ from the parent's.
 */
bool op_address_space_fork(struct op_address_space *child, const struct op_address_space *parent);

/** The index of the first mapping that ends after @address. */
static inline size_t op_address_space_search(const struct op_address_space *space, uint64_t address)
{
	const struct op_mapping *mappings = space->mappings.items;
	size_t low = 0;

	/* This binary search has no branch, because the CPU cannot predict sample addresses. */
	for (size_t len = space->mappings.len; len; len /= 2)
		low += (len - len / 2) & -(size_t)(mappings[low + len / 2].end <= address);
	return low;
}

/** The mapping that holds @address, or NULL. Valid until @space changes. */
static inline struct op_mapping *op_address_space_find(const struct op_address_space *space,
						       uint64_t address)
{
	size_t at = op_address_space_search(space, address);

	if (at == space->mappings.len || space->mappings.items[at].start > address)
		return NULL;
	return &space->mappings.items[at];
}
