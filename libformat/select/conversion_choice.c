// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/conversion_choice.h"

#include "libformat/select/units.h"

static struct op_slot *slot_at(const struct op_window_plan *timeline, size_t index)
{
	return OP_CONTAINER_OF(timeline->slots.items[index], struct op_slot, claim);
}

static struct op_stretch *find_contest(const struct op_window_plan *timeline,
				       const struct op_range *range)
{
	size_t begin, end;

	if (!timeline->has_contest)
		return NULL;
	op_window_plan_touched(timeline, range, &begin, &end);
	return begin < end && timeline->stretches[begin].contested ? &timeline->stretches[begin] :
								     NULL;
}

static struct op_slot *find_entrant(const struct op_window_plan *timeline,
				    const struct op_stretch *contest, uint32_t input)
{
	if (!contest)
		return NULL;
	for (size_t at = contest->begin; at < contest->end; at++) {
		if (timeline->slots.items[at]->input == input)
			return slot_at(timeline, at);
	}
	return NULL;
}

void op_conversions_weigh(struct op_window_plan *timeline, const struct op_block *block,
			  uint32_t input)
{
	struct op_slot *slot = find_entrant(timeline, find_contest(timeline, &block->range), input);

	for (size_t i = 0; slot && i < block->series_count; i++)
		slot->held = op_add_saturating(slot->held, op_series_total(&block->series[i]));
}

/* The digest decides last, not the inputs' order, since a fleet's uploads have none. */
static int compare_entrants(const struct op_window_plan *timeline, const struct op_slot *a,
			    const struct op_slot *b)
{
	if (a->held != b->held)
		return OP_COMPARE(a->held, b->held);
	if (a->conversion.names != b->conversion.names)
		return OP_COMPARE(a->conversion.names, b->conversion.names);
	return OP_COMPARE(op_input_status(timeline->inputs[a->claim.input])->wins_ties,
			  op_input_status(timeline->inputs[b->claim.input])->wins_ties) ?:
		       OP_COMPARE(a->conversion.digest, b->conversion.digest);
}

void op_conversions_settle(struct op_window_plan *timeline)
{
	for (size_t i = 0; i < timeline->outermost.len; i++) {
		struct op_stretch *stretch = &timeline->stretches[i];

		for (size_t at = stretch->begin; stretch->contested && at < stretch->end; at++) {
			const struct op_slot *slot = slot_at(timeline, at);

			if (!stretch->winner ||
			    compare_entrants(timeline, slot, stretch->winner) > 0)
				stretch->winner = slot;
		}
	}
}

bool op_conversions_reject(const struct op_window_plan *timeline, const struct op_range *range,
			   uint32_t input)
{
	const struct op_stretch *contest = find_contest(timeline, range);
	const struct op_slot *slot = find_entrant(timeline, contest, input);

	return slot && slot->conversion.digest != contest->winner->conversion.digest;
}

void op_conversions_tally(struct op_window_plan *timeline, const struct op_block *block)
{
	struct op_stretch *contest = find_contest(timeline, &block->range);

	if (!contest || (block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS))
		return;
	for (size_t i = 0; i < block->series_count; i++) {
		/* A fleet's stand-ins for arcs are flat too, but have no event. */
		if (op_labels_get(block->series[i].labels, OP_LABEL_EVENT))
			contest->yielded = op_add_saturating(contest->yielded,
							     op_series_total(&block->series[i]));
	}
}

void op_conversions_mark_losers(const struct op_window_plan *timeline)
{
	for (size_t i = 0; i < timeline->outermost.len; i++) {
		const struct op_stretch *stretch = &timeline->stretches[i];
		const struct op_slot *winner = stretch->selected ? stretch->winner : NULL;

		for (size_t at = stretch->begin; winner && at < stretch->end; at++) {
			const struct op_slot *slot = slot_at(timeline, at);
			struct op_input *input = timeline->inputs[slot->claim.input];

			if (slot->held && slot->conversion.digest != winner->conversion.digest) {
				op_input_status(input)->superseded = true;
				op_input_status(input)->lost_samples |=
					stretch->yielded < winner->stored;
			}
		}
	}
}

int op_conversions_correct(const struct op_window_plan *timeline, struct op_window *window,
			   op_counters *room, struct op_error *err)
{
	const struct op_stretch *contest = find_contest(timeline, &window->range);

	/* There is no winner if only the index is wanted. */
	if (!contest || !contest->winner)
		return 0;
	return op_window_set_conversion(window, contest->winner->conversion, room, err);
}
