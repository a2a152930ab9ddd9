// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/driver/files.h"

#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "kmodule/opsample_abi.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

/*
 * How often the driver is told to release its files. Doing so more often would cost time, because a
 * released file must be handed over and checked again when it is next sampled.
 */
#define RELEASE_INTERVAL OP_NS_PER_SECOND

/*
 * A file's number stays known for this long after its release, because a round leaves the newest
 * records in the rings, and those may still use the number.
 */
#define UNREAD_TIME (10 * OP_NS_PER_MS)

enum { MAX_FILES_KEPT = 512 };

struct known_file {
	uint32_t number;
	int64_t released_at; /* 0 while the driver still uses the number */
};

void op_driver_files_deinit(struct op_driver_files *files)
{
	for (size_t i = 0; i < files->by_number.slot_count; i++)
		free(files->by_number.slots[i].value);
	op_intmap_deinit(&files->by_number);
}

static int announce(struct op_change_sink *sink, const struct opsample_file *taken,
		    struct op_error *err)
{
	char link[32];
	char path[PATH_MAX] = "";
	struct op_change change = { OP_CHANGE_FILE, (uint64_t)op_record_clock(), .map.path = path,
				    .file_number = taken->id };
	struct stat status;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", taken->fd);
	if (readlink(link, path, sizeof(path) - 1) <= 0)
		change.map.path = "/[unknown]";
	/* A file that was written since it ran is given no inode, so that it gets no names. */
	if (!(taken->flags & OPSAMPLE_FILE_CHANGED) && fstat(taken->fd, &status) == 0) {
		change.map.device = status.st_dev;
		change.map.inode = status.st_ino;
		change.map.fd = &taken->fd;
	}
	return sink->put(sink, &change, err);
}

static int add_file(struct op_driver_files *files, const struct opsample_file *taken,
		    struct op_error *err)
{
	struct known_file *file = malloc(sizeof(*file));

	if (!file || !op_intmap_put(&files->by_number, taken->id, file)) {
		free(file);
		return op_fail_memory(err);
	}
	*file = (struct known_file){ .number = taken->id };
	return announce(files->sink, taken, err);
}

static int take_waiting(struct op_driver_files *files, struct op_error *err)
{
	struct opsample_file taken;

	while (ioctl(files->device, OPSAMPLE_TAKE_FILE, &taken) == 0) {
		int result = taken.fd < 0 ? 0 : add_file(files, &taken, err);

		op_close_at(&taken.fd);
		OP_TRY(result);
	}
	return errno == ENOENT ? 0 : op_fail_errno(err, "cannot take a file from the driver");
}

static bool drop_if_unused(void *value, void *context)
{
	const struct op_driver_files *files = context;
	struct known_file *file = value;
	const struct op_change gone = { OP_CHANGE_FILE_GONE, .file_number = file->number };

	if (!file->released_at || file->released_at + UNREAD_TIME > files->last_round ||
	    files->sink->put(files->sink, &gone, NULL) < 0)
		return false;
	free(file);
	return true;
}

int op_driver_files_update(struct op_driver_files *files, struct op_change_sink *sink,
			   struct op_error *err)
{
	const int64_t now = op_record_clock();

	files->sink = sink;
	op_intmap_remove_if(&files->by_number, drop_if_unused, files);
	files->last_round = now;
	OP_TRY(take_waiting(files, err));
	if (now < files->next_release && files->by_number.len < MAX_FILES_KEPT)
		return 0;

	files->next_release = now + RELEASE_INTERVAL;
	if (ioctl(files->device, OPSAMPLE_RELEASE_FILES) < 0)
		return op_fail_errno(err, "cannot release the driver's files");
	const int64_t released = op_record_clock();

	for (size_t i = 0; i < files->by_number.slot_count; i++) {
		struct known_file *file = files->by_number.slots[i].value;

		if (file && !file->released_at)
			file->released_at = released;
	}
	return 0;
}

void op_driver_files_require(struct op_driver_files *files, uint32_t number)
{
	/* After a failure the file stays unknown, and its samples count as having no mapping. */
	if (number && !op_intmap_get(&files->by_number, number))
		take_waiting(files, NULL);
}
