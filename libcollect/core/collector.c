// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes, upkeep and flushing. Samples enter in intake.c. */
#include "libcollect/core/internal.h"

#include "libcollect/core/naming.h"
#include "libcollect/counts/emit.h"
#include "libcollect/labels/regions.h"
#include "libutil/cleanup.h"

/* How long the kernel may still work for a process after it has reported the process's exit. */
#define EXIT_GRACE (500 * OP_NS_PER_MS)
/* How long cached labels last. A kernel thread can take another name without a record. */
#define LABEL_LIFETIME (2 * OP_NS_PER_SECOND)

OP_DEFINE_CLEANUP(struct op_collector, op_collector_destroy)

int op_collector_create(const struct op_collector_options *options, struct op_error *err,
			struct op_collector **ret)
{
	OP_AUTO(op_collector_destroy_at) struct op_collector *collector =
		calloc(1, sizeof(*collector));

	if (!collector)
		return op_fail_memory(err);
	collector->options = *options;
	collector->awaits_exec = options->from_first_exec;
	collector->maps.salt = options->salt;
	collector->maps.resolver = options->resolver;
	collector->maps.images.filter = options->image_filter;
	collector->maps.images.filter_count = options->image_filter_count;
	collector->maps.files.helpers = options->helpers;
	collector->maps.vdsos.helpers = options->helpers;
	collector->jits.helpers = options->helpers;
	collector->jits.enabled = options->jit_names;
	collector->waits.window = &collector->window;
	op_window_counts_init(&collector->window, options->by_cpu, options->by_thread);
	collector->runtimes = op_runtimes_create(&options->runtimes, options->stack_depth,
						 &collector->maps, options->helpers);
	if (!collector->runtimes)
		return op_fail_memory(err);
	OP_TRY(op_task_labels_init(&collector->tasks, options, err));
	*ret = OP_TAKE(collector);
	return 0;
}

void op_collector_destroy(struct op_collector *collector)
{
	if (!collector)
		return;
	op_window_counts_clear(&collector->window);
	op_task_labels_deinit(&collector->tasks);
	op_waits_deinit(&collector->waits);
	op_jits_deinit(&collector->jits);
	op_data_labels_deinit(&collector->data_labels);
	op_maps_deinit(&collector->maps);
	op_runtimes_destroy(collector->runtimes);
	free(collector);
}

const struct op_maps *op_collector_maps(const struct op_collector *collector)
{
	return &collector->maps;
}

bool op_collector_wants_data_maps(const struct op_collector *collector)
{
	return collector->options.data_addresses;
}

/* ---- Changes ---- */

int op_collector_resolve(struct op_collector *collector, const struct op_change *change,
			 struct op_error *err, struct op_mapped_image *ret)
{
	struct op_mapped_image mapped = { 0 };

	*ret = mapped;
	/* No sample is stored in a file of another pid namespace's process, so none is opened. */
	if (op_change_is_map(change) && !op_is_real_pid(change->pid))
		return 0;
	if (change->kind == OP_CHANGE_CGROUP) {
		if (collector->tasks.cgroups &&
		    !op_cgroup_names_learn(collector->tasks.cgroups, change->map.inode,
					   change->map.path))
			return op_fail_memory(err);
	} else if (change->kind == OP_CHANGE_DATA_MAP) {
		OP_TRY(op_data_resolve(collector->options.helpers, &collector->maps.images, change,
				       err, &mapped.image_path));
	} else {
		OP_TRY(op_maps_resolve(&collector->maps, change, err, &mapped));
		if (mapped.image_path && mapped.image_path->image->info.kind == OP_IMAGE_FILE &&
		    op_jits_is_code_buffer(&collector->jits, change, mapped))
			mapped = (struct op_mapped_image){ 0 };
	}
	*ret = op_mapped_image_hold(mapped);
	return 0;
}

/* Pass a map, fork, exec or exit on to those who follow the processes. */
static bool follow_process(struct op_collector *collector, const struct op_change *change,
			   struct op_mapped_image mapped)
{
	bool done = true;

