// SPDX-License-Identifier: GPL-2.0-or-later
#include "opannotate/options.h"

enum { INCLUDE_FILE = 256, EXCLUDE_FILE, OBJDUMP_PARAMS };

static const struct poptOption common_options[] = {
	{ "source", 's', POPT_ARG_NONE, NULL, 's', "annotate the source files", NULL },
	{ "assembly", 'a', POPT_ARG_NONE, NULL, 'a',
	  "annotate the instructions; with -s, among their source lines", NULL },
	OP_THRESHOLD_OPTION(
		"leave out the files, or with -a the functions, that have a smaller share"),
	{ "output-dir", 'o', POPT_ARG_STRING, NULL, 'o',
	  "write each annotated source file under this directory", "DIR" },
	POPT_TABLEEND,
};

static const struct poptOption listing_options[] = {
	{ "search-dirs", 'd', POPT_ARG_STRING, NULL, 'd', "look for source files under these",
	  "DIRS" },
	{ "base-dirs", 'b', POPT_ARG_STRING, NULL, 'b',
	  "remove these prefixes from source paths first", "DIRS" },
	{ "include-file", '\0', POPT_ARG_STRING, NULL, INCLUDE_FILE, "show only these source files",
	  "GLOBS" },
	{ "exclude-file", '\0', POPT_ARG_STRING, NULL, EXCLUDE_FILE, "leave out these source files",
	  "GLOBS" },
	{ "objdump-params", '\0', POPT_ARG_STRING, NULL, OBJDUMP_PARAMS,
	  "objdump's -M LIST, --show-raw-insn, -l, -C or -S", "ARGS" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	OP_STANDARD_OPTIONS('?', '\0'),
	POPT_TABLEEND,
};

static const struct poptOption annotate_options[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(listing_options, "Source files and instructions:"),
	OP_INCLUDE_OPTIONS(op_selection_options, "Selecting and merging:"),
	OP_INCLUDE_OPTIONS(op_source_options, "Finding samples and binaries:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct annotate_options *options = context;
	struct op_arena *arena = &options->shared.arena;

	switch (option) {
	case 's':
		options->source = true;
		return 0;
	case 'a':
		options->assembly = true;
		return 0;
	case 'o':
		options->output_dir = value;
		return 0;
	case 'd':
		return op_option_list("--search-dirs", value, arena, err,
				      &options->sources.search_dirs);
	case 'b':
		return op_option_list("--base-dirs", value, arena, err,
				      &options->sources.base_dirs);
	case INCLUDE_FILE:
		return op_option_list("--include-file", value, arena, err,
				      &options->included_files);
	case EXCLUDE_FILE:
		return op_option_list("--exclude-file", value, arena, err,
				      &options->excluded_files);
	case OBJDUMP_PARAMS:
		return take_objdump_params(options, value, err);
	default:
		return op_report_take_option(&options->shared, option, value, err);
	}
}

static const struct op_command command = {
	.synopsis = "-s|-a [OPTION...] [PROFILE SPECIFICATION]",
	.summary = "Show the samples of a profile beside each source line or instruction.",
	.example = "  opannotate -s -t 5         # the source files with at least 5%\n"
		   "  opannotate -s -a -i parse  # one function's source and instructions",
	.options = annotate_options,
	.tags = op_tags,
	.take_option = take_option,
};

static int refuse(const char *message, const char *hint, struct op_error *err)
{
	return op_hint(err, op_fail(err, EINVAL, "%s", message), "%s", hint);
}

static int check_combinations(const struct annotate_options *options, struct op_error *err)
{
	if (options->has_objdump_params && !options->assembly)
		return refuse("--objdump-params needs --assembly", "Add -a.", err);
	if (!options->source && !options->assembly)
		return refuse("--source or --assembly is required",
			      "Add -s for source lines, -a for instructions, or both.", err);
	if (options->output_dir && options->assembly)
		return refuse("--output-dir cannot be used with --assembly",
			      "Redirect the listing to a file instead.", err);
	if (options->output_dir && !options->output_dir[0])
		return refuse("--output-dir is empty", "Name a directory.", err);
	if (options->assembly && (options->included_files.len || options->excluded_files.len))
		return refuse("--include-file and --exclude-file cannot be used with --assembly",
			      "Choose functions instead, with -i or -e.", err);
	if (options->assembly && options->shared.profile.frames == OP_FRAMES_RUNTIME)
		return refuse("--frames=runtime cannot be used with --assembly",
			      "A runtime's functions have only source: use -s without -a.", err);
	if (options->sources.base_dirs.len && !options->sources.search_dirs.len)
		return refuse("--base-dirs needs --search-dirs",
			      "Add -d with the directory that takes their place.", err);
	if (options->shared.specs.count > 1)
		return refuse("{ old } { new } cannot be annotated",
			      "Annotate each on its own, or compare them with opreport.", err);
	return 0;
}

int options_parse(int argc, char **argv, struct op_error *err, struct annotate_options *options)
{
	struct op_profile_options *profile = &options->shared.profile;

	op_report_options_init(&options->shared);
	int result = op_command_parse(&command, argc, argv, options, err, &options->line);

	if (result)
		return result;
	options->argv = argv;
	/*
	 * opannotate always merges libraries, to show code once whichever program ran it. The merge
	 * is set after the options are checked, or -x would be refused as conflicting with it.
	 */
	profile->merge.libraries = false;
	OP_TRY(op_report_options_finish(&options->shared, &options->line.words, err));
	profile->merge.libraries = true;
	profile->detail = OP_DETAIL_ADDRESSES;
	if (options->assembly && profile->frames == OP_FRAMES_ALL)
		profile->frames = OP_FRAMES_NATIVE;
	options->disassembly = (struct op_disassembly_options){
		.dialect = options->dialect.len ? op_buffer_text(&options->dialect) : NULL,
		.demangle = options->demangle_targets ? profile->demangle : OP_DEMANGLE_NONE,
	};
	options->sources.root = options->shared.root;
	return check_combinations(options, err);
}

void options_deinit(struct annotate_options *options)
{
	op_array_deinit(&options->sources.search_dirs);
	op_array_deinit(&options->sources.base_dirs);
	op_array_deinit(&options->included_files);
	op_array_deinit(&options->excluded_files);
	op_buffer_deinit(&options->dialect);
	op_command_line_deinit(&options->line);
	op_report_options_deinit(&options->shared);
}
