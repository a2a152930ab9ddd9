// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/locate.h"

/* How often one unexplained process, or the kernel, may be looked up. */
#define PROCESS_LOOKUP_INTERVAL (20 * OP_NS_PER_MS)
#define KERNEL_LOOKUP_INTERVAL (200 * OP_NS_PER_MS)
/*
 * /proc shows no mappings for a kernel thread, so it looks like a process that has ended. It is
 * remembered for this long, to save looking it up after every reaping.
 */
#define KERNEL_THREAD_MEMORY (20 * OP_NS_PER_SECOND)

__attribute__((cold)) struct op_process *op_look_up_process(struct op_collector *collector,
							    const struct op_sample *sample,
							    struct op_process *process)
{
	struct op_lookup *lookup = collector->options.lookup;

	if (!lookup || sample->mappings || (process && sample->time < process->next_lookup))
		return process;
	lookup->process(lookup, sample);
	process = op_processes_get(&collector->maps.processes, sample->pid, sample->time);
	if (!process)
		return NULL;
	process->next_lookup = sample->time + PROCESS_LOOKUP_INTERVAL;
	if (sample->kind != OP_SAMPLE_USER && !process->space.len)
		process->ended = sample->time + KERNEL_THREAD_MEMORY;
	return process;
}

static __attribute__((cold)) void look_up_kernel(struct op_collector *collector,
						 const struct op_sample *sample)
{
	struct op_lookup *lookup = collector->options.lookup;

	if (!lookup || sample->time < collector->next_kernel_lookup)
		return;
	collector->next_kernel_lookup = sample->time + KERNEL_LOOKUP_INTERVAL;
	lookup->kernel(lookup, sample);
}

bool op_locate_address(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, uint64_t address, struct op_live_frame *ret)
{
	struct op_mapping *mapping = op_address_space_find(
		process ? &process->space : &collector->maps.kernel.space, address);

	return mapping && op_locate_in_mapping(collector, process, sample, mapping, address, ret);
}

struct op_live_frame op_locate_in_kernel(struct op_collector *collector,
					 const struct op_sample *sample, uint64_t address)
{
	struct op_maps *maps = &collector->maps;
	struct op_live_frame frame;

	if (op_locate_address(collector, NULL, sample, address, &frame))
		return frame;
	look_up_kernel(collector, sample);
	if (op_locate_address(collector, NULL, sample, address, &frame))
		return frame;
	return (struct op_live_frame){ .image_path = op_kernel_unknown_code(&maps->kernel,
									    &maps->images) };
}

struct op_live_frame op_locate_stop(struct op_collector *collector, struct op_sample *stop)
{
	const struct op_key_range *scheduler = &collector->maps.kernel.scheduler_code;

	if (!stop->address)
		return (struct op_live_frame){ .image_path = op_images_placeholder(
						       &collector->maps.images, OP_IMAGE_MODULE,
						       "[waiting]") };
	/*
	 * Locating a kernel address reads kallsyms if need be, which gives the scheduler's range.
	 */
	op_locate_in_kernel(collector, stop, stop->address);
	while (stop->kernel_depth > 1 && stop->address >= scheduler->start &&
	       stop->address < scheduler->end) {
		stop->address = *++stop->frames - 1;
		stop->kernel_depth--;
		stop->depth--;
	}
	return op_locate_in_kernel(collector, stop, stop->address);
}
