// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/report_options.h"

#include "libcli/messages.h"
#include "libcli/newest_samples.h"
#include "libcli/progress_bar.h"
#include "libcli/session_dir.h"
#include "libprofile/load.h"
#include "libread/open/inputs.h"
#include "libutil/buffer.h"

enum {
	SESSION_DIR = OP_OPTION_THRESHOLD + 1,
	IMAGE_PATH,
	ROOT,
	VERBOSE,
	EXCLUDE_DEPENDENT,
	MERGE,
	INCLUDE_SYMBOLS,
	EXCLUDE_SYMBOLS,
	FOCUS,
	IGNORE,
	NO_INLINE,
	FRAMES,
	DEMANGLE,
};

const struct poptOption op_source_options[] = {
	{ "session-dir", '\0', POPT_ARG_STRING, NULL, SESSION_DIR,
	  "where the sessions are (./oprofile_data, else /var/lib/oprofile)", "DIR" },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, IMAGE_PATH,
	  "also search these directories for binaries", "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, ROOT, "look for binaries under this directory",
	  "DIR" },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, VERBOSE,
	  "with all: list the inputs and the images on stderr", "LIST" },
	POPT_TABLEEND
};

const struct poptOption op_selection_options[] = {
	{ "focus", '\0', POPT_ARG_STRING, NULL, FOCUS,
	  "keep only what ran in or below this function", "SYMBOL" },
	{ "ignore", '\0', POPT_ARG_STRING, NULL, IGNORE,
	  "leave out what ran in or below this function", "SYMBOL" },
	{ "include-symbols", 'i', POPT_ARG_STRING, NULL, INCLUDE_SYMBOLS, "keep only these symbols",
	  "LIST" },
	{ "exclude-symbols", 'e', POPT_ARG_STRING, NULL, EXCLUDE_SYMBOLS, "leave out these symbols",
	  "LIST" },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, EXCLUDE_DEPENDENT,
	  "keep only each application's own binary", NULL },
	{ "merge", 'm', POPT_ARG_STRING, NULL, MERGE,
	  "merge cpu, tid, tgid, cgroup, state, unitmask, lib, all or unnamed", "LIST" },
	{ "no-inline", '\0', POPT_ARG_NONE, NULL, NO_INLINE,
	  "leave inlined calls out of call stacks", NULL },
	{ "frames", '\0', POPT_ARG_STRING, NULL, FRAMES,
	  "the frames of Python, Java and Node to show: all (the default), runtime or native",
	  "WHICH" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, DEMANGLE,
	  "how to show C++ and Rust names: none, normal (the default) or smart", "MODE" },
	POPT_TABLEEND
};

void op_report_options_init(struct op_report_options *options)
{
	*options = (struct op_report_options){
		.profile = { .demangle = OP_DEMANGLE_NORMAL, .notices = &op_stderr_notices },
	};
}

void op_report_options_deinit(struct op_report_options *options)
{
	op_finder_destroy(options->profile.finder);
	op_array_deinit(&options->profile.included_symbols);
	op_array_deinit(&options->profile.excluded_symbols);
	op_array_deinit(&options->profile.focus);
	op_array_deinit(&options->profile.ignore);
	op_array_deinit(&options->image_paths);
	op_specs_deinit(&options->specs);
	op_stream_copies_deinit(&options->streams);
	op_arena_deinit(&options->arena);
}

enum {
	MERGE_CPU,
	MERGE_TID,
	MERGE_TGID,
	MERGE_CGROUP,
	MERGE_STATE,
	MERGE_UNIT_MASK,
	MERGE_LIB,
	MERGE_ALL,
	MERGE_UNNAMED,
};

static const char *const merge_choices[] = { "cpu",	 "tid", "tgid", "cgroup",  "state",
					     "unitmask", "lib", "all",	"unnamed", NULL };

static void take_merge(void *context, int choice)
{
	struct op_merge *merge = context;
	bool all = choice == MERGE_ALL;

	merge->axes[OP_AXIS_CPU] |= all || choice == MERGE_CPU;
	merge->axes[OP_AXIS_TID] |= all || choice == MERGE_TID || choice == MERGE_TGID;
	merge->axes[OP_AXIS_TGID] |= all || choice == MERGE_TGID;
	merge->axes[OP_AXIS_CGROUP] |= all || choice == MERGE_CGROUP;
	merge->axes[OP_AXIS_STATE] |= all || choice == MERGE_STATE;
	merge->unit_masks |= all || choice == MERGE_UNIT_MASK;
	merge->libraries |= all || choice == MERGE_LIB;
	merge->unnamed |= choice == MERGE_UNNAMED;
}

