// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/html/samples.h"

#include "opexport/html/pack.h"

/* The struct is hashed as bytes. opexport/page/profile.js reads its fields in this order. */
struct origin {
	uint32_t program, process, thread, cgroup; /* in the list of names */
	uint32_t stack_state, runnable;
};

/* The samples of one source line in the bucket that is being counted. */
struct line_sum {
	struct op_tally own, below;
	const struct op_call_stack *last; /* the latest stack that passed through the line */
};

typedef OP_ARRAY(uint32_t) line_numbers;

/* The state for counting the stacks of one side. */
struct counter {
	struct html_samples *samples;
	struct html_names *names;
	const struct html_frames *frames;
	const struct op_call_tree *tree;
	enum op_side side;
	/* Each address's lines, outermost first, lie in `lines` from its `first_line` on. */
	line_numbers lines, first_line;
	struct line_sum *line_sums;
	line_numbers touched; /* the lines whose sums are not empty */
};

static void counter_deinit(struct counter *counter)
{
	op_array_deinit(&counter->lines);
	op_array_deinit(&counter->first_line);
	op_array_deinit(&counter->touched);
	free(counter->line_sums);
}

void html_samples_deinit(struct html_samples *samples)
{
	for (size_t i = 0; i < samples->event_count; i++) {
		html_columns_deinit(&samples->events[i].stacks);
		html_columns_deinit(&samples->events[i].lines);
	}
	free(samples->events);
	op_dict_deinit(&samples->origins);
	op_array_deinit(&samples->slices.all);
}

static bool has_line(const struct op_call_step *step)
{
	return step->source.file && step->source.line;
}

static bool name_lines(struct counter *counter)
{
	const struct op_call_tree *tree = counter->tree;

	for (size_t i = 0; i < tree->addresses.len; i++) {
		const struct op_call_address *address = &tree->addresses.items[i];

		if (!op_array_push(&counter->first_line, (uint32_t)counter->lines.len))
			return false;
		for (uint32_t step = 0; step < address->step_count; step++) {
			if (has_line(&address->steps[step]) &&
			    !op_array_push(&counter->lines,
					   html_name_line(counter->names, &address->steps[step])))
				return false;
		}
	}
	counter->line_sums =
		calloc(op_dict_len(&counter->names->lines) + 1, sizeof(*counter->line_sums));
	return counter->line_sums &&
	       op_array_push(&counter->first_line, (uint32_t)counter->lines.len);
}

/* A line counts once for a stack, however often recursion repeats it. */
static bool add_to_line(struct counter *counter, uint32_t line, const struct op_call_stack *stack,
			bool own)
{
	struct line_sum *sum = &counter->line_sums[line];

	if (sum->last == stack)
		return true;
	if (!sum->last && !op_array_push(&counter->touched, line))
		return false;
	sum->last = stack;
	op_tally_add(own ? &sum->own : &sum->below, stack->tally);
	return true;
}

static bool add_to_lines(struct counter *counter, const struct op_call_stack *stack)
{
	const struct op_call_tree *tree = counter->tree;
	const struct op_call_address *leaf = op_call_frame_address(tree, stack->frame);
	bool own = has_line(&leaf->steps[leaf->step_count - 1]);

	for (uint32_t at = stack->frame; at != OP_CALL_NONE; at = tree->frames.items[at].parent) {
		const uint32_t *first = &counter->first_line.items[tree->frames.items[at].place];

		for (uint32_t i = first[1]; i > first[0]; i--, own = false) {
			if (!add_to_line(counter, counter->lines.items[i - 1], stack, own))
				return false;
		}
	}
	return true;
}

static bool store_line_sums(struct counter *counter, struct html_columns *table, size_t column,
			    uint32_t flags)
{
	while (counter->touched.len) {
		const uint32_t line = counter->touched.items[--counter->touched.len];
		const struct line_sum sum = counter->line_sums[line];

		counter->line_sums[line] = (struct line_sum){ 0 };
		if ((sum.own.count &&
		     !html_columns_add(table, column, flags | HTML_LINE_OWN, line, sum.own)) ||
		    (sum.below.count && !html_columns_add(table, column, flags, line, sum.below)))
			return false;
	}
	return true;
}

static const struct op_dict_entry *find_origin(struct counter *counter,
					       const struct op_bucket_key *key)
{
	struct origin origin = { .stack_state = (uint32_t)key->stack_state,
				 .runnable = (uint32_t)key->context->runnable };

	/* The calls number new names, so they are made in an order that every compiler keeps. */
	origin.program = html_name_program(counter->names, key->app);
	origin.process = html_name_owner(counter->names, key->context->process);
	origin.thread = html_name_owner(counter->names, key->context->thread);
	origin.cgroup = html_name_owner(counter->names, key->context->cgroup);

	const void *known = op_dict_add(&counter->samples->origins, &origin, sizeof(origin), NULL);

	return known ? op_dict_entry_of(known) : NULL;
}

