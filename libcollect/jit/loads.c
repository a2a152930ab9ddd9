// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/loads.h"

#include <search.h>

#include "libutil/cleanup.h"

/* A dead load is listed by the block that it starts in, or in list 0 if it is larger than one. */
enum { BLOCK_BYTES = 4096, DEAD_LISTS = 512 };

static size_t dead_list_at(uint64_t address)
{
	return 1 + (size_t)(address / BLOCK_BYTES) % (DEAD_LISTS - 1);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct op_jit_load *a = left;
	const struct op_jit_load *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct op_jit_load *find_tenant(const struct op_jit_loads *loads, uint64_t start,
				       uint64_t end)
{
	const struct op_jit_load range = { .start = start, .end = end };
	struct op_jit_load **node = tfind(&range, &loads->tenants, compare_ranges);

	return node ? *node : NULL;
}

static uint32_t new_number(struct op_jit_loads *loads)
{
	loads->last_number += loads->last_number < OP_JIT_NAMELESS;
	return loads->last_number;
}

static void keep_load(OP_UNUSED void *load)
{
}

void op_jit_loads_forget(struct op_jit_loads *loads, bool renumber)
{
	tdestroy(loads->tenants, keep_load);
	loads->tenants = NULL;
	for (size_t i = 0; i < loads->all.len; i++)
		free(loads->all.items[i]);
	op_array_deinit(&loads->all);
	free(OP_TAKE(loads->dead));
	if (renumber)
		loads->vacant = new_number(loads);
}

void op_jit_loads_deinit(struct op_jit_loads *loads)
{
	op_jit_loads_forget(loads, false);
}

static bool bury(struct op_jit_loads *loads, struct op_jit_load *load, uint64_t time)
{
	const size_t list = load->end - load->start > BLOCK_BYTES ? 0 : dead_list_at(load->start);

	loads->dead = loads->dead ?: calloc(DEAD_LISTS, sizeof(struct op_jit_load *));
	if (!loads->dead)
		return false;
	load->died = time;
	load->next_dead = loads->dead[list];
	loads->dead[list] = load;
	return true;
}

static const struct op_jit_load *find_dead(const struct op_jit_loads *loads, uint64_t address,
					   uint64_t time)
{
	const size_t lists[] = { dead_list_at(address), dead_list_at(address - BLOCK_BYTES), 0 };

	for (size_t i = 0; loads->dead && i < OP_COUNT_OF(lists); i++) {
		for (const struct op_jit_load *load = loads->dead[lists[i]];
		     load && load->died > time; load = load->next_dead) {
			if (load->born <= time && address >= load->start && address < load->end)
				return load;
		}
	}
	return NULL;
}

/* Without a @time, nothing says which samples came before, so it stays a candidate for all. */
static bool evict(struct op_jit_loads *loads, struct op_jit_load *load, uint64_t time)
{
	if (time && !bury(loads, load, time))
		return false;
	tdelete(load, &loads->tenants, compare_ranges);
	if (time && load->late) {
		loads->spent_start =
			loads->spent_end ? OP_MIN(loads->spent_start, load->start) : load->start;
		loads->spent_end = OP_MAX(loads->spent_end, load->end);
	}
	return true;
}

static bool evict_range(struct op_jit_loads *loads, uint64_t start, uint64_t end, uint64_t time)
{
	for (struct op_jit_load *old; (old = find_tenant(loads, start, end));) {
		if (!evict(loads, old, time))
			return false;
	}
	return true;
}

static bool add(struct op_jit_loads *loads, const struct op_jit_event *event,
		struct op_jit_name name)
{
	const uint64_t end = event->start + event->size;
	struct op_jit_load *old = find_tenant(loads, event->start, end);
	const bool late = event->time <= loads->last_sample;
	const bool spent = event->start < loads->spent_end && end > loads->spent_start;
	const bool shares_vacant = !event->time || (late && !old && !spent);

	if (old && old->start == event->start && old->end == end && old->name.len == name.len &&
	    old->name.checksum == name.checksum) {
		old->name = name; /* it moves if the file is rewritten */
		return true;
	}
	if (!evict_range(loads, event->start, end, event->time))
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
		.born = event->time,
		.died = UINT64_MAX,
		.name = name,
		.number = shares_vacant ? loads->vacant : new_number(loads),
		.late = late,
	};
	return tsearch(load, &loads->tenants, compare_ranges) != NULL;
}

/* The destination of a move has a new tenant, even if the function is not known. */
static bool move_or_unload(struct op_jit_loads *loads, const struct op_jit_event *event)
{
	struct op_jit_load *old = find_tenant(loads, event->old_start, event->old_start + 1);
	struct op_jit_name name = { 0 };

	if (old && old->start == event->old_start) {
		name = old->name;
		if (!evict(loads, old, event->time))
			return false;
	}
	return event->kind == OP_JIT_UNLOAD || add(loads, event, name);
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
	const struct op_jit_load *load = find_tenant(loads, address, address + 1);

	loads->last_sample = OP_MAX(loads->last_sample, time);
	/* The file is read ahead of the samples. */
	if (!load || load->born > time)
		load = find_dead(loads, address, time);
	if (load)
		return load->number;
	if (loads->spent_end)
		loads->vacant = new_number(loads);
	loads->spent_start = loads->spent_end = 0;
	return loads->vacant;
}

void op_jit_loads_prune(struct op_jit_loads *loads, uint64_t time)
{
	size_t kept = 0;

	for (size_t i = 0; loads->dead && i < DEAD_LISTS; i++) {
		for (struct op_jit_load **link = &loads->dead[i]; *link;) {
			if ((*link)->died < time)
				*link = (*link)->next_dead;
			else
				link = &(*link)->next_dead;
		}
	}
	for (size_t i = 0; i < loads->all.len; i++) {
		if (loads->all.items[i]->died >= time)
			loads->all.items[kept++] = loads->all.items[i];
		else
			free(loads->all.items[i]);
	}
	loads->all.len = kept;
}
