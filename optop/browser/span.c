// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/browser/span.h"

struct span_choice span_choice_start(bool is_live)
{
	return (struct span_choice){ .is_live = is_live,
				     .follows = is_live,
				     .count = 1,
				     .is_whole = !is_live,
				     .range = OP_ALL_TIME };
}

/*
 * A span takes the windows that start in it, so it ends where the next interval's first one starts.
 */
static void select_intervals(struct span_choice *choice, size_t first, size_t last)
{
	const struct interval *all = choice->timeline.items;

	choice->first = first;
	choice->last = last;
	choice->selected =
		(struct op_span){ .since = all[first].start,
				  .until = last + 1 < choice->timeline.len ? all[last + 1].start :
									     all[last].end };
}

void span_choice_update(struct span_choice *choice)
{
	const struct interval *all = choice->timeline.items;
	const size_t len = choice->timeline.len;

	if (choice->is_whole)
		choice->selected = choice->range;
	if (!len)
		return;
	if (choice->follows) {
		select_intervals(choice, len - OP_MIN(choice->count, len), len - 1);
		return;
	}
	const size_t first = OP_SEARCH(i, len, all[i].start < choice->selected.since);
	const size_t end = OP_SEARCH(i, len, all[i].start < choice->selected.until);

	choice->first = OP_MIN(first, len - 1);
	choice->last = OP_MAX(end, choice->first + 1) - 1;
}

/* Select @count intervals that end with @last, or that start at the first if they do not fit. */
static void choose(struct span_choice *choice, size_t last, size_t count)
{
	const size_t len = choice->timeline.len;

	/* A span that follows may be longer than the recording so far, and then grows with it. */
	choice->count = OP_MAX(OP_MIN(count, choice->follows ? 2 * len : len), 1);
	count = OP_MIN(choice->count, len);
	last = OP_MIN(OP_MAX(last, count - 1), len - 1);
	select_intervals(choice, last + 1 - count, last);
	choice->is_whole = !choice->is_live && count == len;
}

/* From all of the timeline there is nowhere to move, so the span becomes one interval at an end. */
static void move(struct span_choice *choice, bool later)
{
	const size_t len = choice->timeline.len, count = choice->last - choice->first + 1;

	if (later && choice->follows && count < len)
		return;
	choice->follows = false;
	if (count == len)
		choose(choice, later ? 0 : len - 1, 1);
	else
		choose(choice, later ? choice->last + 1 : choice->last - (choice->last > 0), count);
}

static void toggle_all(struct span_choice *choice)
{
	if (choice->is_live) {
		choice->count =
			choice->follows && choice->count == ALL_INTERVALS ? 1 : ALL_INTERVALS;
		choice->follows = true;
	} else {
		choice->is_whole = true;
		choice->range = OP_ALL_TIME;
	}
}

bool span_choice_take_key(struct span_choice *choice, int key)
{
	const size_t count = choice->last - choice->first + 1;

	if (key <= 0 || key > '~' || !strchr("[]{}+=-az p", key))
		return false;
	if (key == 'a') {
		toggle_all(choice);
	} else if (!choice->timeline.len) {
		return true;
	} else if (key == ' ' || key == 'p') {
		choice->follows = choice->is_live && !choice->follows;
	} else if (key == '[' || key == ']') {
		move(choice, key == ']');
	} else if (key == '{' || key == '}') {
		choose(choice, choice->last, key == '{' ? count + (choice->first > 0) : count - 1);
	} else if (key != 'z') {
		choose(choice, choice->last, key == '-' ? count / 2 : count * 2);
	} else if (!choice->is_live) {
		choice->range = choice->selected;
		choice->is_whole = true;
	}
	span_choice_update(choice);
	return true;
}