static int take_function(const char *option, const char *value, struct op_error *err,
			 op_strings *functions)
{
	if (!value[0])
		return op_hint(err, op_fail(err, EINVAL, "%s is empty", option),
			       "Name a function.");
	return op_array_push(functions, value) ? 0 : op_fail_memory(err);
}

static int take_frames(const char *value, struct op_error *err, enum op_frame_choice *ret)
{
	static const char *const words[] = { [OP_FRAMES_ALL] = "all",
					     [OP_FRAMES_RUNTIME] = "runtime",
					     [OP_FRAMES_NATIVE] = "native" };

	for (size_t i = 0; i < OP_COUNT_OF(words); i++) {
		if (!strcmp(value, words[i])) {
			*ret = (enum op_frame_choice)i;
			return 0;
		}
	}
	return op_hint(err, op_fail(err, EINVAL, "--frames cannot be \"%s\"", value),
		       "Choose from: all, runtime, native.");
}

int op_report_take_option(struct op_report_options *options, int option, const char *value,
			  struct op_error *err)
{
	struct op_profile_options *profile = &options->profile;

	switch (option) {
	case SESSION_DIR:
		return op_option_path("--session-dir", value, err, &options->session_dir);
	case IMAGE_PATH:
		return op_option_list("--image-path", value, &options->arena, err,
				      &options->image_paths);
	case ROOT:
		options->root = value;
		return 0;
	case VERBOSE:
		options->verbose = true;
		return op_option_report_verbose(value, err);
	case OP_OPTION_THRESHOLD:
		return op_option_percent("--threshold", value, err, &options->threshold);
	case EXCLUDE_DEPENDENT:
		profile->exclude_dependent = true;
		return 0;
	case MERGE:
		return op_option_each_choice("--merge", value, merge_choices, take_merge,
					     &profile->merge, err);
	case INCLUDE_SYMBOLS:
		return op_option_list("--include-symbols", value, &options->arena, err,
				      &profile->included_symbols);
	case EXCLUDE_SYMBOLS:
		return op_option_list("--exclude-symbols", value, &options->arena, err,
				      &profile->excluded_symbols);
	case FOCUS:
		return take_function("--focus", value, err, &profile->focus);
	case IGNORE:
		return take_function("--ignore", value, err, &profile->ignore);
	case FRAMES:
		return take_frames(value, err, &profile->frames);
	case NO_INLINE:
		profile->no_inlined_calls = true;
		return 0;
	default:
		if (!op_demangle_mode_parse(value, &profile->demangle))
			return op_hint(err,
				       op_fail(err, EINVAL, "--demangle cannot be \"%s\"", value),
				       "Choose from: none, normal, smart.");
		return 0;
	}
}

int op_report_take_by(struct op_report_options *options, const char *value, struct op_error *err)
{
	const int choice = op_option_choice("--by", value, op_owner_words, err);

	OP_TRY(choice);
	options->profile.by = (enum op_owner_kind)(OP_OWNER_PROGRAM + choice);
	return 0;
}

int op_report_options_finish(struct op_report_options *options, const op_strings *words,
			     struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_strings archives = { 0 };
	struct op_finder_options where = { .root = options->root,
					   .image_paths = options->image_paths.items,
					   .image_path_count = options->image_paths.len };

	if (options->profile.exclude_dependent && options->profile.merge.libraries)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"--exclude-dependent cannot be used with --merge=lib or --merge=all"),
			"One drops the libraries and the other lists them: choose one.");
	options->words = words;
	OP_TRY(op_specs_parse(words->items, words->len, err, &options->specs));
	for (size_t side = 0; side < options->specs.count; side++) {
		const op_strings *named = &options->specs.sides[side].archives;

		for (size_t i = 0; i < named->len; i++) {
			if (!op_array_push(&archives, named->items[i]))
				return op_fail_memory(err);
		}
	}
	where.archives = archives.items;
	where.archive_count = archives.len;
	return op_finder_create(&where, err, &options->profile.finder);
}

static void print_sources(const op_inputs *inputs, const struct op_profile *profile)
{
	for (size_t i = 0; i < inputs->len; i++)
		op_print_note("Read %s", inputs->items[i]->name);
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		const struct op_profile_image *image = op_dict_at(&profile->images, i);

		if (image->image_ref)
			op_print_note("Image %s %s%s%s", op_id_text(&image->about.id).text,
				      image->image_ref->path,
				      image->found_path ? ", named from " : "",
				      image->found_path ?: "");
	}
}

bool op_report_choose_session_dir(struct op_report_options *options, size_t side)
{
	const struct op_spec *spec = &options->specs.sides[side];

	if (options->session_dir || spec->archives.len || spec->fleets.len)
		return false;
	options->session_dir = op_choose_session_dir(spec, options->found_session_dir);
	return true;
}

