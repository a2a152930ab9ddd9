// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/owner.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/syscall.h>

#include "libcollect/helper/handle.h"
#include "libcollect/maps/mapped_file.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { STATUS_LIMIT = 1 << 20 };

static struct op_short_text proc_path(uint32_t id, const char *name)
{
	struct op_short_text path;

	snprintf(path.text, sizeof(path.text), "/proc/%" PRIu32 "/%s", id, name);
	return path;
}

/* Read /proc/@id/@name. The result is "" if the task has gone. */
static const char *read_proc(uint32_t id, const char *name, struct op_buffer *content)
{
	if (op_read_file(AT_FDCWD, proc_path(id, name).text, STATUS_LIMIT, NULL, content) < 0)
		return "";
	return op_buffer_text(content);
}

/* Return field @number of /proc/PID/stat. @rest points to the end of field 2, the command. */
static uint64_t stat_field(const char *rest, int number)
{
	for (int i = 2; rest && i < number; i++)
		rest = strchr(rest + 1, ' ');
	return rest ? strtoull(rest, NULL, 10) : 0;
}

/* Return the process's start time in ticks plus one, or 0 if the process has ended. */
static uint64_t read_start_ticks(uint32_t pid)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	const char *rest = strrchr(read_proc(pid, "stat", &content), ')');

	/* A main thread that has exited is a zombie too, while the other threads run. */
	if (!rest || (op_skip_prefix(rest, ") Z") && stat_field(rest, 20) <= 1))
		return 0;
	return stat_field(rest, 22) + 1;
}

/* The last number on the line of /proc/PID/status that starts with @label. */
static uint32_t status_field(const char *status, const char *label, uint32_t otherwise)
{
	const char *line = strstr(status, label);
	const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;

	return last ? (uint32_t)strtoul(last, NULL, 10) : otherwise;
}

/*
 * Open /tmp under a process's @root. If /tmp is a symbolic link, it must be resolved inside that
 * root. Kernels before 5.6 cannot do that, so there a link is refused.
 */
static int open_tmp_under(int root)
{
	const int flags = O_PATH | O_DIRECTORY | O_CLOEXEC;
#ifdef SYS_openat2
	enum { NO_MAGIC_LINKS = 0x02, IN_ROOT = 0x10 };
	const uint64_t how[] = { (uint64_t)flags, 0, NO_MAGIC_LINKS | IN_ROOT };
	int fd = (int)syscall(SYS_openat2, root, "tmp", how, sizeof(how));

	if (fd >= 0)
		return fd;
#endif
	return openat(root, "tmp", flags | O_NOFOLLOW);
}

static bool find_tmp(struct op_jit_owner *owner, uint32_t task)
{
	OP_AUTO_CLOSE int root = open(proc_path(task, "root").text, O_PATH | O_CLOEXEC);

	if (root < 0)
		return false;
	op_close_at(&owner->tmp);
	owner->tmp = open_tmp_under(root);
	owner->tmp_is_unknown = owner->tmp < 0;
	if (owner->tmp >= 0 && op_is_same_file(owner->tmp, AT_FDCWD, "/tmp", 0))
		op_close_at(&owner->tmp);
	struct stat status;

	owner->tmp_device = owner->tmp >= 0 && fstat(owner->tmp, &status) == 0 ? status.st_dev : 0;
	return true;
}

static void read_identity(struct op_jit_owner *owner)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	const char *status = read_proc(owner->pid, "status", &content);
	char thread[24];

	owner->inner_pid = status_field(status, "\nNStgid:", owner->inner_pid);
	owner->uid = status_field(status, "\nUid:", owner->uid);
	/* If the main thread has exited, only the other threads have /proc/TID/root. */
	snprintf(thread, sizeof(thread), "task/%" PRIu32, owner->tid);
	if (!find_tmp(owner, owner->pid) && access(proc_path(owner->pid, thread).text, F_OK) == 0)
		find_tmp(owner, owner->tid);
}

/* Reading /proc/PID/stat takes a lock that an exec holds while it closes files. */
static bool needs_helper(struct op_jit_owner *owner)
{
	owner->needs_helper =
		owner->needs_helper || op_needs_helper(owner->helpers, owner->pid) ||
		(owner->tid != owner->pid && op_needs_helper(owner->helpers, owner->tid));
	return owner->needs_helper;
}

