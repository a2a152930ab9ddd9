// SPDX-License-Identifier: GPL-2.0-or-later
/* oparchive: put a profile in one file, or a tree, that any machine can read. */
#include <fcntl.h>
#include <signal.h>

#include "libcli/messages.h"
#include "libcli/options.h"
#include "libcli/progress_bar.h"
#include "libcli/session_dir.h"
#include "libformat/archive/archive.h"
#include "libformat/archive/tree.h"
#include "libformat/select/conversion.h"
#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libformat/spec/extract.h"
#include "libread/own_inputs.h"
#include "libutil/escape.h"
#include "libutil/file.h"
#include "oparchive/contents.h"
#include "oparchive/interrupt.h"

struct job {
	const char *output, *session_dir, *root;
	op_strings image_paths;
	bool list_files, samples_only, with_binaries, exclude_dependent, verbose;
	struct op_command_line line;
	struct op_specs specs;
	struct op_finder *finder;
	op_inputs inputs;
};

enum {
	OUTPUT = 1,
	LIST_FILES,
	SAMPLES_ONLY,
	WITH_BINARIES,
	EXCLUDE_DEPENDENT,
	SESSION_DIR,
	IMAGE_PATH,
	ROOT,
	VERBOSE,
};

static const struct poptOption common_options[] = {
	{ "output-directory", 'o', POPT_ARG_STRING, NULL, OUTPUT,
	  "write FILE.opar, standard output for -, or else a directory", "OUTPUT" },
	{ "with-binaries", '\0', POPT_ARG_NONE, NULL, WITH_BINARIES,
	  "add the binaries and their debug files", NULL },
	{ "session-dir", '\0', POPT_ARG_STRING, NULL, SESSION_DIR,
	  "read the sessions of DIR (./oprofile_data, else /var/lib/oprofile)", "DIR" },
	POPT_TABLEEND,
};

static const struct poptOption content_options[] = {
	{ "samples-only", '\0', POPT_ARG_NONE, NULL, SAMPLES_ONLY,
	  "leave out the function names of programs and libraries", NULL },
	{ "exclude-dependent", 'x', POPT_ARG_NONE, NULL, EXCLUDE_DEPENDENT,
	  "leave out the samples that reports nest under an application", NULL },
	{ "image-path", 'p', POPT_ARG_STRING, NULL, IMAGE_PATH,
	  "more directories to search for the binaries to add", "DIRS" },
	{ "root", 'R', POPT_ARG_STRING, NULL, ROOT, "take the binaries to add from under DIR",
	  "DIR" },
	POPT_TABLEEND,
};

static const struct poptOption other_options[] = {
	{ "list-files", 'l', POPT_ARG_NONE, NULL, LIST_FILES,
	  "only list the sessions and binaries that would go in", NULL },
	{ "verbose", 'V', POPT_ARG_STRING, NULL, VERBOSE, "with all: list the inputs on stderr",
	  "LIST" },
	OP_STANDARD_OPTIONS('?', '\0'),
	POPT_TABLEEND,
};

static const struct poptOption option_table[] = {
	OP_INCLUDE_OPTIONS(common_options, OP_COMMON_OPTIONS),
	OP_INCLUDE_OPTIONS(content_options, "What goes in:"),
	OP_INCLUDE_OPTIONS(other_options, "Other options:"),
	POPT_TABLEEND,
};

static int take_option(void *context, int option, const char *value, struct op_error *err)
{
	struct job *job = context;

	job->list_files |= option == LIST_FILES;
	job->samples_only |= option == SAMPLES_ONLY;
	job->with_binaries |= option == WITH_BINARIES;
	job->exclude_dependent |= option == EXCLUDE_DEPENDENT;
	switch (option) {
	case OUTPUT:
		return op_option_path("--output-directory", value, err, &job->output);
	case SESSION_DIR:
		return op_option_path("--session-dir", value, err, &job->session_dir);
	case ROOT:
		job->root = value;
		return 0;
	case IMAGE_PATH:
		return op_option_list("--image-path", value, &job->line.arena, err,
				      &job->image_paths);
	case VERBOSE:
		job->verbose = true;
		return op_option_report_verbose(value, err);
	default:
		return 0;
	}
}

