// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/browser/browser.h"

#include "libprofile/views/wait_table.h"
#include "libutil/clock.h"
#include "optop/pages/types.h"

#define NOTICEABLE_TIME (100 * OP_NS_PER_MS)

enum { REST_FOR_EACH_LOAD = 20 };

void browser_deinit(struct browser *browser)
{
	while (browser->page_count)
		page_deinit(&browser->pages[--browser->page_count]);
	selection_deinit(&browser->selection);
	op_profile_destroy(browser->profile);
	op_array_deinit(&browser->span.timeline);
	free(browser->selected.name);
	free(browser->event);
}

static int replace_text(char **kept, const char *text, struct op_error *err)
{
	free(*kept);
	*kept = text ? strdup(text) : NULL;
	return text && !*kept ? op_fail_memory(err) : 0;
}

/* ---- Pages ---- */

static bool is_same_owner(const struct owner_choice *a, const struct owner_choice *b)
{
	return a->name && b->name ? a->pid == b->pid && !strcmp(a->name, b->name) :
				    a->name == b->name;
}

static bool is_same_page(const struct page *a, const struct page *b)
{
	return a->type == b->type && a->subject.function == b->subject.function &&
	       is_same_owner(&a->subject.owner, &b->subject.owner);
}

static bool shows_branches(const struct page_type *type)
{
	return type == &tree_page || type == &flame_page;
}

/* Instructions never stay below a page that could lead to more: one disassembler can be open. */
static bool gives_way(const struct page_type *old, const struct page_type *new)
{
	if (new->is_text)
		return old->is_text;
	return old == &instructions_page || (shows_branches(old) && shows_branches(new));
}

static void close_page(struct browser *browser)
{
	page_deinit(&browser->pages[--browser->page_count]);
	browser->is_stale = true;
}

int browser_open(struct browser *browser, const struct page_type *type,
		 const struct subject *subject, struct op_error *err)
{
	OP_AUTO(page_deinit) struct page page = { .places = browser->places,
						  .canvas = browser->canvas };

	OP_TRY(page_init(&page, type, subject, err));
	if (type == &notes_page)
		*(struct notes *)page.state =
			(struct notes){ &browser->log->lines, &browser->source->output };
	if (browser->page_count && is_same_page(browser_page(browser), &page))
		return 0;
	if (browser->page_count == MAX_PAGES ||
	    (browser->page_count && gives_way(browser_page(browser)->type, type)))
		close_page(browser);
	if (browser->page_count && is_same_page(browser_page(browser), &page))
		return 0;
	browser->pages[browser->page_count++] = page;
	page = (struct page){ 0 };
	browser->is_stale = true;
	return 0;
}

void browser_go_back(struct browser *browser)
{
	if (browser->page_count > 1)
		close_page(browser);
}

int browser_tab(const struct browser *browser)
{
	return browser->pages[0].type == &functions_page ? FUNCTIONS_TAB :
							   (int)browser->by - OP_OWNER_PROGRAM;
}

int browser_go_home(struct browser *browser, enum op_owner_kind by, const struct page_type *type,
		    struct op_error *err)
{
	while (browser->page_count)
		close_page(browser);
	browser->by = by;
	return browser_open(browser, type, &(struct subject){ 0 }, err);
}

int browser_start(struct browser *browser, enum op_owner_kind by, const struct page_type *view,
		  struct op_error *err)
{
	browser->span = span_choice_start(browser->source->hold);
	OP_TRY(browser_go_home(browser, by, view == &functions_page ? view : &owners_page, err));
	return view ? browser_open(browser, view, &(struct subject){ 0 }, err) : 0;
}

/* ---- Events ---- */

/* Until the user chooses, an event that has samples is preferred, and then one of running. */
static int rank_event(struct browser *browser, const struct op_profile_event *event)
{
	if (browser_page(browser)->type == &waits_page && op_event_is_waiting(event))
		return 5;
	if (browser->event && !strcmp(browser->event, event->about.key))
		return 4;
	if (browser->span.is_live)
		return !op_event_is_waiting(event);
	return 2 * (event->total.count > 0) + !op_event_is_waiting(event);
}

static const struct op_profile_event *choose_event(struct browser *browser)
{
	const struct op_profile_event *best = NULL;

	for (size_t i = 0; i < browser->profile->events.len; i++) {
		const struct op_profile_event *event = browser->profile->events.items[i];

		if (!best || rank_event(browser, event) > rank_event(browser, best))
			best = event;
	}
	return best;
}

int browser_next_event(struct browser *browser, struct op_error *err)
{
	const struct op_profile *profile = browser->profile;
	size_t at = 0;

	if (profile->events.len < 2) {
		op_error_set(&browser->notice, 0,
			     "there is only one event; --events samples others");
		return 0;
	}
	while (profile->events.items[at] != browser->selection.event)
		at++;
	if (browser_page(browser)->type == &waits_page)
		browser_go_back(browser);
	return replace_text(&browser->event,
			    profile->events.items[(at + 1) % profile->events.len]->about.key, err);
}

