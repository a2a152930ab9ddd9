// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/cgroup_scope.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libmachine/cgroup_mount.h"
#include "libutil/cleanup.h"

static void release(struct op_open_cgroup *cgroup)
{
	op_close_at(&cgroup->fd);
	free(cgroup->directory);
}

void op_cgroup_scope_deinit(struct op_cgroup_scope *scope)
{
	for (size_t i = 0; i < scope->cgroups.len; i++)
		release(&scope->cgroups.items[i]);
	op_array_deinit(&scope->cgroups);
}

static bool reopen(struct op_open_cgroup *cgroup)
{
	struct stat status;

	op_close_at(&cgroup->fd);
	cgroup->fd = open(cgroup->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cgroup->inode = cgroup->fd >= 0 && fstat(cgroup->fd, &status) == 0 ? status.st_ino : 0;
	return cgroup->fd >= 0;
}

static int open_cgroup(const struct op_cgroup_mount *mount, const char *path, struct op_error *err,
		       struct op_open_cgroup *cgroup)
{
	char directory[PATH_MAX];

	if (!op_cgroup_directory(mount, path, directory))
		return op_fail(err, ENAMETOOLONG, "a cgroup's path is too long: %.64s...", path);
	cgroup->directory = realpath(directory, NULL);
	if (!cgroup->directory || !reopen(cgroup))
		op_error_set(err, errno, "cannot use the cgroup %s: %s", path, directory);
	else if (!op_path_below(cgroup->directory, mount->point))
		op_error_set(err, 0, "cannot use the cgroup %s: it leads out of the mount", path);
	else
		return 0;
	return op_hint(err, -ENOENT,
		       "Name a directory below %s, the hierarchy that perf_event goes by.",
		       mount->point);
}

static bool covers(const struct op_cgroup_scope *scope, const char *directory)
{
	for (size_t i = 0; i < scope->cgroups.len; i++) {
		if (op_path_below(directory, scope->cgroups.items[i].directory))
			return true;
	}
	return false;
}

static void drop_below(struct op_cgroup_scope *scope, const char *directory)
{
	size_t kept = 0;

	for (size_t i = 0; i < scope->cgroups.len; i++) {
		if (op_path_below(scope->cgroups.items[i].directory, directory))
			release(&scope->cgroups.items[i]);
		else
			scope->cgroups.items[kept++] = scope->cgroups.items[i];
	}
	scope->cgroups.len = kept;
}

int op_cgroup_scope_open(struct op_cgroup_scope *scope, const char *const *paths, size_t count,
			 struct op_error *err)
{
	struct op_cgroup_mount mount;

	if (!count)
		return 0;
	OP_TRY(op_cgroup_mount_find(OP_MOUNTINFO, err, &mount));
	for (size_t i = 0; i < count; i++) {
		OP_AUTO(release) struct op_open_cgroup cgroup = { .fd = -1 };

		OP_TRY(open_cgroup(&mount, paths[i], err, &cgroup));
		if (covers(scope, cgroup.directory))
			continue;
		drop_below(scope, cgroup.directory);
		if (!op_array_push(&scope->cgroups, cgroup))
			return op_fail_memory(err);
		cgroup = (struct op_open_cgroup){ .fd = -1 };
	}
	return 0;
}

bool op_cgroup_scope_refresh(struct op_cgroup_scope *scope)
{
	bool changed = false;

	for (size_t i = 0; i < scope->cgroups.len; i++) {
		struct op_open_cgroup *cgroup = &scope->cgroups.items[i];
		const ino_t before = cgroup->inode;

		reopen(cgroup);
		changed |= cgroup->inode != before;
	}
	return changed;
}
