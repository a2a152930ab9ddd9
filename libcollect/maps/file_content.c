// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/file_content.h"

#include "libcollect/maps/name_sources.h"
#include "libimage/debug_file.h"
#include "libutil/file.h"

bool op_is_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size && op_is_same_time(a->st_mtim, b->st_mtim) &&
	       op_is_same_time(a->st_ctim, b->st_ctim);
}

static bool read_status(const struct op_file *file, struct stat *ret)
{
	return !file->is_remote && fstat(file->fd, ret) == 0;
}

bool op_file_is_unchanged(const struct op_file *file, const struct stat *before)
{
	struct stat now;

	return read_status(file, &now) && op_is_same_version(&now, before);
}

/*
 * A write can leave a file's times as they were, if it comes just after another. So a recent file
 * is hashed at each use, unless that would mean reading megabytes.
 */
static bool may_trust_times(const struct op_file *file, int fd)
{
	return (fd == file->fd && !op_file_is_recent(&file->status)) ||
	       (file->image_path->image->info.id.kind == OP_ID_CONTENT &&
		file->status.st_size > OP_LARGE_FILE_BYTES);
}

static struct op_binary *read_image(const struct op_file *file, int fd)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	const struct op_image *image = &file->image_path->image->info;

	if (!file->is_elf || file->is_remote || fd < 0)
		return NULL;
	const bool skips_hashing =
		may_trust_times(file, fd) && op_file_is_unchanged(file, &file->status);
	const char *path = file->image_path->path;
	const int result = file->member_size ?
				   op_binary_open_part(fd, file->member_start, file->member_size,
						       path, NULL, &binary) :
				   op_binary_open_known(fd, path, skips_hashing ? &image->id : NULL,
							NULL, &binary);

	if (result < 0 || !op_binary_is_image(binary, image))
		return NULL;
	return OP_TAKE(binary);
}

struct op_binary *op_file_read(const struct op_file *file)
{
	struct op_binary *binary = read_image(file, file->copy_fd) ?: read_image(file, file->fd);

	if (!binary)
		return NULL;
	if (file->debug_fd >= 0 && !file->debug_is_remote)
		op_binary_offer_debug_file(binary, file->debug_fd);
	/* A search would find a debug file that was installed since, but may lead to any mount. */
	if (file->is_in_helper || op_needs_helper(file->helpers, 0))
		op_binary_skip_debug_search(binary);
	return binary;
}

bool op_file_holds_image(struct op_file *file)
{
	struct stat status;

	if (!read_status(file, &status))
		return false;
	if (op_is_same_version(&status, &file->status))
		return true;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = read_image(file, file->fd);

	if (binary)
		file->status = status;
	file->is_overwritten = !binary;
	return binary != NULL;
}

bool op_file_read_part(struct op_file *file, void *data, size_t len, uint64_t offset)
{
	return !file->is_overwritten && op_file_holds_image(file) &&
	       op_read_at(file->fd, data, len, file->member_start + offset) == 0 &&
	       op_file_is_unchanged(file, &file->status);
}

/*
 * Naming takes over 100 bytes for each key, which would be the recorder's peak of memory. But each
 * batch reads the whole symbol table, so there are only a few.
 */
static int name_in_batches(struct op_binary *binary, const uint64_t *keys, size_t count,
			   struct op_name_list *list)
{
	enum { USUAL_BATCH = 16384, MOST_BATCHES = 4 };
	const size_t batch = count / OP_MIN(count / USUAL_BATCH + 1, (size_t)MOST_BATCHES) + 1;
	const size_t first = list->names.len;

	for (size_t done = 0; done < count; done += batch)
		OP_TRY(op_binary_name_keys(binary, OP_IMAGE_FILE, "", keys + done,
					   OP_MIN(batch, count - done), NULL, list));
	if (count > batch)
		op_name_list_sort(list, first);
	return 0;
}

bool op_file_name_keys(const struct op_file *file, const uint64_t *keys, size_t count,
		       struct op_name_list *list)
{
	const size_t first = list->names.len;
	struct stat before;

	if (!read_status(file, &before))
		return false;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (binary && name_in_batches(binary, keys, count, list) == 0 &&
	    (op_binary_fd(binary, false) != file->fd || op_file_is_unchanged(file, &before)))
		return true;
	list->names.len = first;
	return false;
}
