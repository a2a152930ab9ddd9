// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's source, with samples beside the lines. Inlined code is shown in its own file. */
#include <inttypes.h>

#include "libprofile/views/source_totals.h"
#include "optop/pages/code.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

/* A stretch without samples that is longer than LONGEST_GAP keeps only its ends. */
enum { CONTEXT_LINES = 5, LONGEST_GAP = 40, TAB_WIDTH = 4, NUMBER_WIDTH = 5 };

struct source_file {
	struct op_source_text text;
	struct op_error warning; /* it is missing or too new, if the message is not empty */
	struct op_tally total;
};

struct hot_line {
	struct source_file *file; /* NULL for the samples that have no line */
	uint64_t number;
	struct op_tally self, total;
};

struct listing {
	struct function_code code;
	struct op_dict files; /* of struct source_file, by path */
	OP_ARRAY(struct hot_line) lines;
};

static const char *path_of(const struct source_file *file)
{
	return op_dict_entry_of(file)->key;
}

static void release(struct page *page)
{
	struct listing *listing = page->state;

	for (size_t i = 0; i < op_dict_len(&listing->files); i++)
		op_source_text_deinit(
			&((struct source_file *)op_dict_at(&listing->files, i))->text);
	op_dict_deinit(&listing->files);
	op_array_deinit(&listing->lines);
	function_code_deinit(&listing->code);
}

static int find_file(const struct page *page, const char *path, struct op_error *err,
		     struct source_file **ret)
{
	struct listing *listing = page->state;
	const struct op_image_code *code = &listing->code.code;
	OP_AUTO_FREE char *clean = op_clean_path(path);
	bool added;

	listing->files.value_size = sizeof(struct source_file);
	*ret = clean ? op_dict_add(&listing->files, clean, strlen(clean), &added) : NULL;
	if (!*ret)
		return op_fail_memory(err);
	if (!added)
		return 0;
	return op_source_text_load(
		&page->places->sources, path,
		op_source_limit_of(page->selection->whole, code->image, &code->found),
		&(struct op_notices){ keep_notice, &(*ret)->warning }, err, &(*ret)->text);
}

static int add_spot(const struct page *page, const struct spot *spot, struct op_error *err)
{
	struct listing *listing = page->state;
	struct hot_line line = { .self = spot->self, .total = spot->total };
	struct op_source_line source;

	OP_TRY(function_code_line(&listing->code, spot->key, err, &source));
	if (source.file) {
		OP_TRY(find_file(page, source.file, err, &line.file));
		line.number = source.line;
		op_tally_add(&line.file->total, line.total);
	}
	return op_array_push(&listing->lines, line) ? 0 : op_fail_memory(err);
}

/* The hottest file comes first, and the samples that have none come last. */
static int compare_lines(const void *left, const void *right)
{
	const struct hot_line *a = left, *b = right;

	if (a->file == b->file)
		return OP_COMPARE(a->number, b->number);
	if (!a->file || !b->file)
		return a->file ? -1 : 1;
	return op_tally_compare(b->file->total, a->file->total) ?:
		       strcmp(path_of(a->file), path_of(b->file));
}

static int find_lines(const struct page *page, struct op_error *err)
{
	struct listing *listing = page->state;
	const struct op_function *function = listing->code.function->function;

	listing->lines.len = 0;
	for (size_t i = 0; i < op_dict_len(&listing->files); i++)
		((struct source_file *)op_dict_at(&listing->files, i))->total =
			(struct op_tally){ 0 };
	for (size_t i = 0; i < listing->code.spots.len; i++)
		OP_TRY(add_spot(page, &listing->code.spots.items[i], err));
	/* The function's first line is listed even if it has no samples. */
	if (function)
		OP_TRY(add_spot(page, &(struct spot){ .key = function->start }, err));
	op_array_sort(&listing->lines, compare_lines);
	return 0;
}

static bool add_line(struct page *page, struct hot_line line)
{
	const char *text = line.file ? op_source_text_line(&line.file->text, line.number) :
				       "(samples that have no line)";
	const struct row row = {
		.key = key_with_text(line.number, line.file ? path_of(line.file) : ""),
		.name = expand_tabs(text ?: "", TAB_WIDTH, &page->arena),
		.self = line.self,
		.total = line.total,
		.style = line.total.count ? STYLE_STRONG : STYLE_PLAIN,
		.item = op_arena_copy(&page->arena, &line, sizeof(line)),
	};

	return row.name && row.item && page_add(page, row);
}

