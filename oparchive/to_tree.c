// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes an archive as a directory tree, which is built in a hidden staging directory and then
 * moved into place. destination.h declares the entry point.
 */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "libformat/archive/tree.h"
#include "libformat/session/directory.h"
#include "libformat/session/store.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "oparchive/destination.h"
#include "oparchive/interrupt.h"

#define MARK_TEXT "Written by oparchive. Read it with: opreport archive:DIRECTORY\n"
#define STAGING_PREFIX ".oparchive."
#define STAGING_TEMPLATE STAGING_PREFIX "XXXXXX"

enum { MAX_ROOT_LEN = PATH_MAX - 256, COPY_SIZE = 8 << 20 };

struct tree_destination {
	struct destination base;
	struct op_store *store;
	uint64_t binary_size;
	bool made_root;
	char staging_dir[MAX_ROOT_LEN + 32]; /* "" until it exists */
	int staging_lock; /* tells other runs that `staging_dir` is in use */
};

struct path {
	char text[PATH_MAX];
};

static struct path join(const char *directory, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%.*s/%.200s", MAX_ROOT_LEN + 32, directory, name);
	return path;
}

static struct tree_destination *tree_of(struct destination *to)
{
	return OP_CONTAINER_OF(to, struct tree_destination, base);
}

static int pack(struct destination *to, const struct op_packed_key *key, int fd, const char *path,
		struct op_error *err)
{
	struct tree_destination *tree = tree_of(to);
	struct path directory = join(tree->staging_dir, "new/" OP_TREE_BINARIES);
	off_t done = 0;
	ssize_t len;

