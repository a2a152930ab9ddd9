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

static inline bool op_mapping_holds(const struct op_mapping *mapping, uint64_t address)
{
	return address - mapping->start < mapping->end - mapping->start;
}

typedef OP_ARRAY(struct op_mapping) op_mapping_group;

/**
 * A zeroed address space is empty. It holds a reference to each mapping's mapped image.
 *
 * The mappings are sorted and disjoint. They are kept in short groups, so that a new one moves only
 * its neighbours however many there are. Most processes have a single group.
 */
struct op_address_space {
	OP_ARRAY(op_mapping_group) groups; /* none is empty */
	size_t len; /* of all the groups together */
};

void op_address_space_deinit(struct op_address_space *space);

/* These return false when memory runs out. Mapping and unmapping then leave @space as it was. */

/** The kernel reports no munmap, so a new mapping trims whatever it overlaps. */
bool op_address_space_map(struct op_address_space *space, const struct op_mapping *mapping);
bool op_address_space_unmap(struct op_address_space *space, uint64_t start, uint64_t end);
/**
 * Copy @parent's mappings into the empty @child. Anonymous mappings lose their image, because the
 * child's code there may come to differ from the parent's.
 */
bool op_address_space_fork(struct op_address_space *child, const struct op_address_space *parent);
/** Copy @from's mappings, as they are, into the empty @to. */
bool op_address_space_copy(struct op_address_space *to, const struct op_address_space *from);

/** The first group that ends after @address, or else the last one. @space must not be empty. */
static inline op_mapping_group *op_address_space_group(const struct op_address_space *space,
						       uint64_t address)
{
	op_mapping_group *groups = space->groups.items;

	return groups + OP_SEARCH(i, space->groups.len - 1,
				  groups[i].items[groups[i].len - 1].end <= address);
}

/** The first mapping that ends after @address, or NULL. Valid until @space changes. */
static inline struct op_mapping *op_address_space_next(const struct op_address_space *space,
						       uint64_t address)
{
	if (!space->len)
		return NULL;
	const op_mapping_group *group = op_address_space_group(space, address);
	const size_t at = OP_SEARCH(i, group->len, group->items[i].end <= address);

	return at < group->len ? &group->items[at] : NULL;
}

/** The mapping that holds @address, or NULL. Valid until @space changes. */
static inline struct op_mapping *op_address_space_find(const struct op_address_space *space,
						       uint64_t address)
{
	struct op_mapping *mapping = op_address_space_next(space, address);

	return mapping && mapping->start <= address ? mapping : NULL;
}

/** Is anything mapped between @start and @end? */
static inline bool op_address_space_overlaps(const struct op_address_space *space, uint64_t start,
					     uint64_t end)
{
	const struct op_mapping *next = op_address_space_next(space, start);

	return next && next->start < end;
}

/** Does one anonymous mapping reach from @start to @end? */
static inline bool op_address_space_is_anonymous(const struct op_address_space *space,
						 uint64_t start, uint64_t end)
{
	const struct op_mapping *mapping = op_address_space_find(space, start);

	return mapping && mapping->anonymous && end <= mapping->end;
}
