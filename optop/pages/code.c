// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/pages/code.h"

#include "libcli/messages.h"
#include "libimage/symbols/names.h"
#include "libprofile/model/sites.h"
#include "optop/pages/columns.h"

void function_code_deinit(struct function_code *code)
{
	op_array_deinit(&code->spots);
	op_lines_close(code->lines);
	op_image_code_deinit(&code->code);
}

/*
 * The step of @address that is @function, or NULL. Code that is inlined in a function is its own.
 */
static const struct op_call_function *find_step(const struct op_call_address *address,
						const struct op_row *function)
{
	for (uint32_t i = 0; i < address->step_count; i++) {
		const struct op_call_function *step = address->steps[i].function;

		if (step->name == function->name && step->function == function->function &&
		    step->image_ref->image == function->image_ref->image)
			return step;
	}
	return NULL;
}

static int compare_spots(const void *a, const void *b)
{
	return OP_COMPARE(((const struct spot *)a)->key, ((const struct spot *)b)->key);
}

static void join_spots(struct function_code *code)
{
	struct spot *spots = code->spots.items;
	size_t kept = 0;

	op_array_sort(&code->spots, compare_spots);
	for (size_t i = 0; i < code->spots.len; i++) {
		if (kept && spots[kept - 1].key == spots[i].key) {
			op_tally_add(&spots[kept - 1].self, spots[i].self);
			op_tally_add(&spots[kept - 1].total, spots[i].total);
		} else {
			spots[kept++] = spots[i];
		}
	}
	code->spots.len = kept;
}

/*
 * A stack counts at the innermost of its frames that are in the function, so recursion counts once.
 */
static bool gather_spots(struct function_code *code, const struct page *page)
{
	const struct op_call_tree *tree = &page->selection->tree;
	OP_AUTO_FREE uint32_t *innermost = calloc(tree->frames.len + 1, sizeof(*innermost));

	if (!innermost)
		return false;
	for (uint32_t i = 0; i < tree->frames.len; i++) {
		const uint32_t parent = tree->frames.items[i].parent;

		innermost[i] = find_step(op_call_frame_address(tree, i), code->function) ? i :
			       parent == OP_CALL_NONE ? OP_CALL_NONE :
							innermost[parent];
	}
	code->spots.len = 0;
	for (size_t i = 0; i < tree->stacks.len; i++) {
		const struct op_call_stack *stack = &tree->stacks.items[i];
		const uint32_t frame = innermost[stack->frame];

		if (frame == OP_CALL_NONE)
			continue;
		const struct op_call_address *address = op_call_frame_address(tree, frame);
		const struct spot spot = { address->key,
					   frame == stack->frame ? stack->tally :
								   (struct op_tally){ 0 },
					   stack->tally };

		if (key_of_call(find_step(address, code->function), stack->bucket->key.app) ==
			    page->subject.function &&
		    !op_array_push(&code->spots, spot))
			return false;
	}
	join_spots(code);
	return true;
}

void keep_notice(void *kept, const struct op_error *notice)
{
	*(struct op_error *)kept = *notice;
}

static int open_binary(struct function_code *code, const struct page *page, struct op_error *err)
{
	const struct op_notices notices = { keep_notice, &code->problem };
	const struct op_found_image *found = &code->code.found;
	struct op_profile_image *image = code->code.image;

	code->was_sought = true;
	op_error_set(&code->problem, 0, "no file holds the code of %s", image->image_ref->path);
	image->reported_missing = false;
	OP_TRY(op_image_code_find(&code->code, image, page->places->finder,
				  cells_self(code->function->cells).count, &notices, err));
	if (image->about.kind == OP_IMAGE_KERNEL)
		op_error_set_hint(
			&code->problem,
			"Install the kernel's debug package, or point --image-path at its vmlinux.");
	else if (image->about.kind == OP_IMAGE_RUNTIME)
		op_error_set_hint(&code->problem,
				  "Give --frames=native to see the machine code that ran it.");
	if (found->status != OP_FIND_FOUND)
		return 0;
	OP_TRY(op_lines_open(found->binary, found->root, err, &code->lines));
	if (op_lines_problem(code->lines))
		op_print_error(op_lines_problem(code->lines));
	return 0;
}

int function_code_update(struct function_code *code, const struct page *page, struct op_error *err)
{
	OP_TRY(page_find_function(page, err, &code->function));
	code->code.image = code->function->image_ref->image;
	if (!gather_spots(code, page))
		return op_fail_memory(err);
	return code->was_sought ? 0 : open_binary(code, page, err);
}

int function_code_line(const struct function_code *code, uint64_t key, struct op_error *err,
		       struct op_source_line *ret)
{
	const struct op_function *function = code->function->function;
	const struct op_runtime_function *parts = function ? function->in_runtime : NULL;
	const struct op_found_image *found = &code->code.found;
	const struct op_site *site = op_image_site(code->code.image, key);
	uint64_t address;

	*ret = (struct op_source_line){ 0 };
	if (site)
		*ret = site->source;
	else if (parts && parts->file[0])
		*ret = (struct op_source_line){ parts->file, op_runtime_line(key) };
	/* The lines of folded code are those of just one of the functions that share it. */
	else if (code->lines && !(function && function->folding == OP_FOLDED) &&
		 op_binary_key_address(found->binary, code->code.image->about.kind, found->root,
				       key, &address))
		OP_TRY(op_lines_find(code->lines, &address, 1, err, ret));
	if (!ret->file || !ret->line)
		*ret = (struct op_source_line){ 0 };
	return 0;
}

void start_at_hottest(struct page *page)
{
	for (size_t i = 0; i < page->rows.len; i++) {
		if (op_tally_compare(page->rows.items[i].total,
				     page->rows.items[page->cursor].total) > 0)
			page->cursor = i;
	}
}

void draw_code_headings(const struct page *page, struct pen *pen)
{
	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH, "Self", NO_ORDER);
	if (page->selection->has_stacks)
		draw_right_heading(page, pen, PERCENT_WIDTH, "Total", NO_ORDER);
	else
		draw_right_heading(page, pen, COUNT_WIDTH, count_heading(page), NO_ORDER);
}

void draw_code_figures(const struct page *page, const struct row *row, struct pen *pen)
{
	draw_percent(page, pen, row->self);
	if (page->selection->has_stacks)
		draw_percent(page, pen, row->total);
	else
		draw_count(pen, row->self.count);
}

const char *expand_tabs(const char *text, size_t tab_width, struct op_arena *arena)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer line = { 0 };

	for (size_t len; *text; text += len + (text[len] == '\t')) {
		len = strcspn(text, "\t");
		op_buffer_add(&line, text, len);
		if (text[len])
			op_buffer_printf(&line, "%*s", (int)(tab_width - line.len % tab_width), "");
	}
	text = op_buffer_text(&line);
	return line.failed ? NULL : op_arena_strdup(arena, text);
}
