// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/save.h"

#include <sys/stat.h>

#include "libcli/draft.h"
#include "libcontrol/safe_path.h"
#include "libformat/archive/archive.h"
#include "libformat/spec/extract.h"
#include "libutil/cleanup.h"

/* Returns the descriptor of the draft. */
static int create_draft(struct op_draft *draft, const char *path, struct op_error *err)
{
	struct stat status;

	if (lstat(path, &status) == 0)
		return op_hint(err, op_fail(err, EEXIST, "%s exists already", path),
			       "Choose another name.");
	const int fd = op_draft_create(draft, path);

	if (fd < 0)
		return op_hint(err, op_fail_errno(err, "cannot write %s", path),
			       "Name a file in a directory that exists and that you may write to.");
	return fd;
}

int check_archive_path(const char *path, struct op_error *err)
{
	OP_AUTO(op_draft_deinit) struct op_draft draft = OP_NO_DRAFT;
	OP_AUTO_CLOSE int fd = create_draft(&draft, path, err);

	return OP_MIN(fd, 0);
}

/* Under sudo the file goes to the user who asked for it. FAT has no owners, and gives EPERM. */
static bool restrict_access(int fd)
{
	return (fchmod(fd, S_IRUSR | S_IWUSR) == 0 &&
		fchown(fd, op_sudo_id("SUDO_UID"), op_sudo_id("SUDO_GID")) == 0) ||
	       errno == EPERM;
}

int save_archive(struct op_input *input, const char *path, bool is_private, struct op_error *err)
{
	struct op_extraction extraction = { .inputs = &input, .input_count = 1 };
	OP_AUTO(op_draft_deinit) struct op_draft draft = OP_NO_DRAFT;
	OP_AUTO_CLOSE int fd = create_draft(&draft, path, err);

	OP_TRY(fd);
	if (is_private && !restrict_access(fd))
		return op_fail_errno(err, "cannot restrict who may read %s", path);
	OP_AUTO(op_archive_writer_deinit) struct op_archive_writer writer;

	op_archive_writer_init(&writer, fd, path);
	OP_TRY(op_extract(&extraction, &writer.sink, err));
	OP_TRY(op_archive_finish(&writer, err));
	if (fsync(fd) < 0 || op_draft_publish(&draft, fd) < 0)
		return op_fail_errno(err, "cannot write %s", path);
	return 0;
}
