// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/collector.h"

#include "libcollect/labels/regions.h"
#include "libcollect/maps/mapped_file.h"

#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"

/* How long the kernel may still work for a process after it has reported its exit. */
#define EXIT_GRACE (500 * OP_NS_PER_MS)

int op_collector_create(const struct op_collector_options *options, struct op_error *err,
			struct op_collector **ret)
{
	OP_AUTO_FREE struct op_collector *collector = calloc(1, sizeof(*collector));

	if (!collector)
		return op_fail_memory(err);
	collector->options = *options;
	collector->images.filter = options->image_filter;
	collector->images.filter_count = options->image_filter_count;
	collector->series.value_size = sizeof(struct op_live_series);
	if (options->by_cgroup)
		OP_TRY(op_cgroup_names_create(err, &collector->cgroups));
	*ret = OP_TAKE(collector);
	return 0;
}

static void drop_counts(struct op_collector *collector)
{
	op_dict_deinit(&collector->series);
	op_extra_labels_deinit(&collector->extra_labels);
	if (collector->cgroups)
		op_cgroup_names_trim(collector->cgroups);
	op_count_table_release(&collector->counts);
	op_stack_tree_deinit(&collector->stacks);
	collector->last_series = NULL;
	op_shortcuts_forget_all(&collector->shortcuts);
	collector->tally = (struct op_fates){ 0 };
}

void op_collector_destroy(struct op_collector *collector)
{
	if (!collector)
		return;
	drop_counts(collector);
	op_cgroup_names_destroy(collector->cgroups);
	op_waits_deinit(&collector->waits);
	op_array_deinit(&collector->idle_code);
	op_address_space_deinit(&collector->kernel);
	op_processes_deinit(&collector->processes);
	op_jits_deinit(&collector->jits);
	op_data_labels_deinit(&collector->data_labels);
	op_files_deinit(&collector->files);
	op_images_deinit(&collector->images);
	free(collector);
}

/* A BPF program is one function, named as its image is. */
static bool name_whole_image(struct op_live_image *image, uint64_t size)
{
	image->symbols = op_packed_symbols_create();
	return image->symbols && op_packed_symbols_add(image->symbols, 0, image->info.name, 0) &&
	       op_packed_symbols_finish(image->symbols, (uint32_t)size);
}

static struct op_image_path *resolve_kernel_code(struct op_collector *collector,
						 const struct op_map *map)
{
	const uint64_t size = map->end - map->start;
	const uint64_t numbers[] = { collector->options.salt, size };
	struct op_image info = { .id = map->id, .kind = map->kernel_kind, .name = map->path };

	if (!info.id.len)
		info.id = op_synthetic_id(map->path, numbers, OP_COUNT_OF(numbers));
	struct op_live_image *image = op_images_add(&collector->images, &info);

	if (image && info.kind == OP_IMAGE_BPF && !image->symbols && !name_whole_image(image, size))
		return NULL;
	return op_images_site(&collector->images, image, map->path);
}

int op_collector_resolve(struct op_collector *collector, const struct op_change *change,
			 struct op_error *err, struct op_mapped_image *ret)
{
	struct op_resolver *resolver = collector->options.resolver;
	struct op_mapped_image backing = { 0 };

	*ret = backing;
	if (change->kind == OP_CHANGE_CGROUP && collector->cgroups &&
	    !op_cgroup_names_learn(collector->cgroups, change->map.inode, change->map.path))
		return op_fail_memory(err);
	if (change->kind == OP_CHANGE_DATA_MAP) {
		OP_TRY(op_data_resolve(&collector->images, change, err, &backing.site));
		*ret = op_mapped_image_hold(backing);
		return 0;
	}
	if (change->kind == OP_CHANGE_KERNEL_MAP)
		backing.site = resolve_kernel_code(collector, &change->map);
	else if (change->kind == OP_CHANGE_MAP && resolver &&
		 (!strcmp(change->map.path, "[vdso]") ||
		  !op_mapped_path_is_anonymous(change->map.path)))
		backing.site = resolver->resolve(resolver, collector, change);
	else if (change->kind == OP_CHANGE_MAP && !strcmp(change->map.path, "[vdso]"))
		backing.site = op_vdsos_resolve(&collector->vdsos, &collector->images, change);
	else if (change->kind == OP_CHANGE_MAP && !op_mapped_path_is_anonymous(change->map.path))
		OP_TRY(op_files_resolve(&collector->files, &collector->images, change, err,
					&backing));
	else
		return 0;
	if (!backing.site)
		return op_fail_memory(err);
	if (backing.site->image->info.kind == OP_IMAGE_FILE &&
	    op_jits_is_code_buffer(&collector->jits, change, backing))
		return 0;
	*ret = op_mapped_image_hold(backing);
	return 0;
}

static bool map_kernel_code(struct op_collector *collector, const struct op_map *map,
			    struct op_mapped_image backing)
{
	const struct op_mapping mapping = {
		.start = map->start, .end = map->end, .offset = map->offset, .backing = backing
	};

