// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/options.h"

#include <stdio.h>
#include <strings.h>

#include "opexport/formats/formats.h"

#define FORMAT_ADDRESS(name) &name##_format,
static const struct format *const formats[] = { EXPORT_FORMATS(FORMAT_ADDRESS) };

/* The names of all formats, as in "a, b or c". list_formats() fills it in before --help can run. */
static char format_list[256];

enum { FORMAT = 256, BY };

static const struct poptOption common_options[] = {
	{ "output-file", 'o', POPT_ARG_STRING, NULL, 'o',
	  "write to this file; an ending such as .html chooses the format", "FILE" },
	{ "format", '\0', POPT_ARG_STRING, NULL, FORMAT, format_list, "FORMAT" },
	{ "by", '\0', POPT_ARG_STRING, NULL, BY,
	  "root the stacks in their program, process, thread or cgroup", "KIND" },
	{ "source", 's', POPT_ARG_NONE, NULL, 's',
	  "put the text of the sampled lines in the html page", NULL },
	POPT_TABLEEND,
};

static const struct poptOption source_file_options[] = {
	{ "search-dirs", 'd', POPT_ARG_STRING, NULL, 'd', "look for source files under these",
	  "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_STRING, NULL, 'b',
	  "remove these prefixes from source paths first", "DIRS" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	OP_THRESHOLD_OPTION("refused, since an export holds every selected sample"),
	OP_STANDARD_OPTIONS('?', '\0'),
	POPT_TABLEEND,
};

static const struct poptOption export_options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(source_file_options, "Finding source files, for --source:"),
	OP_INCLUDE_OPTIONS(op_selection_options, "Selecting and merging:"),
	OP_INCLUDE_OPTIONS(op_source_options, "Finding samples and binaries:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static void list_formats(void)
{
	size_t len = 0;

	for (size_t i = 0; i < OP_COUNT_OF(formats) && len < sizeof(format_list); i++) {
		const char *separator = !i ? "" : i + 1 < OP_COUNT_OF(formats) ? ", " : " or ";

		len += (size_t)snprintf(format_list + len, sizeof(format_list) - len, "%s%s",
					separator, formats[i]->name);
	}
}

static int take_format(struct export_options *options, const char *value, struct op_error *err)
{
	const char *names[OP_COUNT_OF(formats) + 1] = { 0 };

	for (size_t i = 0; i < OP_COUNT_OF(formats); i++)
		names[i] = formats[i]->name;
	int choice = op_option_choice("--format", value, names, err);

	if (choice < 0)
		return choice;
	options->format = formats[choice];
	return 0;
}

static const struct format *format_of_file(const char *path)
{
	for (size_t i = 0; path && i < OP_COUNT_OF(formats); i++) {
		for (const char *const *suffix = formats[i]->suffixes; suffix && *suffix;
		     suffix++) {
			if (strlen(path) >= strlen(*suffix) &&
			    !strcasecmp(path + strlen(path) - strlen(*suffix), *suffix))
				return formats[i];
		}
	}
	return NULL;
}

static int choose_format(struct export_options *options, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer suffixes = { 0 };

	options->format = options->format ?: format_of_file(options->output_file);
	if (options->format)
		return 0;
	for (size_t i = 0; i < OP_COUNT_OF(formats); i++) {
		if (formats[i]->suffixes)
			op_buffer_printf(&suffixes, " %s", formats[i]->suffixes[0]);
	}
	return op_hint(err, op_fail(err, EINVAL, "no format was given"),
		       "Add --format=%s. Or give -o a file that ends in one of:%s", format_list,
		       op_buffer_text(&suffixes));
}

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct export_options *options = context;
	struct op_arena *arena = &options->shared.arena;

	switch (option) {
	case FORMAT:
		return take_format(options, value, err);
	case BY:
		return op_report_take_by(&options->shared, value, err);
	case 'o':
		options->output_file = value;
		return 0;
	case 's':
		options->source = true;
		return 0;
	case 'd':
		return op_option_list("--search-dirs", value, arena, err,
				      &options->sources.search_dirs);
	case 'b':
		return op_option_list("--base-dirs", value, arena, err,
				      &options->sources.base_dirs);
	default:
		return op_report_take_option(&options->shared, option, value, err);
	}
}

static int finish_source_options(struct export_options *options, struct op_error *err)
{
	struct op_source_places *sources = &options->sources;

	sources->root = options->shared.root;
	if (sources->base_dirs.len && !sources->search_dirs.len)
		return op_hint(err, op_fail(err, EINVAL, "--base-dirs needs --search-dirs"),
			       "Add -d with the directory that takes their place.");
	if (sources->search_dirs.len && !options->source)
		return op_hint(err, op_fail(err, EINVAL, "--search-dirs needs --source"),
			       "Add --source, if the page may hold your source text.");
	if (options->source && (!options->format->explorable || options->shared.specs.count > 1))
		return op_hint(
			err,
			op_fail(err, EINVAL, "--source is only for the html page of one profile"),
			"Leave it out. opannotate --source shows the text too.");
	return 0;
}

static const struct op_command command = {
	.synopsis = "[--format=FORMAT] [OPTION...] [PROFILE SPECIFICATION]",
	.summary = "Write a profile in a format that other tools read.",
	.example = "  opexport -o profile.html  # a flame graph for a browser\n"
		   "  opexport --format=folded  # stacks as text, for other tools\n"
		   "  opexport -o change.html { session:previous } { session:current }",
	.options = export_options,
	.tags = op_tags,
	.take_option = take_option,
};

int options_parse(int argc, char **argv, struct op_error *err, struct export_options *options)
{
	list_formats();
	op_report_options_init(&options->shared);
	int result = op_command_parse(&command, argc, argv, options, err, &options->line);

	if (result)
		return result;
	OP_TRY(choose_format(options, err));
	/* Programs are the usual roots. */
	if (options->shared.profile.by == OP_OWNER_PROGRAM)
		options->shared.profile.by = OP_OWNER_NONE;
	if (options->shared.profile.by && options->format->has_no_roots)
		return op_hint(err,
			       op_fail(err, EINVAL, "--by cannot be used with the %s format",
				       options->format->name),
			       "Select one with thread: or cgroup:, or choose another format.");
	if (options->shared.threshold > 0)
		return op_hint(
			err, op_fail(err, EINVAL, "--threshold cannot be used in an export"),
			"An export holds every selected sample: hide small rows in its viewer.");
	OP_TRY(op_report_options_finish(&options->shared, &options->line.words, err));
	return finish_source_options(options, err);
}

void options_deinit(struct export_options *options)
{
	op_array_deinit(&options->sources.search_dirs);
	op_array_deinit(&options->sources.base_dirs);
	op_report_options_deinit(&options->shared);
	op_command_line_deinit(&options->line);
}
