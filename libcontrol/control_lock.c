// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/control_lock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define LOCK_NAME "lock"
#define ELSEWHERE "Run as its owner, or choose another with --session-dir."

int op_open_unshared(int directory, const char *name, int flags, mode_t mode)
{
	flags |= O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
	OP_AUTO_CLOSE int fd = openat(directory, name, flags, mode);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return -1;
	if (S_ISREG(status.st_mode) && status.st_nlink <= 1)
		return op_take_fd(&fd);
	errno = S_ISREG(status.st_mode) ? EMLINK : EINVAL;
	return -1;
}

bool op_give_if_empty(int file, uid_t owner)
{
	struct stat status;

	return geteuid() == 0 && fstat(file, &status) == 0 && !status.st_size &&
	       fchown(file, owner, (gid_t)-1) == 0;
}

/** Report who holds the lock. The pid in the file is only shown, and never used for a signal. */
static int fail_busy(const char *session_dir, int file, struct op_error *err)
{
	char text[24] = "";
	uint64_t pid;
	bool known =
		read(file, text, sizeof(text) - 1) > 0 && op_parse_u64(op_trim(text), 10, &pid);

	return op_hint(err,
		       op_fail(err, EBUSY, "%s is in use by another profiler%s%s", session_dir,
			       known ? ", pid " : "", known ? text : ""),
		       "End that operf or daemon first, or choose another --session-dir.");
}

static int lock_file(const char *session_dir, int directory, int access, struct op_error *err)
{
	/* The file is private, since anyone who can open a file can take its lock. */
	OP_AUTO_CLOSE int file = op_open_unshared(directory, LOCK_NAME, access, 0600);

	if (file < 0 && (errno == ELOOP || errno == EMLINK || errno == EINVAL))
		return op_hint(err,
			       op_fail(err, EINVAL, "%s/" LOCK_NAME " is a link or a special file",
				       session_dir),
			       "Remove it.");
	if (file < 0)
		return op_hint(
			err,
			op_fail_errno(err, "cannot lock the session directory %s", session_dir),
			ELSEWHERE);
	if (flock(file, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? fail_busy(session_dir, file, err) :
					      op_fail_errno(err, "cannot lock %s", session_dir);
	return op_take_fd(&file);
}

/* Write @pid to the lock file. Failure is ignored, so that a full disk does not prevent --reset. */
static void set_pid(const struct op_session_lock *lock, pid_t pid)
{
	if (!op_is_same_file(lock->file, lock->directory, LOCK_NAME, AT_SYMLINK_NOFOLLOW))
		return;
	OP_AUTO_CLOSE int file = op_open_unshared(lock->directory, LOCK_NAME, O_WRONLY, 0600);

	if (file < 0 || ftruncate(file, 0) < 0)
		return;
	op_give_if_empty(file, lock->owner);
	if (pid)
		dprintf(file, "%d\n", (int)pid);
}

int op_session_lock(const char *session_dir, enum op_path_rule rule, struct op_error *err,
		    struct op_session_lock *ret)
{
	OP_AUTO_CLOSE int directory = op_open_safe_directory(session_dir, rule, err);
	struct stat status;

	if (directory < 0 && err && !*err->hint)
		op_error_set_hint(err, "Choose a place that you can write with --session-dir.");
	OP_TRY(directory);
	if (fstat(directory, &status) < 0)
		return op_fail_errno(err, "cannot open %s", session_dir);

	/*
	 * Open the file read-only, since a writable descriptor would block a read-only remount.
	 * Only NFS needs a writable one for locking.
	 */
	int file = lock_file(session_dir, directory, O_RDONLY, err);

	if (file == -EBADF)
		file = lock_file(session_dir, directory, O_RDWR, err);
	OP_TRY(file);
	*ret = (struct op_session_lock){ op_take_fd(&directory), file, status.st_uid };
	set_pid(ret, getpid());
	return 0;
}

void op_session_unlock(struct op_session_lock *lock)
{
	/*
	 * Empty the file, so that no script finds a stale pid. Unlinking it would let two processes
	 * lock different files of the same name.
	 */
	if (lock->file >= 0)
		set_pid(lock, 0);
	op_close_at(&lock->file);
	op_close_at(&lock->directory);
}
