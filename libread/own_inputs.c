// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/own_inputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/archive/archive.h"
#include "libformat/archive/tree.h"
#include "libformat/session/session.h"
#include "libutil/directory.h"
#include "libutil/file.h"

enum { TOP_LEVEL_ONLY = -1 }; /* a depth for search(): enter no sub-directory */
enum { STOP_SEARCH = 1 }; /* a result of search() that is no error */

static struct op_packed_files *packed_files(const struct op_open_options *options)
{
	return options->finder ? op_finder_packed_files(options->finder) : NULL;
}

void op_offer_kept_binaries(const struct op_spec *spec, const char *session_dir,
			    struct op_finder *finder)
{
	for (size_t i = 0; finder && !spec->archives.len && i < spec->sessions.len; i++) {
		const char *session = spec->sessions.items[i];
		OP_AUTO(op_buffer_deinit) struct op_buffer directory = { 0 };

		/* A session's path is SESSION_DIR/samples/NAME. */
		if (op_session_is_path(session))
			op_buffer_printf(&directory, "%s/../..", session);
		else
			op_buffer_printf(&directory, "%s", session_dir);
		op_list_packed_binaries(op_buffer_text(&directory), op_finder_packed_files(finder),
					NULL);
	}
}

/*
 * The suffix counts too, so that an archive with a damaged header is reported as a damaged archive
 * and not as an unknown kind of file.
 */
static bool is_archive(const struct op_candidate *candidate)
{
	return !candidate->is_directory && (op_is_archive(candidate->head, candidate->head_len) ||
					    op_has_suffix(candidate->path, OP_ARCHIVE_SUFFIX));
}

static int open_archive(const struct op_candidate *candidate, struct op_error *err,
			op_inputs *inputs)
{
	struct op_input *input;

	OP_TRY(op_archive_open(candidate->fd, candidate->path, candidate->is_copy,
			       packed_files(candidate->options), err, &input));
	return op_inputs_add(inputs, input, err);
}

static bool is_session(const struct op_candidate *candidate)
{
	struct stat status;

	return candidate->is_directory && fstatat(candidate->fd, "journal", &status, 0) == 0 &&
	       S_ISREG(status.st_mode);
}

static int open_session(const struct op_candidate *candidate, struct op_error *err,
			op_inputs *inputs)
{
	struct op_input *input;

	OP_TRY(op_session_open(candidate->path, candidate->options->notices, err, &input));
	return op_inputs_add(inputs, input, err);
}

static bool is_tree(const struct op_candidate *candidate)
{
	return candidate->is_directory && op_is_archive_tree(candidate->fd);
}

static int open_sessions(const struct op_candidate *candidate, struct op_error *err,
			 op_inputs *inputs)
{
	const struct op_open_options *options = candidate->options;

	return op_archive_tree_open(candidate->path, options->sessions, options->notices,
				    packed_files(options), err, inputs);
}

static int open_sessions_at_root(const struct op_candidate *directory, struct op_error *err,
				 op_inputs *inputs)
{
	return op_open_sessions_at_root(directory->path, directory->options->sessions,
					directory->options->notices, err, inputs);
}

/* Hidden files are skipped, because rsync and oparchive use such names for unfinished files. */
static bool is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/*
 * Append the archives and trees in @directory, which lies @depth levels below the path that the
 * user gave. If @inputs is NULL, open nothing and only warn that the first one is left out.
 */
static int search(const struct op_candidate *directory, int depth, struct op_error *err,
		  op_inputs *inputs);

/*
 * Is @dir where a tree keeps its sessions? The search skips such a directory: it holds no archives,
 * and may hold sessions that the user cannot enter.
 */
static bool is_for_sessions(int parent, const char *name, int dir)
{
	return (!strcmp(name, "samples") && op_is_archive_tree(parent) &&
		faccessat(parent, OP_TREE_SESSION_DIR, F_OK, 0) < 0) ||
	       op_is_inside_of_tree(name, dir);
}

static int warn_left_out(const struct op_candidate *directory, const char *name)
{
	op_notify(directory->options->notices,
		  "Name them too, or import the directory with opimport first.",
		  "the archives and session directories inside %s are left out, such as %s",
		  directory->path, name);
	return STOP_SEARCH;
}

