// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/address_list.h"

#include <ctype.h>

#include "libformat/limits.h"
#include "libread/firmware/list_context.h"
#include "libread/firmware/list_keys.h"
#include "libread/firmware/list_layout.h"
#include "libread/firmware/typed_number.h"
#include "libutil/dict.h"

/* Firmware has few tasks. A column with more different values than this holds something else. */
enum { MAX_TASKS = 1024 };

struct list_reader {
	struct op_list_layout layout;
	struct op_table_reader row;
	struct op_dict counts; /* by address, link register and task */
	bool reads_links, has_links;
	struct op_pc_samples *samples;
	bool started; /* a row of samples has been read */
	size_t skipped, first_skipped;
};

static void list_reader_deinit(struct list_reader *r)
{
	op_table_reader_deinit(&r->row);
	op_dict_deinit(&r->counts);
}

static int fail_cell(const struct list_reader *r, const char *cell, const char *problem,
		     const char *fix)
{
	return op_list_fail(&r->layout, r->row.line, cell, problem, fix);
}

static bool parse_address(const struct list_reader *r, const char *cell, uint64_t *ret)
{
	struct op_typed_address address = op_typed_address(cell);
	bool hex = address.can_be_hex && (r->layout.hex || !address.can_be_decimal);

	*ret = hex ? address.hex : address.decimal;
	/* "face" and "add" are words, unless the list is in bare hex. */
	return address.valid && (r->layout.hex || strpbrk(cell, "0123456789"));
}

static int parse_count(const struct list_reader *r, uint64_t *ret)
{
	const size_t column = r->layout.count_column;
	const char *cell = op_table_cell(&r->row, column);
	struct op_typed_count count = op_typed_count(cell);
	struct op_typed_address hex = op_typed_address(cell);

	*ret = !*cell ? 1 : count.valid ? count.value : hex.hex;
	if (!*cell)
		return 0;
	if (!count.valid && !(hex.valid && hex.marked))
		return fail_cell(r, cell, "is not a count",
				 "Write a whole number of samples, or nothing for one.");
	if (!r->layout.counts_are_plain && (count.ambiguous_separator == '.' ||
					    (count.ambiguous_separator && r->row.delimiter == ';')))
		return fail_cell(r, cell, "could have a decimal point or a thousands separator",
				 "Write counts without either.");
	const char *next = op_table_cell(&r->row, column + 1);

	if (r->layout.heading.line && r->row.cells.len > r->layout.heading.width &&
	    op_looks_numeric(next))
		return fail_cell(r, next, "could be part of the count before it",
				 "Write counts without separators, and give each column a title.");
	return 0;
}

static int read_context(struct list_reader *r, struct op_pc_context *context)
{
	const char *link = r->reads_links ? op_list_link(&r->layout, &r->row) : "";
	struct op_dict *tasks = &r->samples->tasks;
	char task[OP_TASK_NAME_SIZE];

	if (*link && !parse_address(r, link, &context->link))
		return fail_cell(r, link, "is not an address, but stands where the lr should",
				 "Correct the line, or leave the cell empty.");
	r->has_links |= *link != '\0';
	op_list_task(&r->layout, &r->row, task);
	if (op_dict_len(tasks) >= MAX_TASKS && !op_dict_find(tasks, task, strlen(task)))
		*task = '\0';
	context->task = op_dict_intern(tasks, task);
	return context->task ? 0 : op_fail_memory(r->layout.err);
}

static int add_samples(struct list_reader *r, const char *cell, uint64_t address, uint64_t count)
{
	struct op_pc_samples *samples = r->samples;

	r->started = true;
	if (count > OP_LIMIT_PC_SAMPLES - samples->inside - samples->outside ||
	    op_dict_len(&r->counts) == OP_LIMIT_ENTRIES)
		return fail_cell(r, cell, "takes the list over its limit of samples or addresses",
				 "Check the counts, or split the list.");
	if (!count)
		return 0;
	if (!op_code_map_contains(r->layout.code, &address)) {
		op_pc_samples_drop(samples, address, count);
		return 0;
	}
	struct op_pc_context context = { .address = address };

	OP_TRY(read_context(r, &context));
	const uint64_t key[] = { address, context.link, (uintptr_t)context.task };
	struct op_pc_context *sum = op_dict_add(&r->counts, key, sizeof(key), NULL);

	if (!sum)
		return op_fail_memory(r->layout.err);
	context.count = sum->count + count;
	*sum = context;
	samples->inside += count;
	return 0;
}

static int fail_not_address(const struct list_reader *r, const char *cell)
{
	return fail_cell(r, cell, *cell ? "is not an address" : "stands where the address should",
			 "Correct the line, or start it with # to leave it out.");
}

/* Is @cell a mistyped address, such as 0x80001g0 or 8.00E+06, rather than a date or a title? */
static bool is_malformed_address(const char *cell)
{
	return isdigit((unsigned char)*cell) && !strpbrk(cell, " -/:") &&
	       strchr(cell, '.') == strrchr(cell, '.');
}

/*
 * Is the current row, which has no address, a title above the samples? A row that has a valid count
 * in the count column is a sample with its address missing, and not a title.
 */
