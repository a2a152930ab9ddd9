// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Selection first reads the inputs' indexes, which show which windows count and where inputs
 * overlap. It then reads ahead in the data of overlapping inputs only, to choose among their units.
 * Last, it yields the windows and then the data.
 */
#include "libformat/select/select.h"

#include "libformat/select/conversion_choice.h"
#include "libformat/select/expansion.h"
#include "libformat/select/expiry.h"
#include "libformat/select/units.h"
#include "libutil/cleanup.h"

struct input_state {
	/* The input has a window in a group that is selected. */
	bool selected;
	/* The input has a window in a group of more than one copy. */
	bool overlaps;
	bool queued;
};

struct selection {
	/* The sink of the current pass over the inputs. */
	struct op_sink sink;
	/* The index of the input that is being read. */
	uint32_t input;
	struct op_sink *out;
	struct op_window_plan plan;
	struct op_units units;
	struct op_expiry expiry;
	struct input_state *states;
	/* The inputs to read ahead. Its capacity is reserved for all inputs. */
	OP_ARRAY(uint32_t) queue;
	OP_ARRAY(struct op_series) kept;
	struct op_arena kept_entries;
	/* The corrected counters of the window that is being yielded. */
	op_counters counters;
};

static struct selection *selection_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct selection, sink);
}

static void selection_deinit(struct selection *s)
{
	op_window_plan_deinit(&s->plan);
	op_units_deinit(&s->units);
	op_expiry_deinit(&s->expiry);
	free(s->states);
	op_array_deinit(&s->queue);
	op_array_deinit(&s->kept);
	op_arena_deinit(&s->kept_entries);
	op_array_deinit(&s->counters);
}

static int read_index(struct selection *s, size_t index, struct op_error *err)
{
	struct op_input *input = s->plan.inputs[index];

	s->input = (uint32_t)index;
	return input->read_index(input, &s->sink, err);
}

static int read_data(struct selection *s, size_t index, struct op_error *err)
{
	struct op_input *input = s->plan.inputs[index];

	s->input = (uint32_t)index;
	return input->read_data(input, &s->sink, err);
}

/* ---- Planning ---- */

static void enqueue(struct selection *s, uint32_t input)
{
	if (!s->states[input].queued && s->states[input].overlaps) {
		s->states[input].queued = true;
		s->queue.items[s->queue.len++] = input;
	}
}

static int plan_inputs(struct selection *s, size_t count, struct op_error *err)
{
	const struct op_window_plan *plan = &s->plan;

	s->states = calloc(count + 1, sizeof(*s->states));
	if (!s->states || !op_array_reserve(&s->queue, count + 1))
		return op_fail_memory(err);
	for (size_t i = 0; i < plan->outermost.len; i++) {
		const struct op_overlap_group *group = &plan->groups[i];

		for (size_t at = group->begin; at < group->end; at++) {
			struct input_state *state = &s->states[plan->copies.items[at]->input];

			state->selected |= group->selected;
			state->overlaps |= group->end - group->begin > 1;
		}
	}
	for (uint32_t input = 0; input < count; input++) {
		if (s->states[input].selected)
			enqueue(s, input);
	}
	return 0;
}

/* ---- Choosing conversions ---- */

static int count_held_block(struct op_sink *sink, const struct op_block *block,
			    OP_UNUSED struct op_error *err)
{
	struct selection *s = selection_of(sink);

	op_conversions_count_held(&s->plan, block, s->input);
	return 0;
}

static int choose_conversions(struct selection *s, struct op_error *err)
{
	s->sink = (struct op_sink){ .block = count_held_block };
	for (size_t i = 0; i < s->queue.len; i++)
		OP_TRY(read_data(s, s->queue.items[i], err));
	op_conversions_choose(&s->plan);
	return 0;
}

/* ---- Choosing units ---- */

static int fail_stray_block(const struct selection *s, struct op_error *err)
{
	int result = op_fail(
		err, EBADMSG,
		"%s has samples from beyond its own windows, which another input may hold too",
		s->plan.inputs[s->input]->name);

	return op_hint(err, result, "Read it alone, or make it again without since: and until:.");
}

/*
 * Queue every input that has a window in a selected group that @range touches. Whether a unit
 * inside the span counts can depend on finer units outside the span, in those inputs.
 */
static int queue_overlapping(struct selection *s, const struct op_range *range,
			     struct op_error *err)
{
	struct op_window_plan *plan = &s->plan;
	bool selected = false;
	size_t begin, end;

	op_window_plan_touched(plan, range, &begin, &end);
	for (size_t i = begin; i < end; i++) {
		const struct op_overlap_group *group = &plan->groups[i];

		/*
		 * Only one input lists this window, so it is not de-duplicated: another input's
		 * block here would count twice.
		 */
		if (group->end - group->begin == 1 && plan->outermost.items[i]->input != s->input)
			return fail_stray_block(s, err);
		selected |= group->selected;
	}
	for (size_t i = begin; selected && i < end; i++) {
		struct op_overlap_group *group = &plan->groups[i];

		for (size_t at = group->begin; !group->queued && at < group->end; at++)
			enqueue(s, plan->copies.items[at]->input);
		group->queued = true;
	}
	return 0;
}

static int collect_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct selection *s = selection_of(sink);

	if (!op_window_plan_is_shared(&s->plan, &block->range, s->input) ||
	    op_conversions_reject(&s->plan, &block->range, s->input))
		return 0;
	OP_TRY(queue_overlapping(s, &block->range, err));
	return op_units_add(&s->units, block, s->input, err);
}

