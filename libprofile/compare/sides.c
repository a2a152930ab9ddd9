// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/sides.h"

bool op_profile_was_filtered_by_symbol(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		if (profile->events.items[i]->filtered_by_symbol)
			return true;
	}
	return false;
}

static bool shows_event(const struct op_profile *profile, const struct op_event *event)
{
	for (size_t i = 0; i < profile->classes.len; i++) {
		const struct op_event *shown = &profile->classes.items[i].event->about;

		if (!strcmp(shown->key, event->key) && shown->unit_mask == event->unit_mask)
			return true;
	}
	return false;
}

static bool insert_empty_class(struct op_profile *profile, size_t at,
			       const struct op_profile_event *event)
{
	if (!op_array_push(&profile->classes, (struct op_class){ 0 }))
		return false;
	for (size_t i = profile->classes.len - 1; i > at; i--)
		profile->classes.items[i] = profile->classes.items[i - 1];
	profile->classes.items[at] = (struct op_class){ .event = event };
	for (size_t i = 0; i < profile->buckets.len; i++) {
		struct op_bucket *bucket = profile->buckets.items[i];

		bucket->class_index += bucket->class_index >= at;
	}
	return true;
}

/* Classes are in the order of the events, and a comparison has at most one for each. */
static bool add_empty_classes(struct op_profile *profile, const struct op_profile *other)
{
	size_t at = 0;

	for (size_t i = 0; i < profile->events.len; i++) {
		const struct op_profile_event *event = profile->events.items[i];

		if (at < profile->classes.len && profile->classes.items[at].event == event)
			at++;
		else if (event->filtered_by_symbol && shows_event(other, &event->about) &&
			 !insert_empty_class(profile, at++, event))
			return false;
	}
	return true;
}

static int check_pattern(const struct op_symbol_pattern *here,
			 const struct op_symbol_pattern *there, const struct op_notices *notices,
			 struct op_error *err)
{
	const char *option = op_symbol_list_options[here->list];

	if (here->match == OP_MATCH_EXACT && there->match == OP_MATCH_GLOB)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"%s: %s is a function in one profile, and a glob for other functions in the other",
				option, here->text),
			"To mean that function in both, write \\ before each *, ? and [ in it.");
	if (here->only_inlined && there->match == OP_MATCH_NONE)
		op_notify(
			notices,
			"Inlined calls are found only with a build's debug information. If that is gone, name the function that holds the call.",
			"%s: %s is an inlined call that only one profile shows, so the change may not be real",
			option, here->text);
	return 0;
}

int op_align_sides(struct op_profile *const sides[OP_SIDES], const struct op_notices *notices,
		   struct op_error *err)
{
	for (int side = 0; side < OP_SIDES; side++) {
		const struct op_profile *other = sides[side == OP_OLD ? OP_NEW : OP_OLD];

		for (size_t i = 0; i < OP_MIN(sides[side]->patterns.len, other->patterns.len); i++)
			OP_TRY(check_pattern(&sides[side]->patterns.items[i],
					     &other->patterns.items[i], notices, err));
		if (!add_empty_classes(sides[side], other))
			return op_fail_memory(err);
	}
	return 0;
}
