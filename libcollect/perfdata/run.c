// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/run.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_software(const struct perf_event_attr *attr, uint64_t config)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config == config;
}

void op_perf_data_run_begin(struct op_perf_data_run *run)
{
	size_t count = 0;

	for (uint32_t i = 0; i < run->header->events.len; i++) {
		if (is_software(&run->header->events.items[i].attr, PERF_COUNT_SW_DUMMY))
			continue;
		if (count == OP_MAX_EVENTS)
			return;
		run->chosen[count++].event = i;
	}
	run->chosen_count = count;
}

int op_perf_data_run_assign(struct op_perf_data_run *run, uint32_t event, struct op_error *err,
			    struct op_sample *sample)
{
	const bool is_taken = sample->kind != OP_SAMPLE_LOST && sample->kind != OP_SAMPLE_THROTTLED;
	uint32_t at = 0;

	while (at < run->chosen_count && run->chosen[at].event != event)
		at++;
	/* The losses of an event that is not in the run, such as the dummy, go to the first. */
	if (at == run->chosen_count && !is_taken)
		at = 0;
	if (at == OP_MAX_EVENTS)
		return op_hint(err,
			       op_fail(err, ENOTSUP, "it has samples of more than %d events",
				       OP_MAX_EVENTS),
			       "Record fewer at a time.");
	if (at == run->chosen_count)
		run->chosen[run->chosen_count++].event = event;
	if (is_taken) {
		run->chosen[at].samples++;
		run->chosen[at].weight = op_add_saturating(run->chosen[at].weight, sample->weight);
	}
	sample->event = at;
	return 0;
}

static bool find_ours(const struct perf_event_attr *attr, struct op_event_spec *ret)
{
	static const char *const names[] = { "TIMER",	     "PAGE_FAULTS",  "CONTEXT_SWITCHES",
					     "CYCLES",	     "INSTRUCTIONS", "CACHE_MISSES",
					     "BRANCH_MISSES" };
	/* On a CPU with two kinds of core, the top half says which. */
	const uint64_t config =
		attr->type == PERF_TYPE_HARDWARE ? (uint32_t)attr->config : attr->config;

	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		if (op_event_parse(names[i], NULL, ret) == 0 && ret->type == attr->type &&
		    ret->config == config)
			return true;
	}
	return false;
}

static bool counts_time(const struct perf_event_attr *attr)
{
	return is_software(attr, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(attr, PERF_COUNT_SW_TASK_CLOCK);
}

static struct op_event_spec spec_of(const struct op_perf_data_run *run, size_t index)
{
	const struct op_perf_data_event *event =
		&run->header->events.items[run->chosen[index].event];
	const struct perf_event_attr *attr = &event->attr;
	const uint64_t mean = run->chosen[index].weight / (run->chosen[index].samples ?: 1);
	struct op_event_spec spec;

	if (!find_ours(attr, &spec)) {
		spec = (struct op_event_spec){ .description = "Recorded by perf",
					       .type = attr->type,
					       .config = attr->config };
		if (event->name && event->name[0])
			snprintf(spec.name, sizeof(spec.name), "%s", event->name);
		else
			snprintf(spec.name, sizeof(spec.name), "type%" PRIu32 "-0x%" PRIx64,
				 spec.type, spec.config);
	}
	spec.count = (attr->freq || !attr->sample_period ? mean : attr->sample_period) ?: 1;
	spec.kernel = !attr->exclude_kernel;
	spec.user = !attr->exclude_user;
	return spec;
}

int op_perf_data_run_describe(struct op_perf_data_run *run, struct op_error *err)
{
	const struct op_perf_data_header *header = run->header;
	struct op_run_description *description = &run->description;
	struct op_event_spec specs[OP_MAX_EVENTS];
	char cpu_count[12] = "";

	if (header->cpu_count)
		snprintf(cpu_count, sizeof(cpu_count), "%" PRIu32, header->cpu_count);
	const struct op_label labels[] = {
		{ OP_RUN_HOST, header->host },
		{ OP_RUN_ARCH, header->arch },
		{ OP_RUN_KERNEL, header->release },
		{ OP_RUN_CPU_NAME, header->cpu_name ?: header->arch },
		{ OP_RUN_CPU_COUNT, cpu_count },
		{ OP_RUN_SCOPE, header->scope },
		{ OP_RUN_SEPARATE, "kernel" },
		{ OP_RUN_BACKEND, "perf.data" },
	};

	run->chosen_count = run->chosen_count ?: 1;
	for (size_t i = 0; i < run->chosen_count; i++)
		specs[i] = spec_of(run, i);
	OP_TRY(op_run_describe_foreign(description, labels, OP_COUNT_OF(labels), specs,
				       run->chosen_count, err));
	for (size_t i = 0; i < run->chosen_count; i++) {
		if (counts_time(&header->events.items[run->chosen[i].event].attr))
			description->events[i].unit = "nanoseconds";
	}
	return 0;
}
