// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/conversion_choice.h"

#include "libformat/select/units.h"

static struct op_window_copy *copy_at(const struct op_window_plan *plan, size_t index)
{
	return OP_CONTAINER_OF(plan->copies.items[index], struct op_window_copy, candidate);
}

static struct op_overlap_group *find_mixed_group(const struct op_window_plan *plan,
						 const struct op_range *range)
{
	size_t begin, end;

	if (!plan->has_mixed_conversions)
		return NULL;
	op_window_plan_touched(plan, range, &begin, &end);
	return begin < end && plan->groups[begin].has_mixed_conversions ? &plan->groups[begin] :
									  NULL;
}

static struct op_window_copy *find_copy(const struct op_window_plan *plan,
					const struct op_overlap_group *group, uint32_t input)
{
	if (!group)
		return NULL;
	for (size_t at = group->begin; at < group->end; at++) {
		if (plan->copies.items[at]->input == input)
			return copy_at(plan, at);
	}
	return NULL;
}

void op_conversions_count_held(struct op_window_plan *plan, const struct op_block *block,
			       uint32_t input)
{
	struct op_window_copy *copy = find_copy(plan, find_mixed_group(plan, &block->range), input);

	if (block->kind == OP_BLOCK_PROCESSES)
		return;
	for (size_t i = 0; copy && i < block->series_count; i++)
		copy->held = op_add_saturating(copy->held, op_series_total(&block->series[i]));
}

/*
 * Positive if copy @a is better than @b. The digest breaks the last tie, because a fleet's uploads
 * have no order that could.
 */
static int compare_copies(const struct op_window_plan *plan, const struct op_window_copy *a,
			  const struct op_window_copy *b)
{
	if (a->held != b->held)
		return OP_COMPARE(a->held, b->held);
	if (a->conversion.names != b->conversion.names)
		return OP_COMPARE(a->conversion.names, b->conversion.names);
	return OP_COMPARE(op_input_status(plan->inputs[a->candidate.input])->wins_ties,
			  op_input_status(plan->inputs[b->candidate.input])->wins_ties) ?:
		       OP_COMPARE(a->conversion.digest, b->conversion.digest);
}

void op_conversions_choose(struct op_window_plan *plan)
{
	for (size_t i = 0; i < plan->outermost.len; i++) {
		struct op_overlap_group *group = &plan->groups[i];

		for (size_t at = group->begin; group->has_mixed_conversions && at < group->end;
		     at++) {
			const struct op_window_copy *copy = copy_at(plan, at);

			if (!group->winner || compare_copies(plan, copy, group->winner) > 0)
				group->winner = copy;
		}
	}
}

bool op_conversions_reject(const struct op_window_plan *plan, const struct op_range *range,
			   uint32_t input)
{
	const struct op_overlap_group *group = find_mixed_group(plan, range);
	const struct op_window_copy *copy = find_copy(plan, group, input);

	return copy && copy->conversion.digest != group->winner->conversion.digest;
}

void op_conversions_count_yielded(struct op_window_plan *plan, const struct op_block *block)
{
	struct op_overlap_group *group = find_mixed_group(plan, &block->range);

	if (!group || (block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS))
		return;
	for (size_t i = 0; i < block->series_count; i++) {
		/*
		 * `stored` counts the samples of events, so a series that belongs to no event is
		 * left out.
		 */
		if (op_labels_get(block->series[i].labels, OP_LABEL_EVENT))
			group->yielded = op_add_saturating(group->yielded,
							   op_series_total(&block->series[i]));
	}
}

void op_conversions_mark_losers(const struct op_window_plan *plan)
{
	for (size_t i = 0; i < plan->outermost.len; i++) {
		const struct op_overlap_group *group = &plan->groups[i];
		const struct op_window_copy *winner = group->selected ? group->winner : NULL;

		for (size_t at = group->begin; winner && at < group->end; at++) {
			const struct op_window_copy *copy = copy_at(plan, at);
			struct op_input *input = plan->inputs[copy->candidate.input];

			if (copy->held && copy->conversion.digest != winner->conversion.digest) {
				op_input_status(input)->superseded = true;
				op_input_status(input)->lost_samples |=
					group->yielded < winner->stored;
			}
		}
	}
}

int op_conversions_correct(const struct op_window_plan *plan, struct op_window *window,
			   op_counters *room, struct op_error *err)
{
	const struct op_overlap_group *group = find_mixed_group(plan, &window->range);

	/* No winner is chosen when the caller's sink wants only runs and windows. */
	if (!group || !group->winner)
		return 0;
	return op_window_set_conversion(window, group->winner->conversion, room, err);
}