/* NOLINTNEXTLINE(misc-no-recursion): OP_MAX_SEARCH_DEPTH bounds it */
static int search_entry(const struct op_candidate *directory, const char *name, int depth,
			struct op_error *err, op_inputs *inputs)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer path = { 0 };
	bool archive = op_has_suffix(name, OP_ARCHIVE_SUFFIX);

	if (!archive && depth == TOP_LEVEL_ONLY)
		return 0;
	op_buffer_printf(&path, "%s%s%s", directory->path,
			 op_has_suffix(directory->path, "/") ? "" : "/", name);

	struct op_candidate entry = { .path = op_buffer_text(&path),
				      .options = directory->options };

	if (path.failed)
		return op_fail_memory(err);
	OP_AUTO_CLOSE int fd = archive ? op_open_regular(directory->fd, name, 0) :
					 openat(directory->fd, name,
						O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 && !archive &&
	    (errno == ENOTDIR || errno == ELOOP || errno == ENOENT || !strcmp(name, "lost+found")))
		return 0;
	if (fd < 0)
		return op_fail_errno(err, "cannot open %s", entry.path);
	entry.fd = fd;
	entry.is_directory = !archive;
	if (archive)
		return inputs ? open_archive(&entry, err, inputs) : warn_left_out(directory, name);
	if (is_for_sessions(directory->fd, name, fd))
		return 0;
	if (!inputs && op_is_archive_tree(fd))
		return warn_left_out(directory, name);
	if (inputs && is_session(&entry))
		op_notify(entry.options->notices, "Name it too.", "the session %s is left out",
			  entry.path);
	if (inputs)
		OP_TRY(open_sessions_at_root(&entry, err, inputs));
	if (inputs && op_is_marked_tree(fd)) {
		OP_TRY(open_sessions(&entry, err, inputs));
		/*
		 * Near the depth limit, do not descend into the tree: its own var/lib would exceed
		 * the limit.
		 */
		if (depth + 2 >= OP_MAX_SEARCH_DEPTH)
			return search(&entry, TOP_LEVEL_ONLY, err, inputs);
	}
	if (depth == OP_MAX_SEARCH_DEPTH)
		return op_hint(
			err, op_fail(err, ELOOP, "cannot search %s: it lies too deep", entry.path),
			"Name a directory that is nearer to the archives.");
	return search(&entry, depth + 1, err, inputs);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int search(const struct op_candidate *directory, int depth, struct op_error *err,
		  op_inputs *inputs)
{
	OP_AUTO(op_file_names_deinit) struct op_file_names entries = { 0 };
	int result = 0;

	if (op_list_directory(directory->fd, ".", is_visible, &entries) < 0)
		return op_fail_errno(err, "cannot list %s", directory->path);
	for (size_t i = 0; !result && i < entries.names.len; i++)
		result = search_entry(directory, entries.names.items[i], depth, err, inputs);
	return result;
}

int op_open_archives_in(const struct op_candidate *directory, struct op_error *err,
			op_inputs *inputs)
{
	return op_has_explicit_session(directory->options->sessions) ?
		       0 :
		       search(directory, TOP_LEVEL_ONLY, err, inputs);
}

static int open_rest_of_tree(const struct op_candidate *tree, struct op_error *err,
			     op_inputs *inputs)
{
	const int depth = op_is_system_root(tree->fd) ? TOP_LEVEL_ONLY : 0;

	if (op_is_marked_tree(tree->fd))
		OP_TRY(open_sessions_at_root(tree, err, inputs));
	if (!tree->options->leave_out_nested)
		return search(tree, depth, err, inputs);
	/* This search only gives a warning, so a directory that it cannot read is no error. */
	search(tree, depth, err, NULL);
	return 0;
}

static int open_tree(const struct op_candidate *candidate, struct op_error *err, op_inputs *inputs)
{
	const struct op_open_options *options = candidate->options;
	const size_t before = inputs->len;

	if (!op_has_explicit_session(options->sessions))
		OP_TRY(open_rest_of_tree(candidate, err, inputs));
	return op_archive_tree_open_last(candidate->path, options->sessions, options->notices,
					 packed_files(options), before, err, inputs);
}

static bool is_directory(const struct op_candidate *candidate)
{
	return candidate->is_directory;
}

static int open_directory(const struct op_candidate *candidate, struct op_error *err,
			  op_inputs *inputs)
{
	size_t before = inputs->len;

	OP_TRY(search(candidate, 0, err, inputs));
	if (inputs->len > before)
		return 0;
	return op_hint(err,
		       op_fail(err, ENODATA, "no samples: %s holds no archive and no session",
			       candidate->path),
		       "In a directory, an archive's name must end in " OP_ARCHIVE_SUFFIX ".");
}

const struct op_input_kind op_archive_kind = { "an archive", is_archive, open_archive };
const struct op_input_kind op_session_kind = { "a session", is_session, open_session };
const struct op_input_kind op_tree_kind = { "a tree from oparchive", is_tree, open_tree };
const struct op_input_kind op_archive_directory_kind = { "a directory of archives", is_directory,
							 open_directory };

bool op_open_recent_part(const struct op_spec *spec, const struct op_open_options *options,
			 op_inputs *inputs)
{
	if (spec->span.since == INT64_MIN || spec->archives.len || spec->sessions.len != 1)
		return false;
	OP_AUTO_FREE char *path = op_session_path(options->session_dir, spec->sessions.items[0]);
	struct op_input *input =
		path ? op_session_open_recent(path, spec->span, options->notices) : NULL;

	return input && op_inputs_add(inputs, input, NULL) == 0;
}