/* List the lines of @file from @number up to @end, as far as it has them. */
static bool add_cold_lines(struct page *page, struct source_file *file, uint64_t number,
			   uint64_t end)
{
	for (; number < end && op_source_text_line(&file->text, number); number++) {
		if (!add_line(page, (struct hot_line){ .file = file, .number = number }))
			return false;
	}
	return true;
}

static bool add_file_heading(struct page *page, const struct source_file *file)
{
	return (!page->rows.len || page_add_label(page, STYLE_PLAIN, "%s", "")) &&
	       page_add_label(page, STYLE_KEY, "%s", path_of(file)) &&
	       (!file->warning.message[0] ||
		(page_add_wrapped(page, STYLE_WARNING, file->warning.message) &&
		 page_add_wrapped(page, STYLE_WARNING, file->warning.hint)));
}

/* List what lies between two hot lines. Either may be NULL, or in another file. */
static bool add_between(struct page *page, const struct hot_line *last, const struct hot_line *next)
{
	const bool same_file = last && next && last->file == next->file;

	if (same_file && next->number - last->number <= LONGEST_GAP)
		return add_cold_lines(page, next->file, last->number + 1, next->number);
	if (last && last->file &&
	    !add_cold_lines(page, last->file, last->number + 1, last->number + 1 + CONTEXT_LINES))
		return false;
	if (!next || !next->file)
		return true;
	return (same_file ? page_add_label(page, STYLE_FAINT, "...") :
			    add_file_heading(page, next->file)) &&
	       add_cold_lines(page, next->file,
			      next->number - OP_MIN(next->number - 1, (uint64_t)CONTEXT_LINES),
			      next->number);
}

static int fail_without_lines(const struct function_code *code, struct op_error *err)
{
	const struct op_function *function = code->function->function;
	const struct op_error *problem =
		code->lines ? op_lines_problem(code->lines) : &code->problem;

	if (problem) {
		*err = *problem;
		return -ENOENT;
	}
	if (function && function->folding == OP_FOLDED)
		return op_hint(
			err,
			op_fail(err, ENODATA,
				"several functions share this code, so it has no one source"),
			"Press i for its instructions.");
	return op_hint(
		err, op_fail(err, ENODATA, "this function has no source lines"),
		"Lines take a build with -g, or its debug package. Press i for instructions.");
}

static int build(struct page *page, struct op_error *err)
{
	struct listing *listing = page->state;
	const struct hot_line *last = NULL;

	OP_TRY(function_code_update(&listing->code, page, err));
	OP_TRY(find_lines(page, err));
	if (!listing->lines.len || !listing->lines.items[0].file)
		return fail_without_lines(&listing->code, err);
	for (size_t i = 0; i < listing->lines.len; i++) {
		struct hot_line *line = &listing->lines.items[i];

		if (i + 1 < listing->lines.len && !compare_lines(line, line + 1)) {
			op_tally_add(&line[1].self, line->self);
			op_tally_add(&line[1].total, line->total);
		} else if (line->file || line->total.count) {
			if (!add_between(page, last, line) || !add_line(page, *line))
				return op_fail_memory(err);
			last = line;
		}
	}
	if (!add_between(page, last, NULL))
		return op_fail_memory(err);
	start_at_hottest(page);
	return 0;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	draw_code_headings(page, pen);
	draw_right_heading(page, pen, NUMBER_WIDTH, "Line", NO_ORDER);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct hot_line *line = row->item;

	draw_code_figures(page, row, pen);
	pen_printf(pen, STYLE_FAINT, "%*.0" PRIu64 "  ", NUMBER_WIDTH, line->number);
	pen_write(pen, name_style(page, row), row->name);
}

static void describe(OP_UNUSED const struct page *page, const struct row *row, struct pen *pen)
{
	const struct hot_line *line = row->item;

	if (!line->file)
		return;
	/* The heading of the file may have scrolled away, so its warning is repeated here. */
	if (line->file->warning.message[0])
		pen_write_within(pen, STYLE_WARNING, pen_room(pen), line->file->warning.message);
	else
		pen_printf(pen, STYLE_PLAIN, "%s:%" PRIu64 "  %s",
			   op_base_name(path_of(line->file)), line->number,
			   row->name + strspn(row->name, " "));
}

const struct page_type source_page = {
	.name = "source",
	.hints = "Enter=instructions n=next-hot c=callers /=search",
	.state_size = sizeof(struct listing),
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
	.describe = describe,
	.release = release,
};
