// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The hot path. A sample in known code costs a few table lookups: no system call, no string, and
 * no allocation but the tables' own growth.
 */
#include <inttypes.h>
#include <stdio.h>

#include "libcollect/collector.h"
#include "libcollect/regions.h"
#include "libcollect/unwind.h"

/* How often one unexplained process, or the kernel, may be looked up. */
#define PROCESS_LOOKUP_INTERVAL (20 * OP_NS_PER_MS)
#define KERNEL_LOOKUP_INTERVAL (200 * OP_NS_PER_MS)

static bool is_followed(uint32_t pid)
{
	return pid != 0 && pid != OP_NO_PID;
}

/* mremap moves code without a record, and records get lost. */
static __attribute__((cold)) struct op_process *look_up_process(struct op_collector *collector,
								const struct op_sample *sample,
								struct op_process *process)
{
	struct op_lookup *lookup = collector->options.lookup;

	if (!lookup || sample->placement || (process && sample->time < process->next_lookup))
		return process;
	lookup->process(lookup, sample);
	process = op_processes_get(&collector->processes, sample->pid, sample->time);
	if (process)
		process->next_lookup = sample->time + PROCESS_LOOKUP_INTERVAL;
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
static __attribute__((cold)) struct op_site *placeholder(struct op_collector *collector,
							 enum op_image_kind kind, const char *name)
{
	struct op_image info = { .id = op_synthetic_id(name, NULL, 0), .kind = kind, .name = name };

