// SPDX-License-Identifier: GPL-2.0-or-later
/* The programs, processes, threads or cgroups, each with its hottest function. */
#include <inttypes.h>

#include "libprofile/views/owner_table.h"
#include "optop/pages/columns.h"
#include "optop/pages/types.h"

enum { LOAD_WIDTH = 7, PID_WIDTH = 7 };

/* Finding a function takes a pass over the owner's samples, so only rows that are drawn get one. */
struct hottest {
	bool was_sought;
	struct row function; /* its name is NULL if there is none */
	bool is_rest; /* as in op_owner_row */
};

struct owners {
	struct op_owner_table table;
	struct op_arena names;
};

static enum op_owner_kind kind_of(const struct page *page)
{
	return page->selection->loaded->by;
}

static void release(struct page *page)
{
	struct owners *owners = page->state;

	op_owner_table_deinit(&owners->table);
	op_arena_deinit(&owners->names);
}

static int build(struct page *page, struct op_error *err)
{
	struct op_owner_table *table = &((struct owners *)page->state)->table;

	release(page);
	OP_TRY(op_owner_table_build(&page->selection->part, &(struct op_owner_table_options){ 0 },
				    err, table));
	for (size_t i = 0; i < table->rows.len; i++) {
		const struct op_owner_row *owner = table->rows.items[i];
		struct hottest *hottest = op_arena_alloc(&page->arena, 1, sizeof(*hottest));
		const struct row row = { .key = key_with_text(owner->pid, owner->name),
					 .name = owner->name,
					 .self = cells_self(owner->cells),
					 .owner = owner->name,
					 .pid = owner->pid,
					 .item = hottest };

		if (!hottest || !page_add(page, row))
			return op_fail_memory(err);
		hottest->is_rest = owner->is_rest;
	}
	return 0;
}

static void find_hottest(const struct page *page, const struct row *row, struct hottest *hottest)
{
	const struct selection *all = page->selection;
	const struct owner_choice owner = { (char *)row->owner, row->pid };
	const struct op_table_options shape = { .grouping = OP_BY_FUNCTION,
						.demangle = all->loaded->demangle };
	struct op_arena *names = &((struct owners *)page->state)->names;
	OP_AUTO(selection_deinit) struct selection own = { 0 };
	OP_AUTO(op_table_deinit) struct op_table table = { 0 };

	hottest->was_sought = true;
	/* A process that has only a total gets no function, unless no other has its name. */
	if (selection_init(&own, all->whole, all->loaded, all->event, &owner, NULL) < 0 ||
	    own.total.count != row->self.count ||
	    op_table_build(&own.part, &shape, NULL, &table) < 0 || !table.rows.len)
		return;
	const struct op_row *best = table.rows.items[0];

	for (size_t i = 1; i < table.rows.len; i++) {
		if (op_tally_compare(cells_self(table.rows.items[i]->cells),
				     cells_self(best->cells)) > 0)
			best = table.rows.items[i];
	}
	hottest->function =
		(struct row){ .name = best->name ? op_arena_strdup(names, best->name) :
						   op_nameless_label(best->image_ref, names),
			      .style = style_of_image(best->image_ref) };
}

static bool has_load(const struct page *page)
{
	return selection_measures_time(page->selection) && page->selection->whole->duration_ns;
}

static int name_width(const struct page *page, const struct pen *pen)
{
	const int room = pen_room(pen);

	return kind_of(page) == OP_OWNER_CGROUP ? room * 3 / 5 :
						  OP_MIN(room * 9 / 20, 16 + room / 5);
}

static void draw_heading(const struct page *page, struct pen *pen)
{
	static const char *const words[OP_OWNER_KINDS] = { [OP_OWNER_PROGRAM] = "Program",
							   [OP_OWNER_PROCESS] = "Process",
							   [OP_OWNER_THREAD] = "Thread",
							   [OP_OWNER_CGROUP] = "Cgroup" };

	pen->x++;
	draw_right_heading(page, pen, PERCENT_WIDTH, "Share", ORDER_SELF);
	if (has_load(page))
		draw_right_heading(page, pen, LOAD_WIDTH,
				   selection_is_waiting(page->selection) ? "Threads" : "CPUs",
				   NO_ORDER);
	draw_right_heading(page, pen, COUNT_WIDTH, count_heading(page), NO_ORDER);
	skip_bar(pen);
	if (kind_of(page) == OP_OWNER_PROCESS)
		draw_right_heading(page, pen, PID_WIDTH, "Pid", NO_ORDER);
	draw_left_heading(page, pen, name_width(page, pen), words[kind_of(page)], ORDER_NAME);
	draw_left_heading(page, pen, pen_room(pen), "Hottest function", NO_ORDER);
}

/* The shortest end of a program's path that no other listed program has. */
static const char *short_path(const struct page *page, const char *path)
{
	const struct op_owner_table *table = &((struct owners *)page->state)->table;
	const char *start = op_base_name(path);

	for (size_t i = 0; i < table->rows.len; i++) {
		const char *other = table->rows.items[i]->name;

		while (start > path && other != path && op_has_suffix(other, start - 1)) {
			for (start--; start > path && start[-1] != '/';)
				start--;
		}
	}
	return start;
}

static void draw_row(const struct page *page, const struct row *row, struct pen *pen)
{
	struct hottest *hottest = (struct hottest *)row->item;

	draw_percent(page, pen, row->self);
	if (has_load(page))
		pen_printf(pen, STYLE_PLAIN, "%*.2f ", LOAD_WIDTH,
			   (double)row->self.weight / (double)page->selection->whole->duration_ns);
	draw_count(pen, row->self.count);
	draw_bar(page, pen, row->self);
	if (row->pid)
		pen_printf(pen, STYLE_FAINT, "%*" PRIu64 " ", PID_WIDTH, row->pid);
	else if (kind_of(page) == OP_OWNER_PROCESS)
		pen_printf(pen, STYLE_FAINT, "%*s ", PID_WIDTH, hottest->is_rest ? "others" : "");
	pen_field(pen, STYLE_STRONG, name_width(page, pen),
		  kind_of(page) == OP_OWNER_PROGRAM ? short_path(page, row->name) : row->name);
	pen->x++;
	if (!hottest->was_sought)
		find_hottest(page, row, hottest);
	pen_field(pen, hottest->function.style, pen_room(pen), hottest->function.name ?: "");
}

const struct page_type owners_page = {
	.hints = "Enter=functions f=flame /=search",
	.orders = 1U << ORDER_SELF | 1U << ORDER_NAME,
	.state_size = sizeof(struct owners),
	.build = build,
	.draw_heading = draw_heading,
	.draw_row = draw_row,
	.release = release,
};
