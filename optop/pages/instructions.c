// SPDX-License-Identifier: GPL-2.0-or-later
/* A function's instructions with their samples. They are decoded once, and outlast a profile. */
#include <inttypes.h>

#include "libdebuginfo/disassemble.h"
#include "optop/pages/code.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

enum { TAB_WIDTH = 8, ADDRESS_WIDTH = 8 };

struct instruction {
	uint64_t key, size, address;
	const char *text;
	struct op_source_line source;
};

struct disassembly {
	struct function_code code;
	struct op_disassembly_options options;
	struct op_disassembler *disassembler;
	struct op_error problem; /* why there is none, once that is known */
	OP_ARRAY(struct instruction) instructions; /* by key */
	struct op_arena texts;
};

static void release(struct page *page)
{
	struct disassembly *listing = page->state;

	op_disassembler_close(listing->disassembler);
	op_array_deinit(&listing->instructions);
	op_arena_deinit(&listing->texts);
	function_code_deinit(&listing->code);
}

static int open_disassembler(const struct page *page, struct op_error *err)
{
	struct disassembly *listing = page->state;
	struct op_image_code *code = &listing->code.code;

	if (listing->disassembler)
		return 0;
	listing->options.demangle = page->selection->loaded->demangle;
	if (code->found.status != OP_FIND_FOUND)
		listing->problem = listing->code.problem;
	else if (!listing->problem.message[0] && op_image_code_read(code, &listing->problem) == 0)
		op_disassembler_open(&code->view, &listing->options, &listing->problem,
				     &listing->disassembler);
	*err = listing->problem;
	return listing->disassembler ? 0 : -ENOENT;
}

/* Is @key in one of the first @count instructions, which are sorted? */
static bool is_listed(const struct disassembly *listing, size_t count, uint64_t key)
{
	const struct instruction *all = listing->instructions.items;
	const size_t at = OP_SEARCH(i, count, all[i].key + all[i].size <= key);

	return at < count && all[at].key <= key;
}

static int compare_instructions(const void *a, const void *b)
{
	return OP_COMPARE(((const struct instruction *)a)->key,
			  ((const struct instruction *)b)->key);
}

static int decode_range(struct disassembly *listing, const struct op_instruction_range *range,
			struct op_error *err)
{
	const size_t sorted = listing->instructions.len;
	struct op_instruction decoded;

	for (uint64_t address = range->start; address < range->end; address += decoded.size) {
		OP_TRY(op_disassemble(listing->disassembler, &range->section, address, err,
				      &decoded));
		struct instruction instruction = { .key = address - range->bias,
						   .size = decoded.size,
						   .address = address };

		if (is_listed(listing, sorted, instruction.key))
			continue;
		OP_TRY(function_code_line(&listing->code, instruction.key, err,
					  &instruction.source));
		instruction.text = expand_tabs(decoded.text, TAB_WIDTH, &listing->texts);
		if (!instruction.text || !op_array_push(&listing->instructions, instruction))
			return op_fail_memory(err);
	}
	return 0;
}

/* An inlined function is shown within each of the functions that hold a copy of it. */
static int decode_spots(struct disassembly *listing, struct op_error *err)
{
	const struct op_image_code *code = &listing->code.code;
	struct op_instruction_range range;

	for (size_t i = 0; i < listing->code.spots.len; i++) {
		const uint64_t key = listing->code.spots.items[i].key;

		if (is_listed(listing, listing->instructions.len, key) ||
		    !op_image_code_range(code, op_image_function(code->image, key), key, &range))
			continue;
		const int result = decode_range(listing, &range, err);

		op_array_sort(&listing->instructions, compare_instructions);
		OP_TRY(result);
	}
	return 0;
}

static void add_spot(struct row *row, const struct spot *spot)
{
	op_tally_add(&row->self, spot->self);
	op_tally_add(&row->total, spot->total);
	row->style = STYLE_STRONG;
}

static bool add_rows(struct page *page)
{
	const struct disassembly *listing = page->state;
	const struct spot *spots = listing->code.spots.items;
	struct row outside = { .key = UINT64_MAX, .name = "(samples outside the file's code)" };
	size_t next = 0;

	for (size_t i = 0; i < listing->instructions.len; i++) {
		const struct instruction *at = &listing->instructions.items[i];
		struct row row = { .key = at->key + 1, .name = at->text, .item = at };

		/* A caller's key is in the middle of its call. */
		for (; next < listing->code.spots.len && spots[next].key < at->key + at->size;
		     next++)
			add_spot(spots[next].key < at->key ? &outside : &row, &spots[next]);
		if ((i && at[-1].key + at[-1].size != at->key &&
		     !page_add_label(page, STYLE_FAINT, "...")) ||
		    !page_add(page, row))
			return false;
	}
	for (; next < listing->code.spots.len; next++)
		add_spot(&outside, &spots[next]);
	return !outside.total.count || page_add(page, outside);
}

static int build(struct page *page, struct op_error *err)
{
	struct disassembly *listing = page->state;

	if (page->selection->event->is_counted)
		return op_hint(err, op_fail(err, ENODATA, "imported counts have no addresses"),
			       "Press s for their source lines.");
	OP_TRY(function_code_update(&listing->code, page, err));
	OP_TRY(open_disassembler(page, err));
	OP_TRY(decode_spots(listing, err));
	if (!add_rows(page))
		return op_fail_memory(err);
	start_at_hottest(page);
	return 0;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	draw_code_headings(page, pen);
	draw_right_heading(page, pen, ADDRESS_WIDTH, "Address", NO_ORDER);
	pen->x++;
	draw_left_heading(page, pen, pen_room(pen), "Instruction", NO_ORDER);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct instruction *at = row->item;
	const struct instruction *first = ((struct disassembly *)page->state)->instructions.items;
	char place[64];

	draw_code_figures(page, row, pen);
	if (at)
		pen_printf(pen, STYLE_FAINT, "%*" PRIx64 "  ", ADDRESS_WIDTH, at->address);
	/* A line is named beside the first of its instructions, if there is room. */
	if (at && at->source.file && (at == first || at[-1].source.line != at->source.line)) {
		snprintf(place, sizeof(place), " %.40s:%" PRIu32, op_base_name(at->source.file),
			 at->source.line);
		if (canvas_text_width(pen->canvas, place) +
			    canvas_text_width(pen->canvas, row->name) <=
		    pen_room(pen))
			pen_write_last(pen, STYLE_FAINT, place);
	}
	pen_write_within(pen, name_style(page, row), pen_room(pen), row->name);
}

static void describe(OP_UNUSED const struct page *page, const struct row *row, struct pen *pen)
{
	const struct instruction *at = row->item;

	if (at && at->source.file)
		pen_printf(pen, STYLE_PLAIN, "%s:%" PRIu32 "  ", op_base_name(at->source.file),
			   at->source.line);
	pen_write_within(pen, STYLE_PLAIN, pen_room(pen), row->name);
}

const struct page_type instructions_page = {
	.name = "instructions",
	.hints = "n=next-hot s=source c=callers /=search",
	.state_size = sizeof(struct disassembly),
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
	.describe = describe,
	.release = release,
};
