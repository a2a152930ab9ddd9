// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading the records that describe samples: runs, windows, images and names. loading.h declares
 * the functions.
 */
#include "libformat/window_index.h"
#include "libprofile/model/loading.h"
#include "libutil/buffer.h"

static struct op_loading *loading_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_loading, sink);
}

static bool note_recorded(struct op_profile *profile, const char *name)
{
	if (!op_dict_adopt(&profile->strings, &name))
		return false;
	for (size_t i = 0; i < profile->recorded_events.len; i++) {
		if (profile->recorded_events.items[i] == name)
			return true;
	}
	return op_array_push(&profile->recorded_events, name);
}

/*
 * Make a key for a new event, such as "CYCLES:2". The runs' own keys will not do, because two runs
 * may use one key for different unit masks.
 */
static const char *unique_key(struct op_profile *profile, const char *name)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer key = { 0 };
	size_t same_name = 0;

	for (size_t i = 0; i < profile->events.len; i++)
		same_name += !strcmp(profile->events.items[i]->about.name, name);
	if (!same_name)
		return op_dict_intern(&profile->strings, name);
	op_buffer_printf(&key, "%s:%zu", name, same_name + 1);
	return key.failed ? NULL : op_dict_intern(&profile->strings, op_buffer_text(&key));
}

/*
 * Count the earlier events of @run with @event's name and unit mask. Such events differ in some
 * other setting, so merging unit masks must keep them apart.
 */
static uint64_t count_similar_events(const struct op_run *run, const struct op_event *event)
{
	uint64_t similar = 0;

	for (const struct op_event *other = run->events; other < event; other++)
		similar +=
			!strcmp(other->name, event->name) && other->unit_mask == event->unit_mask;
	return similar;
}

static bool has_label(const struct op_run *run, const char *key, const char *value)
{
	return !strcmp(op_labels_get(run->labels, key) ?: "", value);
}

static struct op_profile_event *add_event(struct op_loading *loading, const struct op_run *run,
					  const struct op_event *given)
{
	struct op_profile *profile = loading->profile;
	bool by_mask = !loading->options->merge.unit_masks, added;
	const char *name = by_mask ? given->key : given->name;
	/* Keep units apart: OProfile's TIMER counts ticks, and ours nanoseconds. */
	const char *unit = given->unit;
	const bool is_counted = has_label(run, OP_RUN_BACKEND, OP_BACKEND_CALLGRIND);
	const bool is_exact = is_counted && has_label(run, OP_RUN_EXACT, "yes");

	if (!op_dict_adopt(&profile->strings, &name) || !op_dict_adopt(&profile->strings, &unit))
		return NULL;
	uint64_t key[] = { (uintptr_t)name, (uintptr_t)unit, is_counted, is_exact,
			   by_mask ? given->unit_mask : count_similar_events(run, given) };
	struct op_profile_event *event =
		op_dict_add(&profile->event_table, key, sizeof(key), &added);

	if (!event)
		return NULL;
	if (!added) {
		event->count_varies |= event->about.count != given->count;
		event->about.unit_mask |= given->unit_mask;
		event->reach_varies |=
			event->about.kernel != given->kernel || event->about.user != given->user;
		return event;
	}
	event->about = *given;
	event->is_counted = is_counted;
	event->is_exact = is_exact;
	event->about.key = unique_key(profile, given->name);
	if (!event->about.key || !op_dict_adopt(&profile->strings, &event->about.name) ||
	    !op_dict_adopt(&profile->strings, &event->about.description) ||
	    !op_dict_adopt(&profile->strings, &event->about.unit) ||
	    !op_array_push(&profile->events, event))
		return NULL;
	return event;
}

static bool copy_labels(struct op_profile *profile, struct op_labels given, struct op_labels *ret)
{
	struct op_label *items = op_arena_alloc(&profile->arena, given.len + 1, sizeof(*items));

	if (!items)
		return false;
	for (size_t i = 0; i < given.len; i++) {
		items[i] = given.items[i];
		if (!op_dict_adopt(&profile->strings, &items[i].key) ||
		    !op_dict_adopt(&profile->strings, &items[i].value))
			return false;
	}
	*ret = (struct op_labels){ items, given.len };
	return true;
}

static int take_run(struct op_sink *sink, const struct op_run *given, struct op_error *err)
{
	struct op_loading *loading = loading_of(sink);
	struct op_profile *profile = loading->profile;
	bool added;

	/* A run that is not added here has its windows and blocks skipped later. */
	if (!op_spec_takes_run(loading->options->spec, given))
		return 0;
	struct op_profile_run *run =
		op_dict_add(&profile->runs, &given->id, sizeof(given->id), &added);

	if (run && !added)
		return 0;
	if (!run || !copy_labels(profile, given->labels, &run->labels))
		return op_fail_memory(err);
	run->foreign = has_label(given, OP_RUN_BACKEND, OP_BACKEND_OPROFILE);
	run->is_counted = has_label(given, OP_RUN_BACKEND, OP_BACKEND_CALLGRIND);
	run->events = op_arena_alloc(&profile->arena, given->event_count + 1, sizeof(*run->events));
	if (!run->events)
		return op_fail_memory(err);
	for (size_t i = 0; i < given->event_count; i++) {
		const struct op_event *event = &given->events[i];
		struct op_run_event selected = { .key = event->key };

		if (!note_recorded(profile, event->name))
			return op_fail_memory(err);
		if (!op_spec_takes_event(loading->options->spec, event))
			continue;
		selected.merged = add_event(loading, given, event);
		if (!selected.merged || !op_dict_adopt(&profile->strings, &selected.key))
			return op_fail_memory(err);
		run->events[run->event_count++] = selected;
	}
	return 0;
}

