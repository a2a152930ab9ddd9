// SPDX-License-Identifier: GPL-2.0-or-later
/* opimport: add archives and foreign data to a session. */
#include <signal.h>

#include "libcli/messages.h"
#include "libcli/options.h"
#include "libcli/progress_bar.h"
#include "libformat/select/conversion.h"
#include "libformat/session/session.h"
#include "libread/callgrind/callgrind.h"
#include "libread/firmware/firmware.h"
#include "libread/fleet/fleet.h"
#include "libread/import.h"
#include "libread/open/inputs.h"
#include "libread/oprofile/convert.h"
#include "opimport/perf_data_kind.h"

struct options {
	const char *session_dir;
	struct op_firmware_options firmware;
	bool verbose;
	struct op_fleet_target fleet;
	struct op_progress *progress;
	struct op_open_options open;
	struct op_legacy_conversion abi_conversion;
};

enum {
	OPTION_SESSION_DIR = 1,
	OPTION_IMAGE,
	OPTION_WORDS,
	OPTION_LR,
	OPTION_FLEET,
	OPTION_CLUSTER,
	OPTION_VERBOSE,
	OPTION_ABI,
	OPTION_OUTPUT,
	OPTION_FORCE,
};

static const struct poptOption common_options[] = {
	{ "session-dir", '\0', POPT_ARG_STRING, NULL, OPTION_SESSION_DIR,
	  "add to the current session of DIR (default ./" OP_LOCAL_SESSION_DIR ")", "DIR" },
	{ "fleet", '\0', POPT_ARG_STRING, NULL, OPTION_FLEET,
	  "send to the ClickHouse server at URL instead", "URL" },
	POPT_TABLEEND,
};

static const struct poptOption firmware_options[] = {
	{ "image", '\0', POPT_ARG_STRING, NULL, OPTION_IMAGE,
	  "each INPUT is a gmon.out or a list of addresses from this program", "ELF" },
	{ "words", '\0', POPT_ARG_STRING, NULL, OPTION_WORDS,
	  "with --image: each INPUT is a sample buffer, dumped as text, le32 or be32", "FORMAT" },
	{ "lr", '\0', POPT_ARG_NONE, NULL, OPTION_LR,
	  "with --image: take callers from a list's lr column", NULL },
	POPT_TABLEEND,
};

static const struct poptOption abi_options[] = {
	{ "abi", 'a', POPT_ARG_STRING, NULL, OPTION_ABI,
	  "convert one OProfile sample file from this ABI", "FILE" },
	{ "output", 'o', POPT_ARG_STRING, NULL, OPTION_OUTPUT, "with --abi: the file to write",
	  "FILE" },
	{ "force", 'f', POPT_ARG_NONE, NULL, OPTION_FORCE,
	  "with --abi: even if it is this machine's", NULL },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "cluster", '\0', POPT_ARG_STRING, NULL, OPTION_CLUSTER,
	  "shard new tables over this cluster; give a --fleet for each server", "NAME" },
	{ "verbose", 'V', POPT_ARG_NONE, NULL, OPTION_VERBOSE, "list what is read", NULL },
	OP_STANDARD_OPTIONS('?', 'u'),
	POPT_TABLEEND,
};

