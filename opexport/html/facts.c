// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/facts.h"

#include "libcli/accounting_fields.h"
#include "libcli/credentials.h"
#include "libcli/two_profiles.h"
#include "libprofile/views/wait_table.h"
#include "opexport/job/sides.h"

/* The clock is adjusted between two windows of a run, by less than this. */
enum { LEAST_GAP_MS = 20 };

/* The page's scripts expect a string everywhere, so a missing one is written as "". */
static void put_string(struct op_json *json, const char *key, const char *value)
{
	op_json_string(json, key, value ?: "");
}

/* A page is made to be passed on, and a fleet's URL may hold a password. */
static void put_word(struct op_json *json, const char *option, const char *value)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer word = { 0 };

	op_buffer_printf(&word, "%s", option);
	op_hide_credentials(&word, value);
	op_json_string(json, NULL, op_buffer_text(&word));
	json->out->failed |= word.failed;
}

static void put_words(struct op_json *json, const char *option, const op_strings *values)
{
	for (size_t i = 0; i < values->len; i++)
		put_word(json, option, values->items[i]);
}

/* The options that take lists split them at commas, which C++ names have too. */
static void put_list_items(struct op_json *json, const char *option, const op_strings *items)
{
	for (size_t i = 0; i < items->len; i++) {
		OP_AUTO(op_buffer_deinit) struct op_buffer item = { 0 };

		for (const char *at = items->items[i]; *at; at++)
			op_buffer_printf(&item, *at == ',' ? "\\%c" : "%c", *at);
		put_word(json, option, op_buffer_text(&item));
		json->out->failed |= item.failed;
	}
}

/* Write the words with which opreport selects the same samples. */
static void put_selection(struct op_json *json, const struct op_report_options *options)
{
	const struct op_profile_options *profile = &options->profile;

	op_json_begin_array(json, "selection");
	if (options->session_dir)
		put_word(json, "--session-dir=", options->session_dir);
	put_words(json, "--focus=", &profile->focus);
	put_words(json, "--ignore=", &profile->ignore);
	put_list_items(json, "--include-symbols=", &profile->included_symbols);
	put_list_items(json, "--exclude-symbols=", &profile->excluded_symbols);
	if (profile->exclude_dependent)
		put_word(json, "--exclude-dependent", "");
	if (profile->frames != OP_FRAMES_ALL)
		put_word(json,
			 "--frames=", profile->frames == OP_FRAMES_NATIVE ? "native" : "runtime");
	put_words(json, "", options->words);
	if (!options->words->len)
		put_word(json, "session:current", "");
	op_json_end_array(json);
}

static void put_recording(struct op_json *json, const struct op_profile *profile)
{
	static const char *const labels[][2] = {
		{ "host", OP_RUN_HOST },	   { "arch", OP_RUN_ARCH },
		{ "kernel", OP_RUN_KERNEL },	   { "cpu_name", OP_RUN_CPU_NAME },
		{ "cpu_count", OP_RUN_CPU_COUNT }, { "backend", OP_RUN_BACKEND },
		{ "cgroups", OP_RUN_CGROUPS },
	};

	op_json_begin_object(json, NULL);
	for (size_t i = 0; i < OP_COUNT_OF(labels); i++)
		put_string(json, labels[i][0], op_profile_run_label(profile, labels[i][1]));
	op_json_uint(json, "busy_ns", profile->machine.busy_ns);
	op_json_uint(json, "idle_ns", profile->machine.idle_ns);
	op_json_uint(json, "steal_ns", profile->machine.steal_ns);
	op_json_uint(json, "duration_ns", profile->duration_ns);
	op_json_uint(json, "windows", profile->window_count);
	op_json_int(json, "start_ms", profile->start / 1000000);
	op_json_int(json, "end_ms", profile->end / 1000000);
	op_json_end_object(json);
}

