// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/callgrind_costs.h"

#include "libutil/buffer.h"
#include "opexport/job/export.h"

/* The cost that one function has in one event from samples without a stack. */
struct without_stack {
	struct op_tally self, by_arcs;
	bool calls_counted;
};

struct gatherer {
	const struct op_call_tree *tree;
	struct callgrind_costs *costs;
	size_t event_count;
	struct without_stack *flat;
	uint32_t unknown_caller;
	bool has_calls;
};

void callgrind_costs_deinit(struct callgrind_costs *costs)
{
	op_array_deinit(&costs->functions);
	op_array_deinit(&costs->sorted);
	op_dict_deinit(&costs->sites);
	op_dict_deinit(&costs->programs);
}

static bool add_functions(struct gatherer *g)
{
	for (size_t i = 0; i < g->tree->functions.len; i++) {
		const struct op_call_function *from = g->tree->functions.items[i];
		struct callgrind_function function = { .image = from->image_ref->path,
						       .name = from->label,
						       .source = from->source,
						       .address = UINT64_MAX,
						       .inlined = from->inlined };

		if (from->function)
			function.address = op_image_address(&from->image_ref->image->about,
							    from->function->start);
		if (!op_array_push(&g->costs->functions, function))
			return false;
	}
	/*
	 * Inlined and unnamed code has no symbol to give its start, so use the lowest address seen
	 * in it.
	 */
	for (size_t i = 0; i < g->tree->addresses.len; i++) {
		const struct op_call_address *place = &g->tree->addresses.items[i];

		for (uint32_t step = 0; step < place->step_count; step++) {
			uint64_t *start =
				&g->costs->functions.items[place->steps[step].function->index]
					 .address;

			*start = OP_MIN(*start, place->address);
		}
	}
	g->unknown_caller = (uint32_t)g->costs->functions.len;
	return op_array_push(&g->costs->functions,
			     (struct callgrind_function){ .name = CALLGRIND_UNKNOWN_CALLER });
}

/* The function that stands for the owner of @bucket's samples, or else for their program. */
static uint32_t root_function(struct callgrind_costs *costs, const struct op_bucket_key *bucket,
			      enum op_owner_kind kind)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };
	uintptr_t key = kind ? (uintptr_t)bucket->owner : (uintptr_t)bucket->app;
	bool added;
	uint32_t *index = op_dict_add(&costs->programs, &key, sizeof(key), &added);

	if (!index || !added)
		return index ? *index : OP_CALL_NONE;
	*index = (uint32_t)costs->functions.len;
	op_buffer_printf(&name, "[%s %s]", op_owner_word(kind ?: OP_OWNER_PROGRAM),
			 kind ? bucket->owner->label : op_base_name(bucket->app->path));
	struct callgrind_function function = {
		.image = kind ? NULL : bucket->app->path,
		.name = op_arena_copy(&costs->programs.arena, name.data, name.len),
	};

	return !name.failed && function.name && op_array_push(&costs->functions, function) ?
		       *index :
		       OP_CALL_NONE;
}

static struct callgrind_site site_at(const struct op_call_address *place, uint32_t step,
				     uint32_t callee)
{
	const struct op_call_step *at = &place->steps[step];

	return (struct callgrind_site){ place->address, at->function->index, callee,
					at->source.file, at->source.line };
}

static bool charge(struct gatherer *g, struct callgrind_site site, uint64_t calls, size_t event,
		   struct op_tally tally)
{
	struct callgrind_cost *cost = op_dict_add(&g->costs->sites, &site, sizeof(site), NULL);

	if (!cost)
		return false;
	cost->site = site;
	op_increase(&cost->calls, calls);
	op_tally_add(&cost->tallies[event], tally);
	op_increase(&g->costs->functions.items[site.function].samples, tally.count);
	g->has_calls |= site.callee != OP_CALL_NONE;
	return true;
}

