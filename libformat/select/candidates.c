// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/candidates.h"

#include <inttypes.h>

static int compare_claims(const void *left, const void *right)
{
	const struct op_claim *a = *(struct op_claim *const *)left;
	const struct op_claim *b = *(struct op_claim *const *)right;

	if (a->group != b->group)
		return OP_COMPARE(a->group, b->group);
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

static int fail_overlap(const struct op_claim *a, const struct op_claim *b,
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

static int find_parents(op_claims *claims, struct op_input *const *inputs, struct op_error *err)
{
	struct op_claim *open = NULL;

	for (size_t i = 0; i < claims->len; i++) {
		struct op_claim *claim = claims->items[i];

		while (open && (open->group != claim->group || open->last < claim->first))
			open = open->parent;
		if (open && open->last < claim->last)
			return fail_overlap(open, claim, inputs, err);
		claim->parent = open;
		claim->hidden = open && open->first == claim->first && open->last == claim->last;
		if (!claim->hidden)
			open = claim;
	}
	return 0;
}

int op_claims_settle(op_claims *claims, struct op_input *const *inputs, struct op_error *err)
{
	op_array_sort(claims, compare_claims);
	OP_TRY(find_parents(claims, inputs, err));

	for (size_t i = claims->len; i--;) {
		const struct op_claim *claim = claims->items[i];
		struct op_claim *parent = claim->parent;

		if (parent && !claim->hidden)
			parent->finer = op_add_saturating(parent->finer,
							  OP_MAX(claim->amount, claim->finer));
	}
	for (size_t i = 0; i < claims->len; i++) {
		struct op_claim *claim = claims->items[i];

		if (claim->parent && (claim->parent->chosen || claim->parent->hidden))
			claim->hidden = true;
		claim->chosen = !claim->hidden && claim->finer < claim->amount;
	}
	return 0;
}
