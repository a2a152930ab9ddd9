// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/stored.h"

#include "libcli/credentials.h"
#include "libcli/signals.h"
#include "libprofile/views/timeline_table.h"

/* This many fit beside the strip's scale in 80 columns. */
enum { MOST_INTERVALS = 70 };

struct stored {
	struct source source;
	struct op_report_options *options;
	const op_strings *words;
	struct op_span span; /* the specification's own */
	struct op_dict timelines; /* of `intervals`, by the key of an event */
};

static struct stored *stored_of(struct source *source)
{
	return OP_CONTAINER_OF(source, struct stored, source);
}

static void forget_timelines(struct stored *stored)
{
	for (size_t i = 0; i < op_dict_len(&stored->timelines); i++)
		op_array_deinit((intervals *)op_dict_at(&stored->timelines, i));
	op_dict_deinit(&stored->timelines);
}

static int keep_timeline(struct stored *stored, const struct op_profile *profile,
			 const struct op_profile_event *event, struct op_error *err)
{
	OP_AUTO(op_timeline_table_deinit) struct op_timeline_table table = { 0 };
	const char *key = event->about.key;
	intervals *list = op_dict_add(&stored->timelines, key, strlen(key), NULL);
	const int result = op_timeline_table_build(profile, event, MOST_INTERVALS, NULL, &table);

	if (!list || result == -ENOMEM)
		return op_fail_memory(err);
	/* Samples that have no times, or are filtered by function, are shown without a timeline. */
	for (size_t i = 0; result == 0 && i < table.rows.len; i++) {
		const struct op_timeline_row *row = &table.rows.items[i];

		if (!op_array_push(
			    list, (struct interval){ row->start, row->end, op_timeline_load(row) }))
			return op_fail_memory(err);
	}
	return 0;
}

/* Signals are watched only from now on, so that Ctrl-C can end a slow first load. */
static int finish_opening(struct stored *stored, const struct op_profile *profile,
			  struct op_error *err)
{
	struct op_buffer *title = &stored->source.title;

	OP_TRY(op_profile_require_samples(profile, &stored->options->specs.sides[0], err));
	for (size_t i = 0; i < stored->words->len; i++) {
		op_hide_credentials(title, stored->words->items[i]);
		op_buffer_printf(title, " ");
	}
	if (stored->options->session_dir)
		op_buffer_printf(title, "%s%s", title->len ? "in " : "",
				 stored->options->session_dir);
	return stored->source.signals = op_watch_signals(0, err);
}

static int load(struct source *source, const struct load_request *request, struct op_error *err,
		struct op_profile **ret)
{
	struct stored *stored = stored_of(source);
	struct op_span *span = &stored->options->specs.sides[0].span;
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;

	source_set_options(request, source->loaded);
	source->loaded->timeline = request->is_whole;
	span->since = OP_MAX(stored->span.since, request->span.since);
	span->until = OP_MIN(stored->span.until, request->span.until);
	OP_TRY(op_report_load(stored->options, 0, err, &profile));
	if (source->signals < 0)
		OP_TRY(finish_opening(stored, profile, err));
	if (request->is_whole)
		forget_timelines(stored);
	for (size_t i = 0; request->is_whole && i < profile->events.len; i++)
		OP_TRY(keep_timeline(stored, profile, profile->events.items[i], err));
	*ret = OP_TAKE(profile);
	return 0;
}

static bool list_intervals(struct source *source, const char *event, intervals *list)
{
	const intervals *kept = op_dict_find(&stored_of(source)->timelines, event, strlen(event));

	for (size_t i = 0; kept && i < kept->len; i++) {
		if (!op_array_push(list, kept->items[i]))
			return false;
	}
	return true;
}

static int wait_for_keys(OP_UNUSED struct source *source, struct pollfd *fds, size_t count,
			 struct op_error *err)
{
	return source_poll(fds, count, err);
}

static void close_stored(struct source *source)
{
	forget_timelines(stored_of(source));
	free(stored_of(source));
}

int stored_source_open(struct op_report_options *options, const op_strings *words,
		       struct op_error *err, struct source **ret)
{
	struct stored *stored = calloc(1, sizeof(*stored));

	if (!stored)
		return op_fail_memory(err);
	/* The title names the directory, so the first load need not announce it. */
	op_report_choose_session_dir(options, 0);
	*stored = (struct stored){
		.source = { .loaded = &options->profile,
			    .signals = -1,
			    .load = load,
			    .list_intervals = list_intervals,
			    .wait = wait_for_keys,
			    .close = close_stored },
		.options = options,
		.words = words,
		.span = options->specs.sides[0].span,
		.timelines.value_size = sizeof(intervals),
	};
	*ret = &stored->source;
	return 0;
}
