// SPDX-License-Identifier: GPL-2.0-or-later
/* Callgrind's text format, version 1, for KCachegrind and callgrind_annotate. */
#include <ctype.h>
#include <inttypes.h>

#include "libutil/escape.h"
#include "opexport/formats/callgrind_costs.h"
#include "opexport/formats/formats.h"

#define UNKNOWN "???"

struct writer {
	const struct export_job *job;
	struct op_buffer *out;
	struct callgrind_costs costs;
	struct op_dict taken; /* each function's file, a NUL and its name; and the columns' names */
	struct op_dict images, files, functions; /* the names that have been given a number */
	const char *file; /* of the last line written */
};

static void writer_deinit(struct writer *w)
{
	callgrind_costs_deinit(&w->costs);
	op_dict_deinit(&w->taken);
	op_dict_deinit(&w->images);
	op_dict_deinit(&w->files);
	op_dict_deinit(&w->functions);
}

/*
 * Returns the name that begins at @start in @key. If @key has been used before, a number between
 * @before and @after is appended to make it unique.
 */
static const char *make_unique(struct writer *w, struct op_buffer *key, size_t start,
			       const char *before, const char *after)
{
	size_t len = key->len;
	uint32_t *repeats = NULL;

	for (bool added = false; !key->failed;) {
		uint32_t *found = op_dict_add(&w->taken, key->data, key->len, &added);

		if (!found || added)
			return found ? op_dict_entry_of(found)->key + start : NULL;
		repeats = repeats ?: found;
		key->len = len;
		op_buffer_printf(key, "%s%" PRIu32 "%s", before, ++*repeats + 1, after);
	}
	return NULL;
}

static int compare_claims(const void *left, const void *right)
{
	const struct callgrind_function *a = *(struct callgrind_function *const *)left;
	const struct callgrind_function *b = *(struct callgrind_function *const *)right;

	return OP_COMPARE(a->inlined, b->inlined)	  ?:
		       OP_COMPARE(b->samples, a->samples) ?:
							    OP_COMPARE(a, b);
}

/*
 * Give functions unique names. callgrind_annotate identifies a function by file and name alone, and
 * would add up two that share both.
 */
static bool make_names_unique(struct writer *w)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer key = { 0 };
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct callgrind_function *) order = { 0 };

	for (size_t i = 0; i < w->costs.functions.len; i++) {
		if (!op_array_push(&order, &w->costs.functions.items[i]))
			return false;
	}
	op_array_sort(&order, compare_claims);
	for (size_t i = 0; i < order.len; i++) {
		struct callgrind_function *function = order.items[i];

		key.len = 0;
		op_buffer_add_string(&key, function->source.file ?: UNKNOWN);
		size_t start = key.len;

		op_buffer_add(&key, function->name, strlen(function->name));
		function->name = make_unique(w, &key, start, " [", "]");
		if (!function->name)
			return false;
	}
	return true;
}

/*
 * Append @name, escaping a leading space, which readers would trim. A leading "(1)" is safe, since
 * the name's own number is always written before it.
 */
static void add_name(struct op_buffer *out, const char *name)
{
	if (*name == ' ') {
		op_buffer_printf(out, "\\x20");
		name++;
	}
	op_escape_text(out, name);
	if (!out->failed && out->data[out->len - 1] == ' ') {
		out->len--;
		op_buffer_printf(out, "\\x20");
	}
}

static void write_name(struct writer *w, const char *tag, struct op_dict *known, const char *name)
{
	bool added;

	name = name && *name ? name : UNKNOWN;
	const void *entry = op_dict_add(known, name, strlen(name), &added);

	if (!entry) {
		w->out->failed = true;
		return;
	}
	op_buffer_printf(w->out, "%s=(%" PRIu32 ")%s", tag, op_dict_entry_of(entry)->index + 1,
			 added ? " " : "");
	if (added)
		add_name(w->out, name);
	op_buffer_add(w->out, "\n", 1);
}

/* Turn an event's @key into a column name, which the format requires to be an identifier. */
static const char *column_name(struct writer *w, const char *key, const char *suffix)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	if (!isalpha((unsigned char)*key))
		op_buffer_add(&name, "E", 1);
	for (; *key; key++)
		op_buffer_add(&name, isalnum((unsigned char)*key) ? key : "_", 1);
	op_buffer_printf(&name, "%s", suffix);
	return make_unique(w, &name, 0, "_", "");
}

static void write_columns(struct writer *w)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer names = { 0 };

	for (size_t i = 0; i < 2 * w->job->profile->events.len; i++) {
		const struct op_profile_event *event = export_event_at(w->job, i / 2);
		bool time = export_has_time_unit(event), weight = i % 2;
		const char *name = column_name(w, event->about.key,
					       !weight ? "" :
					       time    ? "_ns" :
							 "_events");

		names.failed |= !name;
		op_buffer_printf(&names, " %s", name ?: "");
		op_buffer_printf(w->out, "event: %s : ", name ?: "");
		op_escape_text(w->out, event->about.key);
		op_buffer_printf(w->out, " %s\n",
				 !weight ? "samples" :
				 time	 ? "time (ns)" :
					   "events");
	}
	op_buffer_printf(w->out, "events:%s\n", op_buffer_text(&names));
	w->out->failed |= names.failed;
}

