// SPDX-License-Identifier: GPL-2.0-or-later
/* What each key does. browser.h declares browser_take_key(). */
#include <time.h>

#include "optop/browser/browser.h"
#include "optop/pages/types.h"

/* ---- Prompts ---- */

static void edit_line(char line[MAX_SEARCH_BYTES], int key)
{
	size_t len = strlen(line);

	if (key == PRESS_BACKSPACE) {
		/* A character of UTF-8 goes with all its bytes. */
		while (len && (line[--len] & 0xc0) == 0x80)
			continue;
	} else if (key == PRESS_CONTROL('U') || key == PRESS_ESCAPE) {
		len = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && len + 1 < MAX_SEARCH_BYTES) {
		line[len++] = (char)key;
	}
	line[len] = '\0';
}

static int take_search_key(struct browser *browser, int key, struct op_error *err)
{
	struct page *page = browser_page(browser);

	if (page_take_motion(page, key))
		return 0;
	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		browser->prompt = PROMPT_NONE;
	if (key == PRESS_ENTER)
		return 0;
	edit_line(page->search, key);
	if (page->type->orders)
		page->cursor_key = 0;
	browser->is_stale = true;
	OP_TRY(browser_refresh(browser, err));
	if (page->search[0] && !page->type->orders &&
	    !(page_current(page) && page_matches(page, page_current(page)->name)))
		page_find_match(page, 1);
	return 0;
}

static void ask_where_to_save(struct browser *browser)
{
	const time_t now = time(NULL);
	struct tm local = { 0 };

	if (!browser->source->save) {
		op_error_set(&browser->notice, 0,
			     "these samples are stored already; oparchive copies them");
		return;
	}
	localtime_r(&now, &local);
	strftime(browser->file_name, sizeof(browser->file_name), "optop-%Y%m%d-%H%M%S.opar",
		 &local);
	browser->prompt = PROMPT_SAVE;
}

static void take_save_key(struct browser *browser, int key)
{
	const char *path = browser->file_name;

	edit_line(browser->file_name, key);
	if (key != PRESS_ENTER && key != PRESS_ESCAPE)
		return;
	browser->prompt = PROMPT_NONE;
	if (*path && browser->source->save(browser->source, path, &browser->notice) == 0)
		op_error_set(&browser->notice, 0, "saved; open it with optop archive:%s", path);
}

/* ---- Going to other pages ---- */

/* What @page is about, made more exact by the row under its cursor. */
static struct subject subject_at_cursor(struct page *page)
{
	const struct row *row = page_current(page);
	struct subject subject = page->subject;

	if (row && row->owner)
		subject.owner = (struct owner_choice){ (char *)row->owner, row->pid };
	if (row && row->function && row->function != subject.function) {
		subject.function = row->function;
		subject.function_name = (char *)row->name;
	}
	/* On the way back, the cursor is to be on the same row, wherever that has moved. */
	if (row)
		page->cursor_key = row->key;
	return subject;
}

static int open_function(struct browser *browser, const struct page_type *type,
			 struct op_error *err)
{
	const struct subject subject = subject_at_cursor(browser_page(browser));

	if (subject.function)
		return browser_open(browser, type, &subject, err);
	op_error_set(&browser->notice, 0, "choose a function first: Enter or 5 lists them");
	return 0;
}

/* Show the source if there is any, and otherwise the instructions. */
static int open_code(struct browser *browser, struct op_error *err)
{
	OP_TRY(open_function(browser, &source_page, err));
	browser_page(browser)->fallback = &instructions_page;
	return 0;
}

static int go_deeper(struct browser *browser, struct op_error *err)
{
	struct page *page = browser_page(browser);
	const struct row *row = page_current(page);
	const struct selection *selection = &browser->selection;

	if (!row || page->type == &instructions_page)
		return 0;
	if (page->type == &source_page)
		return open_function(browser, &instructions_page, err);
	if (!row->function) {
		const struct subject subject = subject_at_cursor(page);

		return page->type == &waits_page ?
			       0 :
			       browser_open(browser, &functions_page,
					    &(struct subject){ .owner = subject.owner }, err);
	}
	if ((!selection->has_stacks && !selection->has_arcs) ||
	    (page->type == &calls_page && row->function == page->subject.function))
		return open_code(browser, err);
	return open_function(browser, &calls_page, err);
}

/* A tree has all of the page's samples, unless the page is about one function. */
static int open_branches(struct browser *browser, const struct page_type *type,
			 struct op_error *err)
{
	struct page *page = browser_page(browser);
	const struct subject subject =
		page->type == &calls_page ? subject_at_cursor(page) : page->subject;

