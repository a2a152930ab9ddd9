// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --source: each source file, with the samples of every line. annotation.h declares
 * annotate_source().
 */
#include <fnmatch.h>
#include <inttypes.h>

#include "libcli/messages.h"
#include "libprofile/model/binaries.h"
#include "libutil/escape.h"
#include "opannotate/annotation.h"
#include "opannotate/output_tree.h"

/* A glob may match the whole path, the base name, or the name of any directory. */
static bool matches_any(const op_strings *globs, const char *path)
{
	for (size_t i = 0; i < globs->len; i++) {
		if (!fnmatch(globs->items[i], path, 0))
			return true;
		for (const char *part = path; part; part = strchr(part + 1, '/')) {
			if (!fnmatch(globs->items[i], part + (*part == '/'),
				     FNM_PATHNAME | FNM_LEADING_DIR))
				return true;
			if (!*part)
				break;
		}
	}
	return false;
}

static bool is_selected(const struct annotation *annotation, const struct op_file_total *file)
{
	const struct annotate_options *options = annotation->options;

	if (matches_any(&options->excluded_files, file->clean_path) ||
	    (options->included_files.len &&
	     !matches_any(&options->included_files, file->clean_path)))
		return false;
	for (size_t i = 0; i < annotation->profile->classes.len; i++) {
		struct op_tally whole = annotation->profile->classes.items[i].total;

		if (op_tally_percent(file->tallies[i], whole) >= options->shared.threshold)
			return true;
	}
	return false;
}

static void add_line(struct annotation *annotation, struct op_buffer *text,
		     const struct op_line_total *total, const char *source)
{
	add_margin(annotation, text, total ? total->tallies : NULL);
	op_buffer_add(text, source, strlen(source));
	if (total && total->functions.len)
		add_function_totals(annotation, text, total->functions.items, total->functions.len);
	op_buffer_add(text, "\n", 1);
}

/*
 * Append the source with its counts. Samples on lines that the file does not have are listed last,
 * so that the real lines keep their numbers.
 */
static void add_lines(struct annotation *annotation, struct op_buffer *text,
		      const struct op_file_total *file, const struct op_source_text *source)
{
	struct op_line_total *const *lines = file->lines.items;
	size_t next = !lines[0]->line;

	for (size_t number = 1; number <= source->starts.len; number++) {
		bool counted = next < file->lines.len && lines[next]->line == number;

		add_line(annotation, text, counted ? lines[next++] : NULL,
			 op_source_text_line(source, number));
	}
	if (source->found && next < file->lines.len)
		op_notify(&op_stderr_notices, "It is not the file that was compiled.",
			  "%s has %zu lines, but line %" PRIu32 " has code", file->clean_path,
			  source->starts.len, lines[next]->line);
	for (; next < file->lines.len; next++) {
		op_buffer_printf(text, "<credited to line %" PRIu32 "> ", lines[next]->line);
		add_line(annotation, text, lines[next], "");
	}
	if (!lines[0]->line) {
		op_buffer_printf(text, "<credited to line zero> ");
		add_line(annotation, text, lines[0], "");
	}
}

static void add_file_total(const struct annotation *annotation, struct op_buffer *text,
			   const struct op_file_total *file)
{
	op_buffer_printf(text, "/* \n * Total samples for file : \"");
	op_escape_text(text, file->clean_path);
	op_buffer_printf(text, "\"\n * \n * ");
	annotation_add_counts(annotation, text, file->tallies);
	op_buffer_printf(text, "\n */\n\n\n");
}

static int load_source(const struct annotation *annotation, const struct op_file_total *file,
		       struct op_source_limits *limits, struct op_error *err,
		       struct op_source_text *ret)
{
	struct op_source_limit limit;

