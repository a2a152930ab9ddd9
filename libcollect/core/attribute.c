// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The hot path. A sample in known code costs a few table lookups: no system call, no string, and
 * no allocation but the tables' own growth.
 */
#include "libcollect/core/internal.h"

/* The idle task also runs the interrupts' deferred work, which is no idling. */
static bool is_idle_code(const struct op_collector *collector, uint64_t address)
{
	size_t low = 0;
	size_t high = collector->idle_code.len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct op_key_range *range = &collector->idle_code.items[middle];

		if (address < range->start)
			high = middle;
		else if (address >= range->end)
			low = middle + 1;
		else
			return true;
	}
	return !collector->idle_code.len;
}

/* Do the process, the mapping and the event alone decide the series? */
static bool is_plain(const struct op_collector_options *options, const struct op_sample *sample)
{
	return !sample->frames && !sample->placement && !options->by_cpu && !options->by_thread &&
	       !options->by_cgroup && !options->regions && !options->data_addresses;
}

static void add_shortcut(struct op_collector *collector, const struct op_process *process,
			 const struct op_sample *sample)
{
	if (!is_plain(&collector->options, sample) || !process || !process->app ||
	    collector->last_series->period != sample->weight)
		return;
	const struct op_mapping *mapping = op_address_space_find(
		sample->kind == OP_SAMPLE_KERNEL ? &collector->kernel : &process->space,
		sample->address);

	if (mapping)
		op_shortcuts_add(&collector->shortcuts, sample, process, mapping,
				 op_dict_entry_of(collector->last_series)->index);
}

static enum op_fate store(struct op_collector *collector, const struct op_process *process,
			  const struct op_sample *sample, struct op_live_frame leaf)
{
	struct op_hit hit;
	enum op_fate fate = op_describe_hit(collector, process, sample, leaf, &hit);

	if (fate == OP_FATE_STORED)
		fate = op_collector_count(collector, &hit, 1, sample->weight);
	if (fate == OP_FATE_STORED)
		add_shortcut(collector, process, sample);
	return fate;
}

static bool note_stop(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_process *process = op_processes_find(&collector->processes, sample->pid);
	struct op_sample stop = *sample;
	struct op_hit hit;

	/* The kernel's own threads only wait for work, and one that has exited never resumes. */
	if (!process || !op_process_has_thread(process, sample->tid))
		return true;
	const struct op_live_frame leaf = op_locate_stop(collector, &stop);
	const enum op_fate fate = op_describe_hit(collector, process, &stop, leaf, &hit);

	return op_waits_stop(collector, sample, &hit, fate) &&
	       (!sample->preempted ||
		op_waits_note(&collector->waits, OP_SAMPLE_PREEMPTED, sample->tid, sample->time));
}

static enum op_fate attribute_kernel(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_live_frame leaf = op_locate_in_kernel(collector, sample, sample->address);
	struct op_process *process = NULL;

	if (op_is_followed(sample->pid))
		process = op_processes_find(&collector->processes, sample->pid) ?:
				  op_look_up_process(collector, sample, NULL);
	else if (sample->pid == 0 && !collector->options.include_idle &&
		 is_idle_code(collector, sample->address))
		return OP_FATE_IDLE;
	return store(collector, process, sample, leaf);
}

static enum op_fate attribute_user(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = op_processes_find(&collector->processes, sample->pid);
	struct op_live_frame leaf;

	if (!op_is_followed(sample->pid))
		return sample->pid ? OP_FATE_NO_MAPPING : OP_FATE_OTHER_NAMESPACE;
	if (!process || !op_locate_address(collector, process, sample, sample->address, &leaf)) {
		process = op_look_up_process(collector, sample, process);
		if (!process ||
		    !op_locate_address(collector, process, sample, sample->address, &leaf))
			return OP_FATE_NO_MAPPING;
	}
	return store(collector, process, sample, leaf);
}

static void look_up_data(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = op_processes_find(&collector->processes, sample->pid);

	if (process && sample->data_address && !op_data_is_known(process, sample))
		op_look_up_process(collector, sample, process);
}

static enum op_fate attribute(struct op_collector *collector, const struct op_sample *sample)
{
	if (sample->placement && !op_collector_place(collector, sample))
		return OP_FATE_OVER_BUDGET;
	if (collector->options.data_addresses)
		look_up_data(collector, sample);
	if (sample->kind == OP_SAMPLE_KERNEL)
		return attribute_kernel(collector, sample);
	if (sample->placement && sample->placement->busy)
		return OP_FATE_MAPPING_BUSY;
	return attribute_user(collector, sample);
}

static __attribute__((noinline)) void take_slowly(struct op_collector *collector,
						  const struct op_sample *sample)
{
	struct op_event_fates *tally = &collector->tally.events[sample->event];

	switch (sample->kind) {
	case OP_SAMPLE_USER:
	case OP_SAMPLE_KERNEL:
		tally->fates[attribute(collector, sample)]++;
		break;
	case OP_SAMPLE_GUEST:
		tally->fates[OP_FATE_GUEST]++;
		break;
	case OP_SAMPLE_LOST:
		tally->lost += sample->weight;
		break;
	case OP_SAMPLE_LOST_SWITCHES:
	case OP_SAMPLE_LOST_WAKEUPS:
		tally->lost += sample->weight;
		op_waits_note_loss(&collector->waits, sample);
		break;
	case OP_SAMPLE_STOPPED:
		tally->lost += !note_stop(collector, sample);
		break;
	case OP_SAMPLE_PREEMPTED:
	case OP_SAMPLE_WOKEN:
	case OP_SAMPLE_RESUMED:
		tally->lost +=
			!op_waits_note(&collector->waits, sample->kind, sample->tid, sample->time);
		break;
	case OP_SAMPLE_THROTTLED:
		tally->throttled++;
		break;
	}
}

static uint64_t key_by_shortcut(struct op_collector *collector, const struct op_shortcut *known,
				const struct op_sample *sample)
{
	const uint64_t offset = op_shortcut_offset(known, sample->address);

	return known->anonymous_site ? op_jits_key(&collector->jits, known->process, sample,
						   known->anonymous_site, offset) :
				       offset;
}

void op_collector_sample(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_shortcut *known =
		sample->frames || sample->placement ?
			NULL :
			op_shortcuts_find(&collector->shortcuts, op_shortcut_key_of(sample),
					  sample->address);

	if (known && op_count_table_record(&collector->counts, known->series,
					   key_by_shortcut(collector, known, sample), 1, 0))
		collector->tally.events[sample->event].fates[OP_FATE_STORED]++;
	else if (!collector->options.from_first_exec)
		take_slowly(collector, sample);
}
