// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/writer_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { ATTEMPTS = 100 };

static int take(int samples, const char *name, uid_t owner, int access, struct op_writer_lock *ret)
{
	const int flags = access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	OP_AUTO_CLOSE int directory = fcntl(samples, F_DUPFD_CLOEXEC, 0);

	if (directory < 0)
		return -1;
	snprintf(ret->name, sizeof(ret->name), ".lock.%s", name);
	snprintf(ret->reserve_name, sizeof(ret->reserve_name), ".reserve.%s", name);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		OP_AUTO_CLOSE int file = openat(samples, ret->name, flags | O_CREAT | O_EXCL, 0600);

		/*
		 * Give the file to the session's owner, who could otherwise not open it after a
		 * root writer crashes.
		 */
		if (file >= 0 && owner != (uid_t)-1)
			(void)!fchown(file, owner, (gid_t)-1);
		if (file < 0 && errno == EEXIST) {
			file = openat(samples, ret->name, flags);
			if (file < 0 && errno == ENOENT)
				continue;
		}
		if (file < 0 || flock(file, LOCK_EX | LOCK_NB) < 0)
			return -1;
		/*
		 * The previous holder may have removed the file between our open and our lock. If
		 * so, try again.
		 */
		if (op_is_same_file(file, samples, ret->name, AT_SYMLINK_NOFOLLOW)) {
			ret->samples = op_take_fd(&directory);
			ret->file = op_take_fd(&file);
			ret->held = true;
			return 0;
		}
	}
	errno = EWOULDBLOCK;
	return -1;
}

int op_writer_lock_take(int samples, const char *name, uid_t owner, struct op_writer_lock *ret)
{
	/*
	 * A file open for writing would prevent a read-only remount. Open it so only where flock()
	 * demands it, as on NFS.
	 */
	int result = take(samples, name, owner, O_RDONLY, ret);

	return result < 0 && errno == EBADF ? take(samples, name, owner, O_WRONLY, ret) : result;
}

void op_writer_lock_release(struct op_writer_lock *lock)
{
	if (!lock->held)
		return;
	if (op_is_same_file(lock->file, lock->samples, lock->name, AT_SYMLINK_NOFOLLOW)) {
		unlinkat(lock->samples, lock->reserve_name, 0);
		unlinkat(lock->samples, lock->name, 0);
	}
	/*
	 * Unlock explicitly: closing would not release the lock if a forked child has a copy of the
	 * descriptor.
	 */
	flock(lock->file, LOCK_UN);
	op_close_at(&lock->file);
	op_close_at(&lock->samples);
	lock->held = false;
}
