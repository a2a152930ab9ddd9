// SPDX-License-Identifier: GPL-2.0-or-later
/* Error messages that say why a profile shows no samples. profile.h declares the functions. */
#include <strings.h>

#include "libprofile/model/profile.h"
#include "libutil/buffer.h"

static const char *join(struct op_buffer *text, const op_strings *words)
{
	for (size_t i = 0; i < words->len; i++)
		op_buffer_printf(text, "%s%s", i ? ", " : "", words->items[i]);
	return op_buffer_text(text);
}

static bool any_in_both(const op_strings *a, const op_strings *b)
{
	for (size_t i = 0; i < a->len; i++) {
		for (size_t j = 0; j < b->len; j++) {
			if (!strcasecmp(a->items[i], b->items[j]))
				return true;
		}
	}
	return false;
}

static int fail_no_event(const struct op_profile *profile, const struct op_spec *spec,
			 struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer wanted = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer recorded = { 0 };

	join(&recorded, &profile->recorded_events);
	if (spec->events.len && !any_in_both(&spec->events, &profile->recorded_events))
		return op_hint(err,
			       op_fail(err, ENODATA, "no event %s here; recorded: %s",
				       join(&wanted, &spec->events), op_buffer_text(&recorded)),
			       "Name one of those, or leave out event:.");
	return op_hint(err,
		       op_fail(err, ENODATA,
			       "no event here has that count and unit mask; recorded: %s",
			       op_buffer_text(&recorded)),
		       "Leave out count: and unit-mask: to see the values that were used.");
}

/* Give @advice as the hint, after any suggestion for the filter's @name. */
static int suggest_names(const struct op_profile *profile, const char *name, const char *advice,
			 struct op_error *err)
{
	for (size_t i = 0; i < profile->patterns.len; i++) {
		const struct op_symbol_pattern *pattern = &profile->patterns.items[i];

		if (pattern->text == name && pattern->suggestion && pattern->suggestion[0])
			return op_hint(err, -ENODATA, "%s %s", pattern->suggestion, advice);
	}
	return op_hint(err, -ENODATA, "%s", advice);
}

static int fail_missed_focus(const struct op_profile *profile, struct op_error *err)
{
	op_error_set(err, 0, "no selected sample ran in or below %s", profile->missed_focus);
	return suggest_names(profile, profile->missed_focus,
			     "Run opreport --inclusive without --focus to see the functions.", err);
}

static int fail_missed_symbol(const struct op_profile *profile, struct op_error *err)
{
	const char *name = profile->missed_symbol;
	const bool was_split = strchr(name, '(') && !strchr(name, ')');

	op_error_set(err, 0, "no selected sample is in a function called %s", name);
	return suggest_names(
		profile, name,
		was_split ?
			"A comma ends a name. Write \\, inside one, or leave out the parameters." :
			"opreport -l lists them. For a caller or an inlined function, use --focus.",
		err);
}

/* Return the first of @globs that is a plain file name with no directory, or NULL. */
static const char *find_base_name(const op_strings *globs)
{
	for (size_t i = 0; i < globs->len; i++) {
		if (!strpbrk(globs->items[i], "/*?[") && strcmp(globs->items[i], "vmlinux") != 0)
			return globs->items[i];
	}
	return NULL;
}

static int fail_filtered(const struct op_profile *profile, const struct op_spec *spec,
			 struct op_error *err)
{
	const op_strings *wanted[OP_AXIS_COUNT] = { [OP_AXIS_TGID] = &spec->tgids,
						    [OP_AXIS_TID] = &spec->tids,
						    [OP_AXIS_CPU] = &spec->cpus,
						    [OP_AXIS_CGROUP] = &spec->cgroups,
						    [OP_AXIS_STATE] = &spec->states };

	for (int axis = 0; axis < OP_AXIS_COUNT; axis++) {
		const bool of_threads = axis == OP_AXIS_TGID || axis == OP_AXIS_TID;
		const char *unit = of_threads ? "thread" : op_axes[axis].label;

		if (!wanted[axis]->len || profile->recorded_axes[axis] ||
		    !strcmp(wanted[axis]->items[0], "all"))
			continue;
		if (axis == OP_AXIS_CGROUP)
			return op_fail_without_owners(OP_OWNER_CGROUP, err);
		op_error_set(err, 0,
			     "%s: matches nothing, since the samples were not separated by %s",
			     op_axes[axis].label, unit);
		if (axis == OP_AXIS_STATE)
			return op_hint(err, -ENODATA, "Only OFF_CPU samples have a state.");
		return op_hint(err, -ENODATA,
			       "Record with opcontrol --separate=%s or operf --separate-%s.", unit,
			       unit);
	}
	if (spec->threads.len && !profile->recorded_thread_names)
		return op_fail_without_owners(OP_OWNER_THREAD, err);
	if (profile->missed_cost.word)
		return op_hint(
			err,
			op_fail(err, ENODATA,
				"no samples match: all those of %s are in libraries or the kernel",
				profile->missed_cost.word),
			"Write program:%s to include those.", profile->missed_cost.word);
	const char *tag = find_base_name(&spec->apps) ? "image" : "lib-image";
	const char *glob = find_base_name(&spec->apps) ?: find_base_name(&spec->images);

