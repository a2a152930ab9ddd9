// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A page is one way to look at a selection. Its type turns the selection into rows, and draws a
 * row. The cursor, scrolling, sorting and searching are the same for all, and are here.
 *
 * The rows are made anew for each profile. Their keys last, and so the cursor keeps its place.
 */
#pragma once

#include "optop/pages/selection.h"
#include "optop/screen/canvas.h"
#include "optop/screen/keys.h"

struct row {
	uint64_t key;
	const char *name;
	const char *place; /* the path of its image, or NULL */
	struct op_tally self, total; /* without and with its callees */
	enum style style; /* of its name */
	bool is_label; /* it is only text, and the cursor passes over it */
	uint64_t function; /* the key of the function that it stands for, or 0 */
	const char *owner; /* likewise the owner's name, or NULL */
	uint64_t pid;
	const void *item; /* for the page's type */
};

/** What a page is about. The strings are its own. */
struct subject {
	struct owner_choice owner;
	uint64_t function; /* a key, or 0 */
	char *function_name;
};

/** Where the binaries and the sources are. */
struct code_places {
	struct op_finder *finder;
	struct op_source_places sources;
};

/** What a table is sorted by. NO_ORDER ends the list, and marks a column that cannot be chosen. */
enum order { ORDER_SELF, ORDER_TOTAL, ORDER_NAME, ORDER_PLACE, NO_ORDER };

enum { MAX_SEARCH_BYTES = 256 };

struct page {
	const struct page_type *type;
	const struct page_type *fallback; /* to show in its place if it has nothing at first */
	struct subject subject;
	const struct code_places *places;
	struct canvas *canvas;
	int top_line, line_count; /* the part of the canvas that is the page's */

	char search[MAX_SEARCH_BYTES];
	enum order order;
	bool reversed;

	/* These are valid only while the page is the one that is shown. */
	struct selection *selection;
	OP_ARRAY(struct row) rows;
	struct op_arena arena; /* for what the rows point to */
	struct op_error problem; /* why there are no rows, if its message is not empty */

	struct op_tally longest_bar; /* what fills the column of bars */
	int built_width; /* of the canvas, when the rows were made */

	size_t cursor, first_shown;
	/* The row that the cursor follows. While this is 0, the type chooses the row. */
	uint64_t cursor_key;
	void *state; /* the type's own, zeroed at first */
};

/** Only `build` and one of the two that draw are required. */
struct page_type {
	const char *name;
	const char *hints; /* for the last line: "KEY=word KEY=word" */
	unsigned int
		orders; /* a bit for each order that it can be sorted in; 0 if it is no table */
	bool is_text; /* it has no cursor, and needs no samples */
	bool by_state; /* as in a load_request */
	size_t state_size;

	/**
	 * Add the rows, and perhaps set `cursor`. A failure other than ENOMEM becomes `problem`.
	 */
	int (*build)(struct page *page, struct op_error *err);
	void (*draw_heading)(const struct page *page, struct pen *pen);
	void (*draw_row)(const struct page *page, const struct row *row, struct pen *pen);
	void (*draw)(struct page *page); /* in place of the two above */
	/** Write more about @row on the status line, in place of its name and place. */
	void (*describe)(const struct page *page, const struct row *row, struct pen *pen);
	/** Returns true if it has used @key. The page is then built again. */
	bool (*take_key)(struct page *page, int key);
	void (*release)(struct page *page); /* what `state` holds */
};

/** Set up the zeroed @page, which is about a copy of @subject. Release it after a failure too. */
int page_init(struct page *page, const struct page_type *type, const struct subject *subject,
	      struct op_error *err);
void page_deinit(struct page *page);

/** Make the rows for @selection, which must last until the next build. */
int page_build(struct page *page, struct selection *selection, struct op_error *err);
void page_draw(struct page *page, bool with_cursor);
void page_describe(const struct page *page, struct pen *pen);

/** The row under the cursor, or NULL. */
const struct row *page_current(const struct page *page);
void page_set_cursor(struct page *page, size_t index);

/** Move the cursor, if that is what @key does. Returns false for any other key. */
bool page_take_motion(struct page *page, int key);
/**
 * Move the cursor to the next row that matches or, without a search, that has samples. It goes
 * @step (1 or -1) at a time, and around the end.
 */
void page_find_match(struct page *page, int step);
/** Choose the next order that the page has, or reverse it. Build the page again afterwards. */
void page_next_order(struct page *page);
void page_reverse_order(struct page *page);

/* ---- For the types of pages ---- */

/** The figure of @row that a table's bars show. */
static inline struct op_tally row_size(const struct page *page, const struct row *row)
{
	return page->order == ORDER_TOTAL ? row->total : row->self;
}

/** Does the search match @text, which may be NULL? An empty search matches nothing. */
bool page_matches(const struct page *page, const char *text);

/** Append @row. Returns false when memory runs out, as the next three do. */
bool page_add(struct page *page, struct row row);
/** Append a row of text alone. */
bool page_add_label(struct page *page, enum style style, const char *format, ...) OP_PRINTF(3);
/** Append as many of those as it takes to show all of @text. */
bool page_add_wrapped(struct page *page, enum style style, const char *text);
/** Make a row for @function, with its own figures. */
bool page_function_row(struct page *page, const struct op_row *function, struct row *ret);

/** The row of the page's function, or else fail with ENODATA. It finds the selection's calls. */
int page_find_function(const struct page *page, struct op_error *err, const struct op_row **ret);