/* Count the stacks from @first up to @end, which are those of one bucket. */
static bool count_bucket(struct counter *counter, const struct op_call_stack *first,
			 const struct op_call_stack *end)
{
	const struct export_job *job = counter->names->job;
	const struct op_bucket *bucket = first->bucket;
	/* The sides of a comparison have the same classes, one for each event that has samples. */
	const struct op_profile_event *event =
		job->profile->classes.items[bucket->class_index].event;
	struct html_event_samples *tables =
		&counter->samples->events[export_event_index(job->profile, event)];
	const size_t column = job->old ? (size_t)counter->side : bucket->key.context->slice;
	const struct op_dict_entry *origin = find_origin(counter, &bucket->key);

	for (const struct op_call_stack *stack = first; origin && stack < end; stack++) {
		const uint32_t frame =
			html_frame_number(counter->frames, counter->side, stack->node);

		if (!html_columns_add(&tables->stacks, column, origin->index, frame,
				      stack->tally) ||
		    (counter->lines.len && !add_to_lines(counter, stack)))
			return false;
	}
	return origin && store_line_sums(counter, &tables->lines, column,
					 bucket->key.context->runnable ? HTML_LINE_RUNNABLE : 0);
}

static bool count_side(struct counter start, enum op_side side, const struct op_call_tree *tree)
{
	OP_AUTO(counter_deinit) struct counter counter = start;
	const struct op_call_stack *stacks = tree->stacks.items;

	counter.side = side;
	counter.tree = tree;
	if (!name_lines(&counter))
		return false;
	for (size_t first = 0, end = 0; first < tree->stacks.len; first = end) {
		while (end < tree->stacks.len && stacks[end].bucket == stacks[first].bucket)
			end++;
		if (!count_bucket(&counter, stacks + first, stacks + end))
			return false;
	}
	return true;
}

static bool copy_slices(struct op_time_slices *copy, const struct op_time_slices *slices)
{
	*copy = (struct op_time_slices){ .step_ms = slices->step_ms };
	for (size_t i = 0; i < slices->all.len; i++) {
		if (!op_array_push(&copy->all, slices->all.items[i]))
			return false;
	}
	return true;
}

bool html_samples_count(struct html_samples *samples, struct html_names *names,
			const struct html_frames *frames)
{
	const struct export_job *job = names->job;
	const struct counter start = { samples, names, frames, .side = OP_NEW };

	samples->events = calloc(job->profile->events.len, sizeof(*samples->events));
	if (!samples->events || !copy_slices(&samples->slices, &job->profile->contexts.slices))
		return false;
	samples->event_count = job->profile->events.len;

	const size_t columns = job->old ? OP_SIDES : OP_MAX(samples->slices.all.len, 1);

	for (size_t i = 0; i < samples->event_count; i++) {
		if (!html_columns_init(&samples->events[i].stacks, columns) ||
		    !html_columns_init(&samples->events[i].lines, columns))
			return false;
	}
	return count_side(start, OP_NEW, &job->tree) &&
	       (!job->old || count_side(start, OP_OLD, &job->old->tree));
}

bool html_samples_join(struct html_samples *samples, size_t most)
{
	struct op_time_slices before = samples->slices;
	bool joined = copy_slices(&samples->slices, &before);

	op_time_slices_join(&samples->slices, most);
	for (size_t i = 0; joined && i < samples->event_count; i++)
		joined = html_columns_join(&samples->events[i].stacks, &before, &samples->slices) &&
			 html_columns_join(&samples->events[i].lines, &before, &samples->slices);
	op_array_deinit(&before.all);
	return joined;
}

void html_put_origins(const struct html_samples *samples, struct op_json *json)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer bytes = { 0 };

	op_buffer_add_varint(&bytes, op_dict_len(&samples->origins));
	for (size_t i = 0; i < op_dict_len(&samples->origins); i++) {
		uint32_t fields[sizeof(struct origin) / sizeof(uint32_t)];

		memcpy(fields, samples->origins.entries.items[i]->key, sizeof(fields));
		for (size_t field = 0; field < OP_COUNT_OF(fields); field++)
			op_buffer_add_varint(&bytes, fields[field]);
	}
	html_put_packed(json, "origins", &bytes);
}

bool html_put_samples(struct html_samples *samples, int64_t until_ns, struct op_json *json)
{
	const int64_t until_ms = (until_ns - 1) / (int64_t)OP_NS_PER_MS + 1;

	op_json_begin_array(json, "slices");
	for (size_t i = 0; i < samples->slices.all.len; i++) {
		const struct op_time_slice *slice = &samples->slices.all.items[i];

		op_json_begin_object(json, NULL);
		op_json_int(json, "start", slice->start_ms);
		op_json_int(json, "end", slice->end_ms);
		op_json_int(
			json, "until",
			OP_MIN(OP_MIN(slice->end_ms, until_ms),
			       i + 1 < samples->slices.all.len ? slice[1].start_ms : INT64_MAX));
		op_json_end_object(json);
	}
	op_json_end_array(json);
	op_json_begin_array(json, "tables");
	for (size_t i = 0; i < samples->event_count; i++) {
		op_json_begin_object(json, NULL);
		if (!html_put_columns(&samples->events[i].stacks, json, "stacks") ||
		    !html_put_columns(&samples->events[i].lines, json, "lines"))
			return false;
		op_json_end_object(json);
	}
	op_json_end_array(json);
	return !json->out->failed;
}
