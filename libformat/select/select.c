// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The indexes alone say which windows stand and where inputs overlap. Only overlapping inputs are
 * read ahead, to choose among their units. Then the windows are yielded, and then the data.
 */
#include "libformat/select/select.h"

#include "libformat/select/conversion_choice.h"
#include "libformat/select/expiry.h"
#include "libformat/select/units.h"
#include "libutil/cleanup.h"

struct input_plan {
	bool selected; /* it shares a stretch with a selected window */
	bool overlaps;
	bool queued;
};

struct selection {
	struct op_sink sink; /* of the pass under way */
	uint32_t input; /* that is being read */
	struct op_sink *out;
	struct op_window_plan timeline;
	struct op_units units;
	struct op_expiry ledger;
	struct input_plan *plans;
	OP_ARRAY(uint32_t) queue; /* the inputs to read ahead; it has room for all */
	OP_ARRAY(struct op_series) kept;
	struct op_arena kept_entries;
	op_counters counters; /* of the window that is being yielded */
};

static struct selection *selection_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct selection, sink);
}

static void selection_deinit(struct selection *s)
{
	op_window_plan_deinit(&s->timeline);
	op_units_deinit(&s->units);
	op_expiry_deinit(&s->ledger);
	free(s->plans);
	op_array_deinit(&s->queue);
	op_array_deinit(&s->kept);
	op_arena_deinit(&s->kept_entries);
	op_array_deinit(&s->counters);
}

static int read_index(struct selection *s, size_t index, struct op_error *err)
{
	struct op_input *input = s->timeline.inputs[index];

	s->input = (uint32_t)index;
	return input->read_index(input, &s->sink, err);
}

static int read_data(struct selection *s, size_t index, struct op_error *err)
{
	struct op_input *input = s->timeline.inputs[index];

	s->input = (uint32_t)index;
	return input->read_data(input, &s->sink, err);
}

/* ---- Planning ---- */

static void enqueue(struct selection *s, uint32_t input)
{
	if (!s->plans[input].queued && s->plans[input].overlaps) {
		s->plans[input].queued = true;
		s->queue.items[s->queue.len++] = input;
	}
}

static int plan_inputs(struct selection *s, size_t count, struct op_error *err)
{
	const struct op_window_plan *timeline = &s->timeline;

	s->plans = calloc(count + 1, sizeof(*s->plans));
	if (!s->plans || !op_array_reserve(&s->queue, count + 1))
		return op_fail_memory(err);
	for (size_t i = 0; i < timeline->outermost.len; i++) {
		const struct op_stretch *stretch = &timeline->stretches[i];

		for (size_t at = stretch->begin; at < stretch->end; at++) {
			struct input_plan *plan = &s->plans[timeline->slots.items[at]->input];

			plan->selected |= stretch->selected;
			plan->overlaps |= stretch->end - stretch->begin > 1;
		}
	}
	for (uint32_t input = 0; input < count; input++) {
		if (s->plans[input].selected)
			enqueue(s, input);
	}
	return 0;
}

/* ---- Choosing conversions ---- */

static int weigh_block(struct op_sink *sink, const struct op_block *block,
		       OP_UNUSED struct op_error *err)
{
	struct selection *s = selection_of(sink);

	op_conversions_weigh(&s->timeline, block, s->input);
	return 0;
}

static int choose_conversions(struct selection *s, struct op_error *err)
{
	s->sink = (struct op_sink){ .block = weigh_block };
	for (size_t i = 0; i < s->queue.len; i++)
		OP_TRY(read_data(s, s->queue.items[i], err));
	op_conversions_settle(&s->timeline);
	return 0;
}

/* ---- Choosing units ---- */

static int fail_stray_block(const struct selection *s, struct op_error *err)
{
	int result = op_fail(
		err, EBADMSG,
		"%s has samples from beyond its own windows, which another input may hold too",
		s->timeline.inputs[s->input]->name);

	return op_hint(err, result, "Read it alone, or make it again without since: and until:.");
}

/* Whether a unit in the span counts can depend on finer ones outside it, in other inputs. */
static int enqueue_rivals(struct selection *s, const struct op_range *range, struct op_error *err)
{
	struct op_window_plan *timeline = &s->timeline;
	bool selected = false;
	size_t begin, end;

	op_window_plan_touched(timeline, range, &begin, &end);
	for (size_t i = begin; i < end; i++) {
		const struct op_stretch *stretch = &timeline->stretches[i];

		/* The owner of a lone window streams it, and would not give way. */
		if (stretch->end - stretch->begin == 1 &&
		    timeline->outermost.items[i]->input != s->input)
			return fail_stray_block(s, err);
		selected |= stretch->selected;
	}
	for (size_t i = begin; selected && i < end; i++) {
		struct op_stretch *stretch = &timeline->stretches[i];

		for (size_t at = stretch->begin; !stretch->queued && at < stretch->end; at++)
			enqueue(s, timeline->slots.items[at]->input);
		stretch->queued = true;
	}
	return 0;
}

static int collect_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct selection *s = selection_of(sink);

	if (!op_window_plan_is_shared(&s->timeline, &block->range, s->input) ||
	    op_conversions_reject(&s->timeline, &block->range, s->input))
		return 0;
	OP_TRY(enqueue_rivals(s, &block->range, err));
	return op_units_add(&s->units, block, s->input, err);
}

static int choose_units(struct selection *s, struct op_error *err)
{
	if (s->timeline.has_contest)
		OP_TRY(choose_conversions(s, err));
	s->sink = (struct op_sink){ .block = collect_block };
	for (size_t i = 0; i < s->queue.len; i++)
		OP_TRY(read_data(s, s->queue.items[i], err));
	return op_units_settle(&s->units, s->timeline.inputs, err);
}

