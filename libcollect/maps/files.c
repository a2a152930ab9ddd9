// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/files.h"

#include <sys/resource.h>

#include "libcollect/helper/handle.h"
#include "libcollect/maps/file_content.h"
#include "libcollect/maps/find_file.h"
#include "libcollect/maps/mapped_file.h"
#include "libcollect/maps/name_sources.h"
#include "libcollect/maps/remote_file.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { LARGEST_COPY = 256 << 10, MAX_COPIED_BYTES = 2 << 20 };
enum { IDLE_ROUNDS = 3 }; /* a file is closed after this many rounds without a mapping */
enum { SPARE_DESCRIPTORS = 128 }; /* left free, so that the session can still be written */

/* The last close of a deleted file waits for the disk, and a build can leave thousands of those. */
#define CLOSING_SLICE (100 * OP_NS_PER_MS)

static uint64_t inode_key(uint64_t device, uint64_t inode)
{
	return op_hash_u64(device) ^ inode;
}

/*
 * May @fd stay open without starving the process of descriptors? The kernel gives out the lowest
 * free number, so @fd shows how many are in use.
 */
static bool may_keep(struct op_files *files, int fd)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return true;
	files->short_of_descriptors |= (rlim_t)fd >= limit.rlim_cur / 2;
	return (rlim_t)fd + OP_MIN(limit.rlim_cur / 4, (rlim_t)SPARE_DESCRIPTORS) < limit.rlim_cur;
}

static void destroy_file(struct op_file *file)
{
	op_image_path_release(file->image_path);
	op_image_path_release(file->stand_in);
	op_job_end(&file->find_job);
	op_job_end(&file->debug_job);
	op_job_end(&file->names_job);
	op_job_end(&file->unwind_job);
	op_binary_close(file->outline);
	op_array_deinit(&file->unnamed_keys);
	op_close_at(&file->fd);
	op_close_at(&file->unwind_fd);
	op_helpers_reserve(file->helpers, &file->unwind_room, 0);
	op_close_at(&file->debug_fd);
	op_close_at(&file->copy_fd);
	free(file);
}

void op_files_deinit(struct op_files *files)
{
	for (size_t i = 0; i < files->all.len; i++)
		destroy_file(files->all.items[i]);
	op_array_deinit(&files->all);
	op_intmap_deinit(&files->by_inode);
}

bool op_file_may_rename(const struct op_file *file)
{
	return file->has_symbols &&
	       !op_is_same_time(file->written, file->image_path->image->names_written);
}

/*
 * Might another file have the same device and inode numbers in its mappings? Mappings report one
 * device for all btrfs subvolumes or overlayfs layers, whose inode numbers can collide.
 */
static bool shares_numbers(const struct op_file *file)
{
	return file->status.st_dev != file->device;
}

static void read_mapped_status(const struct op_change *change, struct op_inspected *ret)
{
	OP_AUTO_CLOSE int fd = op_mapped_file_open(change, &ret->status);

	ret->is_so = fd >= 0;
}

/*
 * Several open files may have @newest's device and inode numbers. Return the one that @change maps,
 * or NULL if that file is not open yet.
 */
static struct op_file *tell_apart(const struct op_files *files, struct op_file *newest,
				  const struct op_change *change)
{
	struct op_inspected opened;

	if (!op_mapping_inspect(files->helpers, change, read_mapped_status, &opened))
		return NULL;
	const struct stat status = opened.status;

	if (!opened.is_so)
		return strcmp(newest->image_path->path, change->map.path) ? NULL : newest;
	for (size_t i = files->all.len; i-- > 0;) {
		struct op_file *file = files->all.items[i];

		if (op_is_same_inode(&file->status, &status))
			return file;
	}
	return NULL;
}

/* The open library of the zip @zip that @map maps, or NULL. */
static struct op_file *find_member(const struct op_files *files, const struct op_file *zip,
				   const struct op_map *map)
{
	for (size_t i = files->all.len; i-- > 0;) {
		struct op_file *file = files->all.items[i];

		if (op_is_same_inode(&file->status, &zip->status) &&
		    map->offset - file->member_start < file->member_size)
			return file;
	}
	return NULL;
}

