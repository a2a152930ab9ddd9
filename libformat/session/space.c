// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/space.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "libformat/session/store_batch.h"
#include "libutil/cleanup.h"

enum { STAT_BLOCK_SIZE = 512 };
/* A compaction adds commits to the journal, and holds the copies of small files until a commit. */
enum { SPARE_BLOCKS = 4, SMALL_COPIES = 64 << 10 };

static uint64_t in_whole_blocks(const struct op_directory *directory, uint64_t bytes)
{
	return (bytes + directory->block_size - 1) / directory->block_size * directory->block_size;
}

uint64_t op_store_size(const struct op_store *store)
{
	const struct op_committer *committer = &store->committer;
	const struct op_directory *directory = &committer->directory;
	const struct op_journal *journal = &committer->journal;
	uint64_t size = in_whole_blocks(directory, journal->length);
	struct stat status;

	for (size_t i = 0; i < journal->files.len; i++)
		size += in_whole_blocks(directory, journal->files.items[i].length);
	if (size && fstat(directory->fd, &status) == 0)
		size += (uint64_t)status.st_blocks * STAT_BLOCK_SIZE;
	return size;
}

/* With this much a compaction can always free space, by expiring until its copies fit. */
static uint64_t least_reserve(const struct op_committer *committer)
{
	return in_whole_blocks(&committer->directory, committer->journal.length) +
	       SPARE_BLOCKS * committer->directory.block_size;
}

/* Add room for a copy of the journal and of each file in turn, as far as the budget allows. */
static uint64_t wanted_reserve(const struct op_store *store, uint64_t max_size)
{
	const struct op_journal *journal = &store->committer.journal;
	const uint64_t size = op_store_size(store), limit = max_size - max_size / 16;
	const uint64_t least = least_reserve(&store->committer);
	uint64_t largest = 0;

	for (size_t i = 0; i < journal->files.len; i++)
		largest = OP_MAX(largest, journal->files.items[i].length);

	const uint64_t copies =
		OP_MIN(size, journal->length + largest + OP_MAX(size / 32, SMALL_COPIES));
	const uint64_t unused = limit - OP_MIN(limit, size);

	return in_whole_blocks(&store->committer.directory,
			       OP_MAX(least, OP_MIN(least + copies, unused)));
}

static bool resize_reserve(const struct op_writer_lock *lock, uint64_t size)
{
	OP_AUTO_CLOSE int fd =
		openat(lock->samples, lock->reserve_name,
		       O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);
	struct stat status;

	/* A file with a second name may be someone else's. */
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink != 1)
		return false;
	if ((uint64_t)status.st_size < size)
		return fallocate(fd, 0, 0, (off_t)size) == 0;
	return (uint64_t)status.st_size == size || ftruncate(fd, (off_t)size) == 0;
}

static bool has_free_space(const struct op_directory *directory, uint64_t bytes)
{
	struct statvfs space;

	/* A file system that reports no blocks at all has no limit. */
	return fstatvfs(directory->fd, &space) < 0 || !space.f_blocks ||
	       (uint64_t)(geteuid() ? space.f_bavail : space.f_bfree) * space.f_frsize >= bytes;
}

bool op_store_keep_reserve(struct op_store *store, uint64_t max_size)
{
	const struct op_committer *committer = &store->committer;

	if (!committer->journal.length)
		return true;
	const uint64_t wanted = wanted_reserve(store, max_size);
	const uint64_t next_flush = op_store_size(store) / 8;

	if (resize_reserve(&committer->directory.lock, wanted))
		return has_free_space(&committer->directory, next_flush);
	op_store_shrink_reserve(store);
	/*
	 * Some file systems cannot set space aside. The session can at least leave that
	 * much free itself.
	 */
	return has_free_space(&committer->directory, wanted + next_flush);
}

void op_store_shrink_reserve(struct op_store *store)
{
	if (!resize_reserve(&store->committer.directory.lock, least_reserve(&store->committer)))
		op_store_release_reserve(store);
}

bool op_store_release_reserve(struct op_store *store)
{
	const struct op_directory *directory = &store->committer.directory;

	unlinkat(directory->lock.samples, directory->lock.reserve_name, 0);
	return has_free_space(directory, store->committer.journal.length + directory->block_size);
}
