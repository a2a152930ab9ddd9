// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes an archive as one file or as a stream. destination.h declares the entry point. */
#include <fcntl.h>
#include <sys/stat.h>

#include "libcli/draft.h"
#include "libformat/archive/archive.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"
#include "oparchive/destination.h"
#include "oparchive/interrupt.h"

struct file_destination {
	struct destination base;
	struct op_archive_writer writer;
	int fd;
	struct op_draft draft; /* none for a stream */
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

static int finish(struct destination *to, struct op_error *err, uint64_t *size)
{
	struct file_destination *file = file_of(to);

	OP_TRY(op_archive_finish(&file->writer, err));
	*size = file->writer.size;
	if (file->draft.dir < 0)
		return 0;
	if (fsync(file->fd) < 0)
		return op_fail_errno(err, "cannot write %s", to->name);
	OP_TRY(check_interrupts(err));
	if (op_draft_publish(&file->draft, file->fd) < 0)
		return op_fail_errno(err, "cannot create %s", to->name);
	return 0;
}

static void close_file(struct destination *to)
{
	struct file_destination *file = file_of(to);

	op_draft_deinit(&file->draft);
	op_archive_writer_deinit(&file->writer);
	op_close_at(&file->fd);
	free(file);
}

static int create_draft(struct file_destination *file, const char *path)
{
	defer_interrupts();
	return op_draft_create(&file->draft, path);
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
	file->draft = OP_NO_DRAFT;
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
