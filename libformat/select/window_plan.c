// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/window_plan.h"

#include "libformat/window_index.h"

struct index_reader {
	struct op_sink sink;
	struct op_window_plan *plan;
	struct op_span span;
	uint32_t input;
};

/*
 * The result is clamped below INT64_MAX, so that OP_ALL_TIME selects even a window with an absurd
 * time.
 */
static int64_t to_utc(int64_t time, int64_t offset)
{
	int64_t sum;

	if (__builtin_add_overflow(time, offset, &sum))
		sum = offset < 0 ? INT64_MIN : INT64_MAX;
	return OP_MIN(sum, INT64_MAX - 1);
}

static bool is_in_span(const struct op_window *window, struct op_span span)
{
	int64_t start = to_utc(window->start, window->utc_offset);
	int64_t end = to_utc(window->end, window->utc_offset);

	return start < span.until && (start >= span.since || (span.touching && end > span.since));
}

static int add_copy(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct index_reader *reader = OP_CONTAINER_OF(sink, struct index_reader, sink);
	struct op_window_plan *plan = reader->plan;
	const struct op_range *range = &window->range;

	if (range->last < range->first)
		return op_fail(err, EBADMSG, "%s has a window that ends before its first flush",
			       plan->inputs[reader->input]->name);

	const bool *run = op_dict_add(&plan->runs, &range->run, sizeof(range->run), NULL);
	struct op_window_copy *copy = op_arena_alloc(&plan->arena, 1, sizeof(*copy));

	if (!run || !copy || !op_array_push(&plan->copies, &copy->candidate))
		return op_fail_memory(err);
	copy->candidate = (struct op_range_candidate){
		.first = range->first,
		.last = range->last,
		/*
		 * Count flushes, so that finer windows reach this amount only if they cover the
		 * whole window.
		 */
		.amount = op_add_saturating(range->last - range->first, 1),
		/*
		 * Prefer the copy with the most expired samples: expiry.c can only lower that
		 * counter.
		 */
		.rank = op_window_count(window, OP_COUNTER_EXPIRED),
		/*
		 * A run that is dated by its file's modification time can have a different time in
		 * each copy.
		 */
		.time = to_utc(window->start, window->utc_offset),
		.scope = op_dict_entry_of(run)->index,
		.input = reader->input,
	};
	copy->conversion = op_window_conversion(window);
	copy->stored = op_window_count(window, OP_COUNTER_STORED);
	copy->in_span = is_in_span(window, reader->span);
	return 0;
}

static bool list_copies(struct op_window_plan *plan)
{
	for (size_t i = 0; i < plan->copies.len; i++) {
		struct op_range_candidate *copy = plan->copies.items[i];

		if (!copy->parent && !op_array_push(&plan->outermost, copy))
			return false;
		if (copy->chosen && !op_array_push(&plan->chosen, copy))
			return false;
		if (copy->parent && (copy->rank || copy->parent->rank))
			plan->overlap_has_expired = true;
	}
	return true;
}

static uint64_t conversion_of(const struct op_range_candidate *candidate)
{
	return OP_CONTAINER_OF(candidate, const struct op_window_copy, candidate)
		->conversion.digest;
}

static void mark_groups(struct op_window_plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->copies.len; i++) {
		const struct op_range_candidate *copy = plan->copies.items[i];

		if (!copy->parent)
			plan->groups[count++].begin = i;
		plan->groups[count - 1].end = i + 1;
		if (copy->parent && conversion_of(copy) != conversion_of(copy->parent))
			plan->has_mixed_conversions =
				plan->groups[count - 1].has_mixed_conversions = true;
		if (op_window_copy_is_selected(copy)) {
			plan->groups[count - 1].selected = true;
			*(bool *)op_dict_at(&plan->runs, copy->scope) = true;
		}
	}
}

int op_window_plan_read(struct op_window_plan *plan, size_t count, struct op_span span,
			struct op_error *err)
{
	struct index_reader reader = { .sink.window = add_copy, .plan = plan, .span = span };

	plan->runs.value_size = sizeof(bool);
	for (; reader.input < count; reader.input++) {
		struct op_input *input = plan->inputs[reader.input];

		OP_TRY(input->read_index(input, &reader.sink, err));
	}
	OP_TRY(op_range_candidates_choose(&plan->copies, plan->inputs, err));
	if (!list_copies(plan))
		return op_fail_memory(err);
	plan->groups = op_arena_alloc(&plan->arena, plan->outermost.len, sizeof(*plan->groups));
	if (!plan->groups)
		return op_fail_memory(err);
	mark_groups(plan);
	return 0;
}

void op_window_plan_deinit(struct op_window_plan *plan)
{
	op_dict_deinit(&plan->runs);
	op_array_deinit(&plan->copies);
	op_array_deinit(&plan->outermost);
	op_array_deinit(&plan->chosen);
	op_arena_deinit(&plan->arena);
}

static bool ends_before(const struct op_range_candidate *copy, uint32_t run, uint64_t flush)
{
	return copy->scope < run || (copy->scope == run && copy->last < flush);
}

/* Find the indexes of the @copies that @range overlaps. @copies are sorted and disjoint. */
static void find_touched(const struct op_window_plan *plan, const op_range_candidates *copies,
			 const struct op_range *range, size_t *begin, size_t *end)
{
	const bool *known = op_dict_find(&plan->runs, &range->run, sizeof(range->run));
	uint32_t run = known ? op_dict_entry_of(known)->index : UINT32_MAX;
	const size_t low =
		OP_SEARCH(i, copies->len, ends_before(copies->items[i], run, range->first));
	size_t high = low;

	while (high < copies->len && copies->items[high]->scope == run &&
	       copies->items[high]->first <= range->last)
		high++;
	*begin = low;
	*end = high;
}

bool op_window_plan_find(const struct op_window_plan *plan, const struct op_range *range,
			 size_t *ret)
{
	struct op_range first = { .run = range->run, .first = range->first, .last = range->first };
	size_t end;

	find_touched(plan, &plan->chosen, &first, ret, &end);
	return *ret < end;
}

bool op_window_plan_find_copy(const struct op_window_plan *plan, const struct op_range *range,
			      uint32_t input, size_t *ret)
{
	if (!op_window_plan_find(plan, range, ret))
		return false;
	const struct op_range_candidate *copy = plan->chosen.items[*ret];

	return copy->input == input && copy->first == range->first && copy->last == range->last;
}

void op_window_plan_touched(const struct op_window_plan *plan, const struct op_range *range,
			    size_t *begin, size_t *end)
{
	find_touched(plan, &plan->outermost, range, begin, end);
}

bool op_window_plan_is_shared(const struct op_window_plan *plan, const struct op_range *range,
			      uint32_t input)
{
	size_t at, end;

	for (op_window_plan_touched(plan, range, &at, &end); at < end; at++) {
		const struct op_overlap_group *group = &plan->groups[at];

		if (group->end - group->begin > 1 || plan->outermost.items[at]->input != input)
			return true;
	}
	return false;
}
