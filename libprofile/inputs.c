// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/inputs.h"

#include <dirent.h>
#include <fcntl.h>

#include "libprofile/legacy.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"

static int is_session_name(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static void list_sessions(const char *session_dir, struct op_buffer *list)
{
	OP_AUTO_CLOSE int dir = open(session_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	OP_AUTO_FREE struct dirent **entries = NULL;
	int count = dir < 0 ? 0 : scandirat(dir, "samples", &entries, is_session_name, alphasort);

	for (int i = 0; i < count; i++) {
		op_buffer_printf(list, "%s%s", i ? ", " : "", entries[i]->d_name);
		free(entries[i]);
	}
}

static int fail_absent(const char *session_dir, const char *path, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer others = { 0 };
	int result = op_fail(err, ENOENT, "no samples: there is no session at %s", path);

	list_sessions(session_dir, &others);
	if (others.len)
		return op_hint(err, result, "Choose one with session:NAME. These exist: %s.",
			       op_buffer_text(&others));
	return op_hint(err, result,
		       "Record one with operf or opcontrol --start, or give --session-dir.");
}

static int open_session(const char *session_dir, const char *name, const struct op_notices *notices,
			struct op_error *err, struct op_input **ret)
{
	OP_AUTO_FREE char *path = op_spec_session_path(session_dir, name);

	if (!path)
		return op_fail_memory(err);
	int result = op_any_session_open(path, notices, err, ret);

	if (result == -ENOENT)
		return fail_absent(session_dir, path, err);
	if (result == -ENODATA)
		return op_hint(
			err, op_fail(err, ENODATA, "no samples: the session %s is empty", path),
			"If the profiler is running, run opcontrol --dump; else record with operf or opcontrol --start.");
	return result;
}

int op_inputs_open(const struct op_spec *spec, struct op_open_options options, struct op_error *err,
		   op_inputs *inputs)
{
	options.sessions = &spec->sessions;
	for (size_t i = 0; i < spec->archives.len; i++)
		OP_TRY(op_inputs_open_path(spec->archives.items[i], &options, err, inputs));
	for (size_t i = 0; !spec->archives.len && i < spec->sessions.len; i++) {
		struct op_input *input = NULL;

		OP_TRY(open_session(options.session_dir, spec->sessions.items[i], options.notices,
				    err, &input));
		OP_TRY(op_inputs_add(inputs, input, err));
	}
	return 0;
}
