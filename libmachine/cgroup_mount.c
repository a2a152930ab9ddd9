// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/cgroup_mount.h"

#include <inttypes.h>

#include "libutil/cleanup.h"
#include "libutil/text.h"

const char *op_path_below(const char *path, const char *parent)
{
	const char *rest = op_skip_prefix(path, parent);

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static bool lists(char *list, const char *controller)
{
	for (const char *item; (item = strsep(&list, ",\n"));) {
		if (!strcmp(item, controller))
			return true;
	}
	return false;
}

/* Decode a path from mountinfo, which has blanks and backslashes as three octal digits. */
static void unescape(const char *text, char ret[PATH_MAX])
{
	size_t len = 0;

	for (; *text && len < PATH_MAX - 1; text++) {
		if (*text == '\\' && strspn(text + 1, "01234567") >= 3) {
			ret[len++] = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 |
					    (text[3] - '0'));
			text += 3;
		} else {
			ret[len++] = *text;
		}
	}
	ret[len] = '\0';
}

/* A line of mountinfo is "ID PARENT DEVICE ROOT POINT OPTIONS... - TYPE SOURCE CONTROLLERS". */
static bool parse_mount(char *line, struct op_cgroup_mount *ret)
{
	char *after = strstr(line, " - ");
	const char *fields[5];

	if (!after)
		return false;
	*after = '\0';
	after += strlen(" - ");
	const char *type = strsep(&after, " ");

	strsep(&after, " ");
	ret->v1 = !strcmp(type, "cgroup") && lists(after, ret->controller);
	if (!ret->v1 && strcmp(type, "cgroup2") != 0)
		return false;
	for (size_t i = 0; i < OP_COUNT_OF(fields); i++)
		fields[i] = strsep(&line, " ") ?: "";
	unescape(strcmp(fields[3], "/") ? fields[3] : "", ret->root);
	unescape(fields[4], ret->point);
	return true;
}

/* Prefer a v1 mount to v2, and then the mount that shows more of the hierarchy. */
static bool is_better(const struct op_cgroup_mount *mount, const struct op_cgroup_mount *than)
{
	return mount->v1 != than->v1 ? mount->v1 : strlen(mount->root) < strlen(than->root);
}

int op_cgroup_mount_find_controller(const char *mountinfo, const char *controller,
				    struct op_error *err, struct op_cgroup_mount *ret)
{
	OP_AUTO(fclose_at) FILE *file = fopen(mountinfo, "re");
	OP_AUTO_FREE char *line = NULL;
	struct op_cgroup_mount mount = { .controller = controller };
	size_t room = 0;
	bool found = false;

	if (!file)
		return op_fail_errno(err, "cannot look for cgroups in %s", mountinfo);
	while (getline(&line, &room, file) > 0) {
		if (parse_mount(line, &mount) && (!found || is_better(&mount, ret))) {
			*ret = mount;
			found = true;
		}
	}
	if (found)
		return 0;
	return op_hint(err,
		       op_fail(err, ENOENT, "neither cgroup v2 nor v1's %s is mounted", controller),
		       "Mount one, as with: mount -t cgroup2 none /sys/fs/cgroup");
}

int op_cgroup_mount_find(const char *mountinfo, struct op_error *err, struct op_cgroup_mount *ret)
{
	return op_cgroup_mount_find_controller(mountinfo, "perf_event", err, ret);
}

bool op_cgroup_directory(const struct op_cgroup_mount *mount, const char *path, char ret[PATH_MAX])
{
	const char *rest = op_path_below(path, mount->point) ?: op_path_below(path, mount->root);

	rest = rest ?: path;
	return snprintf(ret, PATH_MAX, "%s/%s", mount->point, rest + strspn(rest, "/")) < PATH_MAX;
}

bool op_cgroup_read_membership(const struct op_cgroup_mount *mount, const char *membership,
			       char ret[PATH_MAX])
{
	char line[PATH_MAX + 256];
	OP_AUTO(fclose_at) FILE *file = fopen(membership, "re");

	/* Each line is NUMBER:CONTROLLERS:NAME. The line for v2 lists no controllers. */
	while (file && fgets(line, sizeof(line), file)) {
		char *rest = line;

		strsep(&rest, ":");
		char *controllers = strsep(&rest, ":");

		if (rest && (mount->v1 ? lists(controllers, mount->controller) : !*controllers))
			return snprintf(ret, PATH_MAX, "%s", strsep(&rest, "\n")) < PATH_MAX;
	}
	return false;
}

bool op_cgroup_of_thread(const struct op_cgroup_mount *mount, uint32_t pid, uint32_t tid,
			 char ret[PATH_MAX])
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/cgroup", pid, tid);
	return op_cgroup_read_membership(mount, path, ret);
}
