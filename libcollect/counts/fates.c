// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/fates.h"

static const char *const fate_counters[OP_FATE_COUNT] = {
	[OP_FATE_STORED] = OP_COUNTER_STORED,
	[OP_FATE_IDLE] = OP_COUNTER_IDLE,
	[OP_FATE_NO_MAPPING] = OP_COUNTER_DROPPED_PREFIX "no_mapping",
	[OP_FATE_MAPPING_BUSY] = OP_COUNTER_DROPPED_PREFIX "mapping_busy",
	[OP_FATE_OTHER_NAMESPACE] = OP_COUNTER_DROPPED_PREFIX "other_namespace",
	[OP_FATE_GUEST] = OP_COUNTER_DROPPED_PREFIX "guest",
	[OP_FATE_IMAGE_FILTER] = OP_COUNTER_DROPPED_PREFIX "image_filter",
	[OP_FATE_OUTSIDE_REGION] = OP_COUNTER_DROPPED_PREFIX "outside_region",
	[OP_FATE_REGION_UNKNOWN] = OP_COUNTER_DROPPED_PREFIX "region_unknown",
	[OP_FATE_OVER_BUDGET] = OP_COUNTER_DROPPED_PREFIX "over_budget",
};

static void add_event(struct op_event_fates *sum, const struct op_event_fates *counts)
{
	for (int fate = 0; fate < OP_FATE_COUNT; fate++)
		sum->fates[fate] += counts->fates[fate];
	sum->taken += counts->taken;
	sum->lost += counts->lost;
	sum->throttled += counts->throttled;
	sum->skipped += counts->skipped;
	sum->enabled_ns += counts->enabled_ns;
	sum->running_ns += counts->running_ns;
}

void op_fates_add(struct op_fates *sum, const struct op_fates *counts)
{
	for (int event = 0; event < OP_MAX_EVENTS; event++)
		add_event(&sum->events[event], &counts->events[event]);
	sum->cpu.busy += counts->cpu.busy;
	sum->cpu.idle += counts->cpu.idle;
	sum->cpu.steal += counts->cpu.steal;
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		sum->left_native[id].forbidden += counts->left_native[id].forbidden;
		sum->left_native[id].unsupported += counts->left_native[id].unsupported;
	}
}

struct op_event_fates op_fates_total(const struct op_fates *counts)
{
	struct op_event_fates total = { 0 };

	for (int event = 0; event < OP_MAX_EVENTS; event++)
		add_event(&total, &counts->events[event]);
	return total;
}

uint64_t op_fates_dropped(const struct op_event_fates *counts)
{
	uint64_t dropped = 0;

	for (int fate = OP_FATE_IDLE + 1; fate < OP_FATE_COUNT; fate++)
		dropped += counts->fates[fate];
	return dropped;
}

bool op_fates_is_quiet(const struct op_fates *counts)
{
	struct op_event_fates total = op_fates_total(counts);

	return total.taken == total.fates[OP_FATE_IDLE] && !total.lost && !total.throttled;
}

struct counters {
	struct op_counter items[OP_MAX_EVENTS * (OP_FATE_COUNT + 6) + 3 + 2 * OP_RUNTIME_COUNT];
	size_t len;
};

static void add_counter(struct counters *counters, const char *event, const char *name,
			uint64_t value)
{
	if (value)
		counters->items[counters->len++] = (struct op_counter){ event, name, value };
}

int op_fates_put_window(const struct op_fates *counts, const struct op_run *run,
			struct op_window window, struct op_sink *sink, struct op_error *err)
{
	struct counters counters = { .len = 0 };

	add_counter(&counters, "", OP_COUNTER_BUSY_NS, counts->cpu.busy);
	add_counter(&counters, "", OP_COUNTER_IDLE_NS, counts->cpu.idle);
	add_counter(&counters, "", OP_COUNTER_STEAL_NS, counts->cpu.steal);
	for (size_t id = 0; id < OP_RUNTIME_COUNT; id++) {
		const struct op_runtime_words *words = &op_runtime_words[id];

		add_counter(&counters, "", words->forbidden_counter,
			    counts->left_native[id].forbidden);
		add_counter(&counters, "", words->unsupported_counter,
			    counts->left_native[id].unsupported);
	}
	for (size_t i = 0; i < run->event_count; i++) {
		const struct op_event_fates *event = &counts->events[i];
		const char *key = run->events[i].key;

		add_counter(&counters, key, OP_COUNTER_TAKEN, event->taken);
		for (int fate = 0; fate < OP_FATE_COUNT; fate++)
			add_counter(&counters, key, fate_counters[fate], event->fates[fate]);
		add_counter(&counters, key, OP_COUNTER_LOST, event->lost);
		add_counter(&counters, key, OP_COUNTER_THROTTLED, event->throttled);
		add_counter(&counters, key, OP_COUNTER_SKIPPED, event->skipped);
		add_counter(&counters, key, OP_COUNTER_ENABLED_NS, event->enabled_ns);
		add_counter(&counters, key, OP_COUNTER_RUNNING_NS, event->running_ns);
	}
	window.counters = counters.items;
	window.counter_count = counters.len;
	return op_sink_put(sink, window, &window, err);
}
