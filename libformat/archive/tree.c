// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/archive/tree.h"

#include <fcntl.h>
#include <limits.h>

#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libutil/cleanup.h"

#define DEBUG_SUFFIX ".debug"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

struct op_packed_name op_packed_name(const struct op_packed_key *key)
{
	struct op_packed_name name;

	snprintf(name.text, sizeof(name.text), "%s%s", op_id_text(&key->image).text,
		 key->role == OP_PACKED_DEBUG_FILE ? DEBUG_SUFFIX : "");
	/* Replace the colon, which FAT, as on a memory stick, does not allow in names. */
	if (name.text[1] == ':')
		name.text[1] = '-';
	return name;
}

bool op_parse_packed_name(const char *text, struct op_packed_key *ret)
{
	bool debug = op_has_suffix(text, DEBUG_SUFFIX);
	size_t len = strlen(text) - (debug ? strlen(DEBUG_SUFFIX) : 0);
	struct op_id_text id = { 0 };

	if (len >= sizeof(id.text))
		return false;
	memcpy(id.text, text, len);
	if (id.text[1] == '-')
		id.text[1] = ':';
	ret->role = debug ? OP_PACKED_DEBUG_FILE : OP_PACKED_BINARY;
	return op_id_parse(id.text, &ret->image);
}

/*
 * Where a tree keeps its opsample sessions, how many it has, and the name of the last one listed.
 */
struct layout {
	const char *session_dir; /* relative to the root */
	int samples;
	size_t count;
	char latest[NAME_MAX + 1];
};

static int count_session(const char *name, void *context, OP_UNUSED struct op_error *err)
{
	struct layout *layout = context;
	char journal[NAME_MAX + sizeof("/" OP_JOURNAL_NAME)];

	snprintf(journal, sizeof(journal), "%s/" OP_JOURNAL_NAME, name);
	if (name[0] != '.' && faccessat(layout->samples, journal, F_OK, 0) == 0) {
		layout->count++;
		snprintf(layout->latest, sizeof(layout->latest), "%s", name);
	}
	return 0;
}

static struct layout find_layout(int dir)
{
	struct layout layout = { .session_dir = "/" OP_TREE_SESSION_DIR };

	layout.samples = openat(dir, OP_TREE_SESSION_DIR "/samples", DIRECTORY_FLAGS);
	if (layout.samples < 0) {
		layout.session_dir = "";
		layout.samples = openat(dir, "samples", DIRECTORY_FLAGS);
	}
	if (layout.samples >= 0)
		op_each_name(layout.samples, "", count_session, &layout, NULL);
	op_close_at(&layout.samples);
	return layout;
}

bool op_is_lone_session(int dir)
{
	struct op_listing listing;

	return op_list_session(dir, "", NULL, &listing) == 0 &&
	       (listing.has_journal || listing.has_legacy_data);
}

bool op_is_marked_tree(int dir)
{
	return faccessat(dir, OP_TREE_SESSION_DIR "/" OP_TREE_MARK, F_OK, 0) == 0;
}

bool op_is_system_root(int dir)
{
	return !op_is_marked_tree(dir) && faccessat(dir, OP_TREE_SESSION_DIR, F_OK, 0) == 0;
}

bool op_is_inside_of_tree(const char *name, int dir)
{
	return !strcmp(name, "oprofile") && faccessat(dir, OP_TREE_MARK, F_OK, 0) == 0;
}

bool op_has_explicit_session(const op_strings *sessions)
{
	return sessions &&
	       (sessions->len != 1 || strcmp(sessions->items[0], OP_CURRENT_SESSION) != 0);
}

bool op_is_archive_tree(int dir)
{
	return find_layout(dir).count > 0;
}

struct binary_listing {
	struct op_packed_files *packed;
	const char *session_dir;
};

static int list_binary(const char *name, void *context, struct op_error *err)
{
	const struct binary_listing *listing = context;
	OP_AUTO(op_buffer_deinit) struct op_buffer path = { 0 };
	struct op_packed_key key;

	if (!op_parse_packed_name(name, &key))
		return 0;
	op_buffer_printf(&path, "%s/" OP_TREE_BINARIES "/%s", listing->session_dir, name);

	struct op_packed_place place = { .path = op_buffer_text(&path), .fd = -1 };

	return path.failed ? op_fail_memory(err) :
			     op_packed_files_add(listing->packed, &key, &place, err);
}

int op_list_packed_binaries(const char *session_dir, struct op_packed_files *packed,
			    struct op_error *err)
{
	struct binary_listing listing = { packed, session_dir };
	OP_AUTO_CLOSE int parent = open(session_dir, DIRECTORY_FLAGS);
	OP_AUTO_CLOSE int dir = parent < 0 ? -1 : openat(parent, OP_TREE_BINARIES, DIRECTORY_FLAGS);

	if (dir < 0)
		return errno == ENOENT ?
			       0 :
			       op_fail_errno(err, "cannot open %s/" OP_TREE_BINARIES, session_dir);
	return op_each_name(dir, session_dir, list_binary, &listing, err);
}

int op_archive_tree_open(const char *path, const op_strings *sessions,
			 const struct op_notices *notices, struct op_packed_files *packed,
			 struct op_error *err, op_inputs *inputs)
{
	OP_AUTO_CLOSE int dir = open(path, DIRECTORY_FLAGS);
	OP_AUTO(op_buffer_deinit) struct op_buffer place = { 0 };

	if (dir < 0)
		return op_fail_errno(err, "cannot open %s", path);
	struct layout layout = find_layout(dir);

	op_buffer_printf(&place, "%s%s", path, layout.session_dir);

	const char *session_dir = op_buffer_text(&place);
	size_t count = sessions ? sessions->len : 1;

	if (place.failed)
		return op_fail_memory(err);
	for (size_t i = 0; i < count; i++) {
		const char *name = sessions ? sessions->items[i] : NULL;

		if (*layout.session_dir && layout.count == 1 &&
		    (!name || !strcmp(name, OP_CURRENT_SESSION)))
			name = layout.latest;
		OP_TRY(op_session_open_named(op_session_open, session_dir, name, notices, err,
					     inputs));
	}
	return packed ? op_list_packed_binaries(session_dir, packed, err) : 0;
}

int op_archive_tree_open_last(const char *path, const op_strings *sessions,
			      const struct op_notices *notices, struct op_packed_files *packed,
			      size_t len_before, struct op_error *err, op_inputs *inputs)
{
	const bool has_others = inputs->len > len_before;
	int result = op_archive_tree_open(path, sessions, notices, packed, err, inputs);

	return has_others && (result == -ENOENT || result == -ENODATA) ? 0 : result;
}

int op_open_sessions_at_root(const char *path, const op_strings *sessions,
			     const struct op_notices *notices, struct op_error *err,
			     op_inputs *inputs)
{
	for (size_t i = 0; i < (sessions ? sessions->len : 1); i++) {
		const char *name = sessions ? sessions->items[i] : OP_CURRENT_SESSION;
		char journal[PATH_MAX];

		snprintf(journal, sizeof(journal), "%s/samples/%s/" OP_JOURNAL_NAME, path, name);
		if (access(journal, F_OK) < 0)
			continue;
		int result =
			op_session_open_named(op_session_open, path, name, notices, err, inputs);

		if (result < 0 && result != -ENODATA)
			return result;
	}
	return 0;
}