static struct op_file *find_open(const struct op_files *files, const struct op_change *change,
				 const char *path)
{
	const struct op_map *map = &change->map;
	struct op_file *file = op_intmap_get(&files->by_inode, inode_key(map->device, map->inode));

	if (!file || file->device != map->device || file->inode != map->inode)
		return NULL;
	if (file->find_job)
		return strcmp(path, file->image_path->path) ? NULL : file;
	if (map->id.len)
		return op_id_same_build(&map->id, &file->image_path->image->info.id) ? file : NULL;
	if (shares_numbers(file))
		file = tell_apart(files, file, change);
	if (file && file->member_size)
		file = find_member(files, file, map);
	if (!file || (!map->fd && change->time < file->checked))
		return file;
	const uint64_t now = (uint64_t)op_record_clock();

	if (!(file->is_remote ? op_remote_file_is_unchanged(file) : op_file_holds_image(file)))
		return NULL;
	file->checked = now;
	return file;
}

/* Add a file that has no descriptor yet. */
static struct op_file *add_file(struct op_files *files, const struct op_change *change,
				struct op_image_path *image_path)
{
	const struct op_map *map = &change->map;
	struct op_file *file = malloc(sizeof(*file));

	if (!file || !op_array_reserve(&files->all, files->all.len + 1) ||
	    !op_intmap_put(&files->by_inode, inode_key(map->device, map->inode), file)) {
		free(file);
		return NULL;
	}
	*file = (struct op_file){
		.fd = -1,
		.debug_fd = -1,
		.copy_fd = -1,
		.unwind_fd = -1,
		.device = map->device,
		.inode = map->inode,
		.trusted_after = change->time + OP_LONGEST_STAMP_LAG,
		.image_path = op_image_path_hold(image_path),
		.helpers = files->helpers,
		/* A change with a build-id is from an old recording, whose pids are not ours. */
		.first_tid = map->id.len ? 0 : change->tid,
	};
	files->all.items[files->all.len++] = file;
	files->opened++;
	return file;
}

static struct op_image_path *nameless_image(struct op_images *images, const struct op_map *map,
					    const char *path)
{
	const uint64_t numbers[] = { map->device, map->inode };
	struct op_image info = { .id = map->id, .kind = OP_IMAGE_FILE, .name = path };

	if (!info.id.len)
		info.id = op_synthetic_id(path, numbers, OP_COUNT_OF(numbers));
	return op_images_add_path(images, op_images_add(images, &info), path);
}

static void drop_copy(struct op_files *files, struct op_file *file)
{
	op_close_at(&file->copy_fd);
	files->copied_bytes -= file->copy_size;
	file->copy_size = 0;
}

/* Drop the oldest files' copies first: the newest file is the likeliest to be rebuilt soon. */
static void make_room_for_copy(struct op_files *files, size_t size)
{
	while (files->copied_bytes + size > MAX_COPIED_BYTES)
		drop_copy(files, files->all.items[files->next_copy_to_drop++ % files->all.len]);
}

/*
 * Mark @file as likely to be overwritten, and copy it to memory if it is small. An open descriptor
 * keeps a file's symbols readable after a deletion, but not after an overwrite.
 */
static void snapshot_recent_file(struct op_files *files, struct op_file *file)
{
	const size_t size = (size_t)file->status.st_size;

	file->exposure = OP_FILE_IN_USE;
	if (file->copy_fd >= 0 || file->is_remote || file->status.st_size > LARGEST_COPY)
		return;
	make_room_for_copy(files, size);
	file->copy_fd = op_copy_to_memory(file->fd, size);
	if (file->copy_fd >= 0 && !may_keep(files, file->copy_fd))
		op_close_at(&file->copy_fd);
	if (file->copy_fd >= 0)
		files->copied_bytes += file->copy_size = size;
}

static void note_symbols(struct op_file *file)
{
	file->has_symbols |= file->debug_fd >= 0;
	if (op_file_may_rename(file))
		op_array_deinit(&file->image_path->image->named);
}

/* Returns true if the search has ended, and has found the debug file. */
static bool take_debug_file(struct op_file *file)
{
	if (!op_job_answer(file->debug_job))
		return false;
	file->debug_fd = op_message_take_fd(op_job_answer(file->debug_job));
	file->debug_is_remote = op_is_handle(file->debug_fd);
	op_job_end(&file->debug_job);
	note_symbols(file);
	return file->debug_fd >= 0;
}

/* Give @file, whose image is known by now, what @found holds. */
static void adopt(struct op_file *file, struct op_found_file *found)
{
	file->fd = op_take_fd(&found->fd);
	file->is_remote = op_is_handle(file->fd);
	file->status = found->status;
	file->member_start = found->member.offset;
	file->member_size = found->member.size;
	file->written = found->status.st_mtim;
	file->is_elf = found->binary != NULL;
	file->is_program = found->is_program;
	file->has_symbols = found->has_symbols;
	if (!file->is_elf)
		return;
	const bool is_outline = op_binary_fd(found->binary, false) < 0;

	if (!file->has_symbols && is_outline)
		file->debug_job = op_remote_file_find_debug_file(file);
	else if (!file->has_symbols)
		file->debug_fd = op_open_debug_file(found->binary, file->first_tid);
	note_symbols(file);
	take_debug_file(file);
	if (file->is_remote)
		file->outline = OP_TAKE(found->binary);
}

