// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The path is walked by descriptors, so that nothing can be swapped between its check and its use.
 */
#include "libcontrol/safe_path.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "libformat/session/session.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

#define STEP_FLAGS (O_PATH | O_NOFOLLOW | O_CLOEXEC)
#define ELSEWHERE "choose a --session-dir such as " OP_SYSTEM_SESSION_DIR

enum { MAX_LINKS = 40 };

struct walk {
	const char *path; /* as it was given */
	enum op_path_rule rule;
	int links_left;
	int here;
	struct op_buffer where; /* the path of `here`, for messages; empty at the root */
	struct op_buffer steps;
	size_t done; /* how many bytes of `steps` have been walked */
};

static void walk_deinit(struct walk *walk)
{
	op_close_at(&walk->here);
	op_buffer_deinit(&walk->where);
	op_buffer_deinit(&walk->steps);
}

static const char *where(struct walk *walk)
{
	return walk->where.len ? op_buffer_text(&walk->where) : "/";
}

/* ---- Who can write to a directory ---- */

unsigned int op_sudo_id(const char *variable)
{
	const char *text = secure_getenv(variable);
	uint64_t id;

	if (geteuid() == 0 && text && op_parse_u64(text, 10, &id) && id < UINT_MAX)
		return (unsigned int)id;
	return UINT_MAX;
}

static bool is_trusted(uid_t user)
{
	return user == 0 || user == geteuid() || user == op_sudo_id("SUDO_UID");
}

/**
 * Is the file's group its owner's private group? Many systems give each user one, with a umask that
 * makes files group-writable.
 */
static bool has_owners_own_group(const struct stat *status)
{
	struct passwd user;
	struct passwd *found_user = NULL;
	struct group group;
	struct group *found_group = NULL;
	char strings[2][4096];

	getpwuid_r(status->st_uid, &user, strings[0], sizeof(strings[0]), &found_user);
	getgrgid_r(status->st_gid, &group, strings[1], sizeof(strings[1]), &found_group);
	if (!found_user || !found_group || user.pw_gid != status->st_gid ||
	    strcmp(user.pw_name, group.gr_name) != 0)
		return false;
	for (char **member = group.gr_mem; *member; member++)
		if (strcmp(*member, user.pw_name) != 0)
			return false;
	return true;
}

static bool others_can_write(int directory, const struct stat *status)
{
	if (status->st_mode & S_IWOTH)
		return true;
	if (!(status->st_mode & S_IWGRP))
		return false;
	/*
	 * With an ACL, the group bits are a mask for all its entries, so other users may have them.
	 */
	OP_AUTO_CLOSE int fd = openat(directory, ".", O_RDONLY | O_CLOEXEC);

	return fd < 0 || fgetxattr(fd, "system.posix_acl_access", NULL, 0) > 0 ||
	       !has_owners_own_group(status);
}

static int refuse_owner(struct walk *walk, const struct stat *status, struct op_error *err)
{
	return op_hint(
		err,
		op_fail(err, EPERM,
			"the session directory %s is not safe: %s%s belongs to another user (uid %u), who could swap it",
			walk->path, S_ISLNK(status->st_mode) ? "the link " : "", where(walk),
			(unsigned int)status->st_uid),
		"Change its owner, run sudo as that user, or " ELSEWHERE ".");
}

static int refuse_mode(struct walk *walk, struct op_error *err)
{
	return op_hint(err,
		       op_fail(err, EPERM,
			       "the session directory %s is not safe: other users can write in %s",
			       walk->path, where(walk)),
		       "Run chmod go-w on that directory, or " ELSEWHERE ".");
}

/* ---- Walking ---- */

/** Insert @path before the components that remain to be walked. */
static int take_path(struct walk *walk, const char *path, struct op_error *err)
{
	struct op_buffer steps = { 0 };

	op_buffer_printf(&steps, "%s/%s", path, op_buffer_text(&walk->steps) + walk->done);
	op_buffer_deinit(&walk->steps);
	walk->steps = steps;
	walk->done = 0;
	if (steps.failed)
		return op_fail_memory(err);
	if (*path != '/')
		return 0;
	op_close_at(&walk->here);
	walk->where.len = 0;
	walk->here = open("/", STEP_FLAGS);
	return walk->here < 0 ? op_fail_errno(err, "cannot open /") : 0;
}

static int follow_link(struct walk *walk, int link, struct op_error *err)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(link, "", target, sizeof(target) - 1);

	if (len < 0)
		return op_fail_errno(err, "cannot read the link %s", where(walk));
	if (!walk->links_left--)
		return op_fail(err, ELOOP, "%s leads through more than %d links", walk->path,
			       MAX_LINKS);
	target[len] = '\0';
	walk->where.len = (size_t)(strrchr(where(walk), '/') - where(walk));
	return take_path(walk, target, err);
}

