// SPDX-License-Identifier: GPL-2.0-or-later
#include "operf/keep_binaries.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/archive/tree.h"
#include "libformat/session/directory.h"
#include "libformat/session/session.h"
#include "libimage/finder/finder.h"
#include "libimage/root.h"
#include "libutil/file.h"

#define DRAFT_NAME ".draft"

/* ---- The files that the session's samples lie in ---- */

struct sampled_file {
	struct op_image image;
	uint64_t samples;
};

struct census {
	struct op_sink sink;
	struct op_dict files; /* by identity */
};

static int note_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct op_dict *files = &OP_CONTAINER_OF(sink, struct census, sink)->files;

	if (image->kind != OP_IMAGE_FILE)
		return 0;
	struct sampled_file *file = op_dict_add(files, &image->id, sizeof(image->id), NULL);

	if (!file)
		return op_fail_memory(err);
	file->image = (struct op_image){ .id = image->id,
					 .kind = image->kind,
					 .name = op_arena_strdup(&files->arena, image->name) };
	return file->image.name ? 0 : op_fail_memory(err);
}

static int count_block(struct op_sink *sink, const struct op_block *block,
		       OP_UNUSED struct op_error *err)
{
	const struct op_dict *files = &OP_CONTAINER_OF(sink, struct census, sink)->files;

	for (size_t i = 0; i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++) {
			const struct op_entry *entry = &block->series[i].entries[j];
			const struct op_id *id =
				block->node_count ?
					&block->images[block->nodes[entry->key].image].id :
					&block->image;
			struct sampled_file *file = op_dict_find(files, id, sizeof(*id));

			if (file)
				file->samples += entry->count;
		}
	}
	return 0;
}

static int compare_by_samples(const void *left, const void *right)
{
	const struct sampled_file *a = left, *b = right;

	return OP_COMPARE(b->samples, a->samples) ?: strcmp(a->image.name, b->image.name);
}

typedef OP_ARRAY(struct sampled_file) sampled_files;

/* The names in @files belong to @census. */
static int list_sampled_files(const struct op_recorder_options *options, struct census *census,
			      struct op_error *err, sampled_files *files)
{
	OP_AUTO(op_inputs_close) op_inputs inputs = { 0 };
	const int opened = op_session_open_named(op_session_open, options->session_dir, NULL,
						 &options->notices, err, &inputs);

	if (opened < 0)
		return opened == -ENODATA ? 0 : opened;
	OP_TRY(inputs.items[0]->read_index(inputs.items[0], &census->sink, err));
	OP_TRY(inputs.items[0]->read_data(inputs.items[0], &census->sink, err));
	for (size_t i = 0; i < op_dict_len(&census->files); i++) {
		if (!op_array_push(files, *(struct sampled_file *)op_dict_at(&census->files, i)))
			return op_fail_memory(err);
	}
	op_array_sort(files, compare_by_samples);
	return 0;
}

/* ---- The copies ---- */

struct copy {
	struct op_packed_name name;
	uint64_t size;
	int64_t last_used; /* the access time; IN_USE if this session needs the copy */
};

#define IN_USE INT64_MAX

struct shelf {
	const struct op_recorder_options *options;
	struct op_directory directory;
	OP_ARRAY(struct copy) copies;
	uint64_t size;
};

static void shelf_deinit(struct shelf *shelf)
{
	op_close_at(&shelf->directory.fd);
	op_array_deinit(&shelf->copies);
}

