// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/directory.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "libutil/cleanup.h"
#include "libutil/error.h"

struct walk {
	op_walk_visitor *visit;
	void *context;
	bool stopped;
	char path[PATH_MAX];
};

void op_file_names_deinit(struct op_file_names *listing)
{
	op_array_deinit(&listing->names);
	op_arena_deinit(&listing->arena);
}

static int read_names(DIR *stream, bool (*wanted)(const struct dirent *entry),
		      struct op_file_names *listing)
{
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(stream);

		if (!entry)
			return errno;
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") ||
		    (wanted && !wanted(entry)))
			continue;
		const char *name = op_arena_strdup(&listing->arena, entry->d_name);

		if (!name || !op_array_push(&listing->names, name))
			return ENOMEM;
	}
}

int op_list_directory(int dir, const char *path, bool (*wanted)(const struct dirent *entry),
		      struct op_file_names *listing)
{
	OP_AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream)
		return -1;
	op_take_fd(&fd);
	const int cause = read_names(stream, wanted, listing);

	closedir(stream);
	op_array_sort(&listing->names, op_compare_strings);
	errno = cause;
	return cause ? -1 : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds it */
static int walk_path(struct walk *walk, bool is_top)
{
	OP_AUTO(op_file_names_deinit) struct op_file_names listing = { 0 };
	const char *slash = strrchr(walk->path, '/');
	struct op_walk_entry entry = { .path = walk->path, .name = slash ? slash + 1 : walk->path };

	if (fstatat(AT_FDCWD, walk->path, &entry.status, is_top ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	const enum op_walk_step step = walk->visit(&entry, walk->context);

	walk->stopped = step == OP_WALK_STOP;
	if (step != OP_WALK_ON || !S_ISDIR(entry.status.st_mode))
		return 0;
	if (op_list_directory(AT_FDCWD, walk->path, NULL, &listing) < 0)
		return errno == ENOMEM ? -ENOMEM : 0;
	const size_t len = strlen(walk->path) - op_has_suffix(walk->path, "/");
	const size_t room = sizeof(walk->path) - len;

	for (size_t i = 0; i < listing.names.len && !walk->stopped; i++) {
		if ((size_t)snprintf(walk->path + len, room, "/%s", listing.names.items[i]) < room)
			OP_TRY(walk_path(walk, false));
	}
	return 0;
}

int op_walk_tree(const char *top, op_walk_visitor *visit, void *context)
{
	struct walk walk = { .visit = visit, .context = context };

	if (snprintf(walk.path, sizeof(walk.path), "%s", top) >= PATH_MAX)
		return 0;
	return walk_path(&walk, true);
}
