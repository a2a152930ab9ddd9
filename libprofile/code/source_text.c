// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/code/source_text.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libimage/root.h"
#include "libprofile/model/binaries.h"
#include "libprofile/views/source_totals.h"
#include "libutil/clock.h"
#include "libutil/escape.h"
#include "libutil/file.h"

enum { MAX_SOURCE_SIZE = 256 << 20 };

/* Returns the part of @path after the directory @base, or NULL if @path is not below @base. */
static const char *below(const char *path, const char *base)
{
	size_t len = strlen(base);

	while (len && base[len - 1] == '/')
		len--;
	return !strncmp(path, base, len) && path[len] == '/' ? path + len : NULL;
}

static int open_in_search_dirs(const struct op_source_places *places, const char *path,
			       char found[PATH_MAX])
{
	int fd = -1;

	for (size_t i = 0; path && fd < 0 && i < places->search_dirs.len; i++) {
		if (snprintf(found, PATH_MAX, "%s/%s", places->search_dirs.items[i],
			     path + strspn(path, "/")) < PATH_MAX)
			fd = op_open_regular(AT_FDCWD, found, 0);
	}
	return fd;
}

static int open_source_path(const struct op_source_places *places, const char *path,
			    char found[PATH_MAX])
{
	const char *root = places->root;
	int fd = -1;

	for (size_t i = 0; fd < 0 && i < places->base_dirs.len; i++)
		fd = open_in_search_dirs(places, below(path, places->base_dirs.items[i]), found);
	if (fd < 0)
		fd = open_in_search_dirs(places, path, found);
	if (fd < 0 && root && root[0] && path[0] == '/')
		fd = op_open_in_root(root, path, found);
	if (fd >= 0)
		return fd;
	snprintf(found, PATH_MAX, "%s", path);
	return op_open_regular(AT_FDCWD, path, 0);
}

/*
 * Try @path as it is, then with `..` resolved: build/../src/x.c cannot be opened once build/ is
 * gone.
 */
static int open_source(const struct op_source_places *places, const char *path,
		       char found[PATH_MAX])
{
	OP_AUTO_FREE char *clean = op_clean_path(path);
	int fd = open_source_path(places, path, found);

	return fd < 0 && clean ? open_source_path(places, clean, found) : fd;
}

/*
 * Append the line from @line to @end, escaped. The line may contain any byte, even NUL. The byte at
 * @end is overwritten.
 */
static void add_line(struct op_buffer *content, char *line, char *end)
{
	*end = '\0';
	for (char *stop; line <= end; line = stop + 1) {
		stop = line + strcspn(line, "\t");
		const char *separator = *stop ? "\t" : stop < end ? "\\x00" : "";

		*stop = '\0';
		op_escape_text(content, line);
		op_buffer_add(content, separator, strlen(separator));
	}
	op_buffer_add(content, "", 1);
}

/* Split lines as a compiler does: they end in LF, CRLF or CR, and a byte order mark is skipped. */
static bool split_lines(struct op_source_text *text, struct op_buffer *raw)
{
	op_buffer_add(raw, "", 1);
	if (raw->failed)
		return false;
	char *line = (char *)raw->data, *end = line + raw->len - 1;

	if (op_skip_prefix(line, "\xef\xbb\xbf"))
		line += 3;
	while (line < end) {
		char *stop = line;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		char *next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);

		if (!op_array_push(&text->starts, text->content.len))
			return false;
		add_line(&text->content, line, stop);
		line = next;
	}
	return !text->content.failed;
}

int op_source_text_load(const struct op_source_places *places, const char *path,
			struct op_source_limit limit, const struct op_notices *notices,
			struct op_error *err, struct op_source_text *text)
{
	const char *advice = "Point --search-dirs and --base-dirs at the sources of this build.";
	char found[PATH_MAX];
	OP_AUTO(op_buffer_deinit) struct op_buffer raw = { 0 };
	OP_AUTO_CLOSE int fd = open_source(places, path, found);
	struct op_error problem;
	struct stat status;

	if (fd < 0) {
		op_notify(notices, advice, "cannot open the source file %s: %s", path,
			  errno == EINVAL ? "not a regular file" : strerror(errno));
		return 0;
	}
	if (op_read_fd(fd, found, MAX_SOURCE_SIZE, &problem, &raw) < 0) {
		op_notify(notices, advice, "%s", problem.message);
		return 0;
	}
	text->is_newer = limit.time && !fstat(fd, &status) && status.st_mtime > limit.time;
	if (text->is_newer)
		op_notify(notices,
			  "If it was edited since then, samples are beside the wrong lines.",
			  "%s is newer than %s", found, limit.what);
	text->found = true;
	return split_lines(text, &raw) ? 0 : op_fail_memory(err);
}

void op_source_text_deinit(struct op_source_text *text)
{
	op_buffer_deinit(&text->content);
	op_array_deinit(&text->starts);
}

const char *op_source_text_line(const struct op_source_text *text, uint64_t line)
{
	if (!line || line > text->starts.len)
		return NULL;
	return (const char *)text->content.data + text->starts.items[line - 1];
}

struct op_source_limit op_source_limit_of(const struct op_profile *profile,
					  const struct op_profile_image *image,
					  const struct op_found_image *found)
{
	struct stat status;

	/* A runtime and counted code have no binary, but their source is older than the run. */
	if (image->about.kind == OP_IMAGE_RUNTIME || image->about.kind == OP_IMAGE_COUNTED)
		return (struct op_source_limit){ (time_t)(profile->end / OP_NS_PER_SECOND),
						 "the recording" };
	const bool is_dated = found->status == OP_FIND_FOUND && stat(found->path, &status) == 0;

	return (struct op_source_limit){ is_dated ? status.st_mtime : 0, "its binary" };
}

int op_source_limits_find(struct op_source_limits *limits, const struct op_profile_image *image,
			  struct op_error *err, struct op_source_limit *ret)
{
	OP_AUTO(op_found_image_deinit) struct op_found_image found = { 0 };
	const uintptr_t key = (uintptr_t)image;
	bool added;

	limits->by_image.value_size = sizeof(*ret);
	struct op_source_limit *limit = op_dict_add(&limits->by_image, &key, sizeof(key), &added);

	if (!limit)
		return op_fail_memory(err);
	if (added) {
		OP_TRY(op_image_find(limits->finder, image, err, &found));
		*limit = op_source_limit_of(limits->profile, image, &found);
	}
	*ret = *limit;
	return 0;
}

void op_source_limits_deinit(struct op_source_limits *limits)
{
	op_dict_deinit(&limits->by_image);
}
