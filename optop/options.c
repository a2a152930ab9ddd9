// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/options.h"

#include "libcli/messages.h"
#include "libcli/recording_scope.h"
#include "optop/pages/types.h"
#include "optop/samples/save.h"

enum { DEFAULT_WIDTH = 80, DEFAULT_HEIGHT = 24, MAX_WIDTH = 1000, MAX_HEIGHT = 10000 };
#define DEFAULT_DELAY (2 * OP_NS_PER_SECOND)

/* Options with a short form are identified by their letter. */
enum {
	OPTION_CGROUP = UCHAR_MAX + 1,
	OPTION_FREQUENCY,
	OPTION_PRECISE,
	OPTION_UNWIND,
	OPTION_STACK_COPY,
	OPTION_RUNTIMES,
	OPTION_PER_TASK,
	OPTION_DELAY,
	OPTION_SAVE,
	OPTION_FOCUS,
	OPTION_IGNORE,
	OPTION_NO_INLINE,
	OPTION_BY,
	OPTION_VIEW,
	OPTION_SIZE,
	OPTION_FRAMES,
	OPTION_IMAGE_PATH,
	OPTION_SEARCH_DIRS,
	OPTION_BASE_DIRS,
};

static const struct poptOption common_live_options[] = {
	{ "callgraph", 'g', POPT_ARG_NONE, NULL, 'g', "record call stacks", NULL },
	{ "pid", 'p', POPT_ARG_STRING, NULL, 'p', "sample running processes and their children",
	  "PID[,PID]" },
	{ "delay", 0, POPT_ARG_STRING, NULL, OPTION_DELAY, "show new samples this often (2)",
	  "SECONDS" },
	{ "save", 0, POPT_ARG_STRING, NULL, OPTION_SAVE,
	  "write the samples to an archive at the end", "FILE" },
	POPT_TABLEEND,
};

static const struct poptOption live_options[] = {
	{ "system-wide", 's', POPT_ARG_NONE, NULL, 's', "sample everything, or fail", NULL },
	{ "cgroup", 0, POPT_ARG_STRING, NULL, OPTION_CGROUP, "sample what runs in these cgroups",
	  "PATHS" },
	{ "per-task", 0, POPT_ARG_NONE, NULL, OPTION_PER_TASK,
	  "follow the command's tasks, rather than give it a cgroup", NULL },
	{ "events", 'e', POPT_ARG_STRING, NULL, 'e',
	  "what to sample: NAME[:COUNT[:MASK[:KERNEL[:USER]]]]", "SPEC[,SPEC]" },
	{ "frequency", 0, POPT_ARG_STRING, NULL, OPTION_FREQUENCY,
	  "samples a second, for events without a count (1999)", "HZ" },
	{ "precise", 0, POPT_ARG_STRING, NULL, OPTION_PRECISE,
	  "how exact a hardware event's addresses must be: 0, 1, 2, 3 or auto", "LEVEL" },
	{ "unwind", 0, POPT_ARG_STRING, NULL, OPTION_UNWIND,
	  "find callers by cfi (.eh_frame), fp (frame pointers), or auto", "HOW" },
	{ "stack-copy", 0, POPT_ARG_STRING, NULL, OPTION_STACK_COPY,
	  "how much of a stack cfi looks at (49152)", "BYTES" },
	{ "runtimes", 0, POPT_ARG_STRING, NULL, OPTION_RUNTIMES,
	  "show the functions of python, java, node, all or none (auto)", "LIST" },
	POPT_TABLEEND,
};

static const struct poptOption stored_options[] = {
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd', "browse the sessions in this directory",
	  "DIR" },
	{ "focus", 0, POPT_ARG_STRING, NULL, OPTION_FOCUS,
	  "keep only what ran in or below this function", "SYMBOL" },
	{ "ignore", 0, POPT_ARG_STRING, NULL, OPTION_IGNORE,
	  "leave out what ran in or below this function", "SYMBOL" },
	{ "no-inline", 0, POPT_ARG_NONE, NULL, OPTION_NO_INLINE,
	  "leave inlined calls out of call stacks", NULL },
	POPT_TABLEEND,
};

static const struct poptOption first_page_options[] = {
	{ "by", 0, POPT_ARG_STRING, NULL, OPTION_BY,
	  "begin with each program, process, thread or cgroup", "KIND" },
	{ "view", 0, POPT_ARG_STRING, NULL, OPTION_VIEW,
	  "begin with the functions, tree, flame or waits", "VIEW" },
	POPT_TABLEEND,
};