static int choose_units(struct selection *s, struct op_error *err)
{
	if (s->plan.has_mixed_conversions)
		OP_TRY(choose_conversions(s, err));
	s->sink = (struct op_sink){ .block = collect_block };
	for (size_t i = 0; i < s->queue.len; i++)
		OP_TRY(read_data(s, s->queue.items[i], err));
	return op_units_choose(&s->units, s->plan.inputs, err);
}

/* Remove from @block the series and entries for which another input's copy was chosen. */
static int drop_repeats(struct selection *s, struct op_block *block, struct op_error *err)
{
	if (!op_window_plan_is_shared(&s->plan, &block->range, s->input))
		return 0;
	if (op_conversions_reject(&s->plan, &block->range, s->input))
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

/* ---- Correcting the counts of expired samples ---- */

static int add_window_to_expiry(struct op_sink *sink, const struct op_window *window,
				struct op_error *err)
{
	struct selection *s = selection_of(sink);
	size_t index;

	if (!op_window_plan_find_copy(&s->plan, &window->range, s->input, &index))
		return 0;
	return op_expiry_add_window(&s->expiry, index, window, err);
}

static int add_block_to_expiry(struct op_sink *sink, const struct op_block *block,
			       struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_block kept = *block;

	OP_TRY(drop_repeats(s, &kept, err));
	return kept.series_count ? op_expiry_add_block(&s->expiry, &s->plan, &kept, err) : 0;
}

static int count_recovered(struct selection *s, struct op_error *err)
{
	OP_TRY(op_expiry_init(&s->expiry, s->plan.chosen.len, err));
	s->sink = (struct op_sink){ .window = add_window_to_expiry, .block = add_block_to_expiry };
	for (size_t i = 0; i < s->queue.len; i++) {
		OP_TRY(read_index(s, s->queue.items[i], err));
		OP_TRY(read_data(s, s->queue.items[i], err));
	}
	return op_expiry_sum_pools(&s->expiry, s->plan.chosen.len, err);
}

/* ---- Yielding ---- */

static int yield_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	const bool *selected = op_dict_find(&s->plan.runs, &run->id, sizeof(run->id));

	return selected && *selected ? op_sink_put(s->out, run, run, err) : 0;
}

static int yield_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_window corrected = *window;
	size_t index;

	if (!op_window_plan_find_copy(&s->plan, &window->range, s->input, &index))
		return 0;
	struct op_range_candidate *candidate = s->plan.chosen.items[index];
	struct op_window_copy *copy = OP_CONTAINER_OF(candidate, struct op_window_copy, candidate);

	if (!copy->in_span || copy->yielded)
		return 0;
	copy->yielded = true;
	OP_TRY(op_expiry_correct(&s->expiry, index, &corrected, err));
	OP_TRY(op_conversions_correct(&s->plan, &corrected, &s->counters, err));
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

static bool is_selected(struct op_sink *sink, const struct op_range *range)
{
	const struct op_window_plan *plan = &selection_of(sink)->plan;
	size_t index;

	return op_window_plan_find(plan, range, &index) &&
	       op_window_copy_is_selected(plan->chosen.items[index]);
}

static int yield_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct selection *s = selection_of(sink);
	struct op_block kept = *block;

	if (!is_selected(sink, &block->range))
		return 0;
	OP_TRY(drop_repeats(s, &kept, err));
	op_conversions_count_yielded(&s->plan, &kept);
	return kept.series_count ? op_sink_put(s->out, block, &kept, err) : 0;
}

static int yield_all(struct selection *s, size_t count, struct op_error *err)
{
	/*
	 * Read the indexes again, because keeping every window's counters would take most of the
	 * memory.
	 */
	s->sink = (struct op_sink){ .run = yield_run, .window = yield_window };
	for (size_t i = 0; i < count; i++) {
		if (s->states[i].selected)
			OP_TRY(read_index(s, i, err));
	}
	s->sink = (struct op_sink){
		.image = s->out->image ? yield_image : NULL,
		.names = s->out->names ? yield_names : NULL,
		.block = s->out->block ? yield_block : NULL,
		.wants_blocks_of = is_selected,
		/* Where inputs overlap, their copies are told apart entry by entry. */
		.wants_only_totals = s->out->wants_only_totals && !s->queue.len,
	};
	if (!s->sink.image && !s->sink.names && !s->sink.block)
		return 0;
	for (size_t i = 0; i < count; i++) {
		if (s->states[i].selected)
			OP_TRY(read_data(s, i, err));
	}
	return 0;
}

int op_select(struct op_input *const *inputs, size_t count, struct op_span span,
	      struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(selection_deinit) struct selection s = { .out = sink, .plan.inputs = inputs };

	OP_TRY(op_check_expansion(inputs, count, err));
	OP_TRY(op_window_plan_read(&s.plan, count, span, err));
	OP_TRY(plan_inputs(&s, count, err));

	bool must_correct_expired = sink->window && s.plan.overlap_has_expired;

	if (sink->block || must_correct_expired)
		OP_TRY(choose_units(&s, err));
	if (must_correct_expired)
		OP_TRY(count_recovered(&s, err));
	OP_TRY(yield_all(&s, count, err));
	if (sink->block)
		op_conversions_mark_losers(&s.plan);
	return 0;
}

int op_first_overlaps_others(struct op_input *const *inputs, size_t count, struct op_error *err,
			     bool *ret)
{
	OP_AUTO(op_window_plan_deinit) struct op_window_plan plan = { .inputs = inputs };

	OP_TRY(op_window_plan_read(&plan, count, OP_ALL_TIME, err));
	*ret = false;
	for (size_t i = 0; i < plan.outermost.len; i++) {
		const struct op_overlap_group *group = &plan.groups[i];
		size_t own = 0;

		for (size_t at = group->begin; at < group->end; at++)
			own += plan.copies.items[at]->input == 0;
		*ret |= own && own < group->end - group->begin;
	}
	return 0;
}
