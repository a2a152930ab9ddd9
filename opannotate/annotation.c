// SPDX-License-Identifier: GPL-2.0-or-later
#include "opannotate/annotation.h"

#include <inttypes.h>

#include "libcli/messages.h"
#include "libcli/report_text.h"
#include "libutil/escape.h"

enum { SAMPLES_WIDTH = 6, MARGIN_PER_CLASS = 16, IMAGES_NAMED = 8 };

static void add_interpretation(const struct annotate_options *options, struct op_buffer *text)
{
	op_buffer_printf(text, " * Interpretation of command line:\n * Output annotated %s\n",
			 options->assembly ? "assembly listing with samples" :
					     "source file with samples");
	if (options->shared.threshold > 0)
		op_buffer_printf(
			text, " * Output %s where samples count reach %g%% of the samples\n",
			options->assembly ? "symbols" : "files", options->shared.threshold);
	else if (!options->assembly)
		op_buffer_printf(text, " * Output %s files\n",
				 options->included_files.len || options->excluded_files.len ?
					 "the selected" :
					 "all");
}

static void add_column_names(const struct op_profile *profile, struct op_buffer *text)
{
	op_buffer_printf(text, " * \n * Columns, each with its percentage:");
	for (size_t i = 0; i < profile->classes.len; i++) {
		op_buffer_printf(text, "%s ", i ? "," : "");
		op_escape_text(text, profile->classes.items[i].event->about.key);
	}
	op_buffer_printf(text, "\n");
}

void add_heading(const struct annotation *annotation, struct op_buffer *text)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer preamble = { 0 };

	op_buffer_printf(text, "/* \n * Command line: ");
	for (char **word = annotation->options->argv; *word; word++) {
		op_escape_text(text, *word);
		op_buffer_printf(text, " ");
	}
	op_buffer_printf(text, "\n * \n");
	add_interpretation(annotation->options, text);
	op_buffer_printf(text, " * \n");
	op_add_preamble(&preamble, annotation->profile);
	for (const char *line = op_buffer_text(&preamble), *end; (end = strchr(line, '\n'));
	     line = end + 1)
		op_buffer_printf(text, " * %.*s\n", (int)(end - line), line);
	if (op_profile_has_counts(annotation->profile))
		add_column_names(annotation->profile, text);
	text->failed |= preamble.failed;
}

/* A column of counts is as wide as its total, and a space. */
static int count_width(const struct op_class *class)
{
	if (!class->event->is_counted)
		return SAMPLES_WIDTH;
	return (int)OP_MAX(op_class_digits(class) + 1, (size_t)SAMPLES_WIDTH);
}

void annotation_add_counts(const struct annotation *annotation, struct op_buffer *text,
			   const struct op_tally *tallies)
{
	for (size_t i = 0; i < annotation->profile->classes.len; i++) {
		const struct op_class *class = &annotation->profile->classes.items[i];
		const struct op_tally whole = class->total;

		/* A count of six digits fills its column, so it needs a space before it. */
		op_buffer_printf(text, "%s%*" PRIu64 " %s",
				 i && tallies[i].count > 99999 && !class->event->is_counted ? " " :
											      "",
				 count_width(class), tallies[i].count,
				 op_format_percent(op_tally_percent(tallies[i], whole)).text);
	}
}

void add_margin(const struct annotation *annotation, struct op_buffer *text,
		const struct op_tally *tallies)
{
	size_t classes = annotation->profile->classes.len, start = text->len;
	size_t width = classes * MARGIN_PER_CLASS - 1;

	for (size_t i = 0; i < classes; i++)
		width +=
			(size_t)count_width(&annotation->profile->classes.items[i]) - SAMPLES_WIDTH;
	for (size_t i = 0; tallies && i < classes; i++) {
		if (tallies[i].count) {
			annotation_add_counts(annotation, text, tallies);
			break;
		}
	}
	op_buffer_printf(text, "%*s:", (int)(width - OP_MIN(text->len - start, width - 1)), "");
}

struct op_tally *clear_sum(struct annotation *annotation)
{
	return memset(annotation->sum, 0,
		      annotation->profile->classes.len * sizeof(*annotation->sum));
}

void add_function_totals(struct annotation *annotation, struct op_buffer *text,
			 struct op_row *const *functions, size_t count)
{
	op_buffer_printf(text, " /* ");
	for (size_t i = 0; i < count; i++) {
		op_escape_text(text, functions[i]->name ?: "(no symbol)");
		op_buffer_printf(text, " ");
		if (count > 1) {
			op_row_add_tallies(functions[i], clear_sum(annotation));
			annotation_add_counts(annotation, text, annotation->sum);
			op_buffer_printf(text, ", ");
		}
	}
	clear_sum(annotation);
	for (size_t i = 0; i < count; i++)
		op_row_add_tallies(functions[i], annotation->sum);
	op_buffer_printf(text, "total: ");
	annotation_add_counts(annotation, text, annotation->sum);
	op_buffer_printf(text, " */");
}

uint64_t row_samples(const struct annotation *annotation, const struct op_row *row)
{
	uint64_t samples = 0;

	for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
		if (!annotation->profile->classes.items[cell->class_index].event->is_counted)
			op_increase(&samples, cell->tally.count);
	}
	return samples;
}

int count_omitted(struct annotation *annotation, const struct op_row *row, struct op_error *err)
{
	const char *path = row->image_ref->path;
	const uint64_t omitted = row_samples(annotation, row);

	if (!omitted) {
		annotation->omits_counts = true;
		return 0;
	}
	uint64_t *samples = op_dict_add(&annotation->omitted, path, strlen(path), NULL);

	if (!samples)
		return op_fail_memory(err);
	op_increase(samples, omitted);
	return 0;
}

void report_omitted(const struct annotation *annotation, const char *lacking, const char *hint)
{
	size_t images = op_dict_len(&annotation->omitted);
	uint64_t total = 0;

	if (annotation->omits_counts)
		op_print_note(
			"%s",
			annotation->options->assembly ?
				"Imported counts are by function and line, so no instruction has them. -s shows them." :
				"Some imported counts have no source line, and are not shown. opreport -l lists them.");
	if (!images)
		return;
	for (size_t i = 0; i < images; i++)
		op_increase(&total, *(uint64_t *)op_dict_at(&annotation->omitted, i));
	op_print_note(
		"%s of %s samples have no %s, and are not shown. %s", op_format_count(total).text,
		op_format_count(op_profile_real_samples(annotation->profile)).text, lacking, hint);
	for (size_t i = 0; i < OP_MIN(images, (size_t)IMAGES_NAMED); i++) {
		const uint64_t *samples = op_dict_at(&annotation->omitted, i);

		op_print_note("  %s in %s", op_format_count(*samples).text,
			      op_dict_entry_of(samples)->key);
		total -= *samples;
	}
	if (total)
		op_print_note("  %s in other images", op_format_count(total).text);
}