int op_report_load(struct op_report_options *options, size_t side, struct op_error *err,
		   struct op_profile **ret)
{
	struct op_progress *progress = op_progress_bar_start();
	OP_AUTO(op_inputs_close) op_inputs inputs = { 0 };
	const struct op_spec *spec = &options->specs.sides[side];

	if (op_report_choose_session_dir(options, side))
		op_print_note("Using %s/samples/ for samples directory.", options->session_dir);
	OP_TRY(op_spec_check_session_dir(spec, options->session_dir, err));
	options->profile.spec = spec;
	if (!options->asked_for_newest)
		options->asked_for_newest =
			op_ask_for_newest_samples(spec, options->session_dir, &op_stderr_notices);

	struct op_open_options where = { .session_dir = options->session_dir,
					 .finder = options->profile.finder,
					 .streams = &options->streams,
					 .notices = options->profile.notices,
					 .without_callers =
						 options->profile.detail != OP_DETAIL_STACKS &&
						 options->profile.frames == OP_FRAMES_ALL &&
						 !op_filters_stacks(&options->profile),
					 .by_window = options->profile.timeline };

	OP_TRY(op_inputs_open(spec, where, err, &inputs));
	OP_TRY(op_inputs_watch(&inputs, progress, err));
	OP_TRY(op_profile_load(inputs.items, inputs.len, &options->profile, err, ret));
	if (options->verbose)
		print_sources(&inputs, *ret);
	return 0;
}

static void print_drops(const char *event, const struct op_accounting *accounting)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer reasons = { 0 };

	for (size_t i = 0; i < accounting->dropped.len; i++) {
		const struct op_drop *drop = &accounting->dropped.items[i];

		op_buffer_printf(&reasons, "%s%s %s", i ? ", " : "", drop->reason,
				 op_format_count(drop->count).text);
	}
	op_print_note("%s: %s of %s samples were dropped (%s).", event,
		      op_format_count(op_accounting_dropped(accounting)).text,
		      op_format_count(accounting->taken).text, op_buffer_text(&reasons));
}

static void print_losses(const char *event, const struct op_accounting *accounting)
{
	if (accounting->lost)
		op_print_note(
			"%s: the kernel lost %s records%s, or use opcontrol with a larger --buffer-size. Without root, raise ulimit -l first, since that limits the rings.",
			event, op_format_count(accounting->lost).text,
			op_skip_prefix(event, "OFF_CPU") ?
				", so some waiting is missing. Make them smaller with --unwind=fp or --stack-copy" :
				". Sample less often");
	if (accounting->throttled)
		op_print_note("%s: the kernel throttled sampling %s times. Sample less often.",
			      event, op_format_count(accounting->throttled).text);
	if (accounting->skipped > accounting->taken / 100)
		op_print_note(
			"%s: the kernel skipped about %s samples, as it does while a runtime is being read, if other BPF work is under way or a stack takes longer than a period to copy. Sample less often, or record with --runtimes=none.",
			event, op_format_count(accounting->skipped).text);
	if (accounting->running_ns < accounting->enabled_ns - accounting->enabled_ns / 100)
		op_print_note(
			"%s: it had a counter for only %.1f%% of the time, and its counts are not scaled up. Sample fewer events at once.",
			event,
			100.0 * (double)accounting->running_ns / (double)accounting->enabled_ns);
	if (accounting->dropped.len)
		print_drops(event, accounting);
	if (accounting->expired)
		op_print_note(
			"%s: %s of %s stored samples have expired, to keep within --max-size.",
			event, op_format_count(accounting->expired).text,
			op_format_count(accounting->stored).text);
	if (accounting->damaged)
		op_print_note("%s: %s of %s stored samples are in damaged data, and are not shown.",
			      event, op_format_count(accounting->damaged).text,
			      op_format_count(accounting->stored).text);
}

/* Firmware has no kernel, and OProfile's data is reported as OProfile reports it. */
static bool could_sample_kernel(const struct op_profile *profile)
{
	const char *backend = op_profile_run_label(profile, OP_RUN_BACKEND) ?: "";

	return strcmp(backend, OP_BACKEND_FIRMWARE) != 0 &&
	       strcmp(backend, OP_BACKEND_OPROFILE) != 0;
}

/* A report on functions that were all found by their names is complete without the kernel. */
static bool is_of_found_functions(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->patterns.len; i++) {
		if (profile->patterns.items[i].match != OP_MATCH_EXACT)
			return false;
	}
	return op_profile_matches(profile, OP_SYMBOLS_INCLUDED);
}