static const struct poptOption batch_options[] = {
	{ "batch", 'b', POPT_ARG_NONE, NULL, 'b', "print plain screens, and read no keys", NULL },
	{ "iterations", 'n', POPT_ARG_STRING, NULL, 'n',
	  "end after this many screens of new samples", "N" },
	{ "size", 0, POPT_ARG_STRING, NULL, OPTION_SIZE, "the size of a plain screen (80x24)",
	  "COLUMNSxLINES" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "frames", 0, POPT_ARG_STRING, NULL, OPTION_FRAMES,
	  "the frames of Python, Java and Node to show: all (the default), runtime or native",
	  "WHICH" },
	{ "demangle", 'D', POPT_ARG_STRING, NULL, 'D',
	  "how to show C++ and Rust names: none, normal (the default) or smart", "MODE" },
	{ "image-path", 0, POPT_ARG_STRING, NULL, OPTION_IMAGE_PATH,
	  "also search these directories for binaries", "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, 'R', "look for binaries under this directory",
	  "DIR" },
	{ "search-dirs", 0, POPT_ARG_STRING, NULL, OPTION_SEARCH_DIRS,
	  "look for source files under these", "DIRS" },
	{ "base-dirs", 0, POPT_ARG_STRING, NULL, OPTION_BASE_DIRS,
	  "remove these from the paths of source files first", "DIRS" },
	OP_STANDARD_OPTIONS('h', 'u'),
	POPT_TABLEEND,
};

static const struct poptOption common_options[] = {
	OP_INCLUDE_OPTIONS(common_live_options, NULL),
	OP_INCLUDE_OPTIONS(first_page_options, NULL),
	POPT_TABLEEND,
};