static int read_start_in_helper(void *data, OP_UNUSED int fd)
{
	struct op_jit_owner *owner = data;

	owner->start_ticks = read_start_ticks(owner->pid);
	return -1;
}

/* Set *@ret as read_start_ticks() does. False if the process does not answer. */
static bool ask_start_ticks(struct op_jit_owner *owner, uint64_t *ret)
{
	struct op_jit_owner copy = *owner;
	const struct op_helper_call call = { read_start_in_helper, &copy, sizeof(copy), -1 };

	if (!needs_helper(owner))
		copy.start_ticks = read_start_ticks(owner->pid);
	else if (!op_helpers_call(owner->helpers, op_process_subject(owner->pid), call, NULL))
		return false;
	*ret = copy.start_ticks;
	return true;
}

static int read_identity_in_helper(void *data, int tmp)
{
	struct op_jit_owner *owner = data;

	owner->tmp = tmp < 0 ? -1 : fcntl(tmp, F_DUPFD_CLOEXEC, 0);
	read_identity(owner);
	return owner->tmp;
}

/* False if the process does not answer. */
static bool update_identity(struct op_jit_owner *owner)
{
	struct op_jit_owner copy = *owner;
	const struct op_helper_call call = { read_identity_in_helper, &copy, sizeof(copy),
					     owner->tmp };
	int tmp;

	if (!owner->needs_helper) {
		read_identity(owner);
		return true;
	}
	if (!op_helpers_call(owner->helpers, op_process_subject(owner->pid), call, &tmp))
		return false;
	op_close_at(&owner->tmp);
	*owner = copy;
	owner->tmp = tmp;
	return true;
}

static int64_t start_time(uint64_t start_ticks)
{
	const int64_t tick = OP_NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	return (int64_t)(start_ticks - 1) * tick - op_now(CLOCK_BOOTTIME) + op_record_clock();
}

/* Learn who the process is, unless that is known. False if it does not answer. */
static bool identify(struct op_jit_owner *owner)
{
	uint64_t ticks;

	if (!owner->is_unknown)
		return true;
	if (!ask_start_ticks(owner, &ticks))
		return false;
	/* By the time of a late answer, the pid may belong to a younger process. */
	if (ticks && start_time(ticks) > owner->since + OP_NS_PER_SECOND)
		ticks = 0;
	if (ticks && !update_identity(owner))
		return false;
	if (ticks && owner->lacks_birth) {
		owner->since = start_time(ticks);
		owner->lacks_birth = false;
	}
	owner->start_ticks = ticks;
	owner->first_uid = owner->uid;
	owner->is_unknown = false;
	return true;
}

void op_jit_owner_init(struct op_jit_owner *owner, struct op_helpers *helpers, uint32_t pid,
		       uint32_t tid, uint64_t born)
{
	*owner = (struct op_jit_owner){
		.pid = pid,
		.tid = tid,
		.inner_pid = pid,
		.helpers = helpers,
		.is_unknown = true,
		.lacks_birth = !born,
		.uid = geteuid(),
		.tmp = -1,
		.since = born ? (int64_t)born : op_record_clock(),
		.until = INT64_MAX,
	};
	identify(owner);
}

void op_jit_owner_deinit(struct op_jit_owner *owner)
{
	op_close_at(&owner->tmp);
}

bool op_jit_owner_is_alive(struct op_jit_owner *owner)
{
	uint64_t ticks;

	if (owner->is_unknown)
		return !identify(owner) || owner->start_ticks;
	return owner->start_ticks &&
	       (!ask_start_ticks(owner, &ticks) || ticks == owner->start_ticks);
}

void op_jit_owner_refresh(struct op_jit_owner *owner)
{
	if (owner->is_unknown)
		identify(owner);
	else if (op_jit_owner_is_alive(owner))
		update_identity(owner);
}

/*
 * Return @fd if the file belongs to root or to the process's user; else close it and return -1. A
 * file with several hard links is refused: anyone could have linked a file that they cannot read.
 */
