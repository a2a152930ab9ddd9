// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

#define SAMPLES "samples"
#define DIRECTORY_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define APPEND_FLAGS (O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

enum { MAX_REMOVAL_DEPTH = 256 };
enum { USUAL_BLOCK_SIZE = 4096, MAX_BLOCK_SIZE = 64 << 10 };

int op_each_name(int dir, const char *path,
		 int (*visit)(const char *name, void *context, struct op_error *err), void *context,
		 struct op_error *err)
{
	OP_AUTO_CLOSE int fd = openat(dir, ".", DIRECTORY_FLAGS);
	OP_AUTO(closedir_at) DIR *stream = fd < 0 ? NULL : fdopendir(fd);

	if (!stream)
		return op_fail_errno(err, "cannot list %s", path);
	op_take_fd(&fd);
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(stream);

		if (!entry)
			return errno ? op_fail_errno(err, "cannot list %s", path) : 0;
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		int result = visit(entry->d_name, context, err);

		if (result)
			return result;
	}
}

static int classify_name(const char *name, void *context, OP_UNUSED struct op_error *err)
{
	struct op_listing *listing = context;
	uint64_t generation = op_sample_file_generation(name);

	if (generation)
		listing->last_generation = OP_MAX(listing->last_generation, generation);
	else if (!strcmp(name, OP_JOURNAL_NAME))
		listing->has_journal = true;
	else if (!strcmp(name, "{root}") || !strcmp(name, "{kern}"))
		listing->has_legacy_data = true;
	else if (strcmp(name, OP_JOURNAL_DRAFT_NAME) != 0 && strcmp(name, OP_CUT_MARK_NAME) != 0)
		listing->has_other_files = true;
	return 0;
}

int op_list_session(int dir, const char *path, struct op_error *err, struct op_listing *ret)
{
	*ret = (struct op_listing){ 0 };
	return op_each_name(dir, path, classify_name, ret, err);
}

int op_journal_file_read(int dir, const char *path, struct op_error *err,
			 struct op_journal_file *ret)
{
	if (asprintf(&ret->path, "%s/" OP_JOURNAL_NAME, path) < 0) {
		ret->path = NULL;
		return op_fail_memory(err);
	}
	ret->fd = op_open_regular(dir, OP_JOURNAL_NAME, O_NOFOLLOW);
	if (ret->fd < 0)
		return op_fail_errno(err, "cannot open %s", ret->path);
	OP_TRY(op_read_fd(ret->fd, ret->path, OP_LIMIT_FILE_SIZE, err, &ret->content));
	return op_journal_parse(&ret->content, ret->path, err, &ret->journal);
}

void op_journal_file_deinit(struct op_journal_file *file)
{
	op_close_at(&file->fd);
	free(OP_TAKE(file->path));
	op_buffer_deinit(&file->content);
	op_journal_deinit(&file->journal);
}

/* ---- Creating ---- */

/*
 * Give @fd the directory's owner and group, and @mode. With a @mode of 0, the file keeps the mode
 * and group that it was created with.
 */
static int set_access(const struct op_directory *directory, int fd, mode_t mode)
{
	gid_t group = mode ? directory->access.group : (gid_t)-1;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -1;
	bool new_owner = directory->owner != (uid_t)-1 && directory->owner != status.st_uid;
	bool new_group = group != (gid_t)-1 && group != status.st_gid;

	if ((new_owner || new_group) && fchown(fd, directory->owner, group) < 0)
		return -1;
	/*
	 * File systems without modes, such as FAT, fail with EPERM. Their mount options decide the
	 * mode.
	 */
	if (mode && (status.st_mode & ACCESSPERMS) != mode && fchmod(fd, mode) < 0 &&
	    errno != EPERM)
		return -1;
	return 0;
}

static mode_t if_restricted(const struct op_directory *directory, mode_t mode)
{
	return directory->access.restricted ? mode : 0;
}

static mode_t file_mode(const struct op_directory *directory)
{
	return if_restricted(directory, 0640) ?: directory->found_mode;
}

int op_directory_set_access(const struct op_directory *directory, int fd)
{
	return set_access(directory, fd, file_mode(directory));
}

int op_directory_create(const struct op_directory *directory, const char *name,
			struct op_error *err)
{
	OP_AUTO_CLOSE int fd = openat(directory->fd, name, APPEND_FLAGS | O_CREAT | O_EXCL,
				      file_mode(directory) ? 0600 : 0644);