/* ---- Refreshing ---- */

static int update_timeline(struct browser *browser, struct op_error *err)
{
	struct source *source = browser->source;
	struct span_choice *span = &browser->span;

	span->timeline.len = 0;
	if (!source->list_intervals(source, browser->event ?: "", &span->timeline))
		return op_fail_memory(err);
	span_choice_update(span);
	if (source->hold)
		source->hold(source, span->follows ? (struct op_span){ 0 } : span->selected);
	return 0;
}

static struct load_request wanted_profile(struct browser *browser)
{
	return (struct load_request){ browser->by, browser_page(browser)->type->by_state,
				      browser->span.selected, browser->span.is_whole };
}

/* A long span is costly to load, so it follows the newest samples less often. */
static bool is_resting(const struct browser *browser)
{
	const struct span_choice *span = &browser->span;

	return span->follows && span->count > 1 && span->count == browser->followed_count &&
	       browser->source->is_sampling && op_now(CLOCK_MONOTONIC) < browser->next_following;
}

static bool needs_load(struct browser *browser)
{
	const struct load_request wanted = wanted_profile(browser), *loaded = &browser->loaded;

	if (!browser->profile || wanted.by != loaded->by || wanted.by_state != loaded->by_state ||
	    wanted.is_whole != loaded->is_whole)
		return true;
	return (wanted.span.since != loaded->span.since ||
		wanted.span.until != loaded->span.until) &&
	       !is_resting(browser);
}

static int load(struct browser *browser, struct op_error *err)
{
	selection_deinit(&browser->selection);
	op_profile_destroy(OP_TAKE(browser->profile));
	browser->loaded = wanted_profile(browser);
	browser->followed_count = browser->span.follows ? browser->span.count : 0;
	return browser->source->load(browser->source, &browser->loaded, err, &browser->profile);
}

static int update_selection(struct browser *browser, struct op_error *err)
{
	const struct owner_choice *owner = &browser_page(browser)->subject.owner;
	const struct op_profile_event *event = choose_event(browser);
	struct selection *selection = &browser->selection;

	if (selection->whole && selection->event == event &&
	    is_same_owner(owner, &browser->selected))
		return 0;
	browser->is_stale = true;
	browser->selected.pid = owner->pid;
	OP_TRY(replace_text(&browser->selected.name, owner->name, err));
	if (event)
		OP_TRY(replace_text(&browser->event, event->about.key, err));
	selection_deinit(selection);
	return selection_init(selection, browser->profile, browser->source->loaded, event, owner,
			      err);
}

/* If the fallback has nothing either, the first page's problem is the one to show. */
static int try_fallback(struct browser *browser, struct op_error *err)
{
	struct page *page = browser_page(browser);
	const struct page_type *type = OP_TAKE(page->fallback);
	OP_AUTO(page_deinit) struct page other = { .places = page->places, .canvas = page->canvas };

	if (!type || !page->problem.message[0])
		return 0;
	OP_TRY(page_init(&other, type, &page->subject, err));
	OP_TRY(page_build(&other, &browser->selection, err));
	if (other.problem.message[0])
		return 0;
	browser->notice = page->problem;
	page_deinit(page);
	*page = other;
	other = (struct page){ 0 };
	return 0;
}

int browser_refresh(struct browser *browser, struct op_error *err)
{
	/* A live timeline decides what to load, and a stored one comes with the load. */
	OP_TRY(update_timeline(browser, err));
	const int64_t started = op_now(CLOCK_MONOTONIC);
	const bool loads = needs_load(browser);

	if (loads)
		OP_TRY(load(browser, err));
	OP_TRY(update_selection(browser, err));
	OP_TRY(update_timeline(browser, err));
	if (browser->is_stale || browser_page(browser)->built_width != browser->canvas->width)
		OP_TRY(page_build(browser_page(browser), &browser->selection, err));
	browser->is_stale = false;
	if (loads) {
		browser->load_time = op_now(CLOCK_MONOTONIC) - started;
		browser->next_following = started + REST_FOR_EACH_LOAD * browser->load_time;
	}
	return try_fallback(browser, err);
}

bool browser_will_be_slow(struct browser *browser)
{
	const struct page *page = browser_page(browser);
	const bool is_new = !page->selection && !page->type->is_text;

	if (is_new && (page->type == &source_page || page->type == &instructions_page))
		return true;
	if (browser->span.follows && browser->span.count == browser->followed_count && !is_new)
		return false;
	return browser->load_time >= NOTICEABLE_TIME && (is_new || needs_load(browser));
}