	OP_TRY(op_make_directories(directory.text, 0777, err));
	OP_AUTO_CLOSE int copy = open(join(directory.text, op_packed_name(key).text).text,
				      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	do {
		OP_TRY(check_interrupts(err));
		len = copy < 0 ? -1 : sendfile(copy, fd, &done, COPY_SIZE);
	} while (len > 0);
	if (len < 0 || fsync(copy) < 0)
		return op_fail_errno(err, "cannot copy %s into %s", path, to->name);
	tree->binary_size += (uint64_t)done;
	return 0;
}

/*
 * Only a tree that oparchive wrote may be replaced. Otherwise `-o /` would destroy the system's
 * sessions in /var/lib/oprofile.
 */
static int check_replaceable(const char *root, struct op_error *err)
{
	struct path place = join(root, OP_TREE_SESSION_DIR);
	struct stat status;

	if (lstat(place.text, &status) < 0 ||
	    (S_ISDIR(status.st_mode) && access(join(place.text, OP_TREE_MARK).text, F_OK) == 0))
		return 0;
	return op_hint(
		err,
		op_fail(err, EEXIST, "%s exists, and is not from an earlier oparchive", place.text),
		"Choose another directory, or a file whose name ends in .opar.");
}

static int move_into_place(struct tree_destination *tree, struct op_error *err)
{
	const char *root = tree->base.name;
	struct path place = join(root, OP_TREE_SESSION_DIR), old = join(tree->staging_dir, "old");

	OP_TRY(check_replaceable(root, err));
	OP_TRY(op_make_directories(join(root, "var/lib").text, 0777, err));
	if (rename(place.text, old.text) < 0 && errno != ENOENT)
		return op_fail_errno(err, "cannot replace %s", place.text);
	if (rename(join(tree->staging_dir, "new").text, place.text) == 0)
		return 0;
	int result = op_fail_errno(err, "cannot create %s", place.text);

	rename(old.text, place.text);
	return result;
}

static int finish(struct destination *to, struct op_error *err, uint64_t *size)
{
	struct tree_destination *tree = tree_of(to);
	OP_AUTO_CLOSE int dir =
		open(join(tree->staging_dir, "new").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0)
		return op_fail_errno(err, "cannot write %s", to->name);
	if (to->cut)
		OP_TRY(op_store_mark_cut(tree->store, err));
	OP_TRY(op_store_commit(tree->store, err));
	OP_TRY(op_replace_file(dir, OP_TREE_MARK, MARK_TEXT, strlen(MARK_TEXT), 0644, err));
	OP_TRY(check_interrupts(err));
	*size = op_store_length(tree->store) + tree->binary_size + strlen(MARK_TEXT);
	return move_into_place(tree, err);
}

static int remove_entry(const char *path, OP_UNUSED const struct stat *status, OP_UNUSED int type,
			OP_UNUSED struct FTW *walk)
{
	remove(path);
	return 0;
}

static void remove_staging_dir(const char *path)
{
	nftw(join(path, "old").text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	nftw(join(path, "new").text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	rmdir(path);
}

static void close_tree(struct destination *to)
{
	struct tree_destination *tree = tree_of(to);

	op_store_close(tree->store);
	if (tree->staging_dir[0])
		remove_staging_dir(tree->staging_dir);
	op_close_at(&tree->staging_lock);
	/* rmdir() succeeds only if the directory is empty, which it is only after a failure. */
	if (tree->made_root)
		rmdir(to->name);
	free(tree);
}

static int open_staging_dir(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Remove @name if it is the staging directory of a run that was killed, and so holds no lock. */
static int remove_if_abandoned(const char *name, void *context, OP_UNUSED struct op_error *err)
{
	const struct tree_destination *tree = context;
	const struct path path = join(tree->base.name, name);
	struct stat status;

	if (!op_skip_prefix(name, STAGING_PREFIX) || strlen(name) != strlen(STAGING_TEMPLATE))
		return 0;
	OP_AUTO_CLOSE int dir = open_staging_dir(path.text);

	if (dir < 0 || fstat(dir, &status) < 0 || status.st_uid != geteuid() ||
	    flock(dir, LOCK_EX | LOCK_NB) < 0)
		return 0;
	/* A run that died between the two renames of move_into_place() left no tree in place. */
	if (faccessat(dir, "new", F_OK, 0) == 0)
		rename(join(path.text, "old").text,
		       join(tree->base.name, OP_TREE_SESSION_DIR).text);
	remove_staging_dir(path.text);
	return 0;
}

static void remove_abandoned_staging_dirs(struct tree_destination *tree)
{
	OP_AUTO_CLOSE int root = open(tree->base.name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (root >= 0)
		op_each_name(root, tree->base.name, remove_if_abandoned, tree, NULL);
}

static int make_staging_dir(struct tree_destination *tree, struct op_error *err)
{
	const char *root = tree->base.name;

	tree->made_root = access(root, F_OK) < 0;
	OP_TRY(op_make_directories(root, 0777, err));
	remove_abandoned_staging_dirs(tree);
	/* Until the new directory is locked, another run may take it for abandoned. */
	do {
		op_close_at(&tree->staging_lock);
		snprintf(tree->staging_dir, sizeof(tree->staging_dir), "%s/" STAGING_TEMPLATE,
			 root);
		if (!mkdtemp(tree->staging_dir)) {
			tree->staging_dir[0] = '\0';
			return op_fail_errno(err, "cannot write in %s", root);
		}
		tree->staging_lock = open_staging_dir(tree->staging_dir);
		/* Where locks do not work, no other run can lock and remove it either. */
		flock(tree->staging_lock, LOCK_EX);
	} while (access(tree->staging_dir, F_OK) < 0 && errno == ENOENT);
	return 0;
}

int open_tree_destination(const char *path, const char *session, struct op_error *err,
			  struct destination **ret)
{
	const struct op_store_access access = { .group = (gid_t)-1 };
	struct tree_destination *tree = calloc(1, sizeof(*tree));
	struct stat status;

	if (!tree)
		return op_fail_memory(err);
	tree->base = (struct destination){ path, NULL, pack, finish, .close = close_tree };
	tree->staging_lock = -1;
	*ret = &tree->base;
	if (strlen(path) > MAX_ROOT_LEN)
		return op_fail(err, ENAMETOOLONG, "the output's path is too long: %s", path);
	if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		return op_hint(err,
			       op_fail(err, ENOTDIR, "%s exists, and is not a directory", path),
			       "For an archive in one file, give a name that ends in .opar.");
	OP_TRY(check_replaceable(path, err));
	defer_interrupts();
	OP_TRY(make_staging_dir(tree, err));
	OP_TRY(op_store_open(join(tree->staging_dir, "new").text, session, &access, err,
			     &tree->store));
	tree->base.sink = op_store_sink(tree->store);
	return 0;
}
