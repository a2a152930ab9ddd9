// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/job/export.h"

#include <unistd.h>

#include "opexport/job/sides.h"

static void export_deinit(struct export_job *job)
{
	op_call_tree_deinit(&job->tree);
	op_pairing_deinit(&job->pairing);
	op_output_abandon(&job->out);
}

static bool counts_running_time(const struct op_profile_event *event)
{
	return !strcmp(event->about.name, "TIMER") || !strcmp(event->about.name, "CYCLES");
}

/* Choose CYCLES or TIMER if the profile has one, and otherwise the first event with samples. */
static const struct op_profile_event *choose_event(const struct export_job *job,
						   const struct format *format)
{
	const struct op_profile *profile = job->profile;
	const struct op_profile_event *chosen = NULL;
	size_t candidates = 0;

	for (size_t i = 0; i < profile->events.len; i++) {
		const struct op_profile_event *event = profile->events.items[i];
		const struct op_profile_event *old = export_old_event(job, event);

		if (!event->total.count && !(old && old->total.count))
			continue;
		candidates++;
		if (!chosen || (counts_running_time(event) && !counts_running_time(chosen)))
			chosen = event;
	}
	if (candidates > 1 && format->one_event)
		op_notify(job->options->profile.notices, "Add event:NAME to export another.",
			  "the %s format holds one event, so only %s is exported", format->name,
			  chosen->about.key);
	return chosen;
}

static void request_what_format_needs(const struct format *format, bool comparing,
				      struct op_profile_options *profile)
{
	profile->detail = OP_DETAIL_STACKS;
	profile->contexts = profile->lines_are_optional = format->explorable;
	profile->timeline = format->explorable && !comparing;
	/* Finding an inlined call takes the build's debug information, and the old one is often
	 * gone. */
	profile->no_inlined_calls |= comparing;
	profile->split_every_axis = profile->regions = format->labels;
	for (int axis = 0; axis < OP_AXIS_COUNT && !format->labels; axis++)
		profile->merge.axes[axis] = true;
	if (format->addresses)
		profile->frames = OP_FRAMES_NATIVE;
}

static int load_alone(struct op_report_options *options, struct op_error *err,
		      struct op_profile **ret)
{
	OP_TRY(op_report_load(options, 0, err, ret));
	OP_TRY(op_profile_require_samples(*ret, &options->specs.sides[0], err));
	OP_TRY(op_profile_require_owners(*ret, err));
	op_report_print_caveats(*ret);
	op_report_print_stack_caveats(*ret);
	return 0;
}

static int build_tree(struct export_job *job, const struct format *format, bool lines,
		      struct op_error *err)
{
	job->event = format->one_event ? job->main_event : NULL;

	const struct op_call_tree_options shape = { .event = job->event, .lines = lines };

	return op_call_tree_build(job->profile, &job->options->profile, shape, err, &job->tree);
}

int run_export(const struct format *format, struct op_report_options *options,
	       const struct op_source_places *sources, const char *path, struct op_error *err)
{
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;
	OP_AUTO(op_profile_destroy_at) struct op_profile *old_profile = NULL;
	OP_AUTO(export_deinit) struct export_job old = { .options = options };
	OP_AUTO(export_deinit) struct export_job job = { .options = options, .sources = sources };
	const bool comparing = options->specs.count > 1;

	if (format->binary && (!path || !strcmp(path, "-")) && isatty(STDOUT_FILENO))
		return op_hint(
			err,
			op_fail(err, EINVAL, "the %s format is not for a terminal", format->name),
			"Name a file with -o, or redirect the output.");
	if (comparing && !format->compares)
		return op_hint(
			err,
			op_fail(err, EINVAL, "{ old } { new } cannot be exported in the %s format",
				format->name),
			"Choose html or folded, export each of the two on its own, or compare them with opreport.");
	request_what_format_needs(format, comparing, &options->profile);
	OP_TRY(comparing ? export_load_sides(options, err, &old_profile, &profile) :
			   load_alone(options, err, &profile));
	job.profile = profile;
	old.profile = old_profile;
	job.old = comparing ? &old : NULL;
	job.main_event = choose_event(&job, format);
	if (!job.main_event)
		return op_fail(err, ENODATA, "neither profile has samples to export");
	OP_TRY(build_tree(&job, format, format->lines && !comparing, err));
	if (comparing) {
		old.main_event = export_old_event(&job, job.main_event);
		OP_TRY(build_tree(&old, format, false, err));
		OP_TRY(export_pair_images(&job, err));
	}
	OP_TRY(op_output_open(path, err, &job.out));
	OP_TRY(format->write(&job, err));
	return op_output_close(&job.out, err);
}

size_t export_event_index(const struct op_profile *profile, const struct op_profile_event *event)
{
	size_t index = 0;

	while (profile->events.items[index] != event)
		index++;
	return index;
}

const struct op_profile_event *export_event_at(const struct export_job *job, size_t position)
{
	if (!position)
		return job->main_event;
	if (position <= export_event_index(job->profile, job->main_event))
		position--;
	return job->profile->events.items[position];
}

bool export_has_time_unit(const struct op_profile_event *event)
{
	return !strcmp(event->about.unit, "nanoseconds");
}

static bool periods_vary(const struct export_job *job)
{
	const struct op_tally whole = job->event->total;
	const uint64_t period = whole.weight / OP_MAX(whole.count, 1);

	for (size_t i = 0; i < job->tree.stacks.len; i++) {
		const struct op_tally tally = job->tree.stacks.items[i].tally;

		if (tally.weight != tally.count * period)
			return true;
	}
	return false;
}

struct export_scale export_scale_of(const struct export_job *job)
{
	if (!periods_vary(job))
		return (struct export_scale){ 0 };
	op_notify(job->options->profile.notices, NULL,
		  "the periods vary, so the counts are weighed: each stands for the mean period");
	return (struct export_scale){ .whole = job->event->total };
}

uint64_t export_scale_next(struct export_scale *scale, struct op_tally tally)
{
	const uint64_t before = scale->count;

	if (!scale->whole.weight)
		return tally.count;
	op_increase(&scale->weight, tally.weight);
	const long double due =
		(long double)scale->weight / scale->whole.weight * scale->whole.count + 0.5L;

	scale->count = due < scale->whole.count ? (uint64_t)due : scale->whole.count;
	return scale->count - before;
}

const struct op_image_ref *export_busiest_program(const struct op_profile *profile)
{
	const struct op_bucket *busiest = profile->buckets.items[0];

	for (size_t i = 1; i < profile->buckets.len; i++) {
		if (profile->buckets.items[i]->total.count > busiest->total.count)
			busiest = profile->buckets.items[i];
	}
	return busiest->key.app;
}
