// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/driver/files.h"

#include <limits.h>
#include <sys/ioctl.h>

#include "kmodule/opsample_abi.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

/* A released file costs a descriptor and a look when it is next sampled. */
#define RELEASE_INTERVAL OP_NS_PER_SECOND

/* A round leaves the newest records in the rings, and they may use an id from before a release. */
#define UNREAD_TIME (10 * OP_NS_PER_MS)

enum { MOST_FILES_KEPT = 512 };

struct known_file {
	struct op_mapped_image backing; /* held */
	int64_t released_at; /* or 0 */
};

static void destroy_file(struct known_file *file)
{
	if (file)
		op_mapped_image_release(file->backing);
	free(file);
}

OP_DEFINE_CLEANUP(struct known_file, destroy_file)

void op_driver_files_deinit(struct op_driver_files *files)
{
	for (size_t i = 0; i < files->by_id.slot_count; i++)
		destroy_file(files->by_id.slots[i].value);
	op_intmap_deinit(&files->by_id);
}

static int resolve(struct op_collector *collector, const struct opsample_file *taken,
		   struct op_error *err, struct op_mapped_image *ret)
{
	char link[32];
	char path[PATH_MAX] = "";
	struct op_change change = { OP_CHANGE_MAP, (uint64_t)op_record_clock(), .map.path = path };
	struct stat status;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", taken->fd);
	if (readlink(link, path, sizeof(path) - 1) <= 0)
		change.map.path = "/[unknown]";
	/* Without an inode it matches no file, and so gets no names. */
	if (!(taken->flags & OPSAMPLE_FILE_CHANGED) && fstat(taken->fd, &status) == 0) {
		change.map.device = status.st_dev;
		change.map.inode = status.st_ino;
		change.map.fd = &taken->fd;
	}
	return op_collector_resolve(collector, &change, err, ret);
}

static int add_file(struct op_driver_files *files, struct op_collector *collector,
		    const struct opsample_file *taken, struct op_error *err)
{
	OP_AUTO(destroy_file_at) struct known_file *file = calloc(1, sizeof(*file));

	if (!file)
		return op_fail_memory(err);
	OP_TRY(resolve(collector, taken, err, &file->backing));
	if (!op_intmap_put(&files->by_id, taken->id, file))
		return op_fail_memory(err);
	file = NULL;
	return 0;
}

static int take_waiting(struct op_driver_files *files, struct op_collector *collector,
			struct op_error *err)
{
	struct opsample_file taken;

	while (ioctl(files->device, OPSAMPLE_TAKE_FILE, &taken) == 0) {
		int result = taken.fd < 0 ? 0 : add_file(files, collector, &taken, err);

		op_close_at(&taken.fd);
		OP_TRY(result);
	}
	return errno == ENOENT ? 0 : op_fail_errno(err, "cannot take a file from the driver");
}

static bool drop_if_old(void *value, void *last_round)
{
	struct known_file *file = value;

	if (!file->released_at || file->released_at + UNREAD_TIME > *(const int64_t *)last_round)
		return false;
	destroy_file(file);
	return true;
}

int op_driver_files_update(struct op_driver_files *files, struct op_collector *collector,
			   struct op_error *err)
{
	const int64_t now = op_record_clock();

	op_intmap_remove_if(&files->by_id, drop_if_old, &files->last_round);
	files->last_round = now;
	OP_TRY(take_waiting(files, collector, err));
	if (now < files->next_release && files->by_id.len < MOST_FILES_KEPT)
		return 0;

	files->next_release = now + RELEASE_INTERVAL;
	if (ioctl(files->device, OPSAMPLE_RELEASE_FILES) < 0)
		return op_fail_errno(err, "cannot release the driver's files");
	const int64_t released = op_record_clock();

	for (size_t i = 0; i < files->by_id.slot_count; i++) {
		struct known_file *file = files->by_id.slots[i].value;

		if (file && !file->released_at)
			file->released_at = released;
	}
	return 0;
}

const struct op_mapped_image *op_driver_files_find(struct op_driver_files *files,
						   struct op_collector *collector, uint32_t id)
{
	const struct known_file *file = op_intmap_get(&files->by_id, id);

	/* It may have been pinned since the round began. */
	if (!file && id && take_waiting(files, collector, NULL) == 0)
		file = op_intmap_get(&files->by_id, id);
	return file ? &file->backing : NULL;
}
