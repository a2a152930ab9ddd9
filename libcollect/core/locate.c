// SPDX-License-Identifier: GPL-2.0-or-later
/* From a sample's addresses to images and keys. */
#include <inttypes.h>
#include <stdio.h>

#include "libcollect/core/internal.h"
#include "libcollect/unwind/unwind.h"

/* How often one unexplained process, or the kernel, may be looked up. */
#define PROCESS_LOOKUP_INTERVAL (20 * OP_NS_PER_MS)
#define KERNEL_LOOKUP_INTERVAL (200 * OP_NS_PER_MS)
/* /proc shows no mappings of a kernel thread, so it counts as ended; but not until this later. */
#define KERNEL_THREAD_MEMORY (20 * OP_NS_PER_SECOND)

/* mremap moves code without a record, and records get lost. */
__attribute__((cold)) struct op_process *op_look_up_process(struct op_collector *collector,
							    const struct op_sample *sample,
							    struct op_process *process)
{
	struct op_lookup *lookup = collector->options.lookup;

	if (!lookup || sample->placement || (process && sample->time < process->next_lookup))
		return process;
	lookup->process(lookup, sample);
	process = op_processes_get(&collector->processes, sample->pid, sample->time);
	if (!process)
		return NULL;
	process->next_lookup = sample->time + PROCESS_LOOKUP_INTERVAL;
	if (sample->kind != OP_SAMPLE_USER && !process->space.mappings.len)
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

/* An image with no keys, for samples of which little more than the name is known. */
static __attribute__((cold)) struct op_image_path *
placeholder(struct op_collector *collector, enum op_image_kind kind, const char *name)
{
	struct op_image info = { .id = op_synthetic_id(name, NULL, 0), .kind = kind, .name = name };

	return op_images_site(&collector->images, op_images_add(&collector->images, &info), name);
}

static struct op_image_path *kernel_site(struct op_collector *collector)
{
	if (!collector->kernel_site)
		collector->kernel_site =
			op_image_path_hold(placeholder(collector, OP_IMAGE_KERNEL, OP_KERNEL_NAME));
	return collector->kernel_site;
}

/* A raw kernel address is never stored: it would give the kernel's layout away. */
static struct op_image_path *unplaced_kernel_site(struct op_collector *collector)
{
	if (!collector->kernel.mappings.len)
		return kernel_site(collector);
	if (!collector->unplaced_site)
		collector->unplaced_site =
			op_image_path_hold(placeholder(collector, OP_IMAGE_MODULE, "[kernel]"));
	return collector->unplaced_site;
}

struct op_image_path *op_app_of(struct op_collector *collector, const struct op_process *process,
				const struct op_sample *sample)
{
	if (process && process->app)
		return process->app;
	if (sample->kind == OP_SAMPLE_USER)
		return placeholder(collector, OP_IMAGE_FILE, "[unknown]");
	return kernel_site(collector);
}

static __attribute__((cold)) struct op_image_path *anonymous_site(struct op_collector *collector,
								  const struct op_process *process,
								  struct op_mapping *mapping)
{
	const uint64_t numbers[] = { collector->options.salt, process->born };
	struct op_image_path *app =
		process->app ?: placeholder(collector, OP_IMAGE_FILE, "[unknown]");
	char name[96];

	if (!app)
		return NULL;
	snprintf(name, sizeof(name), "anon (tgid:%" PRIu32 " range:0x%" PRIx64 "-0x%" PRIx64 ")",
		 process->pid, mapping->start, mapping->end);
	struct op_image info = {
		.id = op_synthetic_id(name, numbers, OP_COUNT_OF(numbers)),
		.kind = OP_IMAGE_ANON,
		.name = name,
		.machine = app->image->info.machine,
		.word_size = app->image->info.word_size,
		.big_endian = app->image->info.big_endian,
		.start = mapping->start,
		.end = mapping->end,
		.owner = app->image->info.id,
	};
	struct op_live_image *image = op_images_add(&collector->images, &info);

