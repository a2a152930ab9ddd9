// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/load.h"

#include "libformat/select/conversion.h"
#include "libprofile/model/loading.h"

static struct op_profile *create_profile(void)
{
	struct op_profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return NULL;
	profile->runs.value_size = sizeof(struct op_profile_run);
	profile->images.value_size = sizeof(struct op_profile_image);
	profile->frames.value_size = sizeof(struct op_frame);
	profile->event_table.value_size = sizeof(struct op_profile_event);
	profile->image_refs.value_size = sizeof(struct op_image_ref);
	profile->bucket_table.value_size = sizeof(struct op_bucket);
	return profile;
}

static int merge_counts(struct op_profile *profile, struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);
		bool merged = op_key_counts_merge_pending(&bucket->addresses);

		for (int kind = 0; kind < OP_GRAPH_KINDS; kind++)
			merged = merged && op_key_counts_merge_pending(&bucket->graph[kind]);
		if (!merged)
			return op_fail_memory(err);
	}
	return 0;
}

static void count_shown(const struct op_bucket *bucket)
{
	struct op_profile_event *event = bucket->key.event;

	op_tally_add(&event->total, bucket->total);
	event->accounting.shown = event->total.count;
	if (bucket->key.stack_state == OP_STACK_WHOLE)
		op_increase(&event->accounting.whole_stacks, bucket->total.count);
	if (bucket->key.stack_state == OP_STACK_CUT)
		op_increase(&event->accounting.cut_stacks, bucket->total.count);
}

static int account(struct op_profile *profile, bool damaged, const struct op_notices *notices,
		   struct op_error *err)
{
	for (size_t i = 0; i < profile->buckets.len; i++)
		count_shown(profile->buckets.items[i]);
	for (size_t i = 0; i < profile->events.len; i++) {
		struct op_profile_event *event = profile->events.items[i];
		uint64_t excess = op_accounting_balance(&event->accounting, damaged);

		if (excess)
			op_notify(notices, "They are shown, and added to those taken and stored.",
				  "the data holds %s more %s samples than its accounting says",
				  op_format_count(excess).text, event->about.key);
		if (!op_accounting_add(&profile->accounting, &event->accounting))
			return op_fail_memory(err);
	}
	return 0;
}

static struct op_profile_options with_needed_detail(struct op_profile_options options)
{
	if (options.focus.len)
		options.detail = OP_DETAIL_STACKS;
	return options;
}

int op_profile_load(struct op_input *const *inputs, size_t count,
		    const struct op_profile_options *given, struct op_error *err,
		    struct op_profile **ret)
{
	const struct op_profile_options needed = with_needed_detail(*given), *options = &needed;
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = create_profile();
	struct op_loading loading = { op_loading_sink(options->detail), profile, options };
	bool damaged = false;

	if (!profile)
		return op_fail_memory(err);
	OP_TRY(op_select(inputs, count, options->spec->span, &loading.sink, err));
	op_mention_lost_samples(inputs, count, options->notices);
	profile->has_span = op_span_is_bounded(options->spec->span);
	if (profile->has_span && !profile->window_count)
		OP_TRY(op_read_extent(inputs, count, options->spec->span, err, &profile->extent));
	OP_TRY(merge_counts(profile, err));
	op_time_series_sort_windows(&profile->time_series);
	OP_TRY(op_profile_choose_paths(profile, err));
	if (options->detail != OP_DETAIL_IMAGES) {
		OP_TRY(op_profile_name(profile, options, err));
		OP_TRY(op_profile_focus(profile, options, err));
		op_profile_filter_symbols(profile, options);
	}
	OP_TRY(op_profile_classify(profile, options, err));
	OP_TRY(op_profile_mark_collisions(profile, err));
	for (size_t i = 0; i < count; i++)
		damaged |= op_input_status(inputs[i])->damaged;
	OP_TRY(account(profile, damaged, options->notices, err));
	*ret = OP_TAKE(profile);
	return 0;
}