static int keep_if_trusted(const struct op_jit_owner *owner, int fd)
{
	struct stat status;

	if (fd >= 0 &&
	    (fstat(fd, &status) < 0 || status.st_nlink > 1 ||
	     (status.st_uid && status.st_uid != owner->uid && status.st_uid != owner->first_uid)))
		op_close_at(&fd);
	return fd;
}

static int open_map(const struct op_jit_owner *owner)
{
	char path[32];

	if (owner->tmp_is_unknown)
		return -1;
	snprintf(path, sizeof(path), "%sperf-%" PRIu32 ".map", owner->tmp < 0 ? "/tmp/" : "",
		 owner->inner_pid);
	return keep_if_trusted(
		owner, op_open_regular(owner->tmp < 0 ? AT_FDCWD : owner->tmp, path, O_NOFOLLOW));
}

static int open_map_in_helper(void *data, int tmp)
{
	struct op_jit_owner *owner = data;

	owner->tmp = tmp;
	return op_make_safe_to_hold(open_map(owner));
}

struct op_job_subject op_jit_owner_map_subject(const struct op_jit_owner *owner,
					       struct op_short_text *path)
{
	snprintf(path->text, sizeof(path->text), "/tmp/perf-%" PRIu32 ".map", owner->inner_pid);
	/* The file's inode is not known, so the pid stands in for it. */
	return op_file_subject(owner->tmp_device, ~(uint64_t)owner->pid, path->text);
}

int op_jit_owner_open_map(struct op_jit_owner *owner)
{
	if (!identify(owner))
		return -ETIMEDOUT;
	struct op_jit_owner copy = *owner;
	const struct op_helper_call call = { open_map_in_helper, &copy, sizeof(copy), owner->tmp };
	struct op_short_text path;
	int fd;

	if (!needs_helper(owner))
		return open_map(owner);
	return op_helpers_call(owner->helpers, op_jit_owner_map_subject(owner, &path), call, &fd) ?
		       fd :
		       -ETIMEDOUT;
}

struct mapped_dump {
	struct op_jit_owner owner;
	struct op_change change;
	char path[PATH_MAX];
};

static int open_dump(struct mapped_dump *dump)
{
	struct stat status;

	dump->change.map.path = dump->path;
	return keep_if_trusted(&dump->owner, op_mapped_file_open(&dump->change, &status));
}

static int open_dump_in_helper(void *dump, OP_UNUSED int fd)
{
	return op_make_safe_to_hold(open_dump(dump));
}

int op_jit_owner_open_mapped(struct op_jit_owner *owner, const struct op_map *map)
{
	if (!identify(owner))
		return -ETIMEDOUT;
	/*
	 * A jitdump is written after it is mapped, so a far-off time turns off the check for that.
	 */
	const struct op_change change = { OP_CHANGE_MAP, .time = INT64_MAX / 2, .pid = owner->pid,
					  .tid = owner->tid, .map = *map };
	struct mapped_dump dump = { .owner = *owner, .change = change };
	const struct op_helper_call call = { open_dump_in_helper, &dump, sizeof(dump), -1 };
	int fd;

	snprintf(dump.path, sizeof(dump.path), "%s", map->path);
	if (!op_mapping_needs_helper(owner->helpers, &change))
		return open_dump(&dump);
	return op_helpers_call(owner->helpers, op_mapping_subject(owner->helpers, &change), call,
			       &fd) ?
		       fd :
		       -ETIMEDOUT;
}

int op_jit_owner_compare_mtime(const struct op_jit_owner *owner, const struct stat *status)
{
	const int64_t now = op_now(CLOCK_REALTIME);
	struct timespec tick = { 0 };

	if (status->st_mtim.tv_sec < 0 || status->st_mtim.tv_sec > now / OP_NS_PER_SECOND + 1)
		return -1;
	const int64_t written = status->st_mtim.tv_sec * OP_NS_PER_SECOND +
				status->st_mtim.tv_nsec - now + op_record_clock();

	/* File times come from a coarse clock, which lags by a tick or slightly more. */
	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	if (written + 2 * (int64_t)tick.tv_nsec < owner->since)
		return -1;
	return written > owner->until;
}
