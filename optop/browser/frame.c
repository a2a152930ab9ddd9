// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines above and below a page. browser.h declares browser_draw(). */
#include <inttypes.h>

#include "optop/browser/browser.h"
#include "optop/browser/strip.h"
#include "optop/pages/types.h"

enum { LINES_BELOW_PAGE = 2 };

static const char *const tabs[TAB_COUNT] = { "Programs", "Processes", "Threads", "Cgroups",
					     "Functions" };

static void draw_title(const struct browser *browser, struct pen pen)
{
	pen_paint(pen, STYLE_TITLE);
	pen_write(&pen, STYLE_TITLE, " optop  ");
	if (browser->span.is_live)
		pen_write_last(&pen, STYLE_TITLE,
			       !browser->source->is_sampling ? "  ended " :
			       browser->span.follows	     ? "  live " :
							       "  PAUSED ");
	pen_write_within(&pen, STYLE_TITLE, pen_room(&pen),
			 op_buffer_text(&browser->source->title));
}

static struct op_short_text format_duration(uint64_t nanoseconds)
{
	const double seconds = (double)nanoseconds / OP_NS_PER_SECOND;
	struct op_short_text text;

	if (seconds < 120)
		snprintf(text.text, sizeof(text.text), "%.*f s", seconds < 0.1 ? 3 : 1, seconds);
	else if (seconds < 2 * 3600)
		snprintf(text.text, sizeof(text.text), "%.1f min", seconds / 60);
	else
		snprintf(text.text, sizeof(text.text), "%.1f h", seconds / 3600);
	return text;
}

/* Is enough missing from the span's samples to matter? The page of messages says what. */
static bool lacks_samples(const struct op_accounting *counts)
{
	const uint64_t few = counts->taken / 100;

	return counts->lost > few || op_accounting_dropped(counts) > few || counts->skipped > few ||
	       counts->expired || counts->damaged || counts->unaccounted || counts->excess ||
	       counts->throttled ||
	       counts->running_ns < counts->enabled_ns - counts->enabled_ns / 100;
}

static void draw_summary(const struct browser *browser, struct pen pen)
{
	const struct op_profile_event *event = browser->selection.event;
	const struct op_profile *profile = browser->profile;
	double idle;

	if (!event)
		return;
	if (lacks_samples(&event->accounting))
		pen_write_last(&pen, STYLE_WARNING,
			       browser->log ? " some are missing (m) " : " some are missing ");
	pen_printf(&pen, STYLE_STRONG, " %s", event->about.key);
	if (profile->events.len > 1 && browser->log)
		pen_write(&pen, STYLE_KEY, " (e)");
	pen_printf(&pen, STYLE_PLAIN, "  %s %s%s", op_format_count(event->total.count).text,
		   event->is_counted ? "event" : "sample", event->total.count == 1 ? "" : "s");
	if (profile->duration_ns)
		pen_printf(&pen, STYLE_PLAIN, " in %s from %s",
			   format_duration(profile->duration_ns).text,
			   format_moment(profile->start).text);
	if (op_profile_idle_percent(profile, &idle) && pen_room(&pen) >= 16)
		pen_printf(&pen, STYLE_PLAIN, "  CPUs %.0f%% busy", 100 - idle);
	if (!event->about.kernel && profile->duration_ns && pen_room(&pen) >= 17)
		pen_write(&pen, STYLE_FAINT, "  user space only");
}

static void draw_tabs(const struct browser *browser, struct pen pen)
{
	const int present = browser_tab(browser);

	for (int tab = 0; tab < TAB_COUNT; tab++) {
		if (tab == present) {
			pen_printf(&pen, STYLE_TITLE, " %d %s ", tab + 1, tabs[tab]);
			continue;
		}
		pen_printf(&pen, STYLE_KEY, " %d ", tab + 1);
		pen_printf(&pen, STYLE_PLAIN, "%s ", pen.canvas->width < 64 ? "" : tabs[tab]);
	}
}

static void draw_step(struct pen *pen, int width, const char *text)
{
	pen_write(pen, STYLE_FAINT, pen_symbol(pen, " › ", " > "));
	pen_write_within(pen, STYLE_STRONG, width, text);
}

static void draw_owner(const struct browser *browser, const struct owner_choice *owner,
		       struct pen *pen)
{
	draw_step(pen, pen_room(pen) / 2,
		  browser->by == OP_OWNER_PROGRAM ? op_base_name(owner->name) : owner->name);
	if (browser->selection.has_namesakes)
		pen_write(pen, STYLE_PLAIN, " (all of this name)");
	else if (owner->pid)
		pen_printf(pen, STYLE_PLAIN, " (pid %" PRIu64 ")", owner->pid);
}

