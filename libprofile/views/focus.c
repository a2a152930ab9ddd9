// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/focus.h"

#include "libprofile/model/loading.h"
#include "libprofile/model/symbol_filter.h"
#include "libprofile/views/call_addresses.h"

struct focus {
	struct op_profile *profile;
	struct op_symbol_filter filter;
	struct op_call_tree names; /* only its `addresses` and `functions` are filled */
	struct op_call_addresses addresses;
	uint32_t *frame_addresses;
	/* These flag the functions that --focus lists, and the frames in or below one of them. */
	bool *functions, *frames;
};

static void focus_deinit(struct focus *focus)
{
	op_symbol_filter_deinit(&focus->filter);
	op_call_addresses_deinit(&focus->addresses);
	op_call_tree_deinit(&focus->names);
	free(focus->frame_addresses);
	free(focus->functions);
	free(focus->frames);
}

static int name_frames(struct focus *focus, struct op_error *err)
{
	size_t count = op_dict_len(&focus->profile->frames);

	focus->frame_addresses = calloc(count + 1, sizeof(*focus->frame_addresses));
	if (!focus->frame_addresses)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		const struct op_frame *frame = op_profile_frame(focus->profile, i);

		focus->frame_addresses[i] =
			op_call_addresses_add(&focus->addresses, frame->image, frame->key, false);
		if (focus->frame_addresses[i] == OP_CALL_NONE)
			return op_fail_memory(err);
	}
	return op_call_addresses_name(&focus->addresses, focus->filter.options, false, err);
}

static bool mark_frames(struct focus *focus)
{
	const struct op_call_tree *names = &focus->names;
	size_t count = op_dict_len(&focus->profile->frames);

	focus->functions = calloc(names->functions.len + 1, sizeof(bool));
	focus->frames = calloc(count + 1, sizeof(bool));
	if (!focus->functions || !focus->frames)
		return false;
	for (size_t i = 0; i < names->functions.len; i++) {
		const struct op_call_function *function = names->functions.items[i];
		const struct op_function inlined = { .name = function->symbol };

		focus->functions[i] =
			op_symbol_filter_focuses(&focus->filter, function->image_ref,
						 function->inlined ? &inlined : function->function);
	}
	for (size_t i = 0; i < count; i++) {
		const struct op_call_address *address =
			&names->addresses.items[focus->frame_addresses[i]];
		uint32_t parent = op_profile_frame(focus->profile, i)->parent;

		focus->frames[i] = parent != OP_NO_PARENT && focus->frames[parent];
		for (uint32_t step = 0; step < address->step_count; step++)
			focus->frames[i] |= focus->functions[address->steps[step].function->index];
	}
	return true;
}

/* A sample without a stack has no known callers, so it is kept only if it hit a listed function. */
static void filter_flat(struct focus *focus, struct op_bucket *bucket)
{
	const struct op_image_ref *image_ref = bucket->key.image_ref;
	const struct op_function *last = NULL;
	bool wanted = false;
	size_t kept = 0;

	for (size_t i = 0; i < bucket->addresses.entries.len; i++) {
		struct op_entry entry = bucket->addresses.entries.items[i];
		const struct op_function *function = op_image_function(image_ref->image, entry.key);

		if (!i || function != last)
			wanted = op_symbol_filter_focuses(&focus->filter, image_ref, function);
		last = function;
		if (wanted)
			bucket->addresses.entries.items[kept++] = entry;
	}
	bucket->addresses.entries.len = kept;
}

static bool filter_stacks(struct focus *focus, struct op_bucket *bucket)
{
	struct op_key_counts *stacks = &bucket->graph[OP_GRAPH_STACKS];
	size_t kept = 0;

	op_key_counts_deinit(&bucket->addresses);
	for (size_t i = 0; i < stacks->entries.len; i++) {
		struct op_entry entry = stacks->entries.items[i];

		if (!focus->frames[entry.key])
			continue;
		stacks->entries.items[kept++] = entry;
		if (!op_key_counts_add(&bucket->addresses,
				       op_profile_frame(focus->profile, entry.key)->key,
				       op_entry_tally(&entry)))
			return false;
	}
	stacks->entries.len = kept;
	return op_key_counts_merge_pending(&bucket->addresses);
}

int op_profile_focus(struct op_profile *profile, const struct op_profile_options *options,
		     struct op_error *err)
{
	OP_AUTO(focus_deinit)
	struct focus focus = { .profile = profile,
			       .filter.options = options,
			       .names.profile = profile };
	bool any_before = false, any_stacks = false, any_after = false;

	if (!options->focus.len)
		return 0;
	focus.addresses.tree = &focus.names;
	OP_TRY(name_frames(&focus, err));
	if (!mark_frames(&focus))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		any_before |= bucket->total.count > 0;
		any_stacks |= bucket->key.stack_state != OP_STACK_NONE;
		if (bucket->key.stack_state == OP_STACK_NONE)
			filter_flat(&focus, bucket);
		else if (!filter_stacks(&focus, bucket))
			return op_fail_memory(err);
		/*
		 * Drop the arcs: one caller is too little to tell whether an arc is below the
		 * focus.
		 */
		op_key_counts_deinit(&bucket->graph[OP_GRAPH_ARC_SAMPLES]);
		op_key_counts_deinit(&bucket->graph[OP_GRAPH_ARC_CALLS]);
		op_bucket_recount(bucket);
		any_after |= bucket->total.count > 0;
	}
	if (any_before && !any_stacks)
		return op_fail_without_stacks("--focus", err);
	if (any_before && !any_after)
		profile->missed_focus = op_dict_intern(&profile->strings, options->focus.items[0]);
	return 0;
}
