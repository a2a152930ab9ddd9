// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/attribute.h"

#include "libcollect/core/hit.h"
#include "libcollect/core/locate.h"
#include "libcollect/maps/sample_mappings.h"

/* The cache holds one series for a thread's mapping, so no label may vary between its samples. */
static bool is_cacheable(const struct op_collector_options *options, const struct op_sample *sample)
{
	return op_may_use_mapping_cache(sample) && !options->by_cpu && !options->regions &&
	       !options->data_addresses;
}

static void cache_mapping(struct op_collector *collector, const struct op_process *process,
			  const struct op_sample *sample)
{
	const struct op_live_series *series = collector->window.last_series;

	if (!is_cacheable(&collector->options, sample) || !process || !process->app ||
	    series->period != sample->weight || op_may_have_runtime(process) ||
	    collector->tasks.last_was_refused)
		return;
	const struct op_mapping *mapping = op_address_space_find(
		sample->kind == OP_SAMPLE_KERNEL ? &collector->maps.kernel.space : &process->space,
		sample->address);

	if (mapping)
		op_mapping_cache_add(&collector->cache, sample, process, mapping,
				     &collector->window);
}

static enum op_fate store(struct op_collector *collector, const struct op_process *process,
			  const struct op_sample *sample, struct op_live_frame leaf)
{
	struct op_hit hit;
	enum op_fate fate = op_describe_hit(collector, process, sample, leaf, &hit);

	if (fate == OP_FATE_STORED)
		fate = op_window_counts_add(&collector->window, &hit, 1, sample->weight);
	if (fate == OP_FATE_STORED)
		cache_mapping(collector, process, sample);
	return fate;
}

static struct op_process *process_of(const struct op_collector *collector,
				     const struct op_sample *sample)
{
	return op_processes_find(&collector->maps.processes, sample->pid);
}

bool op_attribute_stop(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_process *process = process_of(collector, sample);
	struct op_sample stop = *sample;
	struct op_hit hit;

	/* Kernel threads only wait for work, and a thread that has exited never resumes. */
	if (!process || !op_process_has_thread(process, sample->tid))
		return true;
	const struct op_live_frame leaf = op_locate_stop(collector, &stop);
	const enum op_fate fate = op_describe_hit(collector, process, &stop, leaf, &hit);

	return op_waits_stop(&collector->waits, sample, &hit, fate) &&
	       (!sample->preempted ||
		op_waits_note(&collector->waits, OP_SAMPLE_PREEMPTED, sample->tid, sample->time));
}

static enum op_fate attribute_kernel(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_live_frame leaf = op_locate_in_kernel(collector, sample, sample->address);
	struct op_process *process = NULL;

	if (op_is_real_pid(sample->pid))
		process = process_of(collector, sample) ?:
							  op_look_up_process(collector, sample, NULL);
	else if (sample->pid == 0 && !collector->options.include_idle &&
		 op_kernel_is_idle_code(&collector->maps.kernel, sample->address))
		return OP_FATE_IDLE;
	return store(collector, process, sample, leaf);
}

static enum op_fate attribute_user(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = process_of(collector, sample);
	struct op_live_frame leaf;

	if (!op_is_real_pid(sample->pid))
		return sample->pid ? OP_FATE_NO_MAPPING : OP_FATE_OTHER_NAMESPACE;
	if (!process || !op_locate_address(collector, process, sample, sample->address, &leaf)) {
		if (!op_processes_may_map(&collector->maps.processes, process, 1))
			return OP_FATE_OVER_BUDGET;
		process = op_look_up_process(collector, sample, process);
		if (!process ||
		    !op_locate_address(collector, process, sample, sample->address, &leaf))
			return OP_FATE_NO_MAPPING;
	}
	return store(collector, process, sample, leaf);
}

static void look_up_data(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = process_of(collector, sample);

	if (process && sample->data_address && !op_data_is_known(process, sample))
		op_look_up_process(collector, sample, process);
}

static void find_access(struct op_collector *collector, struct op_sample *sample)
{
	struct op_access_finder *finder = collector->options.access_finder;
	struct op_process *process = process_of(collector, sample);

	if (sample->kind == OP_SAMPLE_USER && op_is_real_pid(sample->pid) &&
	    (!process || !op_address_space_find(&process->space, sample->address)))
		process = op_look_up_process(collector, sample, process);
	finder->find(finder,
		     process ? op_address_space_find(&process->space, sample->address) : NULL,
		     sample);
}

enum op_fate op_attribute(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_sample decoded;

	if (sample->access == OP_ACCESS_UNDECODED) {
		decoded = *sample;
		find_access(collector, &decoded);
		sample = &decoded;
	}
	if (sample->mappings) {
		op_mapping_cache_forget(&collector->cache, sample->pid);
		if (!op_maps_apply_sample(&collector->maps, sample))
			return OP_FATE_OVER_BUDGET;
	}
	if (collector->options.data_addresses)
		look_up_data(collector, sample);
	if (sample->kind == OP_SAMPLE_KERNEL)
		return attribute_kernel(collector, sample);
	if (sample->mappings && sample->mappings->busy)
		return OP_FATE_MAPPING_BUSY;
	return attribute_user(collector, sample);
}