	if (fd < 0 || op_directory_set_access(directory, fd) < 0)
		return op_fail_errno(err, "cannot create %s/%s", directory->path, name);
	return op_take_fd(&fd);
}

int op_directory_append(const struct op_directory *directory, const char *name,
			struct op_error *err)
{
	OP_AUTO_CLOSE int fd = openat(directory->fd, name, APPEND_FLAGS);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot write to %s/%s", directory->path, name);
	if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
		return op_fail(err, EMLINK, "%s/%s is not a regular file with a single name",
			       directory->path, name);
	return op_take_fd(&fd);
}

/* ---- Locking ---- */

static int check_name(const char *name, struct op_error *err)
{
	if (*name && *name != '.' && !strchr(name, '/') && strlen(name) <= OP_LIMIT_SESSION_NAME)
		return 0;
	return op_hint(err, op_fail(err, EINVAL, "\"%s\" cannot be the name of a session", name),
		       "Use 1 to %d bytes, with no slash and no dot at the start.",
		       OP_LIMIT_SESSION_NAME);
}

static int fail_to_enter(const char *path, const char *suffix, struct op_error *err)
{
	if (errno != ENOTDIR && errno != ELOOP)
		return op_fail_errno(err, "cannot open %s%s", path, suffix);
	return op_hint(
		err, op_fail(err, ENOTDIR, "%s%s is not a directory", path, suffix),
		"Links inside a session directory are not followed. Move it away, or use another --session-dir.");
}

/* Returns 1 if it made the directory, 0 if it was there, or -1 with errno set. */
static int make_directory(int parent, const char *name, mode_t mode)
{
	if (mkdirat(parent, name, mode) < 0)
		return errno == EEXIST ? 0 : -1;
	return fsync(parent) < 0 && errno != EINVAL ? -1 : 1;
}

/*
 * Root gives the files that it creates in @place to the owner of @place. Returns (uid_t)-1 if no
 * change of owner is needed.
 */
static uid_t owner_for_new_files(const struct stat *place)
{
	return geteuid() == 0 && place->st_uid != 0 ? place->st_uid : (uid_t)-1;
}

/* Returns the descriptor of SESSION_DIR/samples, and fills in the path and the owner. */
static int open_samples(int held, const char *session_dir, const char *name, bool create,
			struct op_error *err, struct op_directory *directory)
{
	struct stat status;

	OP_TRY(check_name(name, err));
	if (asprintf(&directory->path, "%s/" SAMPLES "/%s", session_dir, name) < 0) {
		directory->path = NULL;
		return op_fail_memory(err);
	}
	if (create && held < 0)
		OP_TRY(op_make_directories(session_dir, 0755, err));
	OP_AUTO_CLOSE int top = held < 0 ? open(session_dir, DIRECTORY_FLAGS & ~O_NOFOLLOW) :
					   openat(held, ".", DIRECTORY_FLAGS);

	if (top < 0 || fstat(top, &status) < 0)
		return op_fail_errno(err, "cannot open %s", session_dir);
	directory->owner = owner_for_new_files(&status);

	int made = create ? make_directory(top, SAMPLES, 0755) : 0;

	if (made < 0)
		return op_fail_errno(err, "cannot create %s/" SAMPLES, session_dir);
	OP_AUTO_CLOSE int samples = openat(top, SAMPLES, DIRECTORY_FLAGS);

	if (samples < 0)
		return fail_to_enter(session_dir, "/" SAMPLES, err);
	if (made && set_access(directory, samples, if_restricted(directory, 0755)) < 0)
		return op_fail_errno(err, "cannot set the owner of %s/" SAMPLES, session_dir);
	return op_take_fd(&samples);
}

static int lock_session(int samples, const char *name, bool create, struct op_error *err,
			struct op_directory *directory)
{
	if (op_writer_lock_take(samples, name, directory->owner, &directory->lock) < 0) {
		if (errno != EWOULDBLOCK)
			return op_fail_errno(err, "cannot lock %s", directory->path);
		return op_hint(err,
			       op_fail(err, EBUSY, "%s is being written by another process",
				       directory->path),
			       "Stop that recording, or use another --session-dir.");
	}
	if (create && make_directory(samples, name, 0755) < 0)
		return op_fail_errno(err, "cannot create %s", directory->path);
	directory->fd = openat(samples, name, DIRECTORY_FLAGS);
	return directory->fd < 0 ? fail_to_enter(directory->path, "", err) : 0;
}

/* ---- Opening and removing; store.h declares op_store_remove_at() ---- */

struct removal {
	int dir, depth;
	const char *path;
};

