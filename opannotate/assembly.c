// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --assembly: each function's instructions with their samples, and with --source their lines.
 * annotation.h declares annotate_assembly().
 */
#include <inttypes.h>

#include "libcli/messages.h"
#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "libutil/escape.h"
#include "opannotate/annotation.h"

enum { CONTEXT_LINES = 4, RAW_BYTES_WIDTH = 21 };

/*
 * The finished text of one function. It is buffered because functions are disassembled image by
 * image, but printed hottest first.
 */
struct listing {
	struct op_row *row;
	struct op_buffer text;
	bool done;
};

/* One image, open for disassembly. */
struct lister {
	struct annotation *annotation;
	struct op_profile_image *image;
	struct op_found_image found;
	struct op_code_view view;
	struct op_disassembler *disassembler; /* NULL if the image's code cannot be shown */
	struct op_lines *lines; /* NULL unless source lines are shown */
	struct op_dict *sources; /* of struct source_text, by path */

	struct op_buffer *text;
	struct op_code_section section;
	struct op_source_line last_line;
	const op_rows *samples; /* by address */
	size_t next_sample;
	uint64_t bias; /* address minus sample key, in the code being listed */
};

static void lister_deinit(struct lister *lister)
{
	op_lines_close(lister->lines);
	op_disassembler_close(lister->disassembler);
	op_code_view_deinit(&lister->view);
	op_found_image_deinit(&lister->found);
}

static int open_code(struct lister *lister, struct op_error *err)
{
	const struct annotate_options *options = lister->annotation->options;
	struct op_found_image *found = &lister->found;

	if (found->debug_only)
		return op_hint(
			err,
			op_fail(err, ENOENT, "only the debug file of %s was found",
				lister->image->image_ref->path),
			"It holds no code, or not at the offsets that ran. Point --root or --image-path at the binary.");
	OP_TRY(op_code_view_init(&lister->view, found->binary, found->root, err));
	if (options->source || options->line_numbers)
		OP_TRY(op_lines_open(found->binary, found->root, err, &lister->lines));
	return op_disassembler_open(&lister->view, &options->disassembly, err,
				    &lister->disassembler);
}

/* The vdso has no file. Use the running kernel's vdso if it is the build that was profiled. */
static int find_vdso(const struct op_image *vdso, struct op_error *err, struct op_found_image *ret)
{
	OP_AUTO(op_binary_close_at) struct op_binary *own = op_binary_open_own_vdso();

	if (!own || !op_id_equal(&op_binary_image(own)->id, &vdso->id))
		return 0;
	char *path = strdup(OP_VDSO_NAME);

	if (!path)
		return op_fail_memory(err);
	*ret = (struct op_found_image){ .status = OP_FIND_FOUND,
					.binary = OP_TAKE(own),
					.root = "",
					.path = path,
					.id = vdso->id };
	return 0;
}

static int find_code(struct lister *lister, uint64_t samples, struct op_error *err)
{
	if (lister->image->about.kind == OP_IMAGE_VDSO)
		return find_vdso(&lister->image->about, err, &lister->found);
	if (!op_image_may_have_file(lister->image))
		return 0;
	OP_TRY(op_image_find(lister->annotation->options->shared.profile.finder, lister->image, err,
			     &lister->found));
	if (lister->found.status != OP_FIND_FOUND)
		op_image_report_missing(lister->image, &lister->found, samples, "code to show",
					&op_stderr_notices);
	return 0;
}

static int open_image(struct lister *lister, uint64_t samples, struct op_error *err)
{
	struct op_error problem;

	OP_TRY(find_code(lister, samples, err));
	if (lister->found.status == OP_FIND_FOUND && open_code(lister, &problem) < 0)
		op_print_error(&problem);
	return 0;
}

/*
 * Append a line with a blank margin. Only @escaped is escaped: @before and @after are written as
 * they are.
 */
static void add_plain(struct lister *lister, const char *before, const char *escaped,
		      const char *after)
{
	add_margin(lister->annotation, lister->text, NULL);
	op_buffer_printf(lister->text, "%s", before);
	op_escape_text(lister->text, escaped);
	op_buffer_printf(lister->text, "%s\n", after);
}

