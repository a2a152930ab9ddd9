// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/oprofile/kinds.h"

#include <limits.h>
#include <stdio.h>

#include "libformat/session/session.h"
#include "libread/oprofile/file.h"
#include "libread/oprofile/legacy.h"
#include "libread/own_inputs.h"

/* The directory that holds the sessions of the path that is being opened. */
struct samples_dir {
	char path[PATH_MAX];
	bool has_binaries; /* the path is a tree from OProfile's oparchive */
};

struct image_list {
	struct op_sink sink;
	OP_ARRAY(struct op_id) ids;
};

static size_t session_count(const struct op_open_options *options)
{
	return options->sessions ? options->sessions->len : 1;
}

static const char *session_name(const struct op_open_options *options, size_t index)
{
	return options->sessions ? options->sessions->items[index] : OP_CURRENT_SESSION;
}

/*
 * A session name that is itself a path is used as it is. The tree then supplies only the binaries.
 */
static bool session_path(const struct samples_dir *samples_dir, const char *name,
			 char ret[PATH_MAX])
{
	if (name[0] == '.' || name[0] == '/')
		return snprintf(ret, PATH_MAX, "%s", name) < PATH_MAX;
	return snprintf(ret, PATH_MAX, "%s/%s", samples_dir->path, name) < PATH_MAX;
}

static bool try_samples_dir(const struct op_candidate *candidate, const char *inside,
			    const char *samples, struct samples_dir *samples_dir)
{
	const struct op_open_options *options = candidate->options;
	char path[PATH_MAX];

	samples_dir->has_binaries = *inside;
	if (snprintf(samples_dir->path, PATH_MAX, "%s%s%s%s", candidate->path,
		     *inside && *inside != '/' ? "/" : "", inside, samples) >= PATH_MAX)
		return false;
	for (size_t i = 0; i < session_count(options); i++) {
		if (session_path(samples_dir, session_name(options, i), path) &&
		    op_legacy_is_session(path))
			return true;
	}
	return false;
}

static bool find_samples_dir(const struct op_candidate *candidate, struct samples_dir *ret)
{
	const char *given = candidate->options->session_dir;

	return (given && try_samples_dir(candidate, given, "/samples", ret)) ||
	       try_samples_dir(candidate, OP_SYSTEM_SESSION_DIR, "/samples", ret) ||
	       try_samples_dir(candidate, "", "/samples", ret) ||
	       try_samples_dir(candidate, "", "", ret);
}

static bool matches(const struct op_candidate *candidate)
{
	struct samples_dir samples_dir;

	if (!candidate->is_directory)
		return candidate->head_len >= strlen(OP_LEGACY_MAGIC) &&
		       !memcmp(candidate->head, OP_LEGACY_MAGIC, strlen(OP_LEGACY_MAGIC));
	return op_legacy_is_session(candidate->path) || find_samples_dir(candidate, &samples_dir);
}

static int list_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct image_list *list = OP_CONTAINER_OF(sink, struct image_list, sink);

	return op_array_push(&list->ids, image->id) ? 0 : op_fail_memory(err);
}

static int offer_binaries(const struct op_candidate *tree, struct op_input *input,
			  struct op_error *err)
{
	struct image_list list = { .sink.image = list_image };
	int result = input->read_data(input, &list.sink, err);

	if (result == 0)
		result = op_finder_add_foreign_tree(tree->options->finder, tree->path,
						    list.ids.items, list.ids.len, err);
	op_array_deinit(&list.ids);
	return result;
}

static int open_session(const struct op_candidate *candidate, const char *path, bool has_binaries,
			struct op_error *err, op_inputs *inputs)
{
	struct op_input *input = NULL;

	OP_TRY(op_any_session_open(path, candidate->options->notices, err, &input));
	OP_TRY(op_inputs_add(inputs, input, err));
	if (has_binaries && candidate->options->finder && op_legacy_is_session(path))
		return offer_binaries(candidate, input, err);
	return 0;
}

static int open_legacy(const struct op_candidate *candidate, struct op_error *err,
		       op_inputs *inputs)
{
	struct samples_dir samples_dir;
	char path[PATH_MAX];

	if (!candidate->is_directory)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"cannot read %s by itself: it is one of the files of an OProfile session",
				candidate->path),
			"Name the whole session: the directory that holds {root} or {kern}.");
	if (op_legacy_is_session(candidate->path) || !find_samples_dir(candidate, &samples_dir))
		return open_session(candidate, candidate->path, false, err, inputs);
	for (size_t i = 0; i < session_count(candidate->options); i++) {
		const char *name = session_name(candidate->options, i);

		if (!session_path(&samples_dir, name, path))
			return op_fail(err, ENAMETOOLONG, "the session name %s is too long", name);
		OP_TRY(open_session(candidate, path, samples_dir.has_binaries, err, inputs));
	}
	return op_open_archives_in(candidate, err, inputs);
}

const struct op_input_kind op_legacy_kind = {
	.description = "a session, session directory or archive tree of OProfile's",
	.matches = matches,
	.open = open_legacy,
};