static int remove_tree(const char *name, void *context, struct op_error *err)
{
	const struct removal *parent = context;

	if (unlinkat(parent->dir, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR && errno != EPERM)
		return op_fail_errno(err, "cannot remove %s from %s", name, parent->path);
	if (parent->depth == MAX_REMOVAL_DEPTH)
		return op_fail(err, ELOOP, "%s has directories over %d deep", parent->path,
			       MAX_REMOVAL_DEPTH);
	OP_AUTO_CLOSE int dir = openat(parent->dir, name, DIRECTORY_FLAGS);
	struct removal inside = { dir, parent->depth + 1, parent->path };

	if (dir >= 0) {
		/*
		 * Remove the journal first, so that a reader that has the directory open never sees
		 * a journal without its files.
		 */
		unlinkat(dir, OP_JOURNAL_NAME, 0);
		OP_TRY(op_each_name(dir, parent->path, remove_tree, &inside, err));
	}
	if (unlinkat(parent->dir, name, AT_REMOVEDIR) < 0 && errno != ENOENT)
		return op_fail_errno(err, "cannot remove %s from %s", name, parent->path);
	return 0;
}

/*
 * The name that a session has while it is being removed. It starts with a dot, which no session's
 * name can.
 */
struct trash_name {
	char text[OP_LIMIT_SESSION_NAME + 16];
};

static struct trash_name trash_of(const char *name)
{
	struct trash_name trash;

	snprintf(trash.text, sizeof(trash.text), ".removed.%s", name);
	return trash;
}

static int empty_trash(int samples, const char *name, const char *path, struct op_error *err)
{
	return remove_tree(trash_of(name).text, &(struct removal){ samples, 0, path }, err);
}

static bool is_in_group(gid_t group)
{
	int count = getgroups(0, NULL);
	OP_AUTO_FREE gid_t *groups = count > 0 ? calloc((size_t)count, sizeof(*groups)) : NULL;

	count = groups ? getgroups(count, groups) : 0;
	for (int i = 0; i < count; i++) {
		if (groups[i] == group)
			return true;
	}
	return false;
}

/*
 * Make new files as accessible as the existing session. The group and mode come from the journal,
 * or from the directory if there is no journal yet. The owner is always the directory's owner, who
 * can replace its files anyway.
 */
static int adopt_access(struct op_directory *directory, struct op_error *err)
{
	struct stat place, model;

	if (fstat(directory->fd, &place) < 0)
		return op_fail_errno(err, "cannot open %s", directory->path);
	directory->owner = owner_for_new_files(&place);
	if (fstatat(directory->fd, OP_JOURNAL_NAME, &model, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(model.st_mode))
		model = place;
	const bool group_matters = (model.st_mode >> 3 ^ model.st_mode) & (S_IROTH | S_IWOTH);
	const bool is_inherited = place.st_mode & S_ISGID && place.st_gid == model.st_gid;
	const bool can_give = geteuid() == 0 || is_in_group(model.st_gid) ||
			      model.st_gid == getegid() || is_inherited;

	if (group_matters && !can_give)
		return op_hint(
			err,
			op_fail(err, EPERM,
				"cannot add to %s: it is shared with group %u, which you are not in",
				directory->path, (unsigned int)model.st_gid),
			"Run as root or as a member of it, or use another --session-dir.");
	directory->access.group = can_give ? model.st_gid : (gid_t)-1;
	directory->found_mode = (model.st_mode & DEFFILEMODE) | S_IRUSR | S_IWUSR;
	return 0;
}

/* NFS and ZFS report a size of transfer or of record, which no small file costs. */
static uint64_t block_size_of(int fd)
{
	struct statvfs space;

	if (fstatvfs(fd, &space) < 0 || !space.f_frsize || space.f_frsize > MAX_BLOCK_SIZE)
		return USUAL_BLOCK_SIZE;
	return space.f_frsize;
}

int op_directory_open(int top, const char *session_dir, const char *name,
		      const struct op_store_access *access, struct op_error *err,
		      struct op_directory *ret)
{
	struct stat status;

	if (access)
		ret->access = *access;
	OP_AUTO_CLOSE int samples = open_samples(top, session_dir, name, true, err, ret);

	OP_TRY(samples);
	const bool adopts =
		ret->access.as_found && fstatat(samples, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

	/*
	 * Set the owner before locking, so that the session's owner can reuse a lock file left by a
	 * crash.
	 */
	if (adopts)
		ret->owner = owner_for_new_files(&status);
	OP_TRY(lock_session(samples, name, true, err, ret));
	ret->block_size = block_size_of(ret->fd);
	if (adopts)
		OP_TRY(adopt_access(ret, err));
	/*
	 * If no group was asked for, use the directory's, so that new files have the same readers
	 * as the old ones.
	 */
	if (ret->access.group == (gid_t)-1 && fstat(ret->fd, &status) == 0 &&
	    (geteuid() == 0 || is_in_group(status.st_gid)))
		ret->access.group = status.st_gid;
	if (set_access(ret, ret->fd, if_restricted(ret, 0750)) < 0)
		return op_hint(
			err, op_fail_errno(err, "cannot set the owner and group of %s", ret->path),
			"Give a --group that you are in, or run with CAP_CHOWN.");
	/* Try to finish an interrupted removal, but record even if that fails. */
	empty_trash(samples, name, ret->path, NULL);
	return 0;
}

void op_directory_close(struct op_directory *directory)
{
	op_writer_lock_release(&directory->lock);
	op_close_at(&directory->fd);
	free(OP_TAKE(directory->path));
}

int op_store_remove_at(int top, const char *session_dir, const char *name, struct op_error *err)
{
	OP_AUTO(op_directory_close) struct op_directory directory = OP_NO_DIRECTORY;
	OP_AUTO_CLOSE int samples = open_samples(top, session_dir, name, false, err, &directory);

	if (samples < 0)
		return samples == -ENOENT ? 0 : samples;
	int locked = lock_session(samples, name, false, err, &directory);

	/*
	 * ENOTDIR means that the name is not a directory. A link there is removed below, without
	 * being followed.
	 */
	if (locked < 0 && locked != -ENOENT && locked != -ENOTDIR)
		return locked;
	if (locked == -ENOENT) {
		empty_trash(samples, name, directory.path, NULL);
		return 0;
	}
	OP_TRY(empty_trash(samples, name, directory.path, err));
	if (renameat(samples, name, samples, trash_of(name).text) < 0 || fsync(samples) < 0)
		return op_fail_errno(err, "cannot remove %s", directory.path);
	return empty_trash(samples, name, directory.path, err);
}

/* ---- Renaming; store.h declares op_store_rename_at() ---- */

/*
 * Does the session hold no data? One that cannot be read, or has unknown files, does not count as
 * empty.
 */
static bool is_empty(const struct op_directory *directory)
{
	OP_AUTO(op_journal_file_deinit) struct op_journal_file file = OP_NO_JOURNAL_FILE;
	struct op_listing listing;

	if (op_list_session(directory->fd, directory->path, NULL, &listing) < 0 ||
	    listing.has_legacy_data || listing.has_other_files)
		return false;
	if (!listing.has_journal)
		return !listing.last_generation;
	return op_journal_file_read(directory->fd, directory->path, NULL, &file) == 0 &&
	       !file.journal.length && !file.journal.damaged;
}

static int rename_without_replacing(int dir, const char *from, const char *to)
{
	struct stat status;

	if (syscall(SYS_renameat2, dir, from, dir, to, RENAME_NOREPLACE) == 0)
		return 0;
	if (errno != EINVAL && errno != ENOSYS)
		return -1;
	/*
	 * The file system lacks RENAME_NOREPLACE. If @to appears after this check, renameat() can
	 * replace it only if it is an empty directory.
	 */
	if (fstatat(dir, to, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return renameat(dir, from, dir, to);
	errno = EEXIST;
	return -1;
}

int op_store_rename_at(int top, const char *session_dir, const char *from, const char *to,
		       struct op_error *err)
{
	OP_AUTO(op_directory_close) struct op_directory directory = OP_NO_DIRECTORY;

	OP_TRY(check_name(to, err));
	OP_AUTO_CLOSE int samples = open_samples(top, session_dir, from, false, err, &directory);
	int result = samples < 0 ? samples : lock_session(samples, from, false, err, &directory);

	if (result == -ENOENT || (!result && is_empty(&directory)))
		return op_hint(err, op_fail(err, ENOENT, "%s holds no samples", directory.path),
			       "Record some first, or check --session-dir.");
	OP_TRY(result);
	if (rename_without_replacing(samples, from, to) == 0 && fsync(samples) == 0)
		return 0;
	if (errno == EEXIST)
		return op_hint(err,
			       op_fail(err, EEXIST, "the session %s/" SAMPLES "/%s already exists",
				       session_dir, to),
			       "Choose another name, or remove that session.");
	return op_fail_errno(err, "cannot rename %s to %s", directory.path, to);
}
