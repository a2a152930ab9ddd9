// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads the files in an OProfile session's tree. No link is followed, so nothing outside the
 * session is read. session.h declares op_legacy_scan().
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/session/directory.h"
#include "libimage/symbols/jit_object.h"
#include "libimage/symbols/names.h"
#include "libread/oprofile/session.h"
#include "libutil/file.h"
#include "libutil/text.h"

/*
 * The limit is generous because a call-graph file's path contains three other paths. A limit is
 * needed because each level keeps two descriptors open.
 */
enum { MAX_DEPTH = 256 };

#define DAMAGED_FILE_HINT "Copy the file again, or move it out of the session to read the rest."

struct scan {
	struct op_legacy_session *session;
	struct op_buffer path; /* of the entry that is being read */
	size_t session_len; /* the length of the session's own path and the slash after it */
	struct op_buffer content;
	int dir, depth;
};

static void scan_deinit(struct scan *scan)
{
	op_buffer_deinit(&scan->path);
	op_buffer_deinit(&scan->content);
}

static const char *full_path(struct scan *scan)
{
	return op_buffer_text(&scan->path);
}

static void note_time(struct op_legacy_session *session, const struct stat *status)
{
	int64_t seconds = status->st_mtime;
	int64_t time = seconds > 0 && seconds <= UINT32_MAX ? seconds * OP_NS_PER_SECOND : 0;
	struct op_window *window = &session->window;

	window->start = session->parts.len > 1 ? OP_MIN(window->start, time) : time;
	window->end = OP_MAX(window->end, time);
}

static bool take_nodes(const struct op_legacy_file *file, struct op_legacy_sample_file *part)
{
	/* OProfile's timer has no known period. */
	uint64_t period = part->name.count ?: 1;

	for (uint32_t i = 0; i < file->node_count; i++) {
		struct op_legacy_node node = op_legacy_file_node(file, i);
		struct op_tally tally = { node.count, node.count * period };

		if (node.count && !op_key_counts_add(&part->counts, node.key, tally))
			return false;
	}
	return op_key_counts_merge_pending(&part->counts);
}

static int read_samples(struct scan *scan, int fd, const struct stat *status,
			const struct op_legacy_name *name, struct op_error *err)
{
	struct op_legacy_session *session = scan->session;
	struct op_legacy_file file;

	scan->content.len = 0;
	if (status->st_size > OP_LEGACY_FILE_LIMIT)
		return op_fail(err, EFBIG, "%s is over the limit of %s for a sample file",
			       full_path(scan), op_format_size(OP_LEGACY_FILE_LIMIT).text);
	OP_TRY(op_read_fd(fd, full_path(scan), OP_LEGACY_FILE_LIMIT, err, &scan->content));
	OP_TRY(op_legacy_file_parse(scan->content.data, scan->content.len, full_path(scan), NULL,
				    err, &file));
	if (!op_array_push(&session->parts,
			   (struct op_legacy_sample_file){ .name = *name, .header = file }))
		return op_fail_memory(err);
	struct op_legacy_sample_file *part = &session->parts.items[session->parts.len - 1];

	part->header.data = NULL;
	part->path = op_arena_strdup(&session->arena, full_path(scan) + scan->session_len);
	if (!part->path || !take_nodes(&file, part))
		return op_fail_memory(err);
	if (part->counts.entries.len)
		note_time(session, status);
	else
		session->parts.len--;
	return 0;
}

static int read_jit_object(struct scan *scan, int fd, const struct op_legacy_name *name,
			   struct op_error *err)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = NULL;
	const struct op_buffer *key = op_legacy_key(scan->session, name->app.name, name->tgid, "");
	struct op_name_list *names =
		key->failed ? NULL :
			      op_dict_add(&scan->session->jit_objects, key->data, key->len, NULL);

	if (!names)
		return op_fail_memory(err);
	OP_TRY(op_binary_open_fd(fd, full_path(scan), err, &binary));
	return op_binary_jit_functions(binary, err, names);
}

static int read_file(struct scan *scan, const char *leaf, const struct stat *status,
		     struct op_error *err)
{
	bool is_jit = op_has_suffix(leaf, ".jo");
	struct op_legacy_name name;
	int result = (is_jit ? op_legacy_jit_name_parse : op_legacy_name_parse)(
		full_path(scan) + scan->session_len, &scan->session->arena, &name);

	if (result == -ENOMEM)
		return op_fail_memory(err);
	if (result < 0) {
		op_notify(scan->session->notices, NULL,
			  "%s is left out: OProfile gives no sample file such a name",
			  full_path(scan));
		return 0;
	}
	OP_AUTO_CLOSE int fd = op_open_regular(scan->dir, leaf, O_NOFOLLOW);

	if (fd < 0)
		return op_fail_errno(err, "cannot open %s", full_path(scan));
	result = is_jit ? read_jit_object(scan, fd, &name, err) :
			  read_samples(scan, fd, status, &name, err);
	return result < 0 && result != -ENOMEM ? op_hint(err, result, DAMAGED_FILE_HINT) : result;
}

static int visit(const char *name, void *context, struct op_error *err);

static int read_directory(struct scan *scan, const char *name, struct op_error *err)
{
	int parent = scan->dir;
	OP_AUTO_CLOSE int dir =
		openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (dir < 0)
		return op_fail_errno(err, "cannot open %s", full_path(scan));
	if (scan->depth == MAX_DEPTH)
		return op_fail(err, ELOOP, "%s has directories nested more than %d deep",
			       scan->session->input.name, MAX_DEPTH);
	OP_AUTO_FREE char *path = strdup(full_path(scan));

	if (!path)
		return op_fail_memory(err);
	scan->dir = dir;
	scan->depth++;
	int result = op_each_name(dir, path, visit, scan, err);

	scan->depth--;
	scan->dir = parent;
	return result;
}

static int read_entry(struct scan *scan, const char *name, struct op_error *err)
{
	struct stat status;

	if (fstatat(scan->dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return op_fail_errno(err, "cannot read %s", full_path(scan));
	if (S_ISDIR(status.st_mode))
		return read_directory(scan, name, err);
	if (S_ISREG(status.st_mode))
		return read_file(scan, name, &status, err);
	op_notify(scan->session->notices, NULL, "%s is left out: it is %s", full_path(scan),
		  S_ISLNK(status.st_mode) ? "a link" : "not a regular file");
	return 0;
}

static int visit(const char *name, void *context, struct op_error *err)
{
	struct scan *scan = context;
	size_t len = scan->path.len;

	if (!scan->depth && strcmp(name, "{root}") != 0 && strcmp(name, "{kern}") != 0)
		return 0;
	op_buffer_printf(&scan->path, "/%s", name);
	full_path(scan); /* makes room for the NUL, so that later calls cannot fail */
	int result = scan->path.failed ? op_fail_memory(err) : read_entry(scan, name, err);

	scan->path.len = len;
	return result;
}

int op_legacy_scan(struct op_legacy_session *session, int dir, struct op_error *err)
{
	OP_AUTO(scan_deinit) struct scan scan = { .session = session, .dir = dir };

	op_buffer_printf(&scan.path, "%s", session->input.name);
	scan.session_len = scan.path.len + 1;
	return op_each_name(dir, session->input.name, visit, &scan, err);
}