	op_jits_follow(&collector->jits, op_processes_find(&collector->maps.processes, change->pid),
		       change, mapped);
	if (change->kind == OP_CHANGE_MAP || change->kind == OP_CHANGE_FORK)
		op_runtimes_follow(collector->runtimes, change, mapped);
	if (change->kind == OP_CHANGE_EXIT && collector->waits.by_thread.len)
		done = op_waits_note(&collector->waits, OP_SAMPLE_RESUMED, change->tid,
				     change->time);
	if (collector->options.regions)
		done &= op_regions_follow(collector->options.regions, change);
	return done;
}

/*
 * Most new mappings leave what is cached of a process valid: a loader adds libraries, and a JIT
 * adds pages and changes their protection. Returns the process if @change is one of those.
 */
static const struct op_process *only_adds_code(const struct op_maps *maps,
					       const struct op_change *change,
					       struct op_mapped_image mapped)
{
	const struct op_process *process =
		change->kind == OP_CHANGE_MAP ? op_processes_find(&maps->processes, change->pid) :
						NULL;
	const struct op_map *map = &change->map;

	if (!process || process->awaits_app || process->app_is_loader)
		return NULL;
	if (!op_address_space_overlaps(&process->space, map->start, map->end))
		return process;
	const bool is_known = op_address_space_is_anonymous(&process->space, map->start, map->end);

	return is_known && !mapped.image_path ? process : NULL;
}

int op_collector_apply(struct op_collector *collector, const struct op_change *change,
		       struct op_mapped_image mapped, struct op_error *err)
{
	const enum op_change_kind kind = change->kind;
	struct op_maps *maps = &collector->maps;
	const struct op_process *extended = only_adds_code(maps, change, mapped);
	const bool had_runtime = op_may_have_runtime(extended);
	bool done = op_maps_apply(maps, change, mapped);

	if (kind == OP_CHANGE_EXEC || kind == OP_CHANGE_LOST)
		collector->awaits_exec = false;
	if (kind == OP_CHANGE_MAP || kind == OP_CHANGE_FORK || kind == OP_CHANGE_EXEC ||
	    kind == OP_CHANGE_EXIT)
		done &= follow_process(collector, change, mapped);
	if (kind == OP_CHANGE_LOST || kind == OP_CHANGE_KERNEL_MAP ||
	    kind == OP_CHANGE_KERNEL_UNMAP)
		op_mapping_cache_forget_all(&collector->cache);
	else if (!done || !extended || op_may_have_runtime(extended) != had_runtime)
		op_mapping_cache_forget(&collector->cache, change->pid);
	if (collector->options.names_threads)
		op_thread_names_follow(&collector->tasks.threads, change);
	if (collector->options.data_addresses)
		done &= op_data_labels_follow(&collector->data_labels, &maps->images,
					      op_processes_find(&maps->processes, change->pid),
					      change, mapped);
	return done ? 0 : op_fail_memory(err);
}

int op_collector_change(struct op_collector *collector, const struct op_change *change,
			struct op_error *err)
{
	struct op_mapped_image mapped;

	OP_TRY(op_collector_resolve(collector, change, err, &mapped));
	int result = op_collector_apply(collector, change, mapped, err);

	op_mapped_image_release(mapped);
	return result;
}

/* ---- The open window ---- */

uint64_t op_collector_urgent_samples(const struct op_collector *collector)
{
	return op_runtimes_urgent_samples(collector->runtimes);
}

void op_collector_begin_round(struct op_collector *collector, uint64_t now)
{
	collector->taken_in_round = 0;
	op_runtimes_begin_round(collector->runtimes, now);
}

void op_collector_count_ended_waits(struct op_collector *collector)
{
	op_waits_count_ended(&collector->waits);
}

void op_collector_count_open_waits(struct op_collector *collector, uint64_t time)
{
	op_waits_count_open(&collector->waits, time);
}

void op_collector_forget_waits(struct op_collector *collector)
{
	op_waits_forget_threads(&collector->waits);
}

const struct op_fates *op_collector_fates(const struct op_collector *collector)
{
	return &collector->window.fates;
}

void op_collector_add_fates(struct op_collector *collector, const struct op_fates *fates)
{
	op_fates_add(&collector->window.fates, fates);
}

size_t op_collector_pending_bytes(const struct op_collector *collector)
{
	return op_window_counts_bytes(&collector->window) +
	       op_runtimes_names(collector->runtimes)->bytes;
}

void op_collector_seal(struct op_collector *collector, bool sealed)
{
	collector->window.table.sealed = sealed;
}