	if (glob)
		return op_hint(err, op_fail(err, ENODATA, "no samples match %s:%s", tag, glob),
			       "%s: takes a whole path. Write %s alone, or %s:*/%s.", tag, glob,
			       tag, glob);
	if (spec->regions.len)
		return op_hint(
			err,
			op_fail(err, ENODATA,
				"no samples that match were taken in a region called %s",
				spec->regions.items[0]),
			"Check the name. Regions are marked with opsample.h, and recorded by operf COMMAND.");
	op_error_set(err, 0, "no samples match: the specification and filters leave out all %s",
		     op_format_count(profile->accounting.filtered).text);
	if (spec->programs.len)
		return op_hint(
			err, -ENODATA,
			"Run opreport --by=program without them to see the programs. A script is not one: select it with thread:.");
	if (spec->threads.len || spec->cgroups.len)
		return op_hint(err, -ENODATA, "Run opreport --by=%s without them to see the names.",
			       spec->threads.len ? "thread" : "cgroup");
	return op_hint(
		err, -ENODATA,
		"Run opreport -f without them to see the images, and opreport -l for the symbols.");
}

static int fail_none_stored(const struct op_profile *profile, struct op_error *err)
{
	const struct op_accounting *all = &profile->accounting;
	const char *cgroups = op_profile_run_label(profile, OP_RUN_CGROUPS);
	const struct op_drop *most = NULL;

	for (size_t i = 0; i < all->dropped.len; i++) {
		if (all->dropped.items[i].count > (most ? most->count : 0))
			most = &all->dropped.items[i];
	}
	op_error_set(err, 0, "no samples were stored: %s taken, %s idle, %s dropped",
		     op_format_count(all->taken).text, op_format_count(all->idle).text,
		     op_format_count(op_accounting_dropped(all)).text);
	if (most)
		return op_hint(
			err, -ENODATA,
			"Most were dropped as %s: check the options that they were recorded with.",
			most->reason);
	if (cgroups)
		return op_hint(err, -ENODATA,
			       "Check that the work ran in the cgroups that were sampled: %s",
			       cgroups);
	return op_hint(err, -ENODATA, "Record for longer, or while there is more to do.");
}

int op_profile_require_samples(const struct op_profile *profile, const struct op_spec *spec,
			       struct op_error *err)
{
	const struct op_accounting *all = &profile->accounting;

	if (all->shown)
		return 0;
	if (!profile->window_count && spec->hosts.len)
		return op_hint(err, op_fail(err, ENODATA, "no samples from that host"),
			       "Run opreport --stats without host: to see what was recorded.");
	if (!profile->window_count && op_span_is_bounded(spec->span))
		return op_fail_empty_span(&profile->extent, err);
	if (!profile->events.len && profile->recorded_events.len)
		return fail_no_event(profile, spec, err);
	if (profile->missed_focus)
		return fail_missed_focus(profile, err);
	if (profile->missed_symbol)
		return fail_missed_symbol(profile, err);
	if (all->filtered)
		return fail_filtered(profile, spec, err);
	if (all->unaccounted)
		return op_hint(err,
			       op_fail(err, ENODATA, "no samples are left: %s are unaccounted for",
				       op_format_count(all->unaccounted).text),
			       "Choose another session or span of time, or record again.");
	if (all->stored)
		return op_hint(err,
			       op_fail(err, ENODATA, "no samples are left: %s expired, %s damaged",
				       op_format_count(all->expired).text,
				       op_format_count(all->damaged).text),
			       "Choose another session or span of time, or record again.");
	return fail_none_stored(profile, err);
}

int op_fail_without_stacks(const char *option, struct op_error *err)
{
	return op_hint(err,
		       op_fail(err, ENODATA,
			       "%s needs call stacks, and the selected samples have none", option),
		       "Record with operf -g or opcontrol --callgraph=DEPTH.");
}

int op_fail_without_owners(enum op_owner_kind kind, struct op_error *err)
{
	return op_hint(
		err,
		op_fail(err, ENODATA, "these samples do not say which %s they were taken in",
			op_owner_word(kind)),
		"They were imported, or recorded by an earlier release%s. Record again with operf or opcontrol.",
		kind == OP_OWNER_CGROUP ? " or with no cgroups mounted" : "");
}

int op_profile_require_owners(const struct op_profile *profile, struct op_error *err)
{
	if (!profile->owners.kind || !profile->buckets.len)
		return 0;
	for (size_t i = 0; i < profile->buckets.len; i++) {
		if (strcmp(profile->buckets.items[i]->key.owner->name, OP_OWNER_NOT_RECORDED) != 0)
			return 0;
	}
	return op_fail_without_owners(profile->owners.kind, err);
}