static bool add_stack(struct gatherer *g, const struct op_call_stack *stack)
{
	const struct op_call_tree *tree = g->tree;
	const struct op_bucket_key *key = &stack->bucket->key;
	size_t event = export_event_index(tree->profile, key->event);
	uint32_t callee = OP_CALL_NONE, node = stack->node;
	struct op_tally cost = stack->tally;

	for (uint32_t at = stack->frame; at != OP_CALL_NONE; at = tree->frames.items[at].parent) {
		const struct op_call_address *place = op_call_frame_address(tree, at);

		for (uint32_t step = place->step_count; step--;) {
			if (!charge(g, site_at(place, step, callee), stack->tally.count, event,
				    cost))
				return false;
			callee = place->steps[step].function->index;
			cost = tree->nodes.items[node].recursive ? (struct op_tally){ 0 } :
								   stack->tally;
			node = tree->nodes.items[node].parent;
		}
	}
	if (key->stack_state == OP_STACK_NONE && !key->owner) {
		op_tally_add(&g->flat[callee * g->event_count + event].self, cost);
		return true;
	}
	struct callgrind_site top = { .function = g->unknown_caller, .callee = callee };

	if (key->stack_state == OP_STACK_WHOLE || key->owner)
		top.function = root_function(g->costs, key, tree->profile->owners.kind);
	return top.function != OP_CALL_NONE && charge(g, top, stack->tally.count, event, cost);
}

static bool add_arc(struct gatherer *g, const struct op_call_arc *arc)
{
	size_t event = export_event_index(g->tree->profile, arc->bucket->key.event);
	uint32_t callee = arc->callee->steps[0].function->index;
	struct callgrind_site site = site_at(arc->caller, 0, callee);
	struct without_stack *flat = &g->flat[callee * g->event_count + event];
	struct op_tally cost = { 0 };

	if (arc->kind == OP_GRAPH_ARC_CALLS)
		flat->calls_counted = true;
	else if (site.function != callee)
		cost = arc->tally;
	op_tally_add(&flat->by_arcs, cost);
	return charge(g, site, arc->tally.count, event, cost);
}

/*
 * Charge samples without a stack to a call from the unknown caller. Otherwise a function's
 * inclusive cost could be less than its own cost.
 */
static bool add_unknown_callers(struct gatherer *g)
{
	for (size_t i = 0; i < g->tree->functions.len * g->event_count; i++) {
		const struct without_stack *flat = &g->flat[i];
		struct callgrind_site site = { .function = g->unknown_caller,
					       .callee = (uint32_t)(i / g->event_count) };

		if (flat->self.count <= flat->by_arcs.count)
			continue;
		struct op_tally rest = { flat->self.count - flat->by_arcs.count,
					 flat->self.weight -
						 OP_MIN(flat->self.weight, flat->by_arcs.weight) };

		/*
		 * Readers need a count of at least one. If real calls were counted, add only one,
		 * so as not to mix samples into that count.
		 */
		if (!charge(g, site, flat->calls_counted ? 1 : rest.count, i % g->event_count,
			    rest))
			return false;
	}
	return true;
}

static int compare_costs(const void *left, const void *right)
{
	const struct callgrind_cost *a = *(const struct callgrind_cost *const *)left;
	const struct callgrind_cost *b = *(const struct callgrind_cost *const *)right;

	return OP_COMPARE(a->site.function, b->site.function)	    ?:
		       OP_COMPARE(a->site.address, b->site.address) ?:
		       OP_COMPARE(op_dict_entry_of(a)->index, op_dict_entry_of(b)->index);
}

bool callgrind_costs_gather(const struct op_call_tree *tree, struct callgrind_costs *costs)
{
	size_t events = tree->profile->events.len;
	OP_AUTO_FREE struct without_stack *flat =
		calloc(tree->functions.len, events * sizeof(*flat));
	struct gatherer g = { .tree = tree, .costs = costs, .event_count = events, .flat = flat };
	bool ok = flat && add_functions(&g);

	costs->sites.value_size = sizeof(struct callgrind_cost) + events * sizeof(struct op_tally);
	costs->programs.value_size = sizeof(uint32_t);
	for (size_t i = 0; ok && i < tree->stacks.len; i++)
		ok = add_stack(&g, &tree->stacks.items[i]);
	for (size_t i = 0; ok && i < tree->arcs.len; i++)
		ok = add_arc(&g, &tree->arcs.items[i]);
	ok = ok && (!g.has_calls || add_unknown_callers(&g));
	for (size_t i = 0; ok && i < op_dict_len(&costs->sites); i++)
		ok = op_array_push(&costs->sorted, op_dict_at(&costs->sites, i));
	op_array_sort(&costs->sorted, compare_costs);
	return ok;
}