static const struct poptOption option_table[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(firmware_options, "Samples from firmware:"),
	OP_INCLUDE_OPTIONS(abi_options, "Converting one of OProfile's sample files:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct options *options = context;
	int choice;

	switch (option) {
	case OPTION_SESSION_DIR:
		return op_option_path("--session-dir", value, err, &options->session_dir);
	case OPTION_IMAGE:
		return op_option_path("--image", value, err, &options->firmware.image);
	case OPTION_WORDS:
		OP_TRY(choice = op_option_choice("--words", value, op_word_format_names, err));
		options->firmware.words = OP_WORDS_TEXT + choice;
		return 0;
	case OPTION_LR:
		options->firmware.callers_from_lr = true;
		return 0;
	case OPTION_FLEET:
		return op_array_push(&options->fleet.urls, value) ? 0 : op_fail_memory(err);
	case OPTION_CLUSTER:
		options->fleet.cluster = value;
		return 0;
	case OPTION_VERBOSE:
		options->verbose = true;
		return 0;
	case OPTION_ABI:
		return op_option_path("--abi", value, err, &options->abi_conversion.abi);
	case OPTION_OUTPUT:
		return op_option_path("--output", value, err, &options->abi_conversion.output);
	case OPTION_FORCE:
		options->abi_conversion.force = true;
		return 0;
	default:
		return 0;
	}
}

static const struct op_command command = {
	.synopsis = "[OPTION...] INPUT...",
	.summary = "Add archives, or other tools' profiles, to a session. No sample counts twice.",
	.example = "  opimport --session-dir=data monday.opar tuesday.opar\n"
		   "  ssh device oparchive -o - | opimport --session-dir=data -\n"
		   "  opimport perf.data\n"
		   "  opimport callgrind.out.1234\n"
		   "  opimport --image=firmware.elf gmon.out samples.csv",
	.options = option_table,
	.take_option = take_option,
};

static int check_firmware_options(const struct op_firmware_options *firmware, struct op_error *err)
{
	if (!firmware->image && (firmware->words || firmware->callers_from_lr))
		return op_hint(err,
			       op_fail(err, EINVAL, "%s needs --image",
				       firmware->words ? "--words" : "--lr"),
			       "Name the firmware's ELF file with --image=ELF.");
	if (firmware->words && firmware->callers_from_lr)
		return op_hint(
			err, op_fail(err, EINVAL, "--lr does not go with --words"),
			"Every word of a dump is a sample. Print pc and lr as a list instead.");
	return 0;
}

static int open_input(const struct options *options, const char *path, struct op_error *err,
		      op_inputs *inputs)
{
	struct op_input *input;

	if (!options->firmware.image)
		return op_inputs_open_path(path, &options->open, err, inputs);
	OP_TRY(op_firmware_open(path, &options->firmware, options->open.notices, err, &input));
	return op_inputs_add_converted(inputs, input, err);
}

static size_t count_callgrind_files(const op_inputs *inputs)
{
	size_t count = 0;

	for (size_t i = 0; i < inputs->len; i++)
		count += op_is_callgrind_input(inputs->items[i]);
	return count;
}

/* What the figures of a summary count. */
static const char *noun_for(const op_inputs *inputs)
{
	const size_t counted = count_callgrind_files(inputs);

	return !counted		      ? "samples" :
	       counted == inputs->len ? "counted events" :
					"samples and counted events";
}

static void mention_unproven_build(const op_inputs *inputs)
{
	if (count_callgrind_files(inputs))
		op_print_note(
			"Callgrind's format has no build-ids, so it cannot prove which build ran. Names and lines are the file's own.");
}

static int open_inputs(const struct options *options, const op_strings *paths, struct op_error *err,
		       op_inputs *inputs)
{
	if (!paths->len)
		return op_hint(err, op_fail(err, EINVAL, "nothing to import"),
			       "Name an archive, or - for standard input. See opimport --help.");
	for (size_t i = 0; i < paths->len; i++)
		OP_TRY(open_input(options, paths->items[i], err, inputs));
	for (size_t i = 0; options->verbose && i < inputs->len; i++)
		op_print_note("Reading %s", inputs->items[i]->name);
	return op_inputs_watch(inputs, options->progress, err);
}

static void print_summary(const char *session_dir, const char *noun,
			  const struct op_import_summary *summary)
{
	uint64_t held = summary->offered - OP_MIN(summary->added, summary->offered);

	if (summary->superseded)
		op_print_note(
			"Replaced the images and names of an earlier import of the same recording.");
	if (summary->superseded && !summary->added)
		op_print_note("No new samples: %s already held all %s.", session_dir,
			      op_format_count(held).text);
	else if (held && !summary->added)
		op_print_note("Nothing new: %s already holds all %s %s.", session_dir,
			      op_format_count(held).text, noun);
	else if (held)
		op_print_note("Imported %s new %s into %s, which had the other %s (now %s).",
			      op_format_count(summary->added).text, noun, session_dir,
			      op_format_count(held).text,
			      op_format_size(summary->session_size).text);
	else
		op_print_note("Imported %s new %s into %s (now %s).",
			      op_format_count(summary->added).text, noun, session_dir,
			      op_format_size(summary->session_size).text);
}

static int import_into_session(const struct options *options, const op_strings *paths,
			       struct op_error *err)
{
	OP_AUTO(op_inputs_close) op_inputs inputs = { 0 };
	const char *session_dir = options->session_dir ?: "./" OP_LOCAL_SESSION_DIR;
	struct op_import_summary summary;

	OP_TRY(open_inputs(options, paths, err, &inputs));
	OP_TRY(op_import(&inputs, session_dir, OP_CURRENT_SESSION, &op_stderr_notices, err,
			 &summary));
	print_summary(session_dir, noun_for(&inputs), &summary);
	mention_unproven_build(&inputs);
	return 0;
}

static bool is_abi_conversion(const struct options *options)
{
	return options->abi_conversion.abi || options->abi_conversion.output ||
	       options->abi_conversion.force;
}

static int send_to_fleet(const struct options *options, const op_strings *paths,
			 struct op_error *err)
{
	OP_AUTO(op_inputs_close) op_inputs inputs = { 0 };
	const struct op_fleet_target *fleet = &options->fleet;
	struct op_fleet_summary summary;

	if (options->session_dir || is_abi_conversion(options))
		return op_hint(
			err,
			op_fail(err, EINVAL, "--fleet goes with neither --session-dir nor --abi"),
			"To send a session, name its directory as an INPUT.");
	if (!fleet->urls.len)
		return op_fail(err, EINVAL,
			       "--cluster needs a --fleet=URL for each of its servers");
	if (fleet->urls.len > 1 && !fleet->cluster)
		return op_fail(err, EINVAL, "more than one --fleet needs --cluster=NAME");
	if (!paths->len && fleet->cluster)
		return op_fleet_prepare(fleet, err);
	OP_TRY(open_inputs(options, paths, err, &inputs));
	OP_TRY(op_fleet_prepare(fleet, err));
	OP_TRY(op_fleet_send(fleet->urls.items[0], &inputs, err, &summary));
	if (summary.known)
		op_print_note("Nothing new: %s already holds all %s %s.", fleet->urls.items[0],
			      op_format_count(summary.samples).text, noun_for(&inputs));
	else
		op_print_note("Sent %s %s to %s (%s).", op_format_count(summary.samples).text,
			      noun_for(&inputs), fleet->urls.items[0],
			      op_format_size(summary.bytes).text);
	mention_unproven_build(&inputs);
	return 0;
}

static int convert_one_file(const struct options *options, const op_strings *paths,
			    struct op_error *err)
{
	struct op_legacy_conversion conversion = options->abi_conversion;
	struct op_legacy_converted done;

	if (!conversion.abi || !conversion.output || paths->len != 1 || options->firmware.image ||
	    options->session_dir)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"converting a sample file takes --abi, --output and one input, and no --session-dir or --image"),
			"For a whole session, use opimport --session-dir=DIR SESSION.");
	conversion.input = paths->items[0];
	OP_TRY(op_legacy_convert(&conversion, err, &done));
	if (options->verbose)
		op_print_note(
			"Wrote %s samples to %s, from format 0x%x, %s-endian, with a header of %u bytes.",
			op_format_count(done.samples).text, conversion.output, done.version,
			done.big_endian ? "big" : "little", done.header_size);
	return 0;
}

int main(int argc, char **argv)
{
	OP_AUTO(op_command_line_deinit) struct op_command_line line = { 0 };
	struct options options = { .open = { .notices = &op_stderr_notices,
					     .extra_kind = &op_perf_data_kind } };
	struct op_error err;
	int result = op_command_parse(&command, argc, argv, &options, &err, &line);

	if (result > 0)
		return op_finish_output(0);
	/*
	 * Exceeding the file size limit should fail the import, which then cleans up, and not kill
	 * opimport.
	 */
	signal(SIGXFSZ, SIG_IGN);
	options.progress = op_progress_bar_start();
	if (result == 0)
		result = check_firmware_options(&options.firmware, &err);
	if (result == 0 && (options.fleet.urls.len || options.fleet.cluster))
		result = send_to_fleet(&options, &line.words, &err);
	else if (result == 0 && is_abi_conversion(&options))
		result = convert_one_file(&options, &line.words, &err);
	else if (result == 0)
		result = import_into_session(&options, &line.words, &err);
	op_array_deinit(&options.fleet.urls);
	return result < 0 ? op_print_error(&err) : 0;
}
