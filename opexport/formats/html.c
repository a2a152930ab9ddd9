// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The html format: one self-contained page, made of the files of opexport/page with the profile as
 * JSON inside.
 */
#include "libcli/accounting_fields.h"
#include "opexport/formats/formats.h"
#include "opexport/formats/html_tree.h"

#define PROFILE_MARK "@PROFILE@"

static const unsigned char page[] = {
#include "opexport/formats/page.inc"
	0
};

/* The page's scripts expect a string everywhere, so a missing one is written as "". */
static void put_string(struct op_json *json, const char *key, const char *value)
{
	op_json_string(json, key, value ?: "");
}

static void put_machine_and_span(struct op_json *json, const struct op_profile *profile)
{
	static const char *const labels[][2] = {
		{ "host", OP_RUN_HOST },	   { "arch", OP_RUN_ARCH },
		{ "kernel", OP_RUN_KERNEL },	   { "cpu_name", OP_RUN_CPU_NAME },
		{ "cpu_count", OP_RUN_CPU_COUNT }, { "backend", OP_RUN_BACKEND },
	};

	put_string(json, "version", PACKAGE_VERSION);
	op_json_begin_object(json, "machine");
	for (size_t i = 0; i < OP_COUNT_OF(labels); i++)
		put_string(json, labels[i][0], op_profile_run_label(profile, labels[i][1]));
	op_json_uint(json, "busy_ns", profile->machine.busy_ns);
	op_json_uint(json, "idle_ns", profile->machine.idle_ns);
	op_json_uint(json, "steal_ns", profile->machine.steal_ns);
	op_json_end_object(json);
	op_json_begin_object(json, "span");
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

static void put_accounting(struct op_json *json, const struct op_accounting *all)
{
	op_json_begin_object(json, "accounting");
	for (const struct op_accounting_field *field = op_accounting_fields; field->key; field++) {
		if (field->by_reason)
			put_dropped(json, field->key, all);
		else if (field->label)
			op_json_uint(json, field->key, op_accounting_value(all, field));
	}
	op_json_end_object(json);
}

static void put_series(struct op_json *json, const struct op_timeline_series *series,
		       size_t columns)
{
	op_json_begin_object(json, NULL);
	if (series->app)
		put_string(json, "app", series->app);
	op_json_begin_array(json, "samples");
	for (size_t i = 0; i < columns; i++)
		op_json_uint(json, NULL, series->columns[i].count);
	op_json_end_array(json);
	op_json_begin_array(json, "weights");
	for (size_t i = 0; i < columns; i++)
		op_json_uint(json, NULL, series->columns[i].weight);
	op_json_end_array(json);
	op_json_end_object(json);
}

static void put_timeline(struct op_json *json, const struct op_timeline *timeline)
{
	op_json_begin_object(json, "timeline");
	op_json_begin_array(json, "edges_ms");
	for (size_t i = 0; i <= timeline->column_count; i++)
		op_json_int(json, NULL, timeline->edges_ms[i]);
	op_json_end_array(json);
	op_json_begin_array(json, "series");
	for (size_t i = 0; i < timeline->series_count; i++)
		put_series(json, &timeline->series[i], timeline->column_count);
	op_json_end_array(json);
	op_json_end_object(json);
}

static int put_event(struct html_tree *tree, const struct op_profile_event *event,
		     struct op_error *err)
{
	struct op_json *json = tree->json;
	struct op_timeline timeline;

	OP_TRY(op_timeline_build(&tree->job->profile->time_series, event, err, &timeline));
	op_json_newline(json, 0);
	op_json_begin_object(json, NULL);
	put_string(json, "key", event->about.key);
	put_string(json, "description", event->about.description);
	put_string(json, "unit", event->about.unit);
	op_json_uint(json, "period", op_event_period(event));
	op_json_uint(json, "weight", event->total.weight);
	put_accounting(json, &event->accounting);
	put_timeline(json, &timeline);
	if (!html_tree_put_nodes(tree, event))
		return op_fail_memory(err);
	op_json_end_object(json);
	return 0;
}

static int put_profile(struct export_job *job, struct op_json *json, struct op_error *err)
{
	OP_AUTO(html_tree_deinit) struct html_tree tree = { .job = job, .json = json };
	const struct op_profile *profile = job->profile;

	op_json_begin_object(json, NULL);
	put_machine_and_span(json, profile);
	op_json_begin_array(json, "events");
	for (size_t i = 0; i < profile->events.len; i++)
		OP_TRY(put_event(&tree, profile->events.items[i], err));
	op_json_end_array(json);
	if (!html_tree_put_functions(&tree))
		return op_fail_memory(err);
	op_json_end_object(json);
	return 0;
}

static int write_html(struct export_job *job, struct op_error *err)
{
	struct op_json json = { .out = &job->out.text, .compact = true };
	const char *head = (const char *)page, *mark = strstr(head, PROFILE_MARK);

	op_buffer_add(&job->out.text, head, (size_t)(mark - head));
	OP_TRY(put_profile(job, &json, err));
	op_output_add(&job->out, mark + strlen(PROFILE_MARK));
	return 0;
}

/* formats.h declares this. */
const struct format html_format = { .name = "html",
				    .suffixes = (const char *const[]){ ".html", ".htm", NULL },
				    .timeline = true,
				    .write = write_html };