/* Leave in @block the series that count. */
static int drop_repeats(struct selection *s, struct op_block *block, struct op_error *err)
{
	if (!op_window_plan_is_shared(&s->timeline, &block->range, s->input))
		return 0;
	if (op_conversions_reject(&s->timeline, &block->range, s->input))
		block->series_count = 0;
	s->kept.len = 0;
	op_arena_deinit(&s->kept_entries);
	for (size_t i = 0; i < block->series_count; i++) {
		struct op_series series = block->series[i];
		int result =
			op_units_keep_chosen(&s->units, block, s->input, &s->kept_entries, &series);

		if (result == -ENOENT)
			return fail_stray_block(s, err);
		if (result < 0 || (series.len && !op_array_push(&s->kept, series)))
			return op_fail_memory(err);
	}
	block->series = s->kept.items;
	block->series_count = s->kept.len;
	return 0;
}

/* ---- Balancing what expired ---- */

static int enter_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	size_t index;

	if (!op_window_plan_find_copy(&s->timeline, &window->range, s->input, &index))
		return 0;
	return op_expiry_add_window(&s->ledger, index, window, err);
}

static int enter_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_block kept = *block;

	OP_TRY(drop_repeats(s, &kept, err));
	return kept.series_count ? op_expiry_add_block(&s->ledger, &s->timeline, &kept, err) : 0;
}

static int balance_expired(struct selection *s, struct op_error *err)
{
	OP_TRY(op_expiry_init(&s->ledger, s->timeline.chosen.len, err));
	s->sink = (struct op_sink){ .window = enter_window, .block = enter_block };
	for (size_t i = 0; i < s->queue.len; i++) {
		OP_TRY(read_index(s, s->queue.items[i], err));
		OP_TRY(read_data(s, s->queue.items[i], err));
	}
	return op_expiry_balance(&s->ledger, s->timeline.chosen.len, err);
}

/* ---- Yielding ---- */

static int yield_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	const bool *selected = op_dict_find(&s->timeline.runs, &run->id, sizeof(run->id));

	return selected && *selected ? op_sink_put(s->out, run, run, err) : 0;
}

static int yield_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_window corrected = *window;
	size_t index;

	if (!op_window_plan_find_copy(&s->timeline, &window->range, s->input, &index))
		return 0;
	struct op_claim *claim = s->timeline.chosen.items[index];
	struct op_slot *slot = OP_CONTAINER_OF(claim, struct op_slot, claim);

	if (!slot->in_span || slot->yielded)
		return 0;
	slot->yielded = true;
	OP_TRY(op_expiry_correct(&s->ledger, index, &corrected, err));
	OP_TRY(op_conversions_correct(&s->timeline, &corrected, &s->counters, err));
	return op_sink_put(s->out, window, &corrected, err);
}

static int yield_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	return op_sink_put(selection_of(sink)->out, image, image, err);
}

static int yield_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_sink_put(selection_of(sink)->out, names, names, err);
}

static int yield_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_block kept = *block;
	size_t index;

	if (!op_window_plan_find(&s->timeline, &block->range, &index) ||
	    !op_slot_is_selected(s->timeline.chosen.items[index]))
		return 0;
	OP_TRY(drop_repeats(s, &kept, err));
	op_conversions_tally(&s->timeline, &kept);
	return kept.series_count ? op_sink_put(s->out, block, &kept, err) : 0;
}

static int yield_all(struct selection *s, size_t count, struct op_error *err)
{
	/* Indexes are read again, not kept: counters would be most of the memory. */
	s->sink = (struct op_sink){ .run = yield_run, .window = yield_window };
	for (size_t i = 0; i < count; i++) {
		if (s->plans[i].selected)
			OP_TRY(read_index(s, i, err));
	}
	s->sink = (struct op_sink){
		.image = s->out->image ? yield_image : NULL,
		.names = s->out->names ? yield_names : NULL,
		.block = s->out->block ? yield_block : NULL,
	};
	if (!s->sink.image && !s->sink.names && !s->sink.block)
		return 0;
	for (size_t i = 0; i < count; i++) {
		if (s->plans[i].selected)
			OP_TRY(read_data(s, i, err));
	}
	return 0;
}

int op_select(struct op_input *const *inputs, size_t count, struct op_span span,
	      struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(selection_deinit) struct selection s = { .out = sink, .timeline.inputs = inputs };

	OP_TRY(op_window_plan_read(&s.timeline, count, span, err));
	OP_TRY(plan_inputs(&s, count, err));

	bool must_balance = sink->window && s.timeline.overlap_has_expired;

	if (sink->block || must_balance)
		OP_TRY(choose_units(&s, err));
	if (must_balance)
		OP_TRY(balance_expired(&s, err));
	OP_TRY(yield_all(&s, count, err));
	if (sink->block)
		op_conversions_mark_losers(&s.timeline);
	return 0;
}

int op_first_overlaps_others(struct op_input *const *inputs, size_t count, struct op_error *err,
			     bool *ret)
{
	OP_AUTO(op_window_plan_deinit) struct op_window_plan timeline = { .inputs = inputs };

	OP_TRY(op_window_plan_read(&timeline, count, OP_ALL_TIME, err));
	*ret = false;
	for (size_t i = 0; i < timeline.outermost.len; i++) {
		const struct op_stretch *stretch = &timeline.stretches[i];
		size_t own = 0;

		for (size_t at = stretch->begin; at < stretch->end; at++)
			own += timeline.slots.items[at]->input == 0;
		*ret |= own && own < stretch->end - stretch->begin;
	}
	return 0;
}
