// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * All that optop shows: a span of a source's samples, and the pages that the user has gone through.
 * Keys change what is wanted, and browser_refresh() then does only the work that this calls for.
 */
#pragma once

#include "optop/browser/message_log.h"
#include "optop/browser/span.h"
#include "optop/pages/page.h"

enum { MAX_PAGES = 64 };

/* The first pages are one for each kind of owner, and then the functions. */
enum { FUNCTIONS_TAB = OP_OWNER_KINDS - OP_OWNER_PROGRAM, TAB_COUNT };

enum prompt { PROMPT_NONE, PROMPT_SEARCH, PROMPT_SAVE };

/** Set the first four fields and zero the rest; then call browser_start(). It must not be moved. */
struct browser {
	struct source *source;
	const struct code_places *places;
	struct canvas *canvas;
	struct message_log *log; /* NULL if the screens are only printed */

	struct span_choice span;
	enum op_owner_kind by;
	char *event; /* its key; NULL until there are samples */
	struct page pages[MAX_PAGES];
	size_t page_count;

	enum prompt prompt;
	char file_name[MAX_SEARCH_BYTES]; /* as typed so far, for PROMPT_SAVE */
	struct op_error notice; /* for the status line until the next key, unless it is empty */
	bool has_quit;

	struct op_profile *profile;
	struct load_request loaded;
	int64_t load_time; /* nanoseconds that the last load took, with the page that it was for */
	size_t followed_count; /* the span's `count` at that load if it followed, and otherwise 0 */
	int64_t next_following; /* on the monotonic clock: when such a span is loaded again */
	struct selection selection;
	struct owner_choice selected; /* what `selection` was made for; the name is a copy */
	bool is_stale; /* the page needs new rows */
};

/** Begin at the owners of the kind @by, or at @view of all the samples if that is not NULL. */
int browser_start(struct browser *browser, enum op_owner_kind by, const struct page_type *view,
		  struct op_error *err);
void browser_deinit(struct browser *browser);

static inline struct page *browser_page(struct browser *browser)
{
	return &browser->pages[browser->page_count - 1];
}

/** Load and build whatever has changed, the canvas's width included. */
int browser_refresh(struct browser *browser, struct op_error *err);
/** Is that likely to take long enough to be noticed? */
bool browser_will_be_slow(struct browser *browser);

/* ---- Going from page to page ---- */

/** Which of the first pages the user began at. */
int browser_tab(const struct browser *browser);
/** Start again from @type, which is owners_page or functions_page. */
int browser_go_home(struct browser *browser, enum op_owner_kind by, const struct page_type *type,
		    struct op_error *err);
/** Open a page about @subject, which may point into the present page. */
int browser_open(struct browser *browser, const struct page_type *type,
		 const struct subject *subject, struct op_error *err);
void browser_go_back(struct browser *browser);
int browser_next_event(struct browser *browser, struct op_error *err);

/* ---- In keys.c and frame.c ---- */

int browser_take_key(struct browser *browser, int key, struct op_error *err);

/** Draw on the blank canvas. Call browser_refresh() first. */
void browser_draw(struct browser *browser);
/** Put @text on the status line of the screen that is on the canvas. */
void browser_draw_status(struct browser *browser, const char *text);
