// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/command_cgroup.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "libmachine/cgroup_mount.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define PREFIX "operf-"

/* Processes may fork while they are moved out of the cgroup, so the move is retried. */
enum { MOVE_ATTEMPTS = 8, PROCS_MAX_BYTES = 1 << 24 };

static bool move_into(int dir, const char *procs, const char *pid)
{
	OP_AUTO_CLOSE int fd = openat(dir, procs, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && op_write_all(fd, pid, strlen(pid)) == 0;
}

/* Remove the cgroups that killed runs of operf left. The kernel refuses for any still in use. */
static void remove_abandoned(const char *parent)
{
	OP_AUTO(closedir_at) DIR *listing = opendir(parent);

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		const char *number = op_skip_prefix(entry->d_name, PREFIX);
		uint64_t owner;

		if (number && op_parse_u64(number, 10, &owner) && owner && owner <= INT_MAX &&
		    ((pid_t)owner == getpid() || (kill((pid_t)owner, 0) < 0 && errno == ESRCH)))
			unlinkat(dirfd(listing), entry->d_name, AT_REMOVEDIR);
	}
}

bool op_command_cgroup_enter(struct op_command_cgroup *cgroup, pid_t pid)
{
	struct op_cgroup_mount mount;
	char name[PATH_MAX];
	char parent[PATH_MAX];
	char number[16];

	if (op_cgroup_mount_find(OP_MOUNTINFO, NULL, &mount) < 0 ||
	    !op_cgroup_of_thread(&mount, (uint32_t)pid, (uint32_t)pid, name) ||
	    !op_cgroup_directory(&mount, name, parent))
		return false;
	remove_abandoned(parent);
	if (snprintf(cgroup->directory, PATH_MAX, "%s/" PREFIX "%d", parent, getpid()) >=
		    PATH_MAX ||
	    mkdir(cgroup->directory, 0755) < 0) {
		cgroup->directory[0] = '\0';
		return false;
	}

	OP_AUTO_CLOSE int dir = open(cgroup->directory, O_PATH | O_DIRECTORY | O_CLOEXEC);

	snprintf(number, sizeof(number), "%d", pid);
	if (move_into(dir, "cgroup.procs", number))
		return true;
	op_command_cgroup_leave(cgroup);
	return false;
}

static void move_out(const char *directory)
{
	OP_AUTO_CLOSE int dir = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	OP_AUTO(op_buffer_deinit) struct op_buffer pids = { 0 };

	if (op_read_file(dir, "cgroup.procs", PROCS_MAX_BYTES, NULL, &pids) < 0)
		return;
	op_buffer_add(&pids, "", 1);
	for (char *rest = (char *)pids.data, *pid; !pids.failed && (pid = op_next_line(&rest));)
		move_into(dir, "../cgroup.procs", pid);
}

void op_command_cgroup_leave(struct op_command_cgroup *cgroup)
{
	for (int attempt = 0; cgroup->directory[0] && attempt < MOVE_ATTEMPTS; attempt++) {
		if (rmdir(cgroup->directory) == 0 || errno != EBUSY)
			break;
		move_out(cgroup->directory);
	}
	cgroup->directory[0] = '\0';
}

bool op_command_cgroup_cpu_time(const struct op_command_cgroup *cgroup, uint64_t *nanoseconds)
{
	char path[PATH_MAX + 16];
	char line[64];

	snprintf(path, sizeof(path), "%s/cpu.stat", cgroup->directory);
	if (!cgroup->directory[0] || !op_read_first_line(path, line, sizeof(line)))
		return false;
	const char *microseconds = op_skip_prefix(line, "usage_usec ");

	if (!microseconds || !op_parse_u64(microseconds, 10, nanoseconds))
		return false;
	*nanoseconds *= 1000;
	return true;
}
