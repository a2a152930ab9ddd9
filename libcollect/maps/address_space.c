// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/address_space.h"

enum { LONGEST_GROUP = 64 };

void op_address_space_deinit(struct op_address_space *space)
{
	for (size_t i = 0; i < space->groups.len; i++) {
		op_mapping_group *group = &space->groups.items[i];

		for (size_t j = 0; j < group->len; j++)
			op_mapped_image_release(group->items[j].mapped);
		op_array_deinit(group);
	}
	op_array_deinit(&space->groups);
	space->len = 0;
}

/* Do replace_range()'s work in one @group, which has room for all that it may gain. */
static void replace_in_group(struct op_address_space *space, op_mapping_group *group,
			     uint64_t start, uint64_t end, const struct op_mapping *mapping)
{
	struct op_mapping *mappings = group->items;
	const size_t first = OP_SEARCH(i, group->len, mappings[i].end <= start);
	size_t after = first;
	struct op_mapping pieces[3];
	size_t count = 0;

	while (after < group->len && mappings[after].start < end)
		after++;
	if (first < after && mappings[first].start < start) {
		pieces[count] = mappings[first];
		pieces[count++].end = start;
	}
	if (mapping)
		pieces[count++] = *mapping;
	if (first < after && mappings[after - 1].end > end) {
		pieces[count] = mappings[after - 1];
		pieces[count].offset += end - pieces[count].start;
		pieces[count++].start = end;
	}

	for (size_t i = 0; i < count; i++)
		op_mapped_image_hold(pieces[i].mapped);
	for (size_t i = first; i < after; i++)
		op_mapped_image_release(mappings[i].mapped);
	memmove(mappings + first + count, mappings + after,
		(group->len - after) * sizeof(*mappings));
	memcpy(mappings + first, pieces, count * sizeof(*mappings));
	group->len += count - (after - first);
	space->len += count - (after - first);
}

/* Remove the empty groups among those from index @first up to @after. */
static void drop_empty_groups(struct op_address_space *space, size_t first, size_t after)
{
	op_mapping_group *groups = space->groups.items;
	size_t kept = first;

	for (size_t i = first; i < after; i++) {
		if (groups[i].len)
			groups[kept++] = groups[i];
		else
			op_array_deinit(&groups[i]);
	}
	if (kept == after)
		return;
	memmove(groups + kept, groups + after, (space->groups.len - after) * sizeof(*groups));
	space->groups.len -= after - kept;
}

/* Without the memory for this, the group is only slower to change. */
static void split_group(struct op_address_space *space, size_t index)
{
	const size_t moved = LONGEST_GROUP / 2;
	op_mapping_group upper = { 0 };

	if (!op_array_reserve(&space->groups, space->groups.len + 1) ||
	    !op_array_reserve(&upper, moved))
		return;
	op_mapping_group *lower = &space->groups.items[index];

	lower->len -= upper.len = moved;
	memcpy(upper.items, lower->items + lower->len, moved * sizeof(*upper.items));
	memmove(lower + 2, lower + 1, (space->groups.len++ - index - 1) * sizeof(*lower));
	lower[1] = upper;
}

/* Remove whatever is mapped from @start to @end, and put @mapping there unless it is NULL. */
static bool replace_range(struct op_address_space *space, uint64_t start, uint64_t end,
			  const struct op_mapping *mapping)
{
	if (start >= end)
		return true;
	if (!space->groups.len && !op_array_push(&space->groups, (op_mapping_group){ 0 }))
		return false;

	op_mapping_group *groups = space->groups.items;
	const size_t first = (size_t)(op_address_space_group(space, start) - groups);
	const bool has_room = op_array_reserve(&groups[first], groups[first].len + 2);
	size_t after = first + 1;

	if (has_room) {
		replace_in_group(space, &groups[first], start, end, mapping);
		/* The range begins below these groups, so they can only shrink. */
		for (; after < space->groups.len && groups[after].items[0].start < end; after++)
			replace_in_group(space, &groups[after], start, end, NULL);
	}
	const bool is_too_long = groups[first].len > LONGEST_GROUP;

	drop_empty_groups(space, first, after);
	if (is_too_long)
		split_group(space, first);
	return has_room;
}

bool op_address_space_map(struct op_address_space *space, const struct op_mapping *mapping)
{
	/*
	 * The kernel reports a JIT's pages again at each mprotect(). Keep the mapping that already
	 * covers them, so that their samples stay in one image.
	 */
	if (mapping->anonymous &&
	    op_address_space_is_anonymous(space, mapping->start, mapping->end))
		return true;
	return replace_range(space, mapping->start, mapping->end, mapping);
}

bool op_address_space_unmap(struct op_address_space *space, uint64_t start, uint64_t end)
{
	return replace_range(space, start, end, NULL);
}

static bool copy_groups(struct op_address_space *to, const struct op_address_space *from,
			bool keeps_anonymous_images)
{
	if (!op_array_reserve(&to->groups, from->groups.len))
		return false;
	for (size_t i = 0; i < from->groups.len; i++) {
		const op_mapping_group *original = &from->groups.items[i];
		op_mapping_group copy = { 0 };

		if (!op_array_reserve(&copy, original->len))
			return false;
		while (copy.len < original->len) {
			struct op_mapping mapping = original->items[copy.len];

			if (mapping.anonymous && !keeps_anonymous_images) {
				mapping.mapped.image_path = NULL;
				mapping.offset = 0;
			}
			op_mapped_image_hold(mapping.mapped);
			copy.items[copy.len++] = mapping;
		}
		to->groups.items[to->groups.len++] = copy;
		to->len += copy.len;
	}
	return true;
}

bool op_address_space_fork(struct op_address_space *child, const struct op_address_space *parent)
{
	return copy_groups(child, parent, false);
}

bool op_address_space_copy(struct op_address_space *to, const struct op_address_space *from)
{
	return copy_groups(to, from, true);
}
