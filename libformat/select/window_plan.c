// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/window_plan.h"

#include "libformat/window_index.h"

struct index_reader {
	struct op_sink sink;
	struct op_window_plan *timeline;
	struct op_span span;
	uint32_t input;
};

/* Stays below INT64_MAX, so that OP_ALL_TIME takes even a window with an absurd clock. */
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

static int add_slot(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct index_reader *reader = OP_CONTAINER_OF(sink, struct index_reader, sink);
	struct op_window_plan *timeline = reader->timeline;
	const struct op_range *range = &window->range;

	if (range->last < range->first)
		return op_fail(err, EBADMSG, "%s has a window that ends before its first flush",
			       timeline->inputs[reader->input]->name);

	const bool *run = op_dict_add(&timeline->runs, &range->run, sizeof(range->run), NULL);
	struct op_slot *slot = op_arena_alloc(&timeline->arena, 1, sizeof(*slot));

	if (!run || !slot || !op_array_push(&timeline->slots, &slot->claim))
		return op_fail_memory(err);
	slot->claim = (struct op_claim){
		.first = range->first,
		.last = range->last,
		/* Finer windows amount to as many flushes exactly when they tile this one. */
		.amount = op_add_saturating(range->last - range->first, 1),
		/* What comes back from another input is taken off later; nothing is added. */
		.rank = op_window_count(window, OP_COUNTER_EXPIRED),
		/* Copies of a run that is dated by its file can differ in time. */
		.time = to_utc(window->start, window->utc_offset),
		.group = op_dict_entry_of(run)->index,
		.input = reader->input,
	};
	slot->conversion = op_window_conversion(window);
	slot->stored = op_window_count(window, OP_COUNTER_STORED);
	slot->in_span = is_in_span(window, reader->span);
	return 0;
}

static bool list_slots(struct op_window_plan *timeline)
{
	for (size_t i = 0; i < timeline->slots.len; i++) {
		struct op_claim *slot = timeline->slots.items[i];

		if (!slot->parent && !op_array_push(&timeline->outermost, slot))
			return false;
		if (slot->chosen && !op_array_push(&timeline->chosen, slot))
			return false;
		if (slot->parent && (slot->rank || slot->parent->rank))
			timeline->overlap_has_expired = true;
	}
	return true;
}

static uint64_t conversion_of(const struct op_claim *claim)
{
	return OP_CONTAINER_OF(claim, const struct op_slot, claim)->conversion.digest;
}

static void mark_stretches(struct op_window_plan *timeline)
{
	size_t count = 0;

	for (size_t i = 0; i < timeline->slots.len; i++) {
		const struct op_claim *slot = timeline->slots.items[i];

		if (!slot->parent)
			timeline->stretches[count++].begin = i;
		timeline->stretches[count - 1].end = i + 1;
		if (slot->parent && conversion_of(slot) != conversion_of(slot->parent))
			timeline->has_contest = timeline->stretches[count - 1].contested = true;
		if (op_slot_is_selected(slot)) {
			timeline->stretches[count - 1].selected = true;
			*(bool *)op_dict_at(&timeline->runs, slot->group) = true;
		}
	}
}

int op_window_plan_read(struct op_window_plan *timeline, size_t count, struct op_span span,
			struct op_error *err)
{
	struct index_reader reader = { .sink.window = add_slot,
				       .timeline = timeline,
				       .span = span };

	timeline->runs.value_size = sizeof(bool);
	for (; reader.input < count; reader.input++) {
		struct op_input *input = timeline->inputs[reader.input];

		OP_TRY(input->read_index(input, &reader.sink, err));
	}
	OP_TRY(op_claims_settle(&timeline->slots, timeline->inputs, err));
	if (!list_slots(timeline))
		return op_fail_memory(err);
	timeline->stretches = op_arena_alloc(&timeline->arena, timeline->outermost.len,
					     sizeof(*timeline->stretches));
	if (!timeline->stretches)
		return op_fail_memory(err);
	mark_stretches(timeline);
	return 0;
}

void op_window_plan_deinit(struct op_window_plan *timeline)
{
	op_dict_deinit(&timeline->runs);
	op_array_deinit(&timeline->slots);
	op_array_deinit(&timeline->outermost);
	op_array_deinit(&timeline->chosen);
	op_arena_deinit(&timeline->arena);
}

/* The part of the sorted and disjoint @slots that @range touches. */
static void find_touched(const struct op_window_plan *timeline, const op_claims *slots,
			 const struct op_range *range, size_t *begin, size_t *end)
{
	const bool *known = op_dict_find(&timeline->runs, &range->run, sizeof(range->run));
	uint32_t run = known ? op_dict_entry_of(known)->index : UINT32_MAX;
	size_t low = 0, high = slots->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct op_claim *slot = slots->items[middle];

		if (slot->group < run || (slot->group == run && slot->last < range->first))
			low = middle + 1;
		else
			high = middle;
	}
	while (high < slots->len && slots->items[high]->group == run &&
	       slots->items[high]->first <= range->last)
		high++;
	*begin = low;
	*end = high;
}

bool op_window_plan_find(const struct op_window_plan *timeline, const struct op_range *range,
			 size_t *ret)
{
	struct op_range first = { .run = range->run, .first = range->first, .last = range->first };
	size_t end;

	find_touched(timeline, &timeline->chosen, &first, ret, &end);
	return *ret < end;
}

bool op_window_plan_find_copy(const struct op_window_plan *timeline, const struct op_range *range,
			      uint32_t input, size_t *ret)
{
	if (!op_window_plan_find(timeline, range, ret))
		return false;
	const struct op_claim *slot = timeline->chosen.items[*ret];

	return slot->input == input && slot->first == range->first && slot->last == range->last;
}

void op_window_plan_touched(const struct op_window_plan *timeline, const struct op_range *range,
			    size_t *begin, size_t *end)
{
	find_touched(timeline, &timeline->outermost, range, begin, end);
}

bool op_window_plan_is_shared(const struct op_window_plan *timeline, const struct op_range *range,
			      uint32_t input)
{
	size_t at, end;

	for (op_window_plan_touched(timeline, range, &at, &end); at < end; at++) {
		const struct op_stretch *stretch = &timeline->stretches[at];

		if (stretch->end - stretch->begin > 1 ||
		    timeline->outermost.items[at]->input != input)
			return true;
	}
	return false;
}