	return op_images_site(&collector->images, op_images_add(&collector->images, &info), name);
}

static struct op_site *kernel_site(struct op_collector *collector)
{
	if (!collector->kernel_site)
		collector->kernel_site =
			op_site_hold(placeholder(collector, OP_IMAGE_KERNEL, OP_KERNEL_NAME));
	return collector->kernel_site;
}

/* A raw kernel address is never stored: it would give the kernel's layout away. */
static struct op_site *unplaced_kernel_site(struct op_collector *collector)
{
	if (!collector->kernel.mappings.len)
		return kernel_site(collector);
	if (!collector->unplaced_site)
		collector->unplaced_site =
			op_site_hold(placeholder(collector, OP_IMAGE_MODULE, "[kernel]"));
	return collector->unplaced_site;
}

static struct op_site *app_of(struct op_collector *collector, const struct op_process *process,
			      const struct op_sample *sample)
{
	if (process && process->app)
		return process->app;
	if (sample->kind == OP_SAMPLE_USER)
		return placeholder(collector, OP_IMAGE_FILE, "[unknown]");
	return kernel_site(collector);
}

static __attribute__((cold)) struct op_site *anonymous_site(struct op_collector *collector,
							    const struct op_process *process,
							    struct op_mapping *mapping)
{
	const uint64_t numbers[] = { collector->options.salt, process->born };
	struct op_site *app = process->app ?: placeholder(collector, OP_IMAGE_FILE, "[unknown]");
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
		image->owner = op_site_hold(app);
	mapping->offset = 0;
	mapping->backing.site = op_site_hold(op_images_site(&collector->images, image, name));
	return mapping->backing.site;
}

/* @process is NULL for the kernel's own addresses. */
static inline bool locate(struct op_collector *collector, const struct op_process *process,
			  const struct op_sample *sample, uint64_t address, struct op_frame *ret)
{
	struct op_mapping *mapping =
		op_address_space_find(process ? &process->space : &collector->kernel, address);

	if (!mapping)
		return false;
	ret->site = mapping->backing.site;
	if (!ret->site && process)
		ret->site = anonymous_site(collector, process, mapping);
	/* Linkers may put text anywhere in the file, so the mapping's own offset matters. */
	ret->key = address - mapping->start + mapping->offset;
	if (mapping->anonymous && process && ret->site)
		ret->key = op_jits_key(&collector->jits, process, sample, ret->site, ret->key);
	return ret->site != NULL;
}

static struct op_frame locate_in_kernel(struct op_collector *collector,
					const struct op_sample *sample, uint64_t address)
{
	struct op_frame frame;

	if (locate(collector, NULL, sample, address, &frame))
		return frame;
	look_up_kernel(collector, sample);
	if (locate(collector, NULL, sample, address, &frame))
		return frame;
	return (struct op_frame){ .site = unplaced_kernel_site(collector) };
}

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

/*
 * Add the callers to the leaf in `frames[0]`. The first address that is in no code ends the
 * stack: whatever follows it was read from a register that was no frame pointer.
 */
static size_t locate_callers(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample)
{
	size_t limit = OP_MIN(sample->depth, (uint32_t)OP_MAX_FRAMES);
	size_t depth = 1;

	for (; depth < limit; depth++) {
		struct op_frame *frame = &collector->frames[depth];
		/* A return address can be past the end of its function; the call is not. */
		uint64_t address = sample->frames[depth] - (depth != sample->kernel_depth);

		if (depth < sample->kernel_depth)
			*frame = locate_in_kernel(collector, sample, address);
		else if (!process || !locate(collector, process, sample, address, frame))
			break;
		if (!frame->site)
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

static struct op_live_series *find_series(struct op_collector *collector,
					  const struct op_series_key *key, uint64_t weight)
{
	struct op_live_series *series = collector->last_series;
	bool added;

	if (series && !memcmp(op_series_key_of(series), key, sizeof(*key)))
		return series;
	if (collector->counts.sealed)
		return op_dict_find(&collector->series, key, sizeof(*key));
	series = op_dict_add(&collector->series, key, sizeof(*key), &added);
	if (series && added) {
		series->period = weight;
		key->app->counted = true;
		if (key->site)
			key->site->counted = true;
	}
	collector->last_series = series;
	return series;
}

/* Returns OP_FATE_STORED to go on. */
static enum op_fate add_region(struct op_collector *collector, const struct op_sample *sample,
			       uint32_t *set)
{
	static const char key[] = OP_LABEL_REGION;
	struct op_label label = { .key = key };
	const enum op_region_verdict verdict =
		op_regions_find(collector->options.regions, sample, &label.value);

	if (verdict != OP_REGION_KEEP)
		return verdict == OP_REGION_UNWANTED ? OP_FATE_OUTSIDE_REGION :
						       OP_FATE_REGION_UNKNOWN;
	return !label.value || op_extra_labels_add(&collector->extra_labels, label, set) ?
		       OP_FATE_STORED :
		       OP_FATE_OVER_BUDGET;
}

static bool find_extra_labels(struct op_collector *collector, const struct op_process *process,
			      const struct op_sample *sample, uint32_t *set)
{
	if (collector->options.data_addresses &&
	    !op_data_labels_add(&collector->data_labels, process, sample, &collector->extra_labels,
				set))
		return false;
	if (!collector->cgroups)
		return true;
	static const char key[] = OP_LABEL_CGROUP;
	const char *name =
		op_cgroup_names_find(collector->cgroups, sample, process ? process->born : 0);

	return op_extra_labels_add(&collector->extra_labels, (struct op_label){ key, name }, set);
}

/* Returns OP_FATE_STORED if the sample is to be. *@hit is valid until the next one. */
static enum op_fate describe(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_frame leaf,
			     struct op_hit *hit)
{
	const struct op_collector_options *options = &collector->options;
	struct op_series_key key = {
		.site = leaf.site,
		.app = app_of(collector, process, sample),
		.cpu = options->by_cpu ? (uint16_t)sample->cpu : 0,
		.pid = options->by_thread && is_followed(sample->pid) ? sample->pid : 0,
		.tid = options->by_thread && is_followed(sample->tid) ? sample->tid : 0,
		.event = (uint8_t)sample->event,
	};

	collector->frames[0] = leaf;
	*hit = (struct op_hit){ key, collector->frames, .depth = 1 };
	if (!key.site || !key.app)
		return OP_FATE_OVER_BUDGET;
	if (!key.site->passes_filter && !key.app->passes_filter)
		return OP_FATE_IMAGE_FILTER;
	const enum op_fate by_region =
		options->regions ? add_region(collector, sample, &key.extra) : OP_FATE_STORED;

	if (by_region != OP_FATE_STORED)
		return by_region;
	if (!find_extra_labels(collector, process, sample, &key.extra))
		return OP_FATE_OVER_BUDGET;
	if (sample->frames) {
		const struct op_sample stack =
			sample->user ? unwound(collector, process, sample) : *sample;

		hit->depth = locate_callers(collector, process, &stack);
		key.site = NULL;
		key.stack_cut = stack.stack_cut || hit->depth < stack.depth;
	}
	hit->key = key;
	return OP_FATE_STORED;
}

static void remember_series(const struct op_collector *collector, const struct op_series_key *key,
			    const struct op_live_series *series)
{
	const struct op_collector_options *options = &collector->options;

	if (key->site && !key->extra && !options->by_cpu && !options->by_thread &&
	    !options->regions)
		key->site->memo = (struct op_series_memo){ key->app, series->period, key->event,
							   op_dict_entry_of(series)->index };
}

/* Most samples are like the last one in their image, and need no more than this. */
static inline bool count_like_the_last(struct op_collector *collector,
				       const struct op_sample *sample)
{
	const struct op_process *process = op_processes_find(&collector->processes, sample->pid);

	if (!process || !process->app || sample->frames || sample->placement)
		return false;
	const struct op_mapping *mapping = op_address_space_find(
		sample->kind == OP_SAMPLE_KERNEL ? &collector->kernel : &process->space,
		sample->address);

	if (!mapping || mapping->anonymous)
		return false;
	const struct op_series_memo *memo = &mapping->backing.site->memo;

	return memo->app == process->app && memo->event == sample->event &&
	       memo->weight == sample->weight &&
	       op_counts_record(&collector->counts, memo->series,
				sample->address - mapping->start + mapping->offset, 1, 0);
}

enum op_fate op_collector_count(struct op_collector *collector, const struct op_hit *hit,
				uint32_t count, uint64_t weight)
{
	uint64_t key = hit->frames[0].key;

	if (!hit->key.site) {
		key = collector->counts.sealed ?
			      op_stack_tree_find(&collector->stacks, hit->frames, hit->depth) :
			      op_stack_tree_add(&collector->stacks, hit->frames, hit->depth);
		if (key == OP_NO_PARENT)
			return OP_FATE_OVER_BUDGET;
	}

	const struct op_live_series *series = find_series(collector, &hit->key, weight);

	if (!series || !op_counts_record(&collector->counts, op_dict_entry_of(series)->index, key,
					 count, (int64_t)((weight - series->period) * count)))
		return OP_FATE_OVER_BUDGET;
	remember_series(collector, &hit->key, series);
	return OP_FATE_STORED;
}

static enum op_fate store(struct op_collector *collector, const struct op_process *process,
			  const struct op_sample *sample, struct op_frame leaf)
{
	struct op_hit hit;
	const enum op_fate fate = describe(collector, process, sample, leaf, &hit);

	return fate == OP_FATE_STORED ? op_collector_count(collector, &hit, 1, sample->weight) :
					fate;
}

/* Every stop ends in the scheduler. The function that called it is the one that says why. */
static struct op_frame locate_stop(struct op_collector *collector, struct op_sample *stop)
{
	const struct op_key_range *scheduler = &collector->scheduler_code;

	if (!stop->address)
		return (struct op_frame){ .site = placeholder(collector, OP_IMAGE_MODULE,
							      "[waiting]") };
	locate_in_kernel(collector, stop, stop->address);
	while (stop->kernel_depth > 1 && stop->address >= scheduler->start &&
	       stop->address < scheduler->end) {
		stop->address = *++stop->frames - 1;
		stop->kernel_depth--;
		stop->depth--;
	}
	return locate_in_kernel(collector, stop, stop->address);
}

static bool note_stop(struct op_collector *collector, const struct op_sample *sample)
{
	const struct op_process *process = op_processes_find(&collector->processes, sample->pid);
	struct op_sample stop = *sample;
	struct op_hit hit;

	/* The kernel's own threads only wait for work, and one that has exited never resumes. */
	if (!process || !op_process_has_thread(process, sample->tid))
		return true;
	const struct op_frame leaf = locate_stop(collector, &stop);
	const enum op_fate fate = describe(collector, process, &stop, leaf, &hit);

	return op_waits_stop(collector, sample, &hit, fate) &&
	       (!sample->preempted ||
		op_waits_note(&collector->waits, OP_SAMPLE_PREEMPTED, sample->tid, sample->time));
}

static enum op_fate attribute_kernel(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_frame leaf = locate_in_kernel(collector, sample, sample->address);
	struct op_process *process = NULL;

	if (is_followed(sample->pid))
		process = op_processes_find(&collector->processes, sample->pid) ?:
				  look_up_process(collector, sample, NULL);
	else if (sample->pid == 0 && !collector->options.include_idle &&
		 is_idle_code(collector, sample->address))
		return OP_FATE_IDLE;
	return store(collector, process, sample, leaf);
}

static enum op_fate attribute_user(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = op_processes_find(&collector->processes, sample->pid);
	struct op_frame leaf;

	if (!is_followed(sample->pid))
		return sample->pid ? OP_FATE_NO_MAPPING : OP_FATE_OTHER_NAMESPACE;
	if (!process || !locate(collector, process, sample, sample->address, &leaf)) {
		process = look_up_process(collector, sample, process);
		if (!process || !locate(collector, process, sample, sample->address, &leaf))
			return OP_FATE_NO_MAPPING;
	}
	return store(collector, process, sample, leaf);
}

static void look_up_data(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_process *process = op_processes_find(&collector->processes, sample->pid);

	if (process && sample->data_address && !op_data_is_known(process, sample))
		look_up_process(collector, sample, process);
}

static __attribute__((noinline)) enum op_fate attribute(struct op_collector *collector,
							const struct op_sample *sample)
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

void op_collector_sample(struct op_collector *collector, const struct op_sample *sample)
{
	struct op_event_tally *tally = &collector->tally.events[sample->event];

	if (collector->options.from_first_exec)
		return;
	switch (sample->kind) {
	case OP_SAMPLE_USER:
	case OP_SAMPLE_KERNEL:
		tally->fates[count_like_the_last(collector, sample) ?
				     OP_FATE_STORED :
				     attribute(collector, sample)]++;
		break;
	case OP_SAMPLE_GUEST:
		tally->fates[OP_FATE_GUEST]++;
		break;
	case OP_SAMPLE_LOST:
		tally->lost += sample->weight;
		if (sample->weight &&
		    (collector->waits.by_thread.len || collector->waits.switches.len) &&
		    sample->event == collector->waits.event)
			op_waits_note(&collector->waits, OP_SAMPLE_LOST, 0, sample->time);
		break;
	case OP_SAMPLE_STOPPED:
		collector->waits.event = sample->event;
		tally->lost += !note_stop(collector, sample);
		break;
	case OP_SAMPLE_PREEMPTED:
	case OP_SAMPLE_RESUMED:
		tally->lost +=
			!op_waits_note(&collector->waits, sample->kind, sample->tid, sample->time);
		break;
	case OP_SAMPLE_THROTTLED:
		tally->throttled++;
		break;
	}
}
