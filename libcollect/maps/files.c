// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/files.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "libcollect/maps/mapped_file.h"
#include "libcollect/maps/name_sources.h"
#include "libimage/debug_file.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { LARGEST_COPY = 256 << 10, MAX_COPIED_BYTES = 2 << 20 };
enum { IDLE_ROUNDS = 3 }; /* a file is closed after this many rounds without a mapping */
enum { SPARE_DESCRIPTORS = 128 }; /* left free, so that the session can still be written */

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
	close(file->fd);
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

static bool same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool was_written_since(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) < 0 || now.st_size != before->st_size ||
	       !same_time(now.st_mtim, before->st_mtim);
}

bool op_file_is_unchanged(const struct op_file *file, const struct stat *before)
{
	struct stat now;

	return fstat(file->fd, &now) == 0 && now.st_size == before->st_size &&
	       same_time(now.st_mtim, before->st_mtim) && same_time(now.st_ctim, before->st_ctim);
}

bool op_file_may_rename(const struct op_file *file)
{
	return file->has_symbols &&
	       !same_time(file->written, file->image_path->image->names_written);
}

static struct op_binary *read_image(const struct op_file *file, int fd)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;

	if (!file->is_elf || fd < 0 ||
	    op_binary_open_fd(fd, file->image_path->path, NULL, &binary) < 0 ||
	    !op_binary_is_image(binary, &file->image_path->image->info))
		return NULL;
	return OP_TAKE(binary);
}

struct op_binary *op_file_read(const struct op_file *file)
{
	struct op_binary *binary = read_image(file, file->copy_fd) ?: read_image(file, file->fd);

	if (binary && file->debug_fd >= 0)
		op_binary_offer_debug_file(binary, file->debug_fd);
	return binary;
}

/*
 * Does the open @file still contain the image that was read from it? Holding a file open stops its
 * inode number from being reused, but does not stop anyone from overwriting it.
 */
static bool still_holds_image(struct op_file *file)
{
	struct stat status;

	if (op_file_is_unchanged(file, &file->status))
		return true;
	if (fstat(file->fd, &status) < 0)
		return false;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = read_image(file, file->fd);

	if (binary)
		file->status = status;
	return binary != NULL;
}

/*
 * Might another file have the same device and inode numbers in its mappings? Mappings report one
 * device for all btrfs subvolumes or overlayfs layers, whose inode numbers can collide.
 */
static bool shares_numbers(const struct op_file *file)
{
	return file->status.st_dev != file->device;
}

/*
 * Several open files may have @newest's device and inode numbers. Return the one that @change maps,
 * or NULL if that file is not open yet.
 */
static struct op_file *tell_apart(const struct op_files *files, struct op_file *newest,
				  const struct op_change *change)
{
	struct stat status;
	OP_AUTO_CLOSE int fd = op_mapped_file_open(change, &status);

	if (fd < 0)
		return strcmp(newest->image_path->path, change->map.path) ? NULL : newest;
	for (size_t i = files->all.len; i-- > 0;) {
		struct op_file *file = files->all.items[i];

		if (file->status.st_dev == status.st_dev && file->status.st_ino == status.st_ino)
			return file;
	}
	return NULL;
}

static struct op_file *find_open(const struct op_files *files, const struct op_change *change)
{
	const struct op_map *map = &change->map;
	struct op_file *file = op_intmap_get(&files->by_inode, inode_key(map->device, map->inode));

	if (!file || file->device != map->device || file->inode != map->inode)
		return NULL;
	if (map->id.len)
		return op_id_same_build(&map->id, &file->image_path->image->info.id) ? file : NULL;
	if (shares_numbers(file))
		file = tell_apart(files, file, change);
	if (!file || (!map->fd && change->time < file->checked))
		return file;
	const uint64_t now = (uint64_t)op_record_clock();

	if (!still_holds_image(file))
		return NULL;
	file->checked = now;
	return file;
}

/* The new file owns @fd, which is closed on failure. */
static struct op_file *add_file(struct op_files *files, const struct op_map *map, int fd)
{
	struct op_file *file = malloc(sizeof(*file));