static void print_event_caveats(const struct op_profile *profile,
				const struct op_profile_event *event)
{
	const char *key = event->about.key;

	print_losses(key, &event->accounting);
	if (event->is_counted)
		return;
	if (event->reach_varies)
		op_print_note(
			"%s: some of these recordings left out the kernel or user space, which lowers its share.",
			key);
	else if (!event->about.kernel && event->accounting.shown && could_sample_kernel(profile) &&
		 !is_of_found_functions(profile))
		op_print_note(
			"%s: the kernel was not sampled (not root, or the event excludes it).",
			key);
	if (profile->accounting.shown && !event->accounting.shown)
		op_print_note("%s: no samples to show.", key);
}

/*
 * Warn if the hypervisor took much of the CPU time. The kernel counts that in ticks of 10 ms, so
 * small amounts are ignored.
 */
static void print_steal(const struct op_profile *profile)
{
	const char *hypervisor = op_profile_run_label(profile, OP_RUN_HYPERVISOR);
	const double stolen = (double)profile->machine.steal_ns;
	const double wanted = stolen + (double)profile->machine.busy_ns;

	if (stolen >= 100 * OP_NS_PER_MS && stolen >= wanted / 20)
		op_print_note(
			"The hypervisor (%s) stole %.1f%% of the time that the CPUs wanted to run, so times may not be this machine's own.",
			hypervisor ?: "unknown", 100 * stolen / wanted);
}

static void print_unmatched_names(const struct op_profile *profile)
{
	/* If nothing is left to show, the report's error gives the name instead. */
	if (!profile->accounting.shown && !op_profile_matches(profile, OP_SYMBOLS_INCLUDED))
		return;
	for (size_t i = 0; i < profile->patterns.len; i++) {
		const struct op_symbol_pattern *pattern = &profile->patterns.items[i];

		if (pattern->match == OP_MATCH_NONE)
			op_print_note("%s: %s matches no function of the selected samples.%s%s",
				      op_symbol_list_options[pattern->list], pattern->text,
				      pattern->suggestion[0] ? " " : "", pattern->suggestion);
	}
}

/* The edge of a span that was copied from a report may clip a window by a little, to no harm. */
static void print_straddling(const struct op_profile *profile)
{
	const struct op_extent *extent = &profile->extent;

	if (!extent->straddling_end)
		return;
	const uint64_t missed = (uint64_t)extent->straddling_end - (uint64_t)extent->span.since;

	if (missed >= OP_NS_PER_SECOND ||
	    (missed > OP_NS_PER_MS && missed >= profile->duration_ns / 10))
		op_print_note(
			"A window that began before since: is left out, with %.1f s of the span. To cover it all, write %s",
			(double)missed / OP_NS_PER_SECOND, op_covering_span(extent).text);
}

static void print_missed_cost(const struct op_profile *profile)
{
	const struct op_missed_cost *missed = &profile->missed_cost;

	if (missed->word && missed->samples > profile->accounting.shown / 100)
		op_print_note(
			"%s took %s more samples in libraries and the kernel, which are charged to themselves. For its whole cost, write program:%s",
			missed->word, op_format_count(missed->samples).text, missed->word);
}

static void print_unproven_build(const struct op_profile *profile)
{
	if (op_profile_has_counts(profile) && op_profile_real_samples(profile))
		op_print_note(
			"The imported counts cannot prove which build ran. They are matched to the samples by path and function.");
	else if (op_profile_has_counts(profile))
		op_print_note("The imported counts cannot prove which build ran.");
}

void op_report_print_caveats(const struct op_profile *profile)
{
	const char *cgroups = op_profile_run_label(profile, OP_RUN_CGROUPS);
	double idle;

	if (profile->has_span && profile->window_count)
		op_print_note("This covers %s to %s.", op_format_time(profile->start).text,
			      op_format_time(profile->end).text);
	print_straddling(profile);
	print_missed_cost(profile);
	if (cgroups)
		op_print_note("Only these cgroups were sampled: %s", cgroups);
	if (op_profile_idle_percent(profile, &idle))
		op_print_note("The CPUs were idle %.1f%% of the time.", idle);
	print_steal(profile);
	print_unproven_build(profile);
	print_unmatched_names(profile);
	for (size_t i = 0; i < profile->events.len; i++)
		print_event_caveats(profile, profile->events.items[i]);
}

void op_report_print_stack_caveats(const struct op_profile *profile)
{
	const struct op_accounting *all = &profile->accounting;
	uint64_t stacks = op_add_saturating(all->whole_stacks, all->cut_stacks);
	const uint64_t shown = op_profile_real_samples(profile);

	if (all->cut_stacks)
		op_print_note(
			"%s of %s call stacks are cut short, so their outer callers lack those samples.",
			op_format_count(all->cut_stacks).text, op_format_count(stacks).text);
	if (stacks && stacks < shown)
		op_print_note("%s of %s samples have no call stack, and count for no caller.",
			      op_format_count(shown - stacks).text, op_format_count(shown).text);
}