	/*
	 * If no sample has a line number, the file name came from the symbol table. It has no
	 * directory, so the file is not looked for.
	 */
	if (!file->lines.items[file->lines.len - 1]->line)
		return 0;
	OP_TRY(op_source_limits_find(limits, file->image, err, &limit));
	return op_source_text_load(&annotation->options->sources, file->path, limit,
				   &annotation->source_notices, err, ret);
}

static int annotate_file(struct annotation *annotation, const struct op_file_total *file,
			 struct op_source_limits *limits, struct output_tree *tree,
			 struct op_error *err)
{
	OP_AUTO(op_source_text_deinit) struct op_source_text source = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	OP_TRY(load_source(annotation, file, limits, err, &source));
	if (!tree->directory) {
		add_file_total(annotation, &annotation->out.text, file);
		add_lines(annotation, &annotation->out.text, file, &source);
		return 0;
	}
	add_lines(annotation, &text, file, &source);
	add_file_total(annotation, &text, file);
	add_heading(annotation, &text);
	op_buffer_printf(&text, OUTPUT_TRAILER);
	return output_tree_write(tree, file->clean_path, &text, err);
}

static int count_unlocated(struct annotation *annotation, struct op_error *err)
{
	for (size_t i = 0; i < annotation->table.rows.len; i++) {
		const op_rows *addresses = &annotation->table.rows.items[i]->children;

		for (size_t j = 0; j < addresses->len; j++) {
			if (!addresses->items[j]->source.file)
				OP_TRY(count_omitted(annotation, addresses->items[j], err));
		}
	}
	return 0;
}

/* Are most of the samples that lack a line in code whose binary is missing, or that has none? */
static bool mostly_lack_binaries(const struct annotation *annotation)
{
	uint64_t with = 0, without = 0;

	for (size_t i = 0; i < annotation->table.rows.len; i++) {
		const op_rows *addresses = &annotation->table.rows.items[i]->children;

		for (size_t j = 0; j < addresses->len; j++) {
			const struct op_row *row = addresses->items[j];
			const struct op_profile_image *image = row->image_ref->image;
			const bool has_binary =
				image && op_image_may_have_file(image) && !image->reported_missing;

			if (!row->source.file)
				op_increase(has_binary ? &with : &without,
					    row_samples(annotation, row));
		}
	}
	return without > with;
}

/* Where a binary is missing or its debug information is unreadable, a notice has given advice. */
static const char *advice_for_unlocated(const struct annotation *annotation)
{
	const struct op_profile *profile = annotation->profile;

	if (mostly_lack_binaries(annotation))
		return "opreport -l lists them by function.";
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		const struct op_profile_image *image = op_dict_at(&profile->images, i);

		if (image->reported_unreadable)
			return "See their code with -a.";
	}
	return "Build with -g, or see their code with -a.";
}

int annotate_source(struct annotation *annotation, struct op_error *err)
{
	const struct op_profile_options *loaded = &annotation->options->shared.profile;
	OP_AUTO(op_source_totals_deinit) struct op_source_totals totals = { 0 };
	OP_AUTO(op_source_limits_deinit)
	struct op_source_limits limits = { .profile = annotation->profile,
					   .finder = loaded->finder };
	OP_AUTO(output_tree_deinit) struct output_tree tree = {
		.directory = annotation->options->output_dir
	};
	size_t shown = 0;

	OP_TRY(op_table_locate(&annotation->table, loaded->finder, loaded->notices, err));
	OP_TRY(op_source_totals_build(&annotation->table, err, &totals));
	OP_TRY(count_unlocated(annotation, err));
	for (size_t i = 0; i < totals.files.len && op_output_continue(&annotation->out); i++) {
		if (!is_selected(annotation, totals.files.items[i]))
			continue;
		OP_TRY(annotate_file(annotation, totals.files.items[i], &limits, &tree, err));
		shown++;
	}
	if (totals.files.len && !shown)
		op_print_note(
			"No source file passes --threshold, --include-file and --exclude-file.");
	report_omitted(annotation, "source line", advice_for_unlocated(annotation));
	return 0;
}