static bool is_title(const struct list_reader *r)
{
	const size_t heading = r->layout.heading.line;

	if (r->started || r->row.line <= heading)
		return !r->started;
	return (!heading && r->row.delimiter == ' ') ||
	       !op_typed_count(op_table_cell(&r->row, r->layout.count_column)).valid;
}

static int skip_text(struct list_reader *r)
{
	if (!r->skipped++)
		r->first_skipped = r->row.line;
	return 0;
}

/*
 * Skip a row that has no address if it is a title, a repeated heading, a total or text without
 * numbers. Any other such row is an error.
 */
static int skip_row(struct list_reader *r, const char *cell)
{
	const struct op_list_heading *first = &r->layout.heading;
	struct op_list_heading heading;
	bool has_number = false;

	if (r->row.line > first->line && is_malformed_address(cell))
		return fail_not_address(r, cell);
	if (is_title(r) || op_list_row_is_total(&r->row))
		return 0;
	if (first->line && op_list_heading_read(&r->row, &heading) &&
	    heading.width == first->width) {
		if (memcmp(heading.roles, first->roles, sizeof(heading.roles)) == 0 &&
		    heading.base == first->base)
			return 0;
		return fail_cell(r, cell, "starts a table with other columns",
				 "Put each table in a file of its own.");
	}
	for (size_t i = 0; i < r->row.cells.len; i++)
		has_number |= op_looks_numeric(op_table_cell(&r->row, i));
	return has_number ? fail_not_address(r, cell) : skip_text(r);
}

static int skip_other_key(struct list_reader *r, const char *cell)
{
	for (size_t i = 0; i < r->row.cells.len; i++) {
		if (op_list_key_role(&r->row, i) == OP_COLUMN_ADDRESS)
			return fail_cell(r, cell, "stands where the other lines have the address",
					 "Write the keys in one order.");
	}
	return skip_text(r);
}

static int read_dump_row(struct list_reader *r)
{
	for (size_t i = 0; i < r->row.cells.len; i++) {
		const char *cell = op_table_cell(&r->row, i);
		uint64_t address;

		if (parse_address(r, cell, &address))
			OP_TRY(add_samples(r, cell, address, 1));
		else if (*cell)
			return fail_not_address(r, cell);
	}
	return 0;
}

static int read_row(struct list_reader *r)
{
	const char *cell = op_table_cell(&r->row, r->layout.address_column);
	uint64_t address, count;

	if (!parse_address(r, cell, &address))
		return skip_row(r, cell);
	/* Among `pc=` lines, one such as `entry=0x100` is no sample. */
	if (r->layout.heading.addresses_are_keyed &&
	    *op_table_key(&r->row, r->layout.address_column) &&
	    op_list_key_role(&r->row, r->layout.address_column) != OP_COLUMN_ADDRESS)
		return skip_other_key(r, cell);
	if (r->row.line < r->layout.heading.line) {
		if (!op_code_map_contains(r->layout.code, &address))
			return 0;
		return fail_cell(r, cell, "could be an address, but stands above the heading",
				 "Move the heading up, or start the line with # to leave it out.");
	}
	if (r->layout.all_addresses)
		return read_dump_row(r);
	OP_TRY(parse_count(r, &count));
	return add_samples(r, cell, address, count);
}

static int store_hits(const struct list_reader *r)
{
	const struct op_list_layout *layout = &r->layout;

	if (!r->samples->inside)
		return op_code_map_hint(layout->code,
					op_fail(layout->err, ENODATA, "%s: no sample is inside %s",
						layout->name, layout->code->path),
					layout->err);
	if (r->reads_links && !r->has_links)
		return op_hint(
			layout->err,
			op_fail(layout->err, EINVAL, "%s has no lr for --lr to read", layout->name),
			"Head its column 'lr', or write lr= before each value.");
	for (size_t i = 0; i < op_dict_len(&r->counts); i++) {
		const struct op_pc_context *context = op_dict_at(&r->counts, i);
		const struct op_entry hit = { context->address, context->count, context->count };

		if (!op_array_push(&r->samples->hits, hit) ||
		    !op_array_push(&r->samples->contexts, *context))
			return op_fail_memory(layout->err);
	}
	if (r->skipped)
		op_notify(layout->notices, NULL,
			  "%s: skipped %zu lines of text among the addresses, first line %zu",
			  layout->name, r->skipped, r->first_skipped);
	return 0;
}

int op_address_list_read(const void *data, size_t len, const char *name, bool with_links,
			 const struct op_code_map *code, const struct op_notices *notices,
			 struct op_error *err, struct op_pc_samples *samples)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	OP_TRY(op_text_read(data, len, name, err, &text));
	OP_AUTO(list_reader_deinit) struct list_reader r = {
		.layout = { .text = op_buffer_text(&text),
			    .name = name,
			    .code = code,
			    .notices = notices,
			    .err = err },
		.counts = { .value_size = sizeof(struct op_pc_context) },
		.reads_links = with_links,
		.samples = samples,
	};

	OP_TRY(op_list_layout_find(&r.layout));
	r.row.rest = r.layout.text;
	while (op_list_next_row(&r.layout, &r.row))
		OP_TRY(read_row(&r));
	return r.row.failed ? op_fail_memory(err) : store_hits(&r);
}
