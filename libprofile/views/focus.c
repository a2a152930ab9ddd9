// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/focus.h"

#include "libprofile/model/loading.h"
#include "libprofile/model/symbol_filter.h"
#include "libprofile/views/call_addresses.h"

/* Which of the two options list a function, or any function of a stack. */
enum { FOCUSED = 1, IGNORED = 2 };

struct focus {
	struct op_profile *profile;
	struct op_symbol_filter filter;
	struct op_call_tree names; /* only its `addresses` and `functions` are filled */
	struct op_call_addresses addresses;
	uint32_t *frame_addresses;
	/* These have FOCUSED and IGNORED for each function, and for each frame with its callers. */
	uint8_t *functions, *frames;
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

static int resolve_names(struct focus *focus, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings inlined = { 0 };

	for (size_t i = 0; i < focus->names.functions.len; i++) {
		const struct op_call_function *function = focus->names.functions.items[i];

		if (function->inlined && !op_array_push(&inlined, function->symbol))
			return op_fail_memory(err);
	}
	return op_profile_resolve_symbols(focus->profile, focus->filter.options, &inlined, err);
}

static uint8_t marks_of(struct focus *focus, const struct op_image_ref *image_ref,
			const struct op_function *function)
{
	if (op_symbol_filter_lists(&focus->filter, OP_SYMBOLS_IGNORED, image_ref, function))
		return IGNORED;
	return op_symbol_filter_lists(&focus->filter, OP_SYMBOLS_FOCUSED, image_ref, function) ?
		       FOCUSED :
		       0;
}

static bool is_kept(const struct focus *focus, uint8_t marks)
{
	return !(marks & IGNORED) && ((marks & FOCUSED) || !focus->filter.options->focus.len);
}

static bool mark_frames(struct focus *focus)
{
	const struct op_call_tree *names = &focus->names;
	size_t count = op_dict_len(&focus->profile->frames);

	focus->functions = calloc(names->functions.len + 1, sizeof(*focus->functions));
	focus->frames = calloc(count + 1, sizeof(*focus->frames));
	if (!focus->functions || !focus->frames)
		return false;
	for (size_t i = 0; i < names->functions.len; i++) {
		const struct op_call_function *function = names->functions.items[i];
		const struct op_function inlined = { .name = function->symbol };

		focus->functions[i] = marks_of(focus, function->image_ref,
					       function->inlined ? &inlined : function->function);
	}
	for (size_t i = 0; i < count; i++) {
		const struct op_call_address *address =
			&names->addresses.items[focus->frame_addresses[i]];
		uint32_t parent = op_profile_frame(focus->profile, i)->parent;

		focus->frames[i] = parent == OP_NO_PARENT ? 0 : focus->frames[parent];
		for (uint32_t step = 0; step < address->step_count; step++)
			focus->frames[i] |= focus->functions[address->steps[step].function->index];
	}
	return true;
}

/* A sample without a stack has no known callers, so only the function that it hit counts. */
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
			wanted = is_kept(focus, marks_of(focus, image_ref, function));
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

		if (!is_kept(focus, focus->frames[entry.key]))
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

/*
 * One caller is too little to tell whether an arc is below the focus, so --focus drops them all.
 * --ignore drops those with an ignored function at either end.
 */
static void filter_arcs(const struct focus *focus, struct op_key_counts *arcs)
{
	size_t kept = 0;

	for (size_t i = 0; !focus->filter.options->focus.len && i < arcs->entries.len; i++) {
		if (is_kept(focus, focus->frames[arcs->entries.items[i].key]))
			arcs->entries.items[kept++] = arcs->entries.items[i];
	}
	arcs->entries.len = kept;
}

static int filter_buckets(struct focus *focus, struct op_error *err)
{
	const struct op_profile_options *options = focus->filter.options;
	struct op_profile *profile = focus->profile;
	bool any_before = false, any_stacks = false;

	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		any_before |= bucket->total.count > 0;
		any_stacks |= bucket->key.stack_state != OP_STACK_NONE;
		if (bucket->key.stack_state == OP_STACK_NONE)
			filter_flat(focus, bucket);
		else if (!filter_stacks(focus, bucket))
			return op_fail_memory(err);
		filter_arcs(focus, &bucket->graph[OP_GRAPH_ARC_SAMPLES]);
		filter_arcs(focus, &bucket->graph[OP_GRAPH_ARC_CALLS]);
		op_bucket_recount(bucket);
	}
	if (any_before && !any_stacks && options->focus.len)
		return op_fail_without_stacks("--focus", err);
	if (any_before && !any_stacks)
		op_notify(
			options->notices,
			"To drop what they called too, record with operf -g or opcontrol --callgraph=DEPTH.",
			"there are no call stacks, so --ignore drops only the functions' own samples");
	if (any_before && options->focus.len && !op_profile_matches(profile, OP_SYMBOLS_FOCUSED))
		profile->missed_focus = op_dict_intern(&profile->strings, options->focus.items[0]);
	return 0;
}

int op_profile_focus(struct op_profile *profile, const struct op_profile_options *options,
		     struct op_error *err)
{
	OP_AUTO(focus_deinit)
	struct focus focus = { .profile = profile,
			       .filter = { .profile = profile, .options = options },
			       .names.profile = profile };

	if (!op_filters_stacks(options))
		return op_filters_symbols(options) ? resolve_names(&focus, err) : 0;
	focus.addresses.tree = &focus.names;
	OP_TRY(name_frames(&focus, err));
	OP_TRY(resolve_names(&focus, err));
	return mark_frames(&focus) ? filter_buckets(&focus, err) : op_fail_memory(err);
}
