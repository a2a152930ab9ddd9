// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/maps.h"

#include <inttypes.h>
#include <stdio.h>

#include "libcollect/maps/mapped_file.h"

static void destroy_numbered_file(struct op_mapped_image *file)
{
	if (file)
		op_mapped_image_release(*file);
	free(file);
}

void op_maps_deinit(struct op_maps *maps)
{
	for (size_t i = 0; i < maps->numbered_files.slot_count; i++)
		destroy_numbered_file(maps->numbered_files.slots[i].value);
	op_intmap_deinit(&maps->numbered_files);
	op_kernel_code_deinit(&maps->kernel);
	op_processes_deinit(&maps->processes);
	op_files_deinit(&maps->files);
	op_images_deinit(&maps->images);
}

int op_maps_resolve(struct op_maps *maps, const struct op_change *change, struct op_error *err,
		    struct op_mapped_image *ret)
{
	const struct op_map *map = &change->map;
	const bool is_user_code = change->kind == OP_CHANGE_MAP || change->kind == OP_CHANGE_FILE;
	const bool is_vdso = is_user_code && !strcmp(map->path, OP_VDSO_NAME);
	const bool is_file = is_user_code && !op_mapped_path_is_anonymous(map->path);

	*ret = (struct op_mapped_image){ 0 };
	if (change->kind == OP_CHANGE_KERNEL_MAP)
		ret->image_path =
			op_kernel_code_resolve(&maps->kernel, &maps->images, map, maps->salt);
	else if (maps->resolver && (is_vdso || is_file))
		ret->image_path = maps->resolver->resolve(maps->resolver, maps, change);
	else if (is_vdso)
		ret->image_path = op_vdsos_resolve(&maps->vdsos, &maps->images, change);
	else if (is_file)
		OP_TRY(op_files_resolve(&maps->files, &maps->images, change, err, ret));
	else
		return 0;
	return ret->image_path ? 0 : op_fail_memory(err);
}

static bool add_numbered_file(struct op_maps *maps, uint32_t number, struct op_mapped_image mapped)
{
	struct op_mapped_image *file = malloc(sizeof(*file));

	if (!file || !op_intmap_put(&maps->numbered_files, number, file)) {
		free(file);
		return false;
	}
	*file = op_mapped_image_hold(mapped);
	return true;
}

/*
 * The kernel ends a task's events when it runs a program that the user may not look into, such as a
 * set-user-ID one. That shows as an exit right after the exec, before the program is even mapped.
 */
static void count_exit(struct op_maps *maps, const struct op_change *exit)
{
	const struct op_process *process = op_processes_find(&maps->processes, exit->pid);

	maps->ended_tasks++;
	maps->ended_at_exec += process && process->awaits_app && !process->space.len;
}

/* The image path that @mapped should have now. */
static struct op_image_path *without_stand_in(struct op_mapped_image mapped)
{
	return mapped.file && mapped.file->stand_in == mapped.image_path ? mapped.file->image_path :
									   mapped.image_path;
}

static void replace_held(struct op_image_path **held, struct op_image_path *image_path)
{
	op_image_path_release(*held);
	*held = op_image_path_hold(image_path);
}

static void drop_stand_ins(struct op_process *process)
{
	for (struct op_mapping *mapping = op_address_space_next(&process->space, 0); mapping;
	     mapping = op_address_space_next(&process->space, mapping->end)) {
		struct op_mapped_image *mapped = &mapping->mapped;

		if (process->app == mapped->image_path)
			replace_held(&process->app, without_stand_in(*mapped));
		replace_held(&mapped->image_path, without_stand_in(*mapped));
	}
}

void op_maps_take_answers(struct op_maps *maps)
{
	if (!op_files_take_answers(&maps->files, &maps->images))
		return;
	for (size_t i = 0; i < maps->processes.by_pid.slot_count; i++) {
		if (maps->processes.by_pid.slots[i].value)
			drop_stand_ins(maps->processes.by_pid.slots[i].value);
	}
	for (size_t i = 0; i < maps->numbered_files.slot_count; i++) {
		struct op_mapped_image *mapped = maps->numbered_files.slots[i].value;

		if (mapped)
			replace_held(&mapped->image_path, without_stand_in(*mapped));
	}
}

bool op_maps_apply(struct op_maps *maps, const struct op_change *change,
		   struct op_mapped_image mapped)
{
	mapped.image_path = without_stand_in(mapped);
	switch (change->kind) {
	case OP_CHANGE_MAP:
	case OP_CHANGE_FORK:
	case OP_CHANGE_EXEC:
	case OP_CHANGE_EXIT:
		if (change->kind == OP_CHANGE_EXIT)
			count_exit(maps, change);
		return op_processes_apply(&maps->processes, change, mapped);
	case OP_CHANGE_LOST:
		op_processes_deinit(&maps->processes);
		return op_kernel_code_apply(&maps->kernel, change, mapped);
	case OP_CHANGE_KERNEL_MAP:
	case OP_CHANGE_KERNEL_UNMAP:
		return op_kernel_code_apply(&maps->kernel, change, mapped);
	case OP_CHANGE_FILE:
	case OP_CHANGE_FILE_GONE:
		destroy_numbered_file(op_intmap_remove(&maps->numbered_files, change->file_number));
		return change->kind == OP_CHANGE_FILE_GONE ||
		       add_numbered_file(maps, change->file_number, mapped);
	case OP_CHANGE_DATA_MAP:
	case OP_CHANGE_CGROUP:
	case OP_CHANGE_NAME:
		break;
	}
	return true;
}

struct op_image_path *op_maps_unknown_app(struct op_maps *maps)
{
	return op_images_placeholder(&maps->images, OP_IMAGE_FILE, "[unknown]");
}

struct op_image_path *op_maps_name_anonymous(struct op_maps *maps, const struct op_process *process,
					     struct op_mapping *mapping)
{
	const uint64_t numbers[] = { maps->salt, process->born };
	struct op_image_path *app = process->app ?: op_maps_unknown_app(maps);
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
	struct op_live_image *image = op_images_add(&maps->images, &info);

	if (image && !image->owner)
		image->owner = op_image_path_hold(app);
	mapping->offset = 0;
	mapping->mapped.image_path =
		op_image_path_hold(op_images_add_path(&maps->images, image, name));
	return mapping->mapped.image_path;
}