static const struct op_command command = {
	.synopsis = "-o OUTPUT [OPTION...] [SPECIFICATION]",
	.summary = "Put a profile, with the names of its functions, in an archive.",
	.example = "  oparchive -o device.opar\n"
		   "  ssh device oparchive -o - since:1h > device.opar",
	.options = option_table,
	.tags = op_tags,
	.take_option = take_option,
};

static void job_deinit(struct job *job)
{
	op_inputs_close(&job->inputs);
	op_finder_destroy(job->finder);
	op_specs_deinit(&job->specs);
	op_array_deinit(&job->image_paths);
	op_command_line_deinit(&job->line);
}

static int check_options(struct job *job, struct op_error *err)
{
	if (!job->output && !job->list_files)
		return op_hint(err, op_fail(err, EINVAL, "no output is named"),
			       "Give -o FILE.opar, -o - or -o DIRECTORY; or --list-files.");
	if (job->samples_only && job->with_binaries)
		return op_hint(
			err,
			op_fail(err, EINVAL, "--samples-only cannot be used with --with-binaries"),
			"One takes away and the other adds: choose one.");
	OP_TRY(op_specs_parse(job->line.words.items, job->line.words.len, err, &job->specs));
	if (job->specs.count > 1)
		return op_hint(err, op_fail(err, EINVAL, "an archive holds one profile, not two"),
			       "Archive each side, and compare the archives with opreport.");

	struct op_finder_options where = { .root = job->root,
					   .image_paths = job->image_paths.items,
					   .image_path_count = job->image_paths.len,
					   .offline = true };

	return op_finder_create(&where, err, &job->finder);
}

/* ---- Inputs ---- */

static bool is_directory(const struct op_candidate *candidate)
{
	return candidate->is_directory;
}

static int fail_needs_import(const struct op_candidate *candidate, struct op_error *err,
			     OP_UNUSED op_inputs *inputs)
{
	return op_hint(
		err,
		op_fail(err, EINVAL,
			"cannot read %s: archive: here takes opsample's archive files, trees and sessions",
			candidate->path),
		"Import anything else first: opimport --session-dir=NEW %s", candidate->path);
}

static const struct op_input_kind other_directory = { .matches = is_directory,
						      .open = fail_needs_import };

/* oparchive runs on devices, so it links no reader of other tools' data. */
static const struct op_input_kind *const kinds[] = {
	&op_archive_kind, &op_session_kind, &op_tree_kind, &other_directory, NULL,
};

static int open_inputs(struct job *job, struct op_error *err)
{
	const struct op_spec *spec = &job->specs.sides[0];
	const char *session_dir = job->session_dir;
	char found[PATH_MAX];
	const struct op_open_options options = { .sessions = &spec->sessions,
						 .finder = job->finder,
						 .notices = &op_stderr_notices,
						 .leave_out_nested = true };

	if (spec->fleets.len)
		return op_hint(err, op_fail(err, EINVAL, "cannot make an archive of a fleet"),
			       "opreport, opannotate and opexport read fleet:.");
	if (!session_dir)
		session_dir = spec->archives.len ? op_default_session_dir() :
						   op_choose_session_dir(spec, found);
	if (session_dir == found)
		op_print_note("Using %s/samples/ for samples directory.", found);
	OP_TRY(op_spec_check_session_dir(spec, session_dir, err));
	op_offer_kept_binaries(spec, session_dir, job->finder);
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_as(kinds, spec->archives.items[i], &options, err,
					 &job->inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++)
		OP_TRY(op_session_open_named(op_session_open, session_dir, spec->sessions.items[i],
					     &op_stderr_notices, err, &job->inputs));
	for (size_t i = 0; job->verbose && i < job->inputs.len; i++)
		op_print_note("Reading %s", job->inputs.items[i]->name);
	return 0;
}

/* ---- Output ---- */

struct totals {
	uint64_t samples, binaries;
};

