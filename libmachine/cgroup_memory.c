// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/cgroup_memory.h"

#include "libmachine/cgroup_mount.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A file that is absent, or that says "max", sets no limit. */
static uint64_t read_limit(const char *directory, const char *name)
{
	char path[PATH_MAX + 32], line[32];
	uint64_t limit;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return op_read_first_line(path, line, sizeof(line)) && op_parse_u64(line, 10, &limit) ?
		       limit :
		       UINT64_MAX;
}

/* In a container, v1 still shows the lowest limit of the cgroups that are above its mount. */
static uint64_t read_inherited_limit(const char *directory)
{
	char line[PATH_MAX + 32];
	uint64_t limit;

	snprintf(line, sizeof(line), "%s/memory.stat", directory);
	OP_AUTO(fclose_at) FILE *file = fopen(line, "re");

	while (file && fgets(line, sizeof(line), file)) {
		const char *value = op_skip_prefix(line, "hierarchical_memory_limit ");

		line[strcspn(line, "\n")] = '\0';
		if (value && op_parse_u64(value, 10, &limit))
			return limit;
	}
	return UINT64_MAX;
}

uint64_t op_cgroup_memory_limit(const char *mountinfo, const char *membership)
{
	struct op_cgroup_mount mount;
	char name[PATH_MAX], directory[PATH_MAX];
	uint64_t limit = UINT64_MAX;

	if (op_cgroup_mount_find_controller(mountinfo, "memory", NULL, &mount) < 0 ||
	    !op_cgroup_read_membership(&mount, membership, name) ||
	    !op_cgroup_directory(&mount, name, directory))
		return limit;
	if (mount.v1)
		return OP_MIN(read_limit(directory, "memory.limit_in_bytes"),
			      read_inherited_limit(directory));
	for (char *end = directory + strlen(directory);
	     end && end >= directory + strlen(mount.point); end = strrchr(directory, '/')) {
		*end = '\0';
		limit = OP_MIN(limit, read_limit(directory, "memory.max"));
		limit = OP_MIN(limit, read_limit(directory, "memory.high"));
	}
	return limit;
}
