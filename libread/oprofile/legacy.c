// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/oprofile/legacy.h"

#include <fcntl.h>

#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libimage/symbols/names.h"
#include "libread/oprofile/session.h"

static int open_directory(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool op_legacy_is_session(const char *path)
{
	OP_AUTO_CLOSE int dir = open_directory(path);
	struct op_listing listing;

	return dir >= 0 && op_list_session(dir, path, NULL, &listing) == 0 &&
	       listing.has_legacy_data;
}

static struct op_legacy_session *session_of(struct op_input *input)
{
	return OP_CONTAINER_OF(input, struct op_legacy_session, input);
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	OP_TRY(op_sink_put(sink, run, &session_of(input)->run, err));
	return op_sink_put(sink, window, &session_of(input)->window, err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return op_legacy_emit(session_of(input), sink, err);
}

static void close_session(struct op_input *input)
{
	struct op_legacy_session *session = session_of(input);

	for (size_t i = 0; i < session->parts.len; i++)
		op_key_counts_deinit(&session->parts.items[i].counts);
	for (size_t i = 0; i < op_dict_len(&session->jit_objects); i++)
		op_name_list_deinit(op_dict_at(&session->jit_objects, i));
	op_array_deinit(&session->parts);
	op_dict_deinit(&session->jit_objects);
	op_dict_deinit(&session->images);
	op_array_deinit(&session->events);
	op_array_deinit(&session->counters);
	op_buffer_deinit(&session->key);
	op_arena_deinit(&session->arena);
	free(session);
}

static int load(struct op_legacy_session *session, const char *path, struct op_error *err)
{
	OP_AUTO_CLOSE int dir = open_directory(path);

	if (dir < 0)
		return op_fail_errno(err, "cannot open %s", path);
	session->input.name = op_arena_strdup(&session->arena, path);
	if (!session->input.name)
		return op_fail_memory(err);
	OP_TRY(op_legacy_scan(session, dir, err));
	if (!session->parts.len)
		return op_fail(err, ENODATA, "no samples: the session %s is empty", path);
	OP_TRY(op_legacy_identify(session, err));
	return op_legacy_account(session, dir, err);
}

int op_legacy_open(const char *path, const struct op_notices *notices, struct op_error *err,
		   struct op_input **ret)
{
	struct op_legacy_session *session = malloc(sizeof(*session));

	if (!session)
		return op_fail_memory(err);
	*session = (struct op_legacy_session){
		.input = { .read_index = read_index,
			   .read_data = read_data,
			   .close = close_session },
		.notices = notices,
		.jit_objects = { .value_size = sizeof(struct op_name_list) },
		.images = { .value_size = sizeof(struct op_legacy_image) },
	};
	int result = load(session, path, err);

	if (result < 0)
		close_session(&session->input);
	else
		*ret = &session->input;
	return result;
}

int op_any_session_open(const char *path, const struct op_notices *notices, struct op_error *err,
			struct op_input **ret)
{
	return (op_legacy_is_session(path) ? op_legacy_open : op_session_open)(path, notices, err,
									       ret);
}
