// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/mapped_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

#include "libmachine/proc.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* How long after its time stamp a change to a file may have happened. */
static int64_t stamp_lag(struct timespec stamp)
{
	struct timespec tick;

	if (!stamp.tv_nsec || clock_getres(CLOCK_REALTIME_COARSE, &tick) < 0)
		return OP_LONGEST_STAMP_LAG;
	return 2 * (int64_t)tick.tv_nsec;
}

bool op_may_postdate_mapping(struct timespec stamp, const struct op_change *change)
{
	int64_t age = op_record_clock() - (int64_t)change->time;
	int64_t now = op_now(CLOCK_REALTIME);

	/*
	 * A stamp in the future does not mean a new file: on a device without a clock battery, the
	 * clock is behind every file's stamp.
	 */
	if (stamp.tv_sec < 0 || stamp.tv_sec > now / OP_NS_PER_SECOND)
		return false;
	int64_t lead = now - age - (stamp.tv_sec * OP_NS_PER_SECOND + stamp.tv_nsec);

	/*
	 * Stamps are coarse, so a write just after the mapping can be stamped just before it. That
	 * is assumed only if the process has ended, since a running program cannot be overwritten.
	 */
	return lead < 0 || (lead < stamp_lag(stamp) && !op_proc_has_memory(change->tid));
}

bool op_is_mapped_inode(int fd, const struct stat *status, const struct op_map *map)
{
	/* overlayfs can put the layer's number in the top bits. */
	const uint64_t inode_bits = (UINT64_C(1) << 48) - 1;
	struct statfs system;

	if (status->st_dev == map->device)
		return status->st_ino == map->inode;
	/* On btrfs and overlayfs, stat() and a mapping report different device numbers. */
	if (fstatfs(fd, &system) < 0 || ((uint32_t)system.f_type != BTRFS_SUPER_MAGIC &&
					 (uint32_t)system.f_type != OVERLAYFS_SUPER_MAGIC))
		return false;
	return (status->st_ino & inode_bits) == (map->inode & inode_bits);
}

static int open_inode(const char *path, const struct op_map *map, struct stat *status)
{
	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, path, 0);

	if (fd < 0 || fstat(fd, status) < 0 || !op_is_mapped_inode(fd, status, map))
		return -1;
	return op_take_fd(&fd);
}

/* This uses the thread's id, because /proc/PID shows no files once the main thread has exited. */
static int open_through_process(const struct op_change *change, struct stat *status)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64,
		 change->tid, change->map.start, change->map.end);
	int fd = open_inode(path, &change->map, status);

	if (fd >= 0)
		return fd;
	/*
	 * Opening map_files needs CAP_SYS_ADMIN. The exe link does not, but leads only to the
	 * program.
	 */
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", change->tid);
	return open_inode(path, &change->map, status);
}

static int open_through_path(const struct op_change *change, struct stat *status)
{
	char path[PATH_MAX + 32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root%s", change->tid, change->map.path);
	int fd = open_inode(path, &change->map, status);

	return fd >= 0 ? fd : open_inode(change->map.path, &change->map, status);
}

int op_mapped_file_open(const struct op_change *change, struct stat *status)
{
	OP_AUTO_CLOSE int fd = open_through_process(change, status);

	/*
	 * The file is still mapped, so only a write can have changed it. Check the mtime and not
	 * the ctime, which a harmless unlink also changes.
	 */
	if (fd >= 0)
		return op_may_postdate_mapping(status->st_mtim, change) ? -1 : op_take_fd(&fd);

	/*
	 * A file found by its path may have been rewritten, or its inode reused, and given any
	 * mtime. Only the ctime shows that reliably.
	 */
	fd = open_through_path(change, status);
	if (fd < 0 || op_may_postdate_mapping(status->st_ctim, change))
		return -1;
	return op_take_fd(&fd);
}

struct inspection {
	op_mapping_inspector *inspect;
	struct op_change change;
};

static void inspect_in_helper(struct op_message *request, struct op_message *answer)
{
	struct inspection inspection;
	struct op_inspected result = { 0 };

	op_message_take(request, &inspection);
	inspection.change.map.path = op_message_take_string(request);
	inspection.change.map.fd = NULL;
	inspection.inspect(&inspection.change, &result);
	op_message_add(answer, result);
}

bool op_mapping_inspect(struct op_helpers *helpers, const struct op_change *change,
			op_mapping_inspector *inspect, struct op_inspected *ret)
{
	OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
	const struct inspection inspection = { inspect, *change };
	struct op_message request = { 0 };

	*ret = (struct op_inspected){ 0 };
	if (!op_mapping_needs_helper(helpers, change)) {
		inspect(change, ret);
		return true;
	}
	op_message_add(&request, inspection);
	op_buffer_add_string(&request.bytes, change->map.path);
	return op_helpers_ask(helpers, op_mapping_subject(helpers, change), inspect_in_helper,
			      &request, &answer) &&
	       op_message_take(&answer, ret);
}

static void find_at_path(const struct op_change *change, struct op_inspected *ret)
{
	OP_AUTO_CLOSE int fd = open_through_path(change, &ret->status);

	ret->is_so = fd >= 0;
}

bool op_mapped_path_is_marked_deleted(struct op_helpers *helpers, const struct op_change *change)
{
	struct op_inspected at_path;

	if (!op_has_suffix(change->map.path, " (deleted)"))
		return false;
	op_mapping_inspect(helpers, change, find_at_path, &at_path);
	return !at_path.is_so;
}

/* Shared anonymous memory has an inode, and a path that only looks like a file's. */
bool op_mapped_path_is_anonymous(const char *path)
{
	return path[0] != '/' || !strcmp(path, "//anon") || !strcmp(path, "/dev/zero") ||
	       op_skip_prefix(path, "/dev/zero ") || op_skip_prefix(path, "/anon_hugepage") ||
	       op_skip_prefix(path, "/SYSV");
}