/* ---- Upkeep ---- */

static int name_endangered_files(struct op_collector *collector, struct op_error *err)
{
	return op_name_hits(&collector->maps, &collector->window,
			    op_runtimes_names(collector->runtimes), OP_NAME_ENDANGERED_FILES, err);
}

static void forget_cached(void *cache, uint32_t pid)
{
	op_mapping_cache_forget(cache, pid);
}

void op_collector_reap(struct op_collector *collector, uint64_t time)
{
	struct op_maps *maps = &collector->maps;

	if (time > EXIT_GRACE)
		op_processes_reap(&maps->processes, time - EXIT_GRACE, forget_cached,
				  &collector->cache);
	op_thread_names_reap(&collector->tasks.threads, &maps->processes, time);
	if (op_window_counts_prune_processes(&collector->window) ||
	    collector->tasks.cgroups_are_from_proc || time >= collector->labels_expire) {
		op_mapping_cache_forget_all(&collector->cache);
		collector->labels_expire = time + LABEL_LIFETIME;
	}
	/* After a failure, the names are looked for again when the file is closed. */
	if (op_files_mark_for_naming(&maps->files) && name_endangered_files(collector, NULL) == 0)
		op_files_drop_named_copies(&maps->files);
}

int op_collector_release_files(struct op_collector *collector, struct op_error *err)
{
	op_jits_reap(&collector->jits);
	op_images_age_unwind_tables(&collector->maps.images);
	if (!op_files_age(&collector->maps.files))
		return 0;
	int result = name_endangered_files(collector, err);

	op_files_close_idle(&collector->maps.files);
	op_images_sweep(&collector->maps.images);
	return result;
}

void op_collector_take_answers(struct op_collector *collector)
{
	op_mapping_cache_forget_all(&collector->cache);
	op_maps_take_answers(&collector->maps);
	op_runtimes_take_answers(collector->runtimes);
	collector->has_late_names |= op_take_late_names(&collector->maps);
}

/* ---- Flushing ---- */

bool op_collector_has_late_names(const struct op_collector *collector)
{
	return collector->has_late_names;
}

bool op_collector_read_jit_names(struct op_collector *collector)
{
	return op_jits_find_names(&collector->jits);
}

int op_collector_find_names(struct op_collector *collector, struct op_error *err)
{
	return op_name_hits(&collector->maps, &collector->window,
			    op_runtimes_names(collector->runtimes), OP_NAME_ALL_IMAGES, err);
}

int op_collector_emit(struct op_collector *collector, const struct op_run *run,
		      struct op_range range, struct op_sink *sink, struct op_error *err)
{
	/* A flush is when memory peaks, and no stack is added afterwards unless it fails. */
	op_stack_tree_drop_index(&collector->window.stacks);
	OP_TRY(op_collector_find_names(collector, err));
	return op_window_counts_emit(&collector->window, &collector->maps.images, run, range, sink,
				     err);
}

/* A wait that goes on will be counted in the next window too, perhaps for the first time. */
static void trim_frame_names(struct op_collector *collector)
{
	struct op_frame_names *names = op_runtimes_names(collector->runtimes);
	const struct op_hit *hit;

	for (size_t at = 0; names->bytes && (hit = op_waits_next_hit(&collector->waits, &at));)
		op_frame_names_keep(names, hit->frames, hit->depth);
	op_frame_names_trim(names);
}

void op_collector_clear(struct op_collector *collector)
{
	op_jits_clear(&collector->jits);
	collector->has_late_names = false;
	op_mapping_cache_forget_all(&collector->cache);
	op_window_counts_clear(&collector->window);
	trim_frame_names(collector);
	/* The window's labels pointed into these two. */
	op_waits_trim(&collector->waits);
	op_task_labels_end_window(&collector->tasks);
	op_images_end_window(&collector->maps.images);
}

void op_collector_forget_saved_names(struct op_collector *collector)
{
	op_jits_forget_saved_names(&collector->jits);
	for (size_t i = 0; i < collector->maps.images.all.len; i++)
		op_array_deinit(&collector->maps.images.all.items[i]->named);
}

void op_collector_restart(struct op_collector *collector)
{
	op_jits_forget_samples(&collector->jits);
	op_collector_forget_saved_names(collector);
	op_collector_clear(collector);
}
