// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding and checking the session directory that reports read. spec.h declares the functions. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libformat/archive/tree.h"
#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libformat/spec/spec.h"
#include "libutil/cleanup.h"

const char *op_default_session_dir(void)
{
	struct stat status;
	bool local = stat(OP_LOCAL_SESSION_DIR, &status) == 0 && S_ISDIR(status.st_mode);

	return local ? OP_LOCAL_SESSION_DIR : OP_SYSTEM_SESSION_DIR;
}

/* When the current session of @session_dir was last written; 0 if that cannot be told. */
static time_t last_written(const char *session_dir)
{
	char journal[PATH_MAX];
	struct stat status;

	snprintf(journal, sizeof(journal), "%s/samples/" OP_CURRENT_SESSION "/" OP_JOURNAL_NAME,
		 session_dir);
	return stat(journal, &status) == 0 ? status.st_mtime : 0;
}

void op_mention_hidden_session(const char *default_dir, const struct op_notices *notices)
{
	if (strcmp(default_dir, OP_SYSTEM_SESSION_DIR) != 0 &&
	    last_written(OP_SYSTEM_SESSION_DIR) > last_written(default_dir))
		op_notify(notices, "To read that, give --session-dir=" OP_SYSTEM_SESSION_DIR ".",
			  "opcontrol's profile is newer than the one in ./%s", default_dir);
}

static int check_session_dir(const char *path, struct op_error *err)
{
	OP_AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0 && errno == ENOTDIR)
		return op_hint(err,
			       op_fail(err, ENOTDIR, "--session-dir=%s is not a directory", path),
			       "If it is an archive, write archive:%s instead.", path);
	if (dir < 0 || faccessat(dir, "samples", F_OK, 0) == 0)
		return 0;
	if (op_is_lone_session(dir))
		return op_hint(
			err, op_fail(err, EINVAL, "--session-dir=%s is a single session", path),
			"Give the directory that holds samples/, or write session:%s%s instead.",
			op_session_is_path(path) ? "" : "./", path);
	if (faccessat(dir, OP_CURRENT_SESSION, F_OK, 0) == 0 &&
	    faccessat(dir, "../samples/" OP_CURRENT_SESSION, F_OK, 0) == 0)
		return op_hint(err,
			       op_fail(err, EINVAL, "--session-dir=%s is one level too deep", path),
			       "Give the directory that holds samples/.");
	if (faccessat(dir, OP_TREE_SESSION_DIR "/samples", F_OK, 0) == 0)
		return op_hint(err,
			       op_fail(err, EINVAL, "--session-dir=%s is an archive's tree", path),
			       "Write archive:%s instead.", path);
	return 0;
}

int op_spec_check_session_dir(const struct op_spec *spec, const char *path, struct op_error *err)
{
	for (size_t i = 0; !spec->archives.len && !spec->fleets.len && i < spec->sessions.len;
	     i++) {
		if (!op_session_is_path(spec->sessions.items[i]))
			return check_session_dir(path, err);
	}
	return 0;
}
