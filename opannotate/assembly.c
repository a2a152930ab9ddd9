// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --assembly: each function's instructions with their samples, and with --source their lines.
 * annotation.h declares annotate_assembly().
 */
#include <inttypes.h>

#include "libcli/messages.h"
#include "libprofile/code/image_code.h"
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
	struct op_image_code code;
	struct op_disassembler *disassembler; /* NULL if the image's code cannot be shown */
	struct op_lines *lines; /* NULL unless source lines are shown */
	struct op_dict *sources; /* of struct op_source_text, by path */

	struct op_buffer *text;
	struct op_instruction_range range; /* that is being listed */
	struct op_source_line last_line;
	const op_rows *samples; /* by address */
	size_t next_sample;
};

static void lister_deinit(struct lister *lister)
{
	op_lines_close(lister->lines);
	op_disassembler_close(lister->disassembler);
	op_image_code_deinit(&lister->code);
}

static int open_code(struct lister *lister, struct op_error *err)
{
	const struct annotate_options *options = lister->annotation->options;
	struct op_found_image *found = &lister->code.found;

	OP_TRY(op_image_code_read(&lister->code, err));
	if (options->source || options->line_numbers)
		OP_TRY(op_lines_open(found->binary, found->root, err, &lister->lines));
	const struct op_error *problem = lister->lines ? op_lines_problem(lister->lines) : NULL;

	if (problem)
		op_notify(options->shared.profile.notices, problem->hint, "%s", problem->message);
	return op_disassembler_open(&lister->code.view, &options->disassembly, err,
				    &lister->disassembler);
}

static int open_image(struct lister *lister, struct op_profile_image *image, uint64_t samples,
		      struct op_error *err)
{
	struct op_error problem;

	OP_TRY(op_image_code_find(&lister->code, image,
				  lister->annotation->options->shared.profile.finder, samples,
				  &op_stderr_notices, err));
	if (lister->code.found.status == OP_FIND_FOUND && open_code(lister, &problem) < 0)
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
	struct op_source_text *source = &(struct op_source_text){ 0 };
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
		OP_TRY(op_source_text_load(&options->sources, at.file,
					   op_source_limit_of(lister->annotation->profile,
							      lister->code.image,
							      &lister->code.found),
					   &lister->annotation->source_notices, err, source));
	snprintf(number, sizeof(number), ":%" PRIu32, at.line);
	if (options->line_numbers || !same_file || !op_source_text_line(source, at.line))
		add_plain(lister, "", at.file, number);

	/*
	 * If the line is only a little after the last one shown, show the lines between too, so
	 * that the source has no gap.
	 */
	bool fills_gap = same_file && at.line > last.line && at.line - last.line <= CONTEXT_LINES;

	for (uint64_t line = fills_gap ? last.line + 1 : at.line;
	     line <= at.line && op_source_text_line(source, line); line++)
		add_plain(lister, op_source_text_line(source, line), "", "");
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
	       lister->samples->items[lister->next_sample]->key + lister->range.bias < end)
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
		OP_TRY(op_disassemble(lister->disassembler, &lister->range.section, *address, err,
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
	add_plain(lister, "", lister->code.found.path, format);
	add_plain(lister, "", "", "");
	if (lister->range.section.name[0]) {
		add_plain(lister, "", "", "");
		add_plain(lister, "Disassembly of section ", lister->range.section.name, ":");
		add_plain(lister, "", "", "");
	}
	op_buffer_printf(lister->text, "%0*" PRIx64 " <",
			 2 * op_binary_image(lister->code.found.binary)->word_size, address);
	op_escape_text(lister->text, !function ? op_base_name(row->image_ref->path) :
				     mode == OP_DEMANGLE_NONE && function->name ? function->name :
										  row->name);
	op_buffer_printf(lister->text, ">:");
	add_function_totals(lister->annotation, lister->text, &row, 1);
	op_buffer_printf(lister->text, "\n");
	lister->last_line = (struct op_source_line){ 0 };
}

static int list_row(struct lister *lister, struct listing *listing, struct op_error *err)
{
	struct op_row *row = listing->row;
	struct op_instruction_range *range = &lister->range;
	uint64_t at = 0;

	lister->text = &listing->text;
	lister->samples = &row->children;
	lister->next_sample = 0;
	while (lister->next_sample < row->children.len) {
		const uint64_t key = row->children.items[lister->next_sample]->key;

		if (!lister->disassembler ||
		    !op_image_code_range(&lister->code, row->function, key, range)) {
			OP_TRY(count_omitted(lister->annotation,
					     row->children.items[lister->next_sample++], err));
			continue;
		}
		if (!listing->text.len)
			add_title(lister, row, range->start);
		else if (range->start != at)
			add_plain(lister, "\t...", "", "");
		at = range->start;
		OP_TRY(add_instructions(lister, row->function, &at, range->end, err));
	}
	listing->done = true;
	return listing->text.failed ? op_fail_memory(err) : 0;
}

/* Produce the text of the first of @listings, and of all the others that are in the same image. */
static int list_image(struct annotation *annotation, struct listing *listings, size_t count,
		      struct op_dict *sources, struct op_error *err)
{
	OP_AUTO(lister_deinit) struct lister lister = { .annotation = annotation,
							.sources = sources };
	struct op_profile_image *image = listings->row->image_ref->image;
	uint64_t samples = 0;

	for (size_t i = 0; i < count; i++) {
		if (listings[i].row->image_ref->image == image)
			op_increase(&samples, row_samples(annotation, listings[i].row));
	}
	OP_TRY(open_image(&lister, image, samples, err));
	for (size_t i = 0; i < count; i++) {
		if (listings[i].row->image_ref->image == image)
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
								   sizeof(struct op_source_text) };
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
		op_source_text_deinit(op_dict_at(&sources, i));
	if (!count)
		op_print_note("No function reaches --threshold.");
	report_omitted(annotation, "code to disassemble", "opreport -d lists their addresses.");
	return result;
}