static int add_source(struct lister *lister, uint64_t address, struct op_error *err)
{
	const struct annotate_options *options = lister->annotation->options;
	struct op_source_line at = { 0 }, last = lister->last_line;
	struct source_text *source = &(struct source_text){ 0 };
	bool added = false;
	char number[16];

	OP_TRY(op_lines_find(lister->lines, &address, 1, err, &at));
	bool same_file = at.file && last.file && !strcmp(at.file, last.file);

	if (!at.file || !at.line || (same_file && at.line == last.line))
		return 0;
	lister->last_line = at;
	if (options->source &&
	    !(source = op_dict_add(lister->sources, at.file, strlen(at.file), &added)))
		return op_fail_memory(err);
	if (added)
		OP_TRY(source_text_load(
			options, at.file,
			(struct source_limit){ build_time(&lister->found), "its binary" }, err,
			source));
	snprintf(number, sizeof(number), ":%" PRIu32, at.line);
	if (options->line_numbers || !same_file || !source_text_line(source, at.line))
		add_plain(lister, "", at.file, number);

	/*
	 * If the line is only a little after the last one shown, show the lines between too, so
	 * that the source has no gap.
	 */
	bool fills_gap = same_file && at.line > last.line && at.line - last.line <= CONTEXT_LINES;

	for (uint64_t line = fills_gap ? last.line + 1 : at.line;
	     line <= at.line && source_text_line(source, line); line++)
		add_plain(lister, source_text_line(source, line), "", "");
	return 0;
}

/*
 * Sum and consume the samples below the address @end. A sample in the middle of an instruction thus
 * counts for that instruction.
 */
static const struct op_tally *take_samples(struct lister *lister, uint64_t end)
{
	struct op_tally *sum = clear_sum(lister->annotation);

	while (lister->next_sample < lister->samples->len &&
	       lister->samples->items[lister->next_sample]->key + lister->bias < end)
		op_row_add_tallies(lister->samples->items[lister->next_sample++], sum);
	return sum;
}

/* List the instructions from *@address to @end, and advance *@address past the last of them. */
static int add_instructions(struct lister *lister, const struct op_function *function,
			    uint64_t *address, uint64_t end, struct op_error *err)
{
	const bool has_source = lister->lines && !(function && function->folding == OP_FOLDED);

	for (struct op_instruction instruction; *address < end; *address += instruction.size) {
		if (has_source)
			OP_TRY(add_source(lister, *address, err));
		OP_TRY(op_disassemble(lister->disassembler, &lister->section, *address, err,
				      &instruction));
		add_margin(lister->annotation, lister->text,
			   take_samples(lister, *address + instruction.size));
		op_buffer_printf(lister->text, "%8" PRIx64 ":\t", *address);
		if (lister->annotation->options->raw_bytes)
			op_buffer_printf(lister->text, "%-*s\t", RAW_BYTES_WIDTH,
					 instruction.bytes);
		op_buffer_printf(lister->text, "%s\n", instruction.text);
	}
	return 0;
}

static void add_title(struct lister *lister, struct op_row *row, uint64_t address)
{
	const struct op_function *function = row->function;
	enum op_demangle_mode mode = lister->annotation->options->disassembly.demangle;
	char format[128];

	snprintf(format, sizeof(format), ":     file format %s",
		 op_disassembler_format(lister->disassembler));
	add_plain(lister, "", "", "");
	add_plain(lister, "", lister->found.path, format);
	add_plain(lister, "", "", "");
	if (lister->section.name[0]) {
		add_plain(lister, "", "", "");
		add_plain(lister, "Disassembly of section ", lister->section.name, ":");
		add_plain(lister, "", "", "");
	}
	op_buffer_printf(lister->text, "%0*" PRIx64 " <",
			 2 * op_binary_image(lister->found.binary)->word_size, address);
	op_escape_text(lister->text, !function ? op_base_name(row->image_ref->path) :
				     mode == OP_DEMANGLE_NONE && function->name ? function->name :
										  row->name);
	op_buffer_printf(lister->text, ">:");
	add_function_totals(lister->annotation, lister->text, &row, 1);
	op_buffer_printf(lister->text, "\n");
	lister->last_line = (struct op_source_line){ 0 };
}