static void write_totals(struct writer *w, const char *tag)
{
	op_buffer_printf(w->out, "%s:", tag);
	for (size_t i = 0; i < w->job->profile->events.len; i++) {
		struct op_tally total = export_event_at(w->job, i)->total;

		op_buffer_printf(w->out, " %" PRIu64 " %" PRIu64, total.count, total.weight);
	}
	op_buffer_add(w->out, "\n", 1);
}

static const char *meaning_of_calls(const struct op_call_tree *tree)
{
	for (size_t i = 0; i < tree->arcs.len; i++) {
		if (tree->arcs.items[i].kind == OP_GRAPH_ARC_CALLS)
			return "calls from a gmon.out were counted, and have no cost; any others are samples";
	}
	return "how often a call was seen in the sampled stacks, not how often it was made";
}

static void write_header(struct writer *w)
{
	const struct op_image_ref *app = export_busiest_program(w->job->profile);

	op_buffer_printf(w->out,
			 "# callgrind format\nversion: 1\ncreator: %s\ncmd: ", PACKAGE_STRING);
	add_name(w->out, *app->path ? app->path : UNKNOWN);
	for (size_t i = 0; i < w->job->tree.roots.len; i++) {
		if (w->job->tree.roots.items[i].app != app) {
			op_buffer_printf(w->out, " and others");
			break;
		}
	}
	op_buffer_printf(w->out, "\ndesc: Call counts: %s\npositions: instr line\n",
			 meaning_of_calls(&w->job->tree));
	write_columns(w);
	write_totals(w, "summary");
}

static void start_function(struct writer *w, const struct callgrind_function *function)
{
	op_buffer_add(w->out, "\n", 1);
	write_name(w, "ob", &w->images, function->image);
	write_name(w, "fl", &w->files, function->source.file);
	write_name(w, "fn", &w->functions, function->name);
	w->file = function->source.file;
}

static void write_position(struct writer *w, const struct callgrind_site *site)
{
	op_buffer_printf(w->out, "0x%" PRIx64 " %" PRIuPTR, site->address, site->line);
}

static void write_call(struct writer *w, const struct callgrind_function *caller,
		       const struct callgrind_cost *cost)
{
	const struct callgrind_function *callee = &w->costs.functions.items[cost->site.callee];

	/* callgrind_annotate shows a call only on a line that has a cost of its own, even zero. */
	write_position(w, &cost->site);
	op_buffer_printf(w->out, " 0\n");
	if (callee->image != caller->image)
		write_name(w, "cob", &w->images, callee->image);
	if (callee->source.file != w->file || w->file != caller->source.file)
		write_name(w, "cfi", &w->files, callee->source.file);
	write_name(w, "cfn", &w->functions, callee->name);
	op_buffer_printf(w->out, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n", cost->calls,
			 callee->address, callee->source.line);
}

static void write_cost(struct writer *w, const struct callgrind_cost *cost)
{
	const struct callgrind_function *function = &w->costs.functions.items[cost->site.function];
	const char *file = cost->site.file ?: function->source.file;

	if (file != w->file)
		write_name(w, file == function->source.file ? "fe" : "fi", &w->files, file);
	w->file = file;
	if (cost->site.callee != OP_CALL_NONE)
		write_call(w, function, cost);
	write_position(w, &cost->site);
	for (size_t i = 0; i < w->job->profile->events.len; i++) {
		struct op_tally tally = cost->tallies[export_event_index(
			w->job->profile, export_event_at(w->job, i))];

		op_buffer_printf(w->out, " %" PRIu64 " %" PRIu64, tally.count, tally.weight);
	}
	op_buffer_add(w->out, "\n", 1);
}

static int write_callgrind(struct export_job *job, struct op_error *err)
{
	OP_AUTO(writer_deinit)
	struct writer w = { .job = job,
			    .out = &job->out.text,
			    .taken.value_size = sizeof(uint32_t) };

	if (!callgrind_costs_gather(&job->tree, &w.costs) || !make_names_unique(&w))
		return op_fail_memory(err);
	write_header(&w);
	for (size_t i = 0; i < w.costs.sorted.len && op_output_continue(&job->out); i++) {
		const struct callgrind_cost *cost = w.costs.sorted.items[i];

		if (!i || w.costs.sorted.items[i - 1]->site.function != cost->site.function)
			start_function(&w, &w.costs.functions.items[cost->site.function]);
		write_cost(&w, cost);
	}
	op_buffer_add(w.out, "\n", 1);
	write_totals(&w, "totals");
	return w.out->failed ? op_fail_memory(err) : 0;
}

/* formats.h declares this. */
const struct format callgrind_format = { .name = "callgrind",
					 .suffixes = (const char *const[]){ ".callgrind",
									    "callgrind.out", NULL },
					 .lines = true,
					 .write = write_callgrind };