/*
 * Until @job has found it, the file is an image of its own. The time sets that image apart from
 * earlier contents of the inode, whose samples must not get this file's names.
 */
static struct op_mapped_image add_late_file(struct op_files *files, struct op_images *images,
					    const struct op_change *change, const char *path,
					    struct op_job *job)
{
	const uint64_t numbers[] = { change->map.device, change->map.inode, change->time,
				     files->sought };
	const struct op_image info = { .id = op_synthetic_id(path, numbers, OP_COUNT_OF(numbers)),
				       .kind = OP_IMAGE_FILE,
				       .name = path };
	struct op_mapped_image mapped = { .image_path = op_images_add_path(
						  images, op_images_add(images, &info), path) };

	mapped.file = mapped.image_path ? add_file(files, change, mapped.image_path) : NULL;
	if (mapped.file)
		mapped.file->find_job = job;
	else
		op_job_end(&job);
	return mapped;
}

static struct op_live_image *image_of(struct op_images *images, struct op_binary *binary)
{
	return op_images_add(images, op_binary_image(binary));
}

static struct op_image_path *add_member_image(struct op_images *images, const char *zip,
					      const struct op_found_file *found)
{
	struct op_image info = *op_binary_image(found->binary);
	char path[2 * PATH_MAX + sizeof(OP_ZIP_SEPARATOR)];

	snprintf(path, sizeof(path), "%s" OP_ZIP_SEPARATOR "%s", zip, found->member.name);
	info.name = path;
	return op_images_add_path(images, op_images_add(images, &info), path);
}

static struct op_mapped_image open_new(struct op_files *files, struct op_images *images,
				       const struct op_change *change, const char *path)
{
	OP_AUTO(op_found_file_deinit) struct op_found_file found = { .fd = -1 };
	struct op_job *late = op_find_file(files->helpers, change, path, &found);
	struct op_mapped_image mapped = { 0 };

	files->sought++;
	if (late)
		return add_late_file(files, images, change, path, late);
	/* Only an open file tells its mappings where in the zip their library starts. */
	if (found.member.size && found.fd >= 0 && !may_keep(files, found.fd)) {
		files->not_kept++;
		op_found_file_deinit(&found);
	}
	if (!found.binary)
		mapped.image_path = nameless_image(images, &change->map, path);
	else if (found.member.size)
		mapped.image_path = add_member_image(images, path, &found);
	else
		mapped.image_path =
			op_images_add_path(images, image_of(images, found.binary), path);
	if (!mapped.image_path || found.fd < 0)
		return mapped;
	if (!may_keep(files, found.fd)) {
		files->not_kept++;
		return mapped;
	}
	mapped.file = add_file(files, change, mapped.image_path);
	if (!mapped.file)
		return mapped;
	adopt(mapped.file, &found);
	if (mapped.file->is_elf && !change->map.id.len && op_file_is_recent(&mapped.file->status))
		snapshot_recent_file(files, mapped.file);
	return mapped;
}

static void forget_inode(struct op_files *files, const struct op_file *file)
{
	const uint64_t key = inode_key(file->device, file->inode);

	if (op_intmap_get(&files->by_inode, key) == file)
		op_intmap_remove(&files->by_inode, key);
}

/*
 * Make @image the image of @file. If its path can move there, the samples that are not yet flushed
 * move with it. False when memory runs out.
 */
static bool set_late_image(struct op_images *images, struct op_file *file,
			   struct op_live_image *image)
{
	if (!image || op_images_move_path(images, file->image_path, image))
		return image != NULL;
	struct op_image_path *known = op_images_add_path(images, image, file->image_path->path);

	file->stand_in = file->image_path;
	file->image_path = op_image_path_hold(known);
	return true;
}