	if (!file || !op_array_reserve(&files->all, files->all.len + 1) ||
	    !op_intmap_put(&files->by_inode, inode_key(map->device, map->inode), file)) {
		free(file);
		close(fd);
		return NULL;
	}
	*file = (struct op_file){
		.fd = fd, .debug_fd = -1, .copy_fd = -1, .device = map->device, .inode = map->inode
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

/*
 * Open the file that @change maps. If the source gave a build-id, any file at the path will do,
 * since the caller compares build-ids. Otherwise it must be the very inode that was mapped.
 */
static int open_for(const struct op_change *change, struct stat *status)
{
	const struct op_map *map = &change->map;

	if (!map->id.len && !map->fd)
		return op_mapped_file_open(change, status);
	OP_AUTO_CLOSE int fd = map->fd ? fcntl(*map->fd, F_DUPFD_CLOEXEC, 0) :
					 op_open_regular(AT_FDCWD, map->path, 0);

	return fd >= 0 && fstat(fd, status) == 0 ? op_take_fd(&fd) : -1;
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
	if (file->copy_fd >= 0 || file->status.st_size > LARGEST_COPY)
		return;
	make_room_for_copy(files, size);
	file->copy_fd = op_copy_to_memory(file->fd, size);
	if (file->copy_fd >= 0 && !may_keep(files, file->copy_fd))
		op_close_at(&file->copy_fd);
	if (file->copy_fd >= 0)
		files->copied_bytes += file->copy_size = size;
}

static void prepare_for_naming(struct op_files *files, struct op_file *file,
			       const struct op_binary *binary, const struct op_change *change)
{
	if (!op_binary_has_symbols(binary))
		file->debug_fd = op_open_debug_file(binary, change);
	file->has_symbols = op_binary_has_symbols(binary) || file->debug_fd >= 0;
	if (op_file_may_rename(file))
		op_array_deinit(&file->image_path->image->named);
	if (!change->map.id.len && op_file_is_recent(&file->status))
		snapshot_recent_file(files, file);
}

static struct op_mapped_image open_new(struct op_files *files, struct op_images *images,
				       const struct op_change *change, const char *path)
{
	const struct op_map *map = &change->map;
	struct op_mapped_image mapped = { 0 };
	struct stat status;
	OP_AUTO_CLOSE int fd = open_for(change, &status);
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	int result = fd < 0 ? -ENOENT : op_binary_open_fd(fd, path, NULL, &binary);

	files->sought++;

	/*
	 * The file may have been overwritten after its times were checked and before it was read.
	 */
	if (fd >= 0 && !map->fd && !map->id.len && was_written_since(fd, &status))
		result = -ENOENT;
	if (map->id.len && (!binary || !op_id_same_build(&map->id, &op_binary_image(binary)->id)))
		result = -ENOENT;
	if (result == 0)
		mapped.image_path = op_images_add_path(
			images, op_images_add(images, op_images_describe(images, binary)), path);
	else
		mapped.image_path = nameless_image(images, map, path);
	if (!mapped.image_path || (result < 0 && result != -ENOEXEC))
		return mapped;
	if (!may_keep(files, fd)) {
		files->not_kept++;
		return mapped;
	}

	mapped.file = add_file(files, map, op_take_fd(&fd));
	if (mapped.file) {
		mapped.file->status = status;
		mapped.file->image_path = op_image_path_hold(mapped.image_path);
		mapped.file->written = status.st_mtim;
		mapped.file->trusted_after = change->time + OP_LONGEST_STAMP_LAG;
		mapped.file->is_elf = result == 0;
	}
	if (mapped.file && result == 0) {
		mapped.file->is_program = op_binary_is_program(binary);
		prepare_for_naming(files, mapped.file, binary, change);
	}
	return mapped;
}

int op_files_resolve(struct op_files *files, struct op_images *images,
		     const struct op_change *change, struct op_error *err,
		     struct op_mapped_image *ret)
{
	const char *path = change->map.path;
	OP_AUTO_FREE char *unmarked = NULL;

	if (op_mapped_path_is_marked_deleted(change)) {
		unmarked = strndup(path, strlen(path) - strlen(" (deleted)"));
		if (!unmarked)
			return op_fail_memory(err);
		path = unmarked;
	}

	struct op_mapped_image mapped = { .file = find_open(files, change) };

	/* A mapping made before the file's last write had other content, so it gets no names. */
	if (mapped.file && !change->map.id.len && !change->map.fd &&
	    change->time < mapped.file->trusted_after &&
	    op_may_postdate_mapping(mapped.file->written, change))
		mapped = (struct op_mapped_image){ .image_path = nameless_image(
							   images, &change->map, path) };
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

	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];

		file->idle_rounds += !file->holders;
		any |= file->idle_rounds >= IDLE_ROUNDS;
	}
	return any;
}

void op_files_close_idle(struct op_files *files)
{
	size_t kept = 0;

	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];
		uint64_t key = inode_key(file->device, file->inode);

		if (file->idle_rounds < IDLE_ROUNDS) {
			files->all.items[kept++] = file;
			continue;
		}
		if (op_intmap_get(&files->by_inode, key) == file)
			op_intmap_remove(&files->by_inode, key);
		files->copied_bytes -= file->copy_size;
		destroy_file(file);
	}
	files->all.len = kept;
	files->next_copy_to_drop = 0;
	files->short_of_descriptors = false;
}
