// SPDX-License-Identifier: GPL-2.0-or-later
/* One self-contained page: the files of opexport/page, with the profile as JSON inside. */
#include <inttypes.h>

#include "libutil/escape.h"
#include "opexport/html_tree.h"

#define PROFILE_MARK "@PROFILE@"

static const unsigned char page[] = {
#include "opexport/page.inc"
	0
};

/* These two add a member with a comma after it. */

static void put_string(struct op_buffer *text, const char *key, const char *value)
{
	op_buffer_printf(text, "\"%s\":", key);
	op_escape_json(text, value ?: "");
	op_buffer_printf(text, ",");
}

static void put_number(struct op_buffer *text, const char *key, uint64_t value)
{
	op_buffer_printf(text, "\"%s\":%" PRIu64 ",", key, value);
}

static void put_circumstances(struct op_buffer *text, const struct op_profile *profile)
{
	static const char *const labels[][2] = {
		{ "host", OP_RUN_HOST },	   { "arch", OP_RUN_ARCH },
		{ "kernel", OP_RUN_KERNEL },	   { "cpu_name", OP_RUN_CPU_NAME },
		{ "cpu_count", OP_RUN_CPU_COUNT }, { "backend", OP_RUN_BACKEND },
	};

	put_string(text, "version", PACKAGE_VERSION);
	op_buffer_printf(text, "\"machine\":{");
	for (size_t i = 0; i < OP_COUNT_OF(labels); i++)
		put_string(text, labels[i][0], op_profile_run_label(profile, labels[i][1]));
	put_number(text, "busy_ns", profile->machine.busy_ns);
	put_number(text, "idle_ns", profile->machine.idle_ns);
	op_buffer_printf(text, "\"steal_ns\":%" PRIu64 "},\"span\":{", profile->machine.steal_ns);
	put_number(text, "duration_ns", profile->duration_ns);
	put_number(text, "windows", profile->window_count);
	op_buffer_printf(text, "\"start_ms\":%" PRId64 ",\"end_ms\":%" PRId64 "},",
			 profile->start / 1000000, profile->end / 1000000);
}

static void put_accounting(struct op_buffer *text, const struct op_accounting *all)
{
	const struct op_drop counts[] = {
		{ "taken", all->taken },
		{ "stored", all->stored },
		{ "idle", all->idle },
		{ "lost", all->lost },
		{ "throttled", all->throttled },
		{ "shown", all->shown },
		{ "filtered", all->filtered },
		{ "expired", all->expired },
		{ "damaged", all->damaged },
		{ "whole_stacks", all->whole_stacks },
		{ "cut_stacks", all->cut_stacks },
	};

	op_buffer_printf(text, "\"accounting\":{");
	for (size_t i = 0; i < OP_COUNT_OF(counts); i++)
		put_number(text, counts[i].reason, counts[i].count);
	op_buffer_printf(text, "\"dropped\":[");
	for (size_t i = 0; i < all->dropped.len; i++) {
		op_buffer_printf(text, "%s[", i ? "," : "");
		op_escape_json(text, all->dropped.items[i].reason);
		op_buffer_printf(text, ",%" PRIu64 "]", all->dropped.items[i].count);
	}
	op_buffer_printf(text, "]},");
}

static void put_series(struct op_buffer *text, const struct op_timeline_series *series,
		       size_t columns)
{
	op_buffer_printf(text, "{");
	if (series->app)
		put_string(text, "app", series->app);
	op_buffer_printf(text, "\"samples\":[");
	for (size_t i = 0; i < columns; i++)
		op_buffer_printf(text, "%s%" PRIu64, i ? "," : "", series->columns[i].count);
	op_buffer_printf(text, "],\"weights\":[");
	for (size_t i = 0; i < columns; i++)
		op_buffer_printf(text, "%s%" PRIu64, i ? "," : "", series->columns[i].weight);
	op_buffer_printf(text, "]}");
}

static void put_timeline(struct op_buffer *text, const struct op_timeline *timeline)
{
	op_buffer_printf(text, "\"timeline\":{\"edges_ms\":[");
	for (size_t i = 0; i <= timeline->column_count; i++)
		op_buffer_printf(text, "%s%" PRId64, i ? "," : "", timeline->edges_ms[i]);
	op_buffer_printf(text, "],\"series\":[");
	for (size_t i = 0; i < timeline->series_count; i++) {
		op_buffer_printf(text, "%s", i ? "," : "");
		put_series(text, &timeline->series[i], timeline->column_count);
	}
	op_buffer_printf(text, "]},");
}

static int put_event(struct html_tree *tree, const struct op_profile_event *event,
		     struct op_error *err)
{
	struct op_buffer *text = &tree->job->out.text;
	struct op_timeline timeline;

	OP_TRY(op_timeline_build(&tree->job->profile->time_series, event, err, &timeline));
	op_buffer_printf(text, "\n{");
	put_string(text, "key", event->about.key);
	put_string(text, "description", event->about.description);
	put_string(text, "unit", event->about.unit);
	put_number(text, "period", op_event_period(event));
	put_number(text, "weight", event->total.weight);
	put_accounting(text, &event->accounting);
	put_timeline(text, &timeline);
	if (!html_tree_put_nodes(tree, event))
		return op_fail_memory(err);
	op_buffer_printf(text, "}");
	return 0;
}

static int write_html(struct export_job *job, struct op_error *err)
{
	OP_AUTO(html_tree_deinit) struct html_tree tree = { .job = job };
	const struct op_profile *profile = job->profile;
	const char *head = (const char *)page, *mark = strstr(head, PROFILE_MARK);
	struct op_buffer *text = &job->out.text;

	op_buffer_add(text, head, (size_t)(mark - head));
	op_buffer_printf(text, "{");
	put_circumstances(text, profile);
	op_buffer_printf(text, "\"events\":[");
	for (size_t i = 0; i < profile->events.len; i++) {
		op_buffer_printf(text, "%s", i ? "," : "");
		OP_TRY(put_event(&tree, profile->events.items[i], err));
	}
	op_buffer_printf(text, "],\n");
	if (!html_tree_put_functions(&tree))
		return op_fail_memory(err);
	op_buffer_printf(text, "}%s", mark + strlen(PROFILE_MARK));
	return 0;
}

const struct format html_format = { .name = "html", .timeline = true, .write = write_html };