	if (map->kernel_kind == OP_IMAGE_KERNEL) {
		op_image_path_release(collector->kernel_site);
		collector->kernel_site = op_image_path_hold(backing.site);
	}
	return op_address_space_map(&collector->kernel, &mapping);
}

static bool forget_bpf_programs(struct op_address_space *kernel)
{
	for (size_t i = kernel->mappings.len; i-- > 0;) {
		const struct op_mapping *mapping = &kernel->mappings.items[i];

		if (mapping->backing.site->image->info.kind == OP_IMAGE_BPF &&
		    !op_address_space_unmap(kernel, mapping->start, mapping->end))
			return false;
	}
	return true;
}

int op_collector_apply(struct op_collector *collector, const struct op_change *change,
		       struct op_mapped_image backing, struct op_error *err)
{
	bool done = true;

	if (change->kind == OP_CHANGE_LOST || change->kind == OP_CHANGE_KERNEL_MAP ||
	    change->kind == OP_CHANGE_KERNEL_UNMAP)
		op_shortcuts_forget_all(&collector->shortcuts);
	else
		op_shortcuts_forget(&collector->shortcuts, change->pid);
	collector->ended_tasks += change->kind == OP_CHANGE_EXIT;
	if (change->kind == OP_CHANGE_EXEC || change->kind == OP_CHANGE_LOST)
		collector->options.from_first_exec = false;
	switch (change->kind) {
	case OP_CHANGE_CGROUP:
	case OP_CHANGE_DATA_MAP:
		break;
	case OP_CHANGE_LOST:
		op_processes_deinit(&collector->processes);
		done = forget_bpf_programs(&collector->kernel);
		break;
	case OP_CHANGE_KERNEL_MAP:
		done = map_kernel_code(collector, &change->map, backing);
		break;
	case OP_CHANGE_KERNEL_UNMAP:
		done = op_address_space_unmap(&collector->kernel, change->map.start,
					      change->map.end);
		break;
	default:
		done = op_processes_apply(&collector->processes, change, backing);
		op_jits_follow(&collector->jits,
			       op_processes_find(&collector->processes, change->pid), change,
			       backing);
		if (change->kind == OP_CHANGE_EXIT && collector->waits.by_thread.len)
			done &= op_waits_note(&collector->waits, OP_SAMPLE_RESUMED, change->tid,
					      change->time);
		if (collector->options.regions)
			done &= op_regions_follow(collector->options.regions, change);
	}
	if (collector->options.data_addresses)
		done &= op_data_labels_follow(&collector->data_labels, &collector->images,
					      op_processes_find(&collector->processes, change->pid),
					      change, backing);
	return done ? 0 : op_fail_memory(err);
}

int op_collector_change(struct op_collector *collector, const struct op_change *change,
			struct op_error *err)
{
	struct op_mapped_image backing;

	OP_TRY(op_collector_resolve(collector, change, err, &backing));
	int result = op_collector_apply(collector, change, backing, err);

	op_mapped_image_release(backing);
	return result;
}

void op_collector_reap(struct op_collector *collector, uint64_t time)
{
	op_shortcuts_forget_all(&collector->shortcuts);
	if (time > EXIT_GRACE)
		op_processes_reap(&collector->processes, time - EXIT_GRACE);
	/* After a failure, the names are looked for again when the file is closed. */
	if (op_files_find_exposed(&collector->files) &&
	    op_collector_find_names(collector, true, NULL) == 0)
		op_files_drop_exposed_copies(&collector->files);
}

int op_collector_release_files(struct op_collector *collector, struct op_error *err)
{
	op_jits_reap(&collector->jits);
	if (!op_files_age(&collector->files, OP_FILE_IDLE_ROUNDS))
		return 0;
	int result = op_collector_find_names(collector, true, err);

	op_files_close_idle(&collector->files, OP_FILE_IDLE_ROUNDS);
	op_images_sweep(&collector->images);
	return result;
}

void op_collector_forget_saved_names(struct op_collector *collector)
{
	op_jits_forget_saved_names(&collector->jits);
	for (size_t i = 0; i < collector->images.all.len; i++)
		op_array_deinit(&collector->images.all.items[i]->named);
}

void op_collector_clear(struct op_collector *collector)
{
	op_jits_clear(&collector->jits);
	drop_counts(collector);
	for (size_t i = 0; i < collector->images.all.len; i++) {
		struct op_live_image *image = collector->images.all.items[i];

		for (struct op_image_path *site = image->sites; site; site = site->next)
			site->counted = false;
		op_name_list_deinit(&image->unsaved_names);
		image->unsaved_names = (struct op_name_list){ 0 };
		image->names_were_read = false;
	}
	op_images_sweep(&collector->images);
}

size_t op_collector_pending_bytes(const struct op_collector *collector)
{
	return op_count_table_bytes(&collector->counts) + op_stack_tree_bytes(&collector->stacks) +
	       collector->series.arena.total;
}
