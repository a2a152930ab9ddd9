// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/candidates.h"

#include <inttypes.h>

static int compare_candidates(const void *left, const void *right)
{
	const struct op_range_candidate *a = *(struct op_range_candidate *const *)left;
	const struct op_range_candidate *b = *(struct op_range_candidate *const *)right;

	if (a->scope != b->scope)
		return OP_COMPARE(a->scope, b->scope);
	if (a->first != b->first)
		return OP_COMPARE(a->first, b->first);
	if (a->last != b->last)
		return OP_COMPARE(b->last, a->last);
	if (a->rank != b->rank)
		return OP_COMPARE(b->rank, a->rank);
	if (a->time != b->time)
		return OP_COMPARE(a->time, b->time);
	return OP_COMPARE(a->input, b->input);
}

static int fail_overlap(const struct op_range_candidate *a, const struct op_range_candidate *b,
			struct op_input *const *inputs, struct op_error *err)
{
	int result = op_fail(err, EBADMSG,
			     "flushes %" PRIu64 "-%" PRIu64 " in %s overlap flushes %" PRIu64
			     "-%" PRIu64 " of the same run in %s only in part",
			     a->first, a->last, inputs[a->input]->name, b->first, b->last,
			     inputs[b->input]->name);

	return op_hint(
		err, result,
		"No recorder writes that, and samples would count twice. Leave one of them out.");
}

static int find_parents(op_range_candidates *candidates, struct op_input *const *inputs,
			struct op_error *err)
{
	struct op_range_candidate *open = NULL;

	for (size_t i = 0; i < candidates->len; i++) {
		struct op_range_candidate *candidate = candidates->items[i];

		while (open && (open->scope != candidate->scope || open->last < candidate->first))
			open = open->parent;
		if (open && open->last < candidate->last)
			return fail_overlap(open, candidate, inputs, err);
		candidate->parent = open;
		candidate->hidden =
			open && open->first == candidate->first && open->last == candidate->last;
		if (!candidate->hidden)
			open = candidate;
	}
	return 0;
}

int op_range_candidates_choose(op_range_candidates *candidates, struct op_input *const *inputs,
			       struct op_error *err)
{
	op_array_sort(candidates, compare_candidates);
	OP_TRY(find_parents(candidates, inputs, err));

	for (size_t i = candidates->len; i--;) {
		const struct op_range_candidate *candidate = candidates->items[i];
		struct op_range_candidate *parent = candidate->parent;

		if (parent && !candidate->hidden)
			parent->finer = op_add_saturating(
				parent->finer, OP_MAX(candidate->amount, candidate->finer));
	}
	for (size_t i = 0; i < candidates->len; i++) {
		struct op_range_candidate *candidate = candidates->items[i];

		if (candidate->parent && (candidate->parent->chosen || candidate->parent->hidden))
			candidate->hidden = true;
		candidate->chosen = !candidate->hidden && candidate->finer < candidate->amount;
	}
	return 0;
}
