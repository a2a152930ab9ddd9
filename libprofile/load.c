// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/load.h"

#include "libformat/select/conversion.h"
#include "libprofile/counted/place.h"
#include "libprofile/model/loading.h"
#include "libprofile/model/missing_names.h"
#include "libprofile/views/focus.h"

static struct op_profile *create_profile(void)
{
	struct op_profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return NULL;
	profile->runs.value_size = sizeof(struct op_profile_run);
	profile->builds.value_size = sizeof(struct op_profile_image *);
	profile->image_aliases.value_size = sizeof(struct op_profile_image *);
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

static enum op_absence explain_absence(struct op_input *const *inputs, size_t count)
{
	enum op_absence absence = OP_ABSENCE_UNEXPLAINED;

	for (size_t i = 0; i < count; i++) {
		const struct op_input_status *status = op_input_status(inputs[i]);

		if (status->damaged)
			return OP_ABSENCE_DAMAGE;
		if (status->may_be_cut)
			absence = OP_ABSENCE_CUT;
	}
	return absence;
}

static void warn_of_imbalance(const struct op_profile_event *event,
			      const struct op_notices *notices)
{
	const struct op_accounting *accounting = &event->accounting;

	if (accounting->unaccounted)
		op_notify(
			notices,
			"Shares may be wrong. If this is part of a recording, import or archive it again; otherwise report a bug.",
			"%s %s %s unaccounted for", op_format_count(accounting->unaccounted).text,
			event->about.key,
			accounting->unaccounted == 1 ? "sample is" : "samples are");
	if (accounting->excess)
		op_notify(notices, "Shares may be wrong, since some samples may count twice.",
			  "the data holds %s more %s samples than its accounting says",
			  op_format_count(accounting->excess).text, event->about.key);
}

static int account(struct op_profile *profile, enum op_absence absence,
		   const struct op_notices *notices, struct op_error *err)
{
	for (size_t i = 0; i < profile->buckets.len; i++)
		count_shown(profile->buckets.items[i]);
	for (size_t i = 0; i < profile->events.len; i++) {
		struct op_profile_event *event = profile->events.items[i];

		op_accounting_check(&event->accounting, absence);
		warn_of_imbalance(event, notices);
		if (!op_accounting_add(&profile->accounting, &event->accounting))
			return op_fail_memory(err);
	}
	return 0;
}

static int describe_span(struct op_input *const *inputs, size_t count, const struct op_spec *spec,
			 struct op_error *err, struct op_profile *profile)
{
	profile->has_span = op_span_is_bounded(spec->span);
	if (profile->has_span && !profile->window_count)
		return op_read_extent(inputs, count, spec->span, err, &profile->extent);
	return op_spec_find_straddling(spec, inputs, count, err, &profile->extent);
}

static struct op_profile_options with_needed_detail(struct op_profile_options options)
{
	if (op_filters_stacks(&options))
		options.detail = OP_DETAIL_STACKS;
	return options;
}

static int read_records(struct op_input *const *inputs, size_t count,
			const struct op_profile_options *options, struct op_error *err,
			struct op_profile **profile)
{
	struct op_loading loading = { op_loading_sink(options->detail), create_profile(), options };

	op_profile_destroy(*profile);
	*profile = loading.profile;
	if (!*profile)
		return op_fail_memory(err);
	loading.profile->owners.kind = options->by;
	return op_select(inputs, count, options->spec->span, &loading.sink, err);
}

int op_profile_load(struct op_input *const *inputs, size_t count,
		    const struct op_profile_options *given, struct op_error *err,
		    struct op_profile **ret)
{
	struct op_profile_options needed = with_needed_detail(*given);
	const struct op_profile_options *options = &needed;
	const bool shows_names = options->detail != OP_DETAIL_IMAGES;
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;

	OP_TRY(read_records(inputs, count, options, err, &profile));
	/* It takes the functions to tell which image some counts belong to. */
	if (!shows_names && op_profile_has_counts(profile)) {
		needed.detail = OP_DETAIL_ADDRESSES;
		OP_TRY(read_records(inputs, count, options, err, &profile));
	}
	op_mention_lost_samples(inputs, count, options->notices);
	OP_TRY(describe_span(inputs, count, options->spec, err, profile));
	OP_TRY(merge_counts(profile, err));
	op_time_series_sort_windows(&profile->time_series);
	OP_TRY(op_profile_choose_paths(profile, err));
	if (options->detail != OP_DETAIL_IMAGES) {
		OP_TRY(op_profile_name(profile, options, err));
		OP_TRY(op_profile_mark_folded(profile, options, err));
		if (op_profile_has_counts(profile)) {
			OP_TRY(op_profile_place_counts(profile, options, err));
			OP_TRY(merge_counts(profile, err));
		}
		OP_TRY(op_profile_focus(profile, options, err));
		op_profile_filter_symbols(profile, options);
	}
	OP_TRY(op_profile_classify(profile, options, err));
	OP_TRY(op_profile_mark_collisions(profile, err));
	OP_TRY(account(profile, explain_absence(inputs, count), options->notices, err));
	if (shows_names && options->finder && !options->data)
		OP_TRY(op_profile_explain_missing_names(profile, options, err));
	*ret = OP_TAKE(profile);
	return 0;
}