struct op_profile_event *op_run_find_event(const struct op_profile_run *run, const char *key)
{
	for (size_t i = 0; key && i < run->event_count; i++) {
		if (!strcmp(run->events[i].key, key))
			return run->events[i].merged;
	}
	return NULL;
}

static void count_machine_time(struct op_machine_time *time, const struct op_counter *counter)
{
	if (!strcmp(counter->name, OP_COUNTER_BUSY_NS))
		op_increase(&time->busy_ns, counter->value);
	else if (!strcmp(counter->name, OP_COUNTER_IDLE_NS))
		op_increase(&time->idle_ns, counter->value);
	else if (!strcmp(counter->name, OP_COUNTER_STEAL_NS))
		op_increase(&time->steal_ns, counter->value);
}

static void count_left_native(struct op_left_native *counts, const struct op_counter *counter)
{
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		if (!strcmp(counter->name, op_runtime_words[id].forbidden_counter))
			op_increase(&counts[id].forbidden, counter->value);
		else if (!strcmp(counter->name, op_runtime_words[id].unsupported_counter))
			op_increase(&counts[id].unsupported, counter->value);
	}
}

static bool add_window_times(struct op_loading *loading, const struct op_window *window)
{
	struct op_profile *profile = loading->profile;
	/* Add as unsigned numbers, since the times in a damaged file could overflow. */
	int64_t start = (int64_t)((uint64_t)window->start + (uint64_t)window->utc_offset);
	int64_t end = (int64_t)((uint64_t)window->end + (uint64_t)window->utc_offset);

	profile->start = profile->window_count ? OP_MIN(profile->start, start) : start;
	profile->end = profile->window_count ? OP_MAX(profile->end, end) : end;
	if (end > start)
		op_increase(&profile->duration_ns, (uint64_t)end - (uint64_t)start);
	profile->window_count++;
	if (!loading->options->timeline)
		return true;
	struct op_dated_range dated = { .range = window->range, .start = start, .end = end };
	const uint64_t expired = op_window_count(window, OP_COUNTER_EXPIRED);

	dated.expired = expired && expired >= op_window_count(window, OP_COUNTER_STORED);
	for (size_t i = 0; i < window->counter_count; i++) {
		if (!window->counters[i].event[0])
			count_machine_time(&dated.machine, &window->counters[i]);
	}
	return op_array_push(&profile->time_series.windows, dated);
}

static int take_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct op_profile *profile = loading_of(sink)->profile;
	const struct op_profile_run *run =
		op_dict_find(&profile->runs, &window->range.run, sizeof(window->range.run));

	if (!run)
		return 0;
	if (!add_window_times(loading_of(sink), window))
		return op_fail_memory(err);
	for (size_t i = 0; i < window->counter_count; i++) {
		struct op_counter counter = window->counters[i];
		struct op_profile_event *event = op_run_find_event(run, counter.event);

		if (!counter.event[0]) {
			count_machine_time(&profile->machine, &counter);
			count_left_native(profile->left_native, &counter);
		} else if (event && (!op_dict_adopt(&profile->strings, &counter.name) ||
				     !op_accounting_count(&event->accounting, counter.name,
							  counter.value))) {
			return op_fail_memory(err);
		}
	}
	return 0;
}

static int take_image(struct op_sink *sink, const struct op_image *given, struct op_error *err)
{
	struct op_profile *profile = loading_of(sink)->profile;
	struct op_profile_image *image = op_profile_add_described(profile, given);

	if (!image)
		return op_fail_memory(err);
	if (image->described && (image->about.segment_count || !given->segment_count))
		return 0;
	image->described = true;
	image->foreign |= given->mtime != 0;

	const struct op_id kept = image->about.id;

	image->about = *given;
	image->about.id = kept;
	if (given->segment_count)
		image->about.segments =
			op_arena_copy(&profile->arena, given->segments,
				      given->segment_count * sizeof(*given->segments));
	if (!op_dict_adopt(&profile->strings, &image->about.name) ||
	    (given->segment_count && !image->about.segments))
		return op_fail_memory(err);
	return 0;
}

static int take_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	struct op_profile *profile = loading_of(sink)->profile;
	struct op_profile_image *image = op_profile_add_image(profile, &names->image, "");

	if (!image)
		return op_fail_memory(err);
	image->has_saved_names = true;
	for (size_t i = 0; i < names->len; i++) {
		struct op_name name = names->items[i];
		struct op_functions *functions =
			op_is_unnamed(&name) ? &image->unnamed : &image->saved;

		if (!op_dict_adopt(&profile->strings, &name.name) ||
		    !op_functions_add(functions, &name))
			return op_fail_memory(err);
	}
	return 0;
}

struct op_sink op_loading_sink(enum op_detail detail)
{
	return (struct op_sink){
		.run = take_run,
		.window = take_window,
		.image = take_image,
		.names = detail == OP_DETAIL_IMAGES ? NULL : take_names,
		.block = op_loading_take_block,
		.wants_only_totals = detail == OP_DETAIL_IMAGES,
	};
}
