// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/loads.h"

#include <search.h>

#include "libutil/cleanup.h"

/*
 * Unloaded functions are kept in lists, hashed by the block of memory that they start in. List 0
 * has those that are larger than a block.
 */
enum { BLOCK_BYTES = 4096, UNLOADED_LISTS = 512 };

/* Memory is asked for in batches of loads. Each takes a node of the tree and a pointer too. */
enum { LOAD_BYTES = 112, LOADS_IN_A_BATCH = 256 };

static size_t unloaded_list_at(uint64_t address)
{
	return 1 + (size_t)(address / BLOCK_BYTES) % (UNLOADED_LISTS - 1);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct op_jit_load *a = left;
	const struct op_jit_load *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct op_jit_load *find_live(const struct op_jit_loads *loads, uint64_t start, uint64_t end)
{
	/* JITs mostly fill their memory upwards, so most new functions need no search. */
	if (start >= loads->highest_end)
		return NULL;
	const struct op_jit_load range = { .start = start, .end = end };
	struct op_jit_load **node = tfind(&range, &loads->live_by_address, compare_ranges);

	return node ? *node : NULL;
}

static uint32_t new_number(struct op_jit_loads *loads)
{
	loads->last_number += loads->last_number < OP_JIT_NAMELESS;
	return loads->last_number;
}

static void free_nothing(OP_UNUSED void *load)
{
}

void op_jit_loads_forget(struct op_jit_loads *loads, bool renumber)
{
	tdestroy(loads->live_by_address, free_nothing);
	loads->live_by_address = NULL;
	loads->highest_end = loads->allowed_len = 0;
	for (size_t i = 0; i < loads->all.len; i++)
		free(loads->all.items[i]);
	op_array_deinit(&loads->all);
	free(OP_TAKE(loads->unloaded));
	if (renumber)
		loads->unknown_number = new_number(loads);
}

void op_jit_loads_deinit(struct op_jit_loads *loads)
{
	op_jit_loads_forget(loads, false);
}

static bool mark_unloaded(struct op_jit_loads *loads, struct op_jit_load *load, uint64_t time)
{
	const size_t list =
		load->end - load->start > BLOCK_BYTES ? 0 : unloaded_list_at(load->start);

	loads->unloaded = loads->unloaded ?: calloc(UNLOADED_LISTS, sizeof(struct op_jit_load *));
	if (!loads->unloaded)
		return false;
	load->unloaded_at = time;
	load->next_unloaded = loads->unloaded[list];
	loads->unloaded[list] = load;
	return true;
}

static const struct op_jit_load *find_unloaded(const struct op_jit_loads *loads, uint64_t address,
					       uint64_t time)
{
	const size_t lists[] = { unloaded_list_at(address), unloaded_list_at(address - BLOCK_BYTES),
				 0 };

	for (size_t i = 0; loads->unloaded && i < OP_COUNT_OF(lists); i++) {
		for (const struct op_jit_load *load = loads->unloaded[lists[i]];
		     load && load->unloaded_at > time; load = load->next_unloaded) {
			if (load->loaded_at <= time && address >= load->start &&
			    address < load->end)
				return load;
		}
	}
	return NULL;
}

/*
 * Remove @load from the live functions. If @time is 0 (unknown), any sample may have preceded the
 * unload, so the load stays a candidate for all of them.
 */
static bool evict(struct op_jit_loads *loads, struct op_jit_load *load, uint64_t time)
{
	if (time && !mark_unloaded(loads, load, time))
		return false;
	tdelete(load, &loads->live_by_address, compare_ranges);
	if (time && load->late) {
		loads->retired_start = loads->retired_end ?
					       OP_MIN(loads->retired_start, load->start) :
					       load->start;
		loads->retired_end = OP_MAX(loads->retired_end, load->end);
	}
	return true;
}

static bool evict_range(struct op_jit_loads *loads, uint64_t start, uint64_t end, uint64_t time)
{
	for (struct op_jit_load *old; (old = find_live(loads, start, end));) {
		if (!evict(loads, old, time))
			return false;
	}
	return true;
}

static bool add(struct op_jit_loads *loads, const struct op_jit_event *event,
		struct op_jit_name name)
{
	const uint64_t end = event->start + event->size;
	struct op_jit_load *old = find_live(loads, event->start, end);
	const bool late = event->time <= loads->last_sample;
	const bool in_retired_range =
		event->start < loads->retired_end && end > loads->retired_start;
	const bool shares_number = !event->time || (late && !old && !in_retired_range);

	if (old && old->start == event->start && old->end == end && old->name.len == name.len &&
	    old->name.checksum == name.checksum) {
		old->name = name; /* the name's offset changes if the file is rewritten */
		return true;
	}
	if (old && !evict_range(loads, event->start, end, event->time))
		return false;
	if (!name.len)
		return true;

	struct op_jit_load *load = malloc(sizeof(*load));

	if (!load || !op_array_push(&loads->all, load)) {
		free(load);
		return false;
	}
	*load = (struct op_jit_load){
		.start = event->start,
		.end = end,
		.loaded_at = event->time,
		.unloaded_at = UINT64_MAX,
		.name = name,
		.number = shares_number ? loads->unknown_number : new_number(loads),
		.late = late,
	};
	loads->highest_end = OP_MAX(loads->highest_end, end);
	return tsearch(load, &loads->live_by_address, compare_ranges) != NULL;
}

/* A move evicts the code at its destination, even if the moved function is not known. */
static bool move_or_unload(struct op_jit_loads *loads, const struct op_jit_event *event)
{
	struct op_jit_load *old = find_live(loads, event->old_start, event->old_start + 1);
	struct op_jit_name name = { 0 };

	if (old && old->start == event->old_start) {
		name = old->name;
		if (!evict(loads, old, event->time))
			return false;
	}
	return event->kind == OP_JIT_UNLOAD || add(loads, event, name);
}

void op_jit_loads_allow(struct op_jit_loads *loads, size_t count)
{
	loads->allowed_len = OP_MIN(loads->all.len + count, (size_t)OP_JIT_MAX_LOADS);
}

/* A file without times can be read again with the same result, so its loads are only a cache. */
bool op_jit_loads_have_room(struct op_jit_loads *loads)
{
	if (loads->all.len >= loads->allowed_len &&
	    op_may_take(loads->allowance, loads->last_event ? OP_MEMORY_NAMES : OP_MEMORY_CACHES,
			(size_t)LOADS_IN_A_BATCH * LOAD_BYTES))
		op_jit_loads_allow(loads, LOADS_IN_A_BATCH);
	return loads->all.len < loads->allowed_len;
}

bool op_jit_loads_apply(struct op_jit_loads *loads, const struct op_jit_event *event,
			struct op_jit_name name)
{
	if (event->kind == OP_JIT_NOTHING)
		return true;
	loads->changed = true;
	loads->last_event = OP_MAX(loads->last_event, event->time);
	if (event->kind == OP_JIT_LOAD)
		return add(loads, event, name);
	if (event->kind == OP_JIT_CLOSE)
		return evict_range(loads, 0, UINT64_MAX, event->time);
	return move_or_unload(loads, event);
}

uint32_t op_jit_loads_number(struct op_jit_loads *loads, uint64_t address, uint64_t time)
{
	const struct op_jit_load *load = find_live(loads, address, address + 1);

	loads->last_sample = OP_MAX(loads->last_sample, time);
	/*
	 * The file is read ahead of the samples, so the sample's function may be unloaded by now.
	 */
	if (!load || load->loaded_at > time)
		load = find_unloaded(loads, address, time);
	if (load)
		return load->number;
	if (loads->retired_end)
		loads->unknown_number = new_number(loads);
	loads->retired_start = loads->retired_end = 0;
	return loads->unknown_number;
}

void op_jit_loads_prune(struct op_jit_loads *loads, uint64_t time)
{
	size_t kept = 0;

	for (size_t i = 0; loads->unloaded && i < UNLOADED_LISTS; i++) {
		for (struct op_jit_load **link = &loads->unloaded[i]; *link;) {
			if ((*link)->unloaded_at < time)
				*link = (*link)->next_unloaded;
			else
				link = &(*link)->next_unloaded;
		}
	}
	for (size_t i = 0; i < loads->all.len; i++) {
		if (loads->all.items[i]->unloaded_at >= time)
			loads->all.items[kept++] = loads->all.items[i];
		else
			free(loads->all.items[i]);
	}
	loads->all.len = kept;
}

static bool is_wanted(const struct op_jit_loads *loads, const struct op_jit_load *load,
		      const uint64_t *addresses, size_t count)
{
	const size_t at = op_lower_bound_u64(addresses, count, load->start);

	return (at < count && addresses[at] < load->end) || (loads->last_event && !load->loaded_at);
}

void op_jit_loads_thin(struct op_jit_loads *loads, const uint64_t *addresses, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; loads->unloaded && i < UNLOADED_LISTS; i++) {
		for (struct op_jit_load **link = &loads->unloaded[i]; *link;) {
			if (is_wanted(loads, *link, addresses, count))
				link = &(*link)->next_unloaded;
			else
				*link = (*link)->next_unloaded;
		}
	}
	for (size_t i = 0; i < loads->all.len; i++) {
		struct op_jit_load *load = loads->all.items[i];

		if (is_wanted(loads, load, addresses, count)) {
			loads->all.items[kept++] = load;
			continue;
		}
		if (find_live(loads, load->start, load->end) == load)
			tdelete(load, &loads->live_by_address, compare_ranges);
		free(load);
	}
	/* A forgotten load's end will go unseen, so later samples must not share its number. */
	if (loads->last_event && kept < loads->all.len)
		loads->unknown_number = new_number(loads);
	loads->all.len = loads->allowed_len = kept;
}