	if (image && !image->owner)
		image->owner = op_image_path_hold(app);
	mapping->offset = 0;
	mapping->backing.site = op_image_path_hold(op_images_site(&collector->images, image, name));
	return mapping->backing.site;
}

static inline bool locate_in(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_mapping *mapping,
			     uint64_t address, struct op_live_frame *ret)
{
	if (!mapping)
		return false;
	ret->site = mapping->backing.site;
	if (!ret->site && process)
		ret->site = anonymous_site(collector, process, mapping);
	if (!ret->site)
		return false;
	/* Linkers may put text anywhere in the file, so the mapping's own offset matters. */
	ret->key = address - mapping->start + mapping->offset;
	if (mapping->anonymous)
		ret->key = op_jits_key(&collector->jits, process, sample, ret->site, ret->key);
	return true;
}

bool op_locate_address(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, uint64_t address, struct op_live_frame *ret)
{
	return locate_in(
		collector, process, sample,
		op_address_space_find(process ? &process->space : &collector->kernel, address),
		address, ret);
}

struct op_live_frame op_locate_in_kernel(struct op_collector *collector,
					 const struct op_sample *sample, uint64_t address)
{
	struct op_live_frame frame;

	if (op_locate_address(collector, NULL, sample, address, &frame))
		return frame;
	look_up_kernel(collector, sample);
	if (op_locate_address(collector, NULL, sample, address, &frame))
		return frame;
	return (struct op_live_frame){ .site = unplaced_kernel_site(collector) };
}

/*
 * Add the callers to the leaf in `frames[0]`. The first address that is in no code ends the
 * stack: whatever follows it was read from a register that was no frame pointer.
 */
static size_t locate_callers(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample)
{
	size_t limit = OP_MIN(sample->depth, (uint32_t)OP_MAX_FRAMES);
	struct op_live_frame *frames = collector->frames;
	struct op_mapping *mapping = NULL;
	size_t depth = 1;

	/* A return address can be past the end of its function; the call is not. */
	for (; depth < limit && depth < sample->kernel_depth; depth++) {
		frames[depth] = op_locate_in_kernel(collector, sample, sample->frames[depth] - 1);
		if (!frames[depth].site)
			return depth;
	}
	for (; process && depth < limit; depth++) {
		const uint64_t address = sample->frames[depth] - (depth != sample->kernel_depth);

		/* Most calls stay within one image. */
		if (!mapping || address < mapping->start || address >= mapping->end)
			mapping = op_address_space_find(&process->space, address);
		if (!locate_in(collector, process, sample, mapping, address, &frames[depth]))
			break;
	}
	return depth;
}

/* A copy of @sample whose frames go on from the kernel's into its process. */
static struct op_sample unwound(struct op_collector *collector, const struct op_process *process,
				const struct op_sample *sample)
{
	struct op_sample whole = *sample;

	memcpy(collector->unwound, sample->frames, sample->kernel_depth * sizeof(*sample->frames));
	whole.frames = collector->unwound;
	whole.depth = sample->kernel_depth;
	whole.stack_cut =
		!process || (sample->kernel_depth && sample->stack_cut) ||
		!op_unwind(&process->space, sample->user, collector->unwound,
			   OP_MIN(collector->options.stack_depth, (uint32_t)OP_MAX_FRAMES),
			   &whole.depth);
	return whole;
}

size_t op_locate_stack(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, bool *cut)
{
	const struct op_sample stack = sample->user ? unwound(collector, process, sample) : *sample;
	const size_t depth = locate_callers(collector, process, &stack);

	*cut = stack.stack_cut || depth < stack.depth;
	return depth;
}

/* Every stop ends in the scheduler. The function that called it is the one that says why. */
struct op_live_frame op_locate_stop(struct op_collector *collector, struct op_sample *stop)
{
	const struct op_key_range *scheduler = &collector->scheduler_code;

	if (!stop->address)
		return (struct op_live_frame){ .site = placeholder(collector, OP_IMAGE_MODULE,
								   "[waiting]") };
	op_locate_in_kernel(collector, stop, stop->address);
	while (stop->kernel_depth > 1 && stop->address >= scheduler->start &&
	       stop->address < scheduler->end) {
		stop->address = *++stop->frames - 1;
		stop->kernel_depth--;
		stop->depth--;
	}
	return op_locate_in_kernel(collector, stop, stop->address);
}