static const struct poptOption all_options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(live_options, "Sampling:"),
	OP_INCLUDE_OPTIONS(stored_options, "Stored samples:"),
	OP_INCLUDE_OPTIONS(batch_options, "Plain text:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static const char *name_in(const struct poptOption *table, int option)
{
	while (table->longName && table->val != option)
		table++;
	return table->longName;
}

/* The report tools have the option too, though some of their letters are operf's here. */
static int take_as_report(struct top_options *options, const char *name, const char *value,
			  struct op_error *err)
{
	const struct poptOption *row = op_source_options;

	while (row->longName && strcmp(row->longName, name) != 0)
		row++;
	if (!row->longName) {
		for (row = op_selection_options; strcmp(row->longName, name) != 0;)
			row++;
	}
	return op_report_take_option(&options->report, row->val, value, err);
}

static int take_live_option(struct top_options *options, int option, const char *value,
			    struct op_error *err)
{
	struct live_job *job = &options->job;
	char name[32];

	switch (option) {
	case 'p':
		return op_option_pids(value, err, &job->pids);
	case 's':
		job->system_wide = true;
		return 0;
	case OPTION_PER_TASK:
		job->per_task = true;
		return 0;
	case 'g':
		job->settings.stack_depth = OP_FOREGROUND_STACK_DEPTH;
		return 0;
	case OPTION_DELAY:
		return op_option_seconds("--delay", value, 0.1, err, &job->delay);
	case OPTION_SAVE:
		return op_option_path("--save", value, err, &options->save_path);
	default:
		job->system_wide |= option == OPTION_CGROUP;
		snprintf(name, sizeof(name), "--%s", options->live_option);
		return op_settings_set(
			&job->settings,
			op_setting_find(option == 'e' ? "event" : options->live_option), name,
			value, OP_SETTING_ADD, err);
	}
}

static int take_view(const char *value, struct op_error *err, const struct page_type **ret)
{
	static const char *const words[] = { "functions", "tree", "flame", "waits", NULL };
	static const struct page_type *const types[] = { &functions_page, &tree_page, &flame_page,
							 &waits_page };
	const int choice = op_option_choice("--view", value, words, err);

	OP_TRY(choice);
	*ret = types[choice];
	return 0;
}

static int take_size(struct top_options *options, const char *value, struct op_error *err)
{
	char *columns = op_arena_strdup(&options->report.arena, value);
	uint64_t width, height;

	if (!columns)
		return op_fail_memory(err);
	char *lines = strchr(columns, 'x');

	if (!lines)
		return op_hint(err, op_fail(err, EINVAL, "--size cannot be \"%s\"", value),
			       "Give the columns and the lines, as in 120x50.");
	*lines++ = '\0';
	OP_TRY(op_option_number("--size's columns", columns, LEAST_SCREEN_WIDTH, MAX_WIDTH, err,
				&width));
	OP_TRY(op_option_number("--size's lines", lines, LEAST_SCREEN_HEIGHT, MAX_HEIGHT, err,
				&height));
	options->width = (int)width;
	options->height = (int)height;
	return 0;
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct top_options *options = context;
	struct op_source_places *sources = &options->places.sources;
	struct op_arena *arena = &options->report.arena;
	const char *live = name_in(common_live_options, option) ?: name_in(live_options, option);

	if (live) {
		options->live_option = live;
		return take_live_option(options, option, value, err);
	}
	if (name_in(stored_options, option)) {
		options->stored_option = name_in(stored_options, option);
		return take_as_report(options, options->stored_option, value, err);
	}
	switch (option) {
	case OPTION_BY:
		return op_report_take_by(&options->report, value, err);
	case OPTION_VIEW:
		return take_view(value, err, &options->view);
	case 'b':
		options->batch = true;
		return 0;
	case 'n':
		return op_option_number("--iterations", value, 1, UINT32_MAX, err,
					&options->iterations);
	case OPTION_SIZE:
		return take_size(options, value, err);
	case OPTION_SEARCH_DIRS:
		return op_option_list("--search-dirs", value, arena, err, &sources->search_dirs);
	case OPTION_BASE_DIRS:
		return op_option_list("--base-dirs", value, arena, err, &sources->base_dirs);
	default:
		return take_as_report(options, name_in(other_options, option), value, err);
	}
}

static int refuse(struct op_error *err, const char *problem, const char *advice)
{
	return op_hint(err, op_fail(err, EINVAL, "%s", problem), "%s", advice);
}

static int check_stored(const struct top_options *options, struct op_error *err)
{
	const op_strings *words = &options->line.words;

	if (options->job.command)
		return refuse(
			err, "a command cannot go with stored samples",
			"Put the whole command after --, and give no specification, --session-dir, --focus, --ignore or --no-inline.");
	if (options->live_option)
		return op_hint(err,
			       op_fail(err, EINVAL,
				       "--%s is for sampling, but %s%s asks for stored samples",
				       options->live_option, words->len ? "" : "--",
				       words->len ? words->items[0] : options->stored_option),
			       "Leave one of them out. To run a command, put -- before it.");
	if (options->report.specs.count > 1)
		return refuse(err, "optop shows one profile at a time",
			      "Compare { old } { new } with opreport.");
	return 0;
}

static int check_live(const struct top_options *options, struct op_error *err)
{
	const struct live_job *job = &options->job;

	if (job->command && !job->command[0])
		return refuse(err, "no command follows --", "Name one, or leave -- out.");
	if (job->pids.len && (job->command || job->system_wide))
		return refuse(err, "more than one thing to sample",
			      "--pid goes with no COMMAND, --system-wide or --cgroup.");
	OP_TRY(op_settings_check(&job->settings, ~(op_setting_set)0, &op_stderr_notices, err));
	return options->save_path ? check_archive_path(options->save_path, err) : 0;
}

static int finish(struct top_options *options, struct op_error *err)
{
	struct op_source_places *sources = &options->places.sources;

	if (options->width && !options->batch)
		return refuse(err, "--size needs --batch",
			      "On a terminal, optop fills the window.");
	if (sources->base_dirs.len && !sources->search_dirs.len)
		return refuse(err, "--base-dirs needs --search-dirs",
			      "One removes the start of a path, and the other gives a new one.");
	OP_TRY(op_report_options_finish(&options->report, &options->line.words, err));
	options->width = options->width ?: DEFAULT_WIDTH;
	options->height = options->height ?: DEFAULT_HEIGHT;
	options->places.finder = options->report.profile.finder;
	sources->root = options->report.root;
	options->report.profile.spec = &options->report.specs.sides[0];
	options->job.has_screen = !options->batch;
	options->is_live = !options->line.words.len && !options->stored_option;
	return options->is_live ? check_live(options, err) : check_stored(options, err);
}

int top_options_parse(int argc, char **argv, struct op_error *err, struct top_options *options)
{
	static const struct op_command command = {
		.synopsis =
			"[OPTION...] [SPECIFICATION... | --pid PIDS | -- COMMAND [ARGUMENT...]]",
		.summary = "Show what is busy now, or browse a profile, in the terminal.",
		.example = "  sudo optop -g              # the whole system, with call stacks\n"
			   "  optop -g -- make -j8       # one command\n"
			   "  optop archive:device.opar  # a stored profile",
		.options = all_options,
		.tags = op_tags,
		.take_option = take_option,
	};
	int own_words = 1;

	op_report_options_init(&options->report);
	options->report.profile.by = OP_OWNER_PROGRAM;
	OP_TRY(op_settings_init(&options->job.settings, err));
	options->job.settings.frequency = OP_FOREGROUND_FREQUENCY;
	options->job.delay = DEFAULT_DELAY;
	/* A bare word is part of a specification, so a command must follow --. */
	while (own_words < argc && strcmp(argv[own_words], "--") != 0)
		own_words++;
	if (own_words < argc)
		options->job.command = (const char *const *)&argv[own_words + 1];
	return op_command_parse(&command, own_words, argv, options, err, &options->line) ?:
		       finish(options, err);
}

void top_options_deinit(struct top_options *options)
{
	op_settings_deinit(&options->job.settings);
	op_array_deinit(&options->job.pids);
	op_array_deinit(&options->places.sources.search_dirs);
	op_array_deinit(&options->places.sources.base_dirs);
	op_report_options_deinit(&options->report);
	op_command_line_deinit(&options->line);
}
