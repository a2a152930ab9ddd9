// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a session by name, with advice if it does not exist. session.h declares these functions. */
#include <fcntl.h>
#include <stdio.h>

#include "libformat/session/session.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/directory.h"
#include "libutil/text.h"

bool op_session_is_path(const char *session)
{
	return *session == '.' || *session == '/';
}

char *op_session_path(const char *session_dir, const char *session)
{
	const char *slash = op_has_suffix(session_dir, "/") ? "" : "/";
	char *path;

	if (op_session_is_path(session))
		return strdup(session);
	return asprintf(&path, "%s%ssamples/%s", session_dir, slash, session) < 0 ? NULL : path;
}

static bool is_session_name(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static void list_sessions(const char *session_dir, struct op_buffer *list)
{
	OP_AUTO_CLOSE int dir = open(session_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	OP_AUTO(op_file_names_deinit) struct op_file_names sessions = { 0 };

	if (dir < 0 || op_list_directory(dir, "samples", is_session_name, &sessions) < 0)
		return;
	for (size_t i = 0; i < sessions.names.len; i++)
		op_buffer_printf(list, "%s%s", i ? ", " : "", sessions.names.items[i]);
}

static int fail_absent(const char *session_dir, const char *path, bool can_choose,
		       struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer others = { 0 };
	int result = op_fail(err, ENOENT, "no samples: there is no session at %s", path);

	list_sessions(session_dir, &others);
	if (others.len && !can_choose)
		return op_hint(err, result,
			       "Name one by its path, %s%ssamples/NAME. These exist: %s.",
			       session_dir, op_has_suffix(session_dir, "/") ? "" : "/",
			       op_buffer_text(&others));
	if (others.len)
		return op_hint(err, result, "Choose one with session:NAME. These exist: %s.",
			       op_buffer_text(&others));
	return op_hint(err, result,
		       "Record one with operf or opcontrol --start, or give --session-dir.");
}

int op_session_open_named(op_session_opener *opener, const char *session_dir, const char *name,
			  const struct op_notices *notices, struct op_error *err, op_inputs *inputs)
{
	OP_AUTO_FREE char *path = op_session_path(session_dir, name ?: OP_CURRENT_SESSION);
	struct op_input *input = NULL;

	if (!path)
		return op_fail_memory(err);
	int result = opener(path, notices, err, &input);

	if (result == -ENOENT)
		return fail_absent(session_dir, path, name != NULL, err);
	if (result == -ENODATA)
		return op_hint(
			err, op_fail(err, ENODATA, "no samples: the session %s is empty", path),
			"Nothing has been written to it yet. Record with operf or opcontrol --start.");
	return result < 0 ? result : op_inputs_add(inputs, input, err);
}