/* This says whose samples the page has, since its percentages are of those. */
static void draw_trail(const struct browser *browser, const struct page *page, struct pen pen)
{
	const struct selection *selection = &browser->selection;
	const struct subject *subject = &page->subject;
	const bool has_subject = !page->type->is_text;
	char share[32];

	if (has_subject && subject->owner.name && selection->event) {
		snprintf(share, sizeof(share), "  %.2f%% of all ",
			 op_tally_percent(selection->total, selection->event->total));
		pen_write_last(&pen, STYLE_PLAIN, share);
	}
	pen_printf(&pen, STYLE_KEY, " %s", tabs[browser_tab(browser)]);
	if (has_subject && subject->owner.name)
		draw_owner(browser, &subject->owner, &pen);
	if (has_subject && subject->function)
		draw_step(&pen, pen_room(&pen) - (int)strlen(page->type->name ?: "") - 6,
			  subject->function_name);
	if (page->type->name)
		draw_step(&pen, pen_room(&pen), page->type->name);
}

static void draw_prompt(struct pen *pen, const char *label, const char *text)
{
	pen_write(pen, STYLE_KEY, label);
	pen_write_within(pen, STYLE_PLAIN, pen_room(pen) - 1, text);
	pen_write(pen, STYLE_CURSOR, " ");
}

static void draw_status(const struct browser *browser, const struct page *page, struct pen pen)
{
	pen.x++;
	if (browser->prompt == PROMPT_SEARCH) {
		draw_prompt(&pen, "Search: ", page->search);
	} else if (browser->prompt == PROMPT_SAVE) {
		draw_prompt(&pen, "Save as: ", browser->file_name);
	} else if (browser->notice.message[0]) {
		pen_write_within(&pen, STYLE_WARNING, pen_room(&pen), browser->notice.message);
	} else if (browser->log->unread) {
		pen_write_last(&pen, STYLE_KEY, " (m) ");
		pen_write_within(&pen, STYLE_WARNING, pen_room(&pen), browser->log->unread);
	} else {
		page_describe(page, &pen);
	}
}

/* A hint that does not fit whole is left out. */
static void draw_hints(struct pen *pen, const char *hints)
{
	for (int len; *hints; hints += len + (hints[len] == ' ')) {
		const int key = (int)strcspn(hints, "=");

		len = (int)strcspn(hints, " ");
		if (len + 2 > pen_room(pen))
			continue;
		pen_printf(pen, STYLE_KEY, " %.*s", key, hints);
		pen_printf(pen, STYLE_PLAIN, " %.*s ", len - key - 1, hints + key + 1);
	}
}

static void draw_keys(const struct browser *browser, const struct page *page, struct pen pen)
{
	static const char always[] = "?=help q=quit";
	struct pen last = pen;

	if (browser->prompt) {
		draw_hints(&pen, "Enter=accept Esc=cancel Ctrl-U=erase");
		return;
	}
	last.x = pen.end -= (int)strlen(always) + 3;
	draw_hints(&last, always);
	if (page->search[0]) {
		pen_write(&pen, STYLE_MATCH, " /");
		pen_write_within(&pen, STYLE_MATCH, pen_room(&pen) / 3, page->search);
		pen_write(&pen, STYLE_MATCH, " ");
		draw_hints(&pen, page->type->orders ? "Esc=clear" : "n=next Esc=clear");
	} else if (browser->page_count > 1) {
		draw_hints(&pen, "Esc=back");
	}
	if (browser->source->is_sampling && !browser->span.follows)
		draw_hints(&pen, "Space=resume");
	draw_hints(&pen, page->type->hints);
	if (browser->page_count == 1 && browser->source->is_sampling && browser->span.follows)
		draw_hints(&pen, "Space=pause");
	if (browser->page_count == 1 && browser->span.timeline.len > 1)
		draw_hints(&pen, "[]=time");
}

void browser_draw(struct browser *browser)
{
	struct canvas *canvas = browser->canvas;
	struct page *page = browser_page(browser);
	int y = 0;

	if (canvas->width < LEAST_SCREEN_WIDTH || canvas->height < LEAST_SCREEN_HEIGHT) {
		struct pen pen = canvas_pen(canvas, 0);

		pen_printf(&pen, STYLE_PLAIN, "optop needs %dx%d", LEAST_SCREEN_WIDTH,
			   LEAST_SCREEN_HEIGHT);
		return;
	}
	draw_title(browser, canvas_pen(canvas, y++));
	if (!page->type->is_text) {
		draw_summary(browser, canvas_pen(canvas, y++));
		y += draw_strip(canvas, y, &browser->span, &browser->selection);
	}
	if (browser->log && browser->page_count == 1)
		draw_tabs(browser, canvas_pen(canvas, y++));
	else if (browser->log)
		draw_trail(browser, page, canvas_pen(canvas, y++));
	page->top_line = y;
	page->line_count = canvas->height - y - (browser->log ? LINES_BELOW_PAGE : 0);
	page_draw(page, browser->log);
	if (!browser->log)
		return;
	draw_status(browser, page, canvas_pen(canvas, canvas->height - LINES_BELOW_PAGE));
	draw_keys(browser, page, canvas_pen(canvas, canvas->height - 1));
}

void browser_draw_status(struct browser *browser, const char *text)
{
	struct pen pen = canvas_pen(browser->canvas, browser->canvas->height - LINES_BELOW_PAGE);

	pen_printf(&pen, STYLE_WARNING, " %-*s", pen_room(&pen), text);
}
