// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes an archive as one file or as a stream. destination.h declares the entry point. */
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "libformat/archive/archive.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"
#include "oparchive/destination.h"
#include "oparchive/interrupt.h"

struct file_destination {
	struct destination base;
	struct op_archive_writer writer;
	int fd;
	int dir; /* -1 for a stream */
	char *path; /* with its links resolved */
	char draft[64]; /* the file's temporary name in `dir` */
	bool has_draft;
};

static struct file_destination *file_of(struct destination *to)
{
	return OP_CONTAINER_OF(to, struct file_destination, base);
}

static int pack(struct destination *to, const struct op_packed_key *key, int fd, const char *path,
		struct op_error *err)
{
	return op_archive_pack(&file_of(to)->writer, key, fd, path, err);
}

/*
 * linkat() cannot replace an existing file, so an O_TMPFILE file first gets the temporary name and
 * is then renamed.
 */
static int name_draft(struct file_destination *file)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", file->fd);
	if (!file->has_draft)
		file->has_draft =
			linkat(AT_FDCWD, link, file->dir, file->draft, AT_SYMLINK_FOLLOW) == 0;
	return file->has_draft ? 0 : -1;
}

static int finish(struct destination *to, struct op_error *err, uint64_t *size)
{
	struct file_destination *file = file_of(to);

	OP_TRY(op_archive_finish(&file->writer, err));
	*size = file->writer.size;
	if (file->dir < 0)
		return 0;
	if (fsync(file->fd) < 0)
		return op_fail_errno(err, "cannot write %s", to->name);
	OP_TRY(check_interrupts(err));
	if (name_draft(file) < 0 ||
	    renameat(file->dir, file->draft, file->dir, op_base_name(file->path)) < 0)
		return op_fail_errno(err, "cannot create %s", to->name);
	file->has_draft = false;
	/* Some file systems cannot sync a directory, and the archive is whole either way. */
	fsync(file->dir);
	return 0;
}

static void close_file(struct destination *to)
{
	struct file_destination *file = file_of(to);

	if (file->has_draft)
		unlinkat(file->dir, file->draft, 0);
	op_archive_writer_deinit(&file->writer);
	op_close_at(&file->fd);
	op_close_at(&file->dir);
	free(file->path);
	free(file);
}

/*
 * Create the file to write to. O_TMPFILE is preferred, because such a file vanishes even after
 * SIGKILL. Returns a descriptor, or -1 with errno set.
 */
static int create_draft(struct file_destination *file, const char *path)
{
	char directory[PATH_MAX];

	file->path = realpath(path, NULL) ?: strdup(path);
	if (!file->path)
		return -1;
	snprintf(directory, sizeof(directory), "%.*s.",
		 (int)(op_base_name(file->path) - file->path), file->path);
	snprintf(file->draft, sizeof(file->draft), ".oparchive.%ld.%lld", (long)getpid(),
		 (long long)time(NULL));
	file->dir = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file->dir < 0)
		return -1;
	/*
	 * fsync() needs a readable descriptor. A write-only directory allows only O_PATH, so keep
	 * that one if this open fails.
	 */
	int readable = openat(file->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (readable >= 0) {
		close(file->dir);
		file->dir = readable;
	}
	defer_interrupts();

	int fd = access("/proc/self/fd", F_OK) == 0 ?
			 openat(file->dir, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) :
			 -1;

	if (fd >= 0)
		return fd;
	fd = openat(file->dir, file->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	file->has_draft = fd >= 0;
	return fd;
}

int open_file_destination(const char *path, struct op_error *err, struct destination **ret)
{
	struct file_destination *file = calloc(1, sizeof(*file));
	bool to_stdout = !strcmp(path, "-");
	struct stat status;

	if (!file)
		return op_fail_memory(err);
	file->base = (struct destination){ to_stdout ? "standard output" : path, &file->writer.sink,
					   pack, finish, .close = close_file };
	file->dir = -1;
	*ret = &file->base;
	if (to_stdout)
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else
		file->fd = create_draft(file, path);
	if (file->fd < 0)
		return op_hint(err, op_fail_errno(err, "cannot write %s", file->base.name),
			       "Name a file in a directory that exists and that you may write to.");
	if (isatty(file->fd))
		return op_hint(
			err, op_fail(err, EINVAL, "will not write an archive to a terminal"),
			"Redirect it, as in oparchive -o - > device.opar; run ssh without -t.");
	op_archive_writer_init(&file->writer, file->fd, file->base.name);
	return 0;
}