static int open_or_create(const struct walk *walk, const char *name)
{
	int fd = openat(walk->here, name, STEP_FLAGS);

	if (fd >= 0 || errno != ENOENT)
		return fd;
	/* A session's group must be able to reach it, whatever the umask. */
	mode_t mask = umask(0022);

	if (walk->rule != OP_PATH_UNSWAPPABLE)
		umask(mask);
	int made = mkdirat(walk->here, name, 0755);

	umask(mask);
	return made < 0 && errno != EEXIST ? -1 : openat(walk->here, name, STEP_FLAGS);
}

/**
 * Check that the walk's current directory is safe to pass through. *@shared is set if other users
 * can create names in it.
 */
static int check_ancestor(struct walk *walk, struct op_error *err, bool *shared)
{
	struct stat status;

	if (fstat(walk->here, &status) < 0)
		return op_fail_errno(err, "cannot open %s", where(walk));
	if (!is_trusted(status.st_uid))
		return refuse_owner(walk, &status, err);
	*shared = others_can_write(walk->here, &status);
	return *shared && !(status.st_mode & S_ISVTX) ? refuse_mode(walk, err) : 0;
}

static int step(struct walk *walk, const char *name, struct op_error *err)
{
	const bool strict = walk->rule == OP_PATH_UNSWAPPABLE;
	bool shared = false;
	struct stat status;

	if (strict)
		OP_TRY(check_ancestor(walk, err, &shared));
	op_buffer_printf(&walk->where, "/%s", name);
	if (walk->where.failed)
		return op_fail_memory(err);
	OP_AUTO_CLOSE int next = open_or_create(walk, name);

	if (next < 0 || fstat(next, &status) < 0)
		return op_fail_errno(err, "cannot create the directory %s", where(walk));
	const bool is_link = S_ISLNK(status.st_mode);

	if ((shared || (is_link && (strict || geteuid() == 0))) && !is_trusted(status.st_uid))
		return refuse_owner(walk, &status, err);
	if (is_link)
		return follow_link(walk, next, err);
	if (!S_ISDIR(status.st_mode))
		return op_fail(err, ENOTDIR, "%s is not a directory", where(walk));
	op_close_at(&walk->here);
	walk->here = op_take_fd(&next);
	return 0;
}

static int walk_to_end(struct walk *walk, struct op_error *err)
{
	for (;;) {
		const char *rest = op_buffer_text(&walk->steps) + walk->done;
		size_t slashes = strspn(rest, "/");
		OP_AUTO_FREE char *name = strndup(rest + slashes, strcspn(rest + slashes, "/"));

		if (!name)
			return op_fail_memory(err);
		if (!*name)
			return 0;
		walk->done += slashes + strlen(name);
		if (strcmp(name, ".") != 0)
			OP_TRY(step(walk, name, err));
	}
}

/**
 * Check the final directory. The sticky bit is not enough here, since other users could create the
 * names that a recorder will use.
 */
static int check_destination(struct walk *walk, struct op_error *err)
{
	OP_AUTO_CLOSE int samples = openat(walk->here, "samples", STEP_FLAGS | O_DIRECTORY);
	struct stat top;
	struct stat status;

	if (fstat(walk->here, &top) < 0)
		return op_fail_errno(err, "cannot open %s", where(walk));
	if (others_can_write(walk->here, &top))
		return refuse_mode(walk, err);
	if (samples < 0 || fstat(samples, &status) < 0)
		return 0; /* the store will create samples/, or report what is wrong */
	op_buffer_printf(&walk->where, "/samples");
	if (!is_trusted(status.st_uid) && status.st_uid != top.st_uid)
		return refuse_owner(walk, &status, err);
	return others_can_write(samples, &status) ? refuse_mode(walk, err) : 0;
}

int op_open_safe_directory(const char *path, enum op_path_rule rule, struct op_error *err)
{
	OP_AUTO(walk_deinit)
	struct walk walk = { .path = path, .rule = rule, .links_left = MAX_LINKS, .here = -1 };

	OP_TRY(take_path(&walk, path, err));
	if (*path != '/') {
		OP_AUTO_FREE char *working_dir = getcwd(NULL, 0);

		if (!working_dir)
			return op_fail_errno(err, "cannot find the current directory");
		OP_TRY(take_path(&walk, working_dir, err));
	}
	OP_TRY(walk_to_end(&walk, err));
	if (rule == OP_PATH_UNSWAPPABLE)
		OP_TRY(check_destination(&walk, err));
	int fd = openat(walk.here, ".", O_RDONLY | O_CLOEXEC);

	return fd < 0 ? op_fail_errno(err, "cannot open %s", path) : fd;
}