	if (!browser->selection.has_stacks && browser->selection.total.count)
		op_error_set(&browser->notice, 0, "these samples have no call stacks: %s",
			     browser->span.is_live ? "optop -g records them" :
						     "operf -g records them");
	return browser_open(browser, type, &subject, err);
}

static int toggle_text(struct browser *browser, const struct page_type *type, struct op_error *err)
{
	struct page *page = browser_page(browser);
	const struct subject subject =
		type == &notes_page ? subject_at_cursor(page) : page->subject;

	if (page->type != type)
		return browser_open(browser, type, &subject, err);
	browser_go_back(browser);
	return 0;
}

static int go_to_tab(struct browser *browser, int tab, struct op_error *err)
{
	if (tab == FUNCTIONS_TAB)
		return browser_go_home(browser, OP_OWNER_PROGRAM, &functions_page, err);
	return browser_go_home(browser, OP_OWNER_PROGRAM + tab, &owners_page, err);
}

static int take_view_key(struct browser *browser, int key, struct op_error *err)
{
	switch (key) {
	case PRESS_ENTER:
	case PRESS_RIGHT:
		return go_deeper(browser, err);
	case 'c':
		return open_function(browser, &calls_page, err);
	case 's':
		return open_function(browser, &source_page, err);
	case 'i':
		return open_function(browser, &instructions_page, err);
	case 't':
		return open_branches(browser, &tree_page, err);
	case 'f':
		return open_branches(browser, &flame_page, err);
	case 'w':
		return browser_open(
			browser, &waits_page,
			&(struct subject){ .owner = browser_page(browser)->subject.owner }, err);
	default:
		return 0;
	}
}

/* ---- All keys ---- */

static int take_general_key(struct browser *browser, int key, struct op_error *err)
{
	struct page *page = browser_page(browser);

	switch (key) {
	case '1' ... '0' + TAB_COUNT:
		return go_to_tab(browser, key - '1', err);
	case '\t':
		return go_to_tab(browser, (browser_tab(browser) + 1) % TAB_COUNT, err);
	case PRESS_BACK_TAB:
		return go_to_tab(browser, (browser_tab(browser) + TAB_COUNT - 1) % TAB_COUNT, err);
	case '?':
	case 'h':
	case PRESS_HELP:
		return toggle_text(browser, &help_page, err);
	case 'm':
		return toggle_text(browser, &notes_page, err);
	case 'e':
		return browser_next_event(browser, err);
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
	case PRESS_LEFT:
		browser_go_back(browser);
		return 0;
	case 'n':
	case 'N':
		page_find_match(page, key == 'n' ? 1 : -1);
		return 0;
	case 'S':
		ask_where_to_save(browser);
		return 0;
	case '/':
		browser->prompt = PROMPT_SEARCH;
		page->search[0] = '\0';
		break;
	case 'o':
		page_next_order(page);
		break;
	case 'r':
		page_reverse_order(page);
		break;
	default:
		return page->type->is_text ? 0 : take_view_key(browser, key, err);
	}
	browser->is_stale = true;
	return 0;
}

static int motion_of_letter(int key)
{
	switch (key) {
	case 'j':
		return PRESS_DOWN;
	case 'k':
		return PRESS_UP;
	case 'g':
		return PRESS_HOME;
	case 'G':
		return PRESS_END;
	default:
		return key;
	}
}

static int take_page_key(struct browser *browser, int key, struct op_error *err)
{
	struct page *page = browser_page(browser);

	if (key == PRESS_ESCAPE && page->search[0])
		page->search[0] = '\0';
	else if (!page->type->take_key || !page->type->take_key(page, key))
		return page_take_motion(page, key) ? 0 : take_general_key(browser, key, err);
	browser->is_stale = true;
	return 0;
}

int browser_take_key(struct browser *browser, int key, struct op_error *err)
{
	browser->notice = (struct op_error){ 0 };
	browser->log->unread = NULL;
	if (browser->prompt == PROMPT_SAVE) {
		take_save_key(browser, key);
		return 0;
	}
	if (!browser->prompt && key == 'q') {
		browser->has_quit = true;
		return 0;
	}
	/* These keys need no rows, so a run of them costs one load. */
	if (!browser->prompt && span_choice_take_key(&browser->span, key))
		return 0;
	OP_TRY(browser_refresh(browser, err));
	if (browser->prompt)
		return take_search_key(browser, key, err);
	return take_page_key(browser, motion_of_letter(key), err);
}