static void take_late_file(struct op_files *files, struct op_images *images, struct op_file *file)
{
	OP_AUTO(op_found_file_deinit) struct op_found_file found = { .fd = -1 };

	op_found_file_take(op_job_answer(file->find_job), file->image_path->path, &found);
	op_job_end(&file->find_job);
	/* The keys that have been counted are offsets in the zip, and not in its library. */
	if (found.member.size)
		op_found_file_deinit(&found);
	if (found.binary && !set_late_image(images, file, image_of(images, found.binary)))
		op_found_file_deinit(&found);
	if (found.fd >= 0 && !may_keep(files, found.fd)) {
		files->not_kept++;
		op_found_file_deinit(&found);
	}
	if (found.fd < 0) {
		forget_inode(files, file);
		return;
	}
	adopt(file, &found);
	if (file->is_elf && op_file_is_recent(&file->status))
		snapshot_recent_file(files, file);
}

bool op_files_take_answers(struct op_files *files, struct op_images *images)
{
	bool any = false;

	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];

		/* Whatever was named without the debug file must be looked up again. */
		if (take_debug_file(file))
			op_array_deinit(&file->image_path->image->named);
		if (!op_job_answer(file->find_job))
			continue;
		take_late_file(files, images, file);
		any |= file->stand_in != NULL;
	}
	return any;
}

int op_files_resolve(struct op_files *files, struct op_images *images,
		     const struct op_change *change, struct op_error *err,
		     struct op_mapped_image *ret)
{
	const char *path = change->map.path;
	OP_AUTO_FREE char *unmarked = NULL;

	if (op_mapped_path_is_marked_deleted(files->helpers, change)) {
		unmarked = strndup(path, strlen(path) - strlen(" (deleted)"));
		if (!unmarked)
			return op_fail_memory(err);
		path = unmarked;
	}

	struct op_mapped_image mapped = { .file = find_open(files, change, path) };

	/* A mapping made before the file's last write had other content, so it gets no names. */
	if (mapped.file && !change->map.id.len && !change->map.fd &&
	    change->time < mapped.file->trusted_after &&
	    op_may_postdate_mapping(mapped.file->written, change))
		mapped = (struct op_mapped_image){ .image_path = nameless_image(
							   images, &change->map, path) };
	else if (mapped.file && mapped.file->member_size)
		mapped.image_path = mapped.file->image_path;
	else if (mapped.file)
		mapped.image_path =
			op_images_add_path(images, mapped.file->image_path->image, path);
	else
		mapped = open_new(files, images, change, path);
	if (!mapped.image_path)
		return op_fail_memory(err);
	if (mapped.file && mapped.file->exposure > OP_FILE_IN_USE)
		snapshot_recent_file(files, mapped.file);
	*ret = mapped;
	return 0;
}

bool op_file_is_endangered(const struct op_file *file)
{
	return file->idle_rounds >= IDLE_ROUNDS || file->exposure == OP_FILE_NEEDS_NAMING;
}

bool op_files_mark_for_naming(struct op_files *files)
{
	const bool short_of_room = files->copied_bytes > MAX_COPIED_BYTES / 2;
	bool any = false;

	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];

		if (file->exposure == OP_FILE_SAFE)
			continue;
		if (file->holders)
			file->exposure = OP_FILE_IN_USE;
		else if (file->copy_fd < 0 || short_of_room)
			file->exposure = file->exposure == OP_FILE_IN_USE ? OP_FILE_NEEDS_NAMING :
									    OP_FILE_READ;
		any |= file->exposure == OP_FILE_NEEDS_NAMING;
	}
	return any;
}

void op_files_drop_named_copies(struct op_files *files)
{
	for (size_t i = 0; i < files->all.len; i++) {
		if (files->all.items[i]->exposure == OP_FILE_NEEDS_NAMING)
			drop_copy(files, files->all.items[i]);
	}
}

bool op_files_age(struct op_files *files)
{
	bool any = false;

	files->has_overdue = false;
	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];

		file->idle_rounds += !file->holders;
		any |= file->idle_rounds >= IDLE_ROUNDS;
	}
	return any;
}

void op_files_close_idle(struct op_files *files)
{
	const int64_t until = op_record_clock() + CLOSING_SLICE;
	size_t kept = 0;

	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];

		/* A file whose names are late stays, as if it had just been unmapped. */
		if (file->names_job)
			file->idle_rounds = 0;
		if (file->idle_rounds >= IDLE_ROUNDS && op_record_clock() > until)
			files->has_overdue = true;
		if (file->idle_rounds < IDLE_ROUNDS || files->has_overdue) {
			files->all.items[kept++] = file;
			continue;
		}
		forget_inode(files, file);
		files->copied_bytes -= file->copy_size;
		destroy_file(file);
	}
	files->all.len = kept;
	files->next_copy_to_drop = 0;
	files->short_of_descriptors = false;
}
