// SPDX-License-Identifier: GPL-2.0-or-later
/* Where threads waited, as opreport --waits has it. */
#include "libprofile/views/wait_table.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

enum { SECONDS_WIDTH = 9 };

static void release(struct page *page)
{
	op_wait_table_deinit(page->state);
	*(struct op_wait_table *)page->state = (struct op_wait_table){ 0 };
}

/* Returns NULL when memory runs out. */
static const char *name_cause(const struct op_wait_site *site, struct op_arena *arena)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };

	if (!site->call || !site->kernel)
		return site->call   ? site->call->label :
		       site->kernel ? site->kernel->label :
				      "(unknown)";
	op_buffer_printf(&text, "%s > %s", site->call->label, site->kernel->label);
	return text.failed ? NULL : op_arena_copy(arena, text.data, text.len);
}

static int build(struct page *page, struct op_error *err)
{
	struct op_wait_table *table = page->state;

	release(page);
	OP_TRY(op_wait_table_build(&page->selection->part, page->selection->loaded,
				   (struct op_wait_table_options){ 0 }, err, table));
	for (size_t i = 0; i < table->rows.len; i++) {
		const struct op_wait_row *wait = table->rows.items[i];
		const struct op_wait_site *site = &wait->site;
		struct row row = { .name = site->function ? site->function->label : "(unknown)",
				   .place = name_cause(site, &page->arena),
				   .self = op_waiting_total(wait->waiting),
				   .item = wait };

		if (site->function) {
			row.function = key_of_call(site->function, site->app);
			row.style = style_of_image(site->function->image_ref);
		}
		row.key = key_with_text(key_with_text(row.function, site->app->path),
					row.place ?: "");
		if (!row.place || !page_add(page, row))
			return op_fail_memory(err);
	}
	return 0;
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH, "Share", ORDER_SELF);
	draw_right_heading(page, pen, SECONDS_WIDTH, "Blocked", NO_ORDER);
	draw_right_heading(page, pen, SECONDS_WIDTH, "Runnable", NO_ORDER);
	pen->x++;
	draw_left_heading(page, pen, pen_room(pen) * 2 / 5, "Function", ORDER_NAME);
	draw_left_heading(page, pen, pen_room(pen), "Waited in", ORDER_PLACE);
}

static void draw_seconds(struct pen *pen, struct op_tally tally)
{
	const double seconds = (double)tally.weight / OP_NS_PER_SECOND;

	pen_printf(pen, STYLE_PLAIN, "%*.*f s ", SECONDS_WIDTH - 2, seconds < 999 ? 3 : 0, seconds);
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	const struct op_wait_row *wait = row->item;

	draw_percent(page, pen, row->self);
	draw_seconds(pen, wait->waiting.blocked);
	draw_seconds(pen, wait->waiting.runnable);
	pen->x++;
	pen_field(pen, row->style, pen_room(pen) * 2 / 5, row->name);
	pen->x++;
	pen_field(pen, STYLE_PLAIN, pen_room(pen), row->place);
}

static void describe(OP_UNUSED const struct page *page, const struct row *row, struct pen *pen)
{
	const struct op_wait_site *site = &((const struct op_wait_row *)row->item)->site;

	pen_printf(pen, STYLE_PLAIN, "%s: %s", op_base_name(site->app->path), row->name);
	if (site->named_caller)
		pen_printf(pen, STYLE_PLAIN, " under %s", site->named_caller->label);
	pen_printf(pen, STYLE_FAINT, "  waited in %s", row->place);
}

const struct page_type waits_page = {
	.name = "waits",
	.hints = "Enter=callers s=source e=event /=search o=sort",
	.orders = 1U << ORDER_SELF | 1U << ORDER_NAME | 1U << ORDER_PLACE,
	.by_state = true,
	.state_size = sizeof(struct op_wait_table),
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
	.describe = describe,
	.release = release,
};