static void put_dropped(struct op_json *json, const char *key, const struct op_accounting *all)
{
	op_json_begin_array(json, key);
	for (size_t i = 0; i < all->dropped.len; i++) {
		op_json_begin_array(json, NULL);
		op_json_string(json, NULL, all->dropped.items[i].reason);
		op_json_uint(json, NULL, all->dropped.items[i].count);
		op_json_end_array(json);
	}
	op_json_end_array(json);
}

static void put_accounting(struct op_json *json, const struct op_profile_event *event)
{
	op_json_begin_object(json, NULL);
	op_json_uint(json, "period", op_event_period(event));
	op_json_uint(json, "weight", event->total.weight);
	for (const struct op_accounting_field *field = op_accounting_fields; field->key; field++) {
		if (field->by_reason)
			put_dropped(json, field->key, &event->accounting);
		else if (field->label)
			op_json_uint(json, field->key,
				     op_accounting_value(&event->accounting, field));
	}
	op_json_end_object(json);
}

static bool has_samples_of(const struct op_profile *profile, const struct op_dated_range *window,
			   const struct op_profile_event *event)
{
	const struct op_profile_run *run =
		op_dict_find(&profile->runs, &window->range.run, sizeof(window->range.run));

	for (size_t i = 0; !window->expired && i < run->event_count; i++) {
		if (run->events[i].merged == event)
			return true;
	}
	return false;
}

/* Write the stretches of time in which no sample of @event means that nothing happened. */
static bool put_recorded(struct op_json *json, const struct op_profile *profile,
			 const struct op_profile_event *event)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct op_time_slice) windows = { 0 };

	for (size_t i = 0; i < profile->time_series.windows.len; i++) {
		const struct op_dated_range *window = &profile->time_series.windows.items[i];

		if (has_samples_of(profile, window, event) &&
		    !op_array_push(&windows, op_time_slice_of(window)))
			return false;
	}
	op_array_sort(&windows, op_time_slice_compare);
	op_json_begin_array(json, "recorded");
	for (size_t i = 0; i < windows.len;) {
		struct op_time_slice stretch = windows.items[i];

		for (; i < windows.len && windows.items[i].start_ms < stretch.end_ms + LEAST_GAP_MS;
		     i++)
			stretch.end_ms = OP_MAX(stretch.end_ms, windows.items[i].end_ms);
		op_json_begin_object(json, NULL);
		op_json_int(json, "start", stretch.start_ms);
		op_json_int(json, "end", stretch.end_ms);
		op_json_end_object(json);
	}
	op_json_end_array(json);
	return true;
}

static bool put_event(struct op_json *json, const struct export_job *job,
		      const struct op_profile_event *event)
{
	const struct op_profile_event *old = export_old_event(job, event);

	op_json_newline(json, 0);
	op_json_begin_object(json, NULL);
	put_string(json, "key", event->about.key);
	put_string(json, "description", event->about.description);
	put_string(json, "unit", event->about.unit);
	op_json_bool(json, "waiting", op_event_is_waiting(event));
	op_json_begin_array(json, "accounts");
	if (old)
		put_accounting(json, old);
	put_accounting(json, event);
	op_json_end_array(json);
	if (!put_recorded(json, job->profile, event))
		return false;
	op_json_end_object(json);
	return true;
}

bool html_put_facts(const struct export_job *job, struct op_json *json)
{
	const struct op_profile *profile = job->profile;

	put_string(json, "version", PACKAGE_VERSION);
	put_selection(json, job->options);
	put_string(json, "roots", op_owner_word(job->options->profile.by ?: OP_OWNER_PROGRAM));
	op_json_uint(json, "main_event", export_event_index(profile, job->main_event));
	op_json_bool(json, "unequal_lengths",
		     job->old && op_have_unequal_lengths(job->old->profile, profile));
	op_json_begin_array(json, "recordings");
	if (job->old)
		put_recording(json, job->old->profile);
	put_recording(json, profile);
	op_json_end_array(json);
	op_json_begin_array(json, "events");
	for (size_t i = 0; i < profile->events.len; i++) {
		if (!put_event(json, job, profile->events.items[i]))
			return false;
	}
	op_json_end_array(json);
	return true;
}
