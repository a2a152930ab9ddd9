// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcli/messages.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { PIECE_SIZE = 64 * 1024 };

static int fail_to_open(const char *path, struct op_error *err)
{
	return op_hint(err, op_fail_errno(err, "cannot write %s", path),
		       "Name a file in a directory that exists and that you may write to.");
}

/*
 * Could another file take the place of @old without anyone's noticing? A name in /dev or /proc
 * stands for a descriptor that the caller has open.
 */
static bool is_replaceable(const char *path, const struct stat *old)
{
	return old->st_nlink == 1 && !op_skip_prefix(path, "/dev/") &&
	       !op_skip_prefix(path, "/proc/");
}

/* Begin a draft with the owner and mode of @old. Returns its descriptor, or -1. */
static int begin_replacement(struct op_output *output, const struct stat *old)
{
	OP_AUTO_CLOSE int fd = op_draft_create(&output->draft, output->path);
	struct stat new;

	/* A file on another device than its directory is a mount point, which rename() refuses. */
	if (fd < 0 || fstat(fd, &new) < 0 || new.st_dev != old->st_dev ||
	    fchown(fd, old->st_uid, old->st_gid) < 0 || fchmod(fd, old->st_mode & 0777) < 0) {
		op_draft_deinit(&output->draft);
		return -1;
	}
	return op_take_fd(&fd);
}

/* Returns the descriptor to write to, or -1 with errno set. */
static int open_file(struct op_output *output)
{
	struct stat old;

	if (lstat(output->path, &old) < 0 && errno == ENOENT) {
		output->route = OP_OUTPUT_BY_DRAFT;
		return op_draft_create(&output->draft, output->path);
	}
	/* This checks the permission to write, and creates the target of a dangling link. */
	OP_AUTO_CLOSE int fd = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);

	if (fd < 0 || fstat(fd, &old) < 0)
		return -1;
	if (!S_ISREG(old.st_mode))
		return op_take_fd(&fd);
	int draft = is_replaceable(output->path, &old) ? begin_replacement(output, &old) : -1;

	output->route = draft >= 0 ? OP_OUTPUT_BY_DRAFT : OP_OUTPUT_IN_PLACE;
	return draft >= 0 ? draft : op_take_fd(&fd);
}

int op_output_open(const char *path, struct op_error *err, struct op_output *ret)
{
	*ret = (struct op_output){ .fd = STDOUT_FILENO };
	signal(SIGPIPE, SIG_IGN);
	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return 0;
	signal(SIGXFSZ, SIG_IGN);
	ret->path = path;
	ret->fd = open_file(ret);
	if (ret->fd >= 0)
		return 0;
	int result = fail_to_open(path, err);

	op_output_abandon(ret);
	return result;
}

void op_output_abandon(struct op_output *output)
{
	op_buffer_deinit(&output->text);
	if (output->path)
		op_close_at(&output->fd);
	if (output->route == OP_OUTPUT_BY_DRAFT)
		op_draft_deinit(&output->draft);
	output->route = OP_OUTPUT_DIRECT;
}

static void write_out(struct op_output *output)
{
	struct stat status;

	if (fstat(output->fd, &status) < 0 || !S_ISREG(status.st_mode))
		op_end_status();
	if (output->text.failed)
		output->failure = ENOMEM;
	if (!output->failure && op_write_all(output->fd, output->text.data, output->text.len) < 0)
		output->failure = errno;
	output->text.len = 0;
}

static void publish_draft(struct op_output *output)
{
	write_out(output);
	/* Some file systems tell of a full disk only when the data is synced. */
	if (!output->failure &&
	    (fsync(output->fd) < 0 || op_draft_publish(&output->draft, output->fd) < 0))
		output->failure = errno;
	op_draft_deinit(&output->draft);
}

/* The whole text has been held back, so that its room can be claimed before a byte is changed. */
static void overwrite(struct op_output *output)
{
	const off_t size = (off_t)output->text.len;

	if (size && fallocate(output->fd, FALLOC_FL_KEEP_SIZE, 0, size) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		output->failure = errno;
	write_out(output);
	if (!output->failure && ftruncate(output->fd, size) < 0)
		output->failure = errno;
}

bool op_output_continue(struct op_output *output)
{
	if (output->text.len >= PIECE_SIZE && output->route != OP_OUTPUT_IN_PLACE)
		write_out(output);
	return !output->failure && !output->text.failed;
}

bool op_output_flush(struct op_output *output)
{
	if (output->route == OP_OUTPUT_BY_DRAFT)
		publish_draft(output);
	else if (output->route == OP_OUTPUT_IN_PLACE)
		overwrite(output);
	else
		write_out(output);
	output->route = OP_OUTPUT_DIRECT;
	return !output->failure;
}

int op_output_close(struct op_output *output, struct op_error *err)
{
	op_output_flush(output);
	if (output->path && close(op_take_fd(&output->fd)) < 0 && !output->failure)
		output->failure = errno;
	op_output_abandon(output);
	if (!output->failure || output->failure == EPIPE)
		return 0;
	errno = output->failure;
	return op_fail_errno(err, "cannot write %s", output->path ? output->path : "the output");
}