/*
 * Find the range of code to list around the next sample. Returns false if the file has no code
 * there.
 */
static bool find_range(struct lister *lister, const struct op_function *function, uint64_t *start,
		       uint64_t *end)
{
	uint64_t key = lister->samples->items[lister->next_sample]->key, address;
	struct op_code_section *section = &lister->section;

	if (!op_binary_key_address(lister->found.binary, lister->image->about.kind,
				   lister->found.root, key, &address) ||
	    !op_code_view_section(&lister->view, address, section))
		return false;
	lister->bias = address - key;
	if (function) {
		uint64_t before = key - function->start;

		*start = address - OP_MIN(before, address - section->start);
		*end = address + OP_MIN(function->size - before, section->end - address);
	} else {
		op_code_view_surroundings(&lister->view, section, address, start, end);
	}
	return *end > address;
}

static int list_row(struct lister *lister, struct listing *listing, struct op_error *err)
{
	struct op_row *row = listing->row;
	uint64_t at = 0, start, end;

	lister->text = &listing->text;
	lister->samples = &row->children;
	lister->next_sample = 0;
	while (lister->next_sample < row->children.len) {
		if (!lister->disassembler || !find_range(lister, row->function, &start, &end)) {
			OP_TRY(count_omitted(lister->annotation,
					     row->children.items[lister->next_sample++], err));
			continue;
		}
		if (!listing->text.len)
			add_title(lister, row, start);
		else if (start != at)
			add_plain(lister, "\t...", "", "");
		at = start;
		OP_TRY(add_instructions(lister, row->function, &at, end, err));
	}
	listing->done = true;
	return listing->text.failed ? op_fail_memory(err) : 0;
}

/* Produce the text of the first of @listings, and of all the others that are in the same image. */
static int list_image(struct annotation *annotation, struct listing *listings, size_t count,
		      struct op_dict *sources, struct op_error *err)
{
	OP_AUTO(lister_deinit) struct lister lister = { .annotation = annotation,
							.image = listings->row->image_ref->image,
							.sources = sources };
	uint64_t samples = 0;

	for (size_t i = 0; i < count; i++) {
		if (listings[i].row->image_ref->image == lister.image)
			op_increase(&samples, row_samples(listings[i].row));
	}
	OP_TRY(open_image(&lister, samples, err));
	for (size_t i = 0; i < count; i++) {
		if (listings[i].row->image_ref->image == lister.image)
			OP_TRY(list_row(&lister, &listings[i], err));
	}
	return 0;
}

int annotate_assembly(struct annotation *annotation, struct op_error *err)
{
	op_table_apply_threshold(&annotation->table, annotation->options->shared.threshold,
				 SIZE_MAX);

	size_t count = annotation->table.rows.len;
	OP_AUTO_FREE struct listing *listings = calloc(count + 1, sizeof(*listings));
	OP_AUTO(op_dict_deinit) struct op_dict sources = { .value_size =
								   sizeof(struct source_text) };
	int result = 0;

	if (!listings)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++)
		listings[i].row = annotation->table.rows.items[i];
	for (size_t i = 0; i < count; i++) {
		struct op_buffer *text = &listings[i].text;

		if (!result && !listings[i].done && op_output_continue(&annotation->out))
			result = list_image(annotation, &listings[i], count - i, &sources, err);
		if (!result && text->len && op_output_continue(&annotation->out))
			op_buffer_add(&annotation->out.text, text->data, text->len);
		op_buffer_deinit(text);
	}
	for (size_t i = 0; i < op_dict_len(&sources); i++)
		source_text_deinit(op_dict_at(&sources, i));
	if (!count)
		op_print_note("No function reaches --threshold.");
	report_omitted(annotation, "code to disassemble", "opreport -d lists their addresses.");
	return result;
}
