// SPDX-License-Identifier: GPL-2.0-or-later
#include "opannotate/output_tree.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

static bool may_replace(int dir, const char *name)
{
	OP_AUTO_CLOSE int fd = op_open_regular(dir, name, O_NOFOLLOW);
	char tail[sizeof(OUTPUT_TRAILER) - 1];
	struct stat status;

	if (fd < 0)
		return errno == ENOENT;
	return !fstat(fd, &status) && status.st_size >= (off_t)sizeof(tail) &&
	       !op_read_at(fd, tail, sizeof(tail), (uint64_t)status.st_size - sizeof(tail)) &&
	       !memcmp(tail, OUTPUT_TRAILER, sizeof(tail));
}

/* Replace *@dir with its subdirectory @name. */
static bool descend(int *dir, const char *name)
{
	OP_AUTO_CLOSE int parent = op_take_fd(dir);

	if (!mkdirat(parent, name, 0777) || errno == EEXIST)
		*dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return *dir >= 0;
}

/*
 * Choose the output path for the source file @path. `..` becomes `__`, and a `~` is appended if the
 * name is already taken.
 */
static char *choose_output_path(struct output_tree *tree, const char *path, struct op_buffer *place)
{
	bool added = false;

	for (size_t len; *(path += strspn(path, "/")); path += len) {
		len = strcspn(path, "/");
		op_buffer_printf(place, "%s%.*s", place->len ? "/" : "", (int)len,
				 len == 2 && !strncmp(path, "..", 2) ? "__" : path);
	}
	while (!place->failed &&
	       op_dict_add(&tree->written, op_buffer_text(place), place->len, &added) && !added)
		op_buffer_printf(place, "~");
	return added ? strdup(op_buffer_text(place)) : NULL;
}

int output_tree_write(struct output_tree *tree, const char *path, const struct op_buffer *content,
		      struct op_error *err)
{
	const char *advice = "Give --output-dir a new directory.";
	OP_AUTO(op_buffer_deinit) struct op_buffer place = { 0 };
	OP_AUTO_FREE char *parts = choose_output_path(tree, path, &place);
	const char *shown = op_buffer_text(&place);
	char *name = parts;

	if (!parts || content->failed)
		return op_fail_memory(err);
	OP_TRY(op_make_directories(tree->directory, 0777, err));
	OP_AUTO_CLOSE int dir = open(tree->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	while (dir >= 0 && strchr(name, '/') && descend(&dir, strsep(&name, "/")))
		continue;
	if (dir < 0)
		return op_hint(err,
			       op_fail_errno(err, "cannot write %s/%s", tree->directory, shown),
			       "Links below the directory are not followed. %s", advice);
	if (!may_replace(dir, name))
		return op_hint(err,
			       op_fail(err, EEXIST,
				       "will not replace %s/%s: it is no annotated file",
				       tree->directory, shown),
			       "%s", advice);
	return op_replace_file(dir, name, content->data, content->len, 0666, err);
}

void output_tree_deinit(struct output_tree *tree)
{
	op_dict_deinit(&tree->written);
}
