// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/pages/selection.h"

#include "libprofile/views/wait_table.h"
#include "libutil/hash.h"

static bool is_chosen(const struct owner_choice *choice, const struct op_owner *owner)
{
	return !choice->name ||
	       (!strcmp(owner->name, choice->name) && (!owner->pid || owner->pid == choice->pid));
}

int selection_init(struct selection *selection, const struct op_profile *profile,
		   const struct op_profile_options *loaded, const struct op_profile_event *event,
		   const struct owner_choice *owner, struct op_error *err)
{
	struct op_profile *part = &selection->part;

	*selection = (struct selection){ profile, loaded, event, .part = *profile };
	memset(&part->buckets, 0, sizeof(part->buckets));
	for (size_t i = 0; i < profile->buckets.len; i++) {
		struct op_bucket *bucket = profile->buckets.items[i];

		if (bucket->key.event != event || !is_chosen(owner, bucket->key.owner))
			continue;
		if (!op_array_push(&part->buckets, bucket))
			return op_fail_memory(err);
		op_tally_add(&selection->total, bucket->total);
		selection->has_namesakes |= owner->pid && !bucket->key.owner->pid;
	}
	selection->has_stacks = op_profile_has_graph(part, OP_GRAPH_STACKS);
	selection->has_arcs = op_profile_has_graph(part, OP_GRAPH_ARC_SAMPLES) ||
			      op_profile_has_graph(part, OP_GRAPH_ARC_CALLS);
	return 0;
}

static void forget_calls(struct selection *selection)
{
	op_table_deinit(&selection->functions);
	op_call_graph_deinit(&selection->graph);
	op_call_tree_deinit(&selection->tree);
}

void selection_deinit(struct selection *selection)
{
	forget_calls(selection);
	op_array_deinit(&selection->part.buckets);
	*selection = (struct selection){ 0 };
}

int selection_find_calls(struct selection *selection, struct op_error *err)
{
	const struct op_call_graph_options shape = { .links = selection->has_stacks ||
							      selection->has_arcs };

	if (selection->has_calls)
		return 0;
	forget_calls(selection);
	OP_TRY(op_call_tree_build(&selection->part, selection->loaded,
				  (struct op_call_tree_options){ 0 }, err, &selection->tree));
	OP_TRY(op_call_graph_build(&selection->tree, selection->loaded, shape, err,
				   &selection->graph, &selection->functions));
	selection->has_calls = true;
	return 0;
}

bool selection_measures_time(const struct selection *selection)
{
	return selection->event && !strcmp(selection->event->about.unit, "nanoseconds");
}

bool selection_is_waiting(const struct selection *selection)
{
	return selection->event && op_event_is_waiting(selection->event);
}

struct op_tally cells_self(const struct op_cell *cell)
{
	struct op_tally sum = { 0 };

	for (; cell; cell = cell->next)
		op_tally_add(&sum, cell->tally);
	return sum;
}

struct op_tally cells_total(const struct op_cell *cell)
{
	struct op_tally sum = { 0 };

	for (; cell; cell = cell->next)
		op_tally_add(&sum, cell->inclusive);
	return sum;
}

uint64_t key_with_text(uint64_t key, const char *text)
{
	return op_hash_u64(key ^ op_hash_bytes(text, strlen(text))) ?: 1;
}

static uint64_t function_key(const struct op_image_ref *image_ref,
			     const struct op_function *function, const char *name)
{
	const uint64_t place = op_hash_bytes(&image_ref->id, sizeof(image_ref->id)) +
			       (function ? function->start + 1 : 0);

	return key_with_text(key_with_text(place, image_ref->path), name ?: "");
}

uint64_t key_of_row(const struct op_row *row)
{
	return function_key(row->image_ref, row->function, row->name);
}

/* A call graph lists a program's own functions under the path that it was run from. */
uint64_t key_of_call(const struct op_call_function *function, const struct op_image_ref *app)
{
	return function_key(app->image == function->image_ref->image ? app : function->image_ref,
			    function->function, function->name);
}

const struct op_row *selection_find_function(const struct selection *selection, uint64_t key)
{
	for (size_t i = 0; i < selection->functions.rows.len; i++) {
		if (key_of_row(selection->functions.rows.items[i]) == key)
			return selection->functions.rows.items[i];
	}
	return NULL;
}
