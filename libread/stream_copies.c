// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/stream_copies.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

void op_stream_copies_deinit(struct op_stream_copies *copies)
{
	for (size_t i = 0; i < op_dict_len(&copies->files); i++)
		op_close_at(op_dict_at(&copies->files, i));
	op_dict_deinit(&copies->files);
}

static int make_copy(const char *path, const char *name, struct op_error *err)
{
	OP_AUTO_CLOSE int from = path ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY) :
					fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	uint8_t piece[65536];

	if (from < 0)
		return op_fail_errno(err, "cannot open %s", name);
	if (isatty(from))
		return op_hint(err, op_fail(err, EINVAL, "cannot read %s: it is a terminal", name),
			       "Name a file, or pipe one in.");
	OP_AUTO_CLOSE int copy = op_open_scratch();

	for (ssize_t len = 1; copy >= 0 && len;) {
		len = read(from, piece, sizeof(piece));
		if (len < 0 && errno != EINTR)
			return op_fail_errno(err, "cannot read %s", name);
		if (len > 0 && op_write_all(copy, piece, (size_t)len) < 0)
			op_close_at(&copy);
	}
	if (copy < 0)
		return op_hint(err, op_fail_errno(err, "cannot keep a copy of %s", name),
			       "Set TMPDIR to a directory with room for it.");
	return op_take_fd(&copy);
}

int op_stream_copy(struct op_stream_copies *copies, const char *path, const char *name,
		   struct op_error *err)
{
	struct stat status;

	if (!copies)
		return make_copy(path, name, err);
	/* Opening a named pipe again would wait for another writer. */
	if ((path ? stat(path, &status) : fstat(STDIN_FILENO, &status)) < 0)
		return op_fail_errno(err, "cannot read %s", name);
	const uint64_t stream[] = { status.st_dev, status.st_ino };
	int *kept = op_dict_find(&copies->files, stream, sizeof(stream));

	if (!kept) {
		OP_AUTO_CLOSE int copy = make_copy(path, name, err);

		OP_TRY(copy);
		copies->files.value_size = sizeof(int);
		kept = op_dict_add(&copies->files, stream, sizeof(stream), NULL);
		if (!kept)
			return op_fail_memory(err);
		*kept = op_take_fd(&copy);
	}
	int own = fcntl(*kept, F_DUPFD_CLOEXEC, 0);

	return own < 0 ? op_fail_errno(err, "cannot read %s", name) : own;
}