static int list_copy(const char *name, void *context, struct op_error *err)
{
	struct shelf *shelf = context;
	struct op_packed_key key;
	struct stat status;

	if (!op_parse_packed_name(name, &key) ||
	    fstatat(shelf->directory.fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return 0;
	const struct copy copy = { op_packed_name(&key), (uint64_t)status.st_size,
				   status.st_atim.tv_sec * OP_NS_PER_SECOND +
					   status.st_atim.tv_nsec };

	shelf->size += copy.size;
	return op_array_push(&shelf->copies, copy) ? 0 : op_fail_memory(err);
}

static int open_shelf(struct shelf *shelf, const struct op_session_lock *lock, struct op_error *err)
{
	struct op_directory *directory = &shelf->directory;
	const struct op_store_access *access = &shelf->options->access;

	directory->path = (char *)OP_TREE_BINARIES;
	directory->access = *access;
	directory->owner = geteuid() == 0 ? lock->owner : (uid_t)-1;
	if (mkdirat(lock->directory, OP_TREE_BINARIES, access->restricted ? 0750 : 0777) == 0 ||
	    errno == EEXIST)
		directory->fd = openat(lock->directory, OP_TREE_BINARIES,
				       O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (directory->fd < 0 || fchown(directory->fd, directory->owner, access->group) < 0)
		return op_fail_errno(err, "cannot keep binaries in %s/" OP_TREE_BINARIES,
				     shelf->options->session_dir);
	return op_each_name(directory->fd, directory->path, list_copy, shelf, err);
}

/* Mark the copy for @key as needed by this session. False if there is none. */
static bool use_copy(struct shelf *shelf, const struct op_packed_key *key)
{
	const struct timespec used_now[] = { { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT } };
	const struct op_packed_name name = op_packed_name(key);

	for (size_t i = 0; i < shelf->copies.len; i++) {
		if (strcmp(shelf->copies.items[i].name.text, name.text) != 0)
			continue;
		shelf->copies.items[i].last_used = IN_USE;
		utimensat(shelf->directory.fd, name.text, used_now, AT_SYMLINK_NOFOLLOW);
		return true;
	}
	return false;
}

/* Remove old copies until @size more bytes fit. If that cannot be enough, remove none. */
static bool make_room(struct shelf *shelf, uint64_t size)
{
	struct copy *copies = shelf->copies.items;
	uint64_t needed = size;

	for (size_t i = 0; i < shelf->copies.len; i++)
		needed += copies[i].last_used == IN_USE ? copies[i].size : 0;
	if (needed > KEPT_BINARIES_LIMIT)
		return false;
	while (shelf->size + size > KEPT_BINARIES_LIMIT) {
		size_t oldest = 0;

		for (size_t i = 1; i < shelf->copies.len; i++)
			oldest = copies[i].last_used < copies[oldest].last_used ? i : oldest;
		unlinkat(shelf->directory.fd, copies[oldest].name.text, 0);
		shelf->size -= copies[oldest].size;
		copies[oldest] = copies[--shelf->copies.len];
	}
	return true;
}

static int add_copy(struct shelf *shelf, const struct op_packed_key *key, int fd, const char *path,
		    struct op_error *err)
{
	const int dir = shelf->directory.fd;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot read %s", path);
	const struct copy copy = { op_packed_name(key), (uint64_t)status.st_size, IN_USE };

	if (!make_room(shelf, copy.size)) {
		op_notify(&shelf->options->notices,
			  "Keep it yourself, and give reports its directory with --image-path.",
			  "%s is not kept: the copies may take %s", path,
			  op_format_size(KEPT_BINARIES_LIMIT).text);
		return 0;
	}
	unlinkat(dir, DRAFT_NAME, 0);
	OP_AUTO_CLOSE int draft = op_directory_create(&shelf->directory, DRAFT_NAME, err);
	/* opannotate compares the binary's time with those of the source files. */
	const struct timespec times[] = { { .tv_nsec = UTIME_NOW }, status.st_mtim };

	OP_TRY(draft);
	if ((!(status.st_mode & S_IROTH) && fchmod(draft, 0600) < 0) ||
	    op_copy_range(fd, 0, draft, 0, copy.size) < 0 || futimens(draft, times) < 0 ||
	    fsync(draft) < 0 || renameat(dir, DRAFT_NAME, dir, copy.name.text) < 0) {
		const int result = op_fail_errno(err, "cannot keep a copy of %s in %s", path,
						 shelf->options->session_dir);

		unlinkat(dir, DRAFT_NAME, 0);
		return result;
	}
	shelf->size += copy.size;
	return op_array_push(&shelf->copies, copy) ? 0 : op_fail_memory(err);
}

static int keep_file(struct shelf *shelf, struct op_finder *finder, const struct op_image *image,
		     struct op_error *err)
{
	const struct op_packed_key binary = { image->id, OP_PACKED_BINARY };
	const struct op_packed_key debug_file = { image->id, OP_PACKED_DEBUG_FILE };
	OP_AUTO(op_found_image_deinit) struct op_found_image found = { 0 };
	const bool has_debug_file = use_copy(shelf, &debug_file);

	if (use_copy(shelf, &binary))
		return 0;
	OP_TRY(op_finder_find(finder, &(struct op_wanted_image){ .image = image }, err, &found));
	if (found.status != OP_FIND_FOUND) {
		op_notify(&shelf->options->notices, "The names of its sampled functions are saved.",
			  "%s is not kept: the build that ran is not at that path", image->name);
		return 0;
	}
	struct op_image_file files[2];
	const size_t count = op_found_image_files(&found, files);

	for (const struct op_image_file *file = files; file < files + count; file++) {
		/* A distribution's debug files are large, and a rebuild does not touch them. */
		if (file->role == OP_PACKED_BINARY ||
		    !(has_debug_file || op_skip_prefix(file->path, OP_DEBUG_DIRECTORY "/")))
			OP_TRY(add_copy(shelf, &(struct op_packed_key){ image->id, file->role },
					file->fd, file->path, err));
	}
	return 0;
}

static void census_deinit(struct census *census)
{
	op_dict_deinit(&census->files);
}

int keep_binaries(const struct op_session_lock *lock, const struct op_recorder_options *options,
		  struct op_error *err)
{
	OP_AUTO(census_deinit) struct census census = {
		.sink = { .image = note_image, .block = count_block },
		.files.value_size = sizeof(struct sampled_file),
	};
	OP_AUTO(op_array_deinit_at) sampled_files files = { 0 };
	OP_AUTO(shelf_deinit) struct shelf shelf = { .options = options,
						     .directory = OP_NO_DIRECTORY };
	OP_AUTO(op_finder_destroy_at) struct op_finder *finder = NULL;

	OP_TRY(list_sampled_files(options, &census, err, &files));
	OP_TRY(open_shelf(&shelf, lock, err));
	OP_TRY(op_finder_create(&(struct op_finder_options){ .offline = true }, err, &finder));
	for (size_t i = 0; i < files.len; i++)
		OP_TRY(keep_file(&shelf, finder, &files.items[i].image, err));
	return 0;
}