static int fill(struct job *job, struct destination *to, struct op_error *err, struct totals *ret)
{
	struct op_filter_options filter = { &job->specs.sides[0], job->exclude_dependent };
	/* --list-files prints to the terminal, where a progress bar would garble it. */
	struct op_progress *progress = job->list_files ? NULL : op_progress_bar_start();
	struct op_extraction extraction = { .inputs = job->inputs.items,
					    .input_count = job->inputs.len,
					    .filter = &filter,
					    .omit_file_names = job->samples_only };
	OP_AUTO(contents_deinit) struct contents contents;

	contents_init(&contents, to);
	OP_TRY(op_extract(&extraction, &contents.sink, err));
	to->cut = extraction.cut;
	op_mention_lost_samples(job->inputs.items, job->inputs.len, &op_stderr_notices);
	if (!extraction.windows && op_span_is_bounded(filter.spec->span)) {
		struct op_extent extent;

		OP_TRY(op_read_extent(job->inputs.items, job->inputs.len, filter.spec->span, err,
				      &extent));
		return op_fail_empty_span(&extent, err);
	}
	if (!contents.block_count)
		return op_hint(err,
			       op_fail(err, ENODATA, "no samples in %s%s match the specification",
				       job->inputs.items[0]->name,
				       job->inputs.len > 1 ? " or the other inputs" : ""),
			       "No archive was made. opreport --stats shows what there is.");
	if (job->with_binaries)
		OP_TRY(contents_pack_binaries(&contents, job->finder, &op_stderr_notices, progress,
					      err));
	*ret = (struct totals){ extraction.samples, contents.binary_count };
	return 0;
}

static void print_path(const char *path)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer line = { 0 };

	op_escape_text(&line, path);
	puts(op_buffer_text(&line));
}

static int list_binary(OP_UNUSED struct destination *to, OP_UNUSED const struct op_packed_key *key,
		       OP_UNUSED int fd, const char *path, OP_UNUSED struct op_error *err)
{
	print_path(path);
	return 0;
}

static int list_files(struct job *job, struct op_error *err)
{
	struct destination listing = { .sink = &(struct op_sink){ 0 }, .pack = list_binary };
	struct totals totals = { 0 };

	OP_TRY(fill(job, &listing, err, &totals));
	for (size_t i = 0; i < job->inputs.len; i++)
		print_path(job->inputs.items[i]->name);
	return 0;
}

/* As in OProfile, `session:NAME` finds a session in a tree that was made from it. */
static const char *tree_session_name(const struct op_spec *spec)
{
	const char *name = spec->sessions.items[0];

	return spec->sessions.len == 1 && name[0] != '.' && !strchr(name, '/') ? name :
										 OP_CURRENT_SESSION;
}

static void print_summary(const struct job *job, const char *name, bool is_tree,
			  const struct totals *totals, uint64_t size)
{
	char binaries[64] = "", bytes[64] = "";

	if (job->with_binaries)
		snprintf(binaries, sizeof(binaries), " and %s %s",
			 op_format_count(totals->binaries).text,
			 totals->binaries == 1 ? "binary" : "binaries");
	if (size >= 1024)
		snprintf(bytes, sizeof(bytes), " (%s bytes)", op_format_count(size).text);
	op_print_note("Wrote %s samples%s to %s%s: %s%s.", op_format_count(totals->samples).text,
		      binaries, is_tree ? "the directory " : "", name, op_format_size(size).text,
		      bytes);
}

static int write_archive(struct job *job, struct op_error *err)
{
	OP_AUTO(destination_close_at) struct destination *to = NULL;
	const bool is_tree =
		strcmp(job->output, "-") != 0 && !op_has_suffix(job->output, OP_ARCHIVE_SUFFIX);
	struct totals totals = { 0 };
	uint64_t size;

	if (is_tree)
		OP_TRY(open_tree_destination(job->output, tree_session_name(&job->specs.sides[0]),
					     err, &to));
	else
		OP_TRY(open_file_destination(job->output, err, &to));
	OP_TRY(fill(job, to, err, &totals));
	OP_TRY(to->finish(to, err, &size));
	print_summary(job, to->name, is_tree, &totals, size);
	return 0;
}

static int run(struct job *job, struct op_error *err)
{
	OP_TRY(check_options(job, err));
	OP_TRY(open_inputs(job, err));
	return job->list_files ? list_files(job, err) : write_archive(job, err);
}

int main(int argc, char **argv)
{
	OP_AUTO(job_deinit) struct job job = { 0 };
	struct op_error err;
	int result = op_command_parse(&command, argc, argv, &job, &err, &job.line);

	/*
	 * With these signals ignored, the write fails instead, so oparchive can report it and clean
	 * up.
	 */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	if (result == 0)
		result = run(&job, &err);
	allow_interrupts();
	return result < 0 ? op_print_error(&err) : op_finish_output(0);
}
