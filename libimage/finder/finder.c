// SPDX-License-Identifier: GPL-2.0-or-later
/* Creating a finder, with the places that it searches. The search itself is in search.c. */
#include "libimage/finder/finder.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libimage/debug_file.h"
#include "libimage/finder/places.h"
#include "libutil/text.h"

static int copy_directory(struct op_finder *finder, const char *path, const char *purpose,
			  struct op_error *err, char **ret)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return op_hint(err, op_fail_errno(err, "cannot use %s as %s", path, purpose),
			       "Name a directory on this machine.");
	if (!S_ISDIR(status.st_mode))
		return op_hint(
			err,
			op_fail(err, ENOTDIR, "cannot use %s as %s: it is not a directory", path,
				purpose),
			"Name a directory; --image-path finds a binary in any that lies above it.");
	/*
	 * Make the path absolute: reports print where a foreign binary was found, and that path
	 * should work from any directory.
	 */
	OP_AUTO_FREE char *absolute = path[0] == '/' ? NULL : realpath(path, NULL);

	*ret = op_arena_strdup(&finder->arena, absolute ?: path);
	return *ret ? 0 : op_fail_memory(err);
}

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/*
 * Does the image path @path exist inside @tree? OProfile's oparchive copies the files of an image
 * path to the same path in its tree.
 */
static bool path_in_tree(const char *tree, const char *path, char ret[PATH_MAX])
{
	return path[0] == '/' && snprintf(ret, PATH_MAX, "%s%s", tree, path) < PATH_MAX &&
	       is_directory(ret);
}

static int copy_image_path(struct op_finder *finder, const struct op_finder_options *options,
			   size_t index, struct op_error *err)
{
	const char *path = options->image_paths[index];
	char inside[PATH_MAX];

	for (size_t i = 0; i < options->archive_count; i++) {
		if (path_in_tree(options->archives[i], path, inside)) {
			finder->image_paths[index] = op_arena_strdup(&finder->arena, path);
			return finder->image_paths[index] ? 0 : op_fail_memory(err);
		}
	}
	return copy_directory(finder, path, "an image path", err, &finder->image_paths[index]);
}

int op_finder_make_index(struct op_finder *finder, struct op_error *err)
{
	int result = 0;

	pthread_mutex_lock(&finder->index_lock);
	if (!finder->indexed)
		result = op_file_index_init(&finder->index, finder->image_paths, err);
	finder->indexed = result == 0;
	pthread_mutex_unlock(&finder->index_lock);
	return result;
}

static const char *file_named(struct op_debug_places *places, const char *name, size_t index)
{
	struct op_finder *finder = OP_CONTAINER_OF(places, struct op_finder, debug_places);

	if (op_finder_make_index(finder, NULL) < 0)
		return NULL;
	const struct op_indexed_file *file = op_file_index_find(&finder->index, name, "");

	while (file && index--)
		file = file->next;
	return file ? file->path : NULL;
}

int op_finder_create(const struct op_finder_options *options, struct op_error *err,
		     struct op_finder **ret)
{
	OP_AUTO(op_finder_destroy_at) struct op_finder *finder = calloc(1, sizeof(*finder));

	if (!finder)
		return op_fail_memory(err);
	finder->tree_of_image.value_size = sizeof(struct op_finder *);
	pthread_mutex_init(&finder->index_lock, NULL);
	OP_TRY(copy_directory(finder, options->root && *options->root ? options->root : "/",
			      "the root", err, &finder->root));
	for (size_t len = strlen(finder->root); len && finder->root[len - 1] == '/';)
		finder->root[--len] = '\0';
	finder->image_path_count = options->image_path_count;
	finder->image_paths =
		op_arena_alloc(&finder->arena, options->image_path_count + 1, sizeof(char *));
	if (!finder->image_paths)
		return op_fail_memory(err);
	for (size_t i = 0; i < options->image_path_count; i++)
		OP_TRY(copy_image_path(finder, options, i, err));
	finder->debug_places =
		(struct op_debug_places){ (const char *const *)finder->image_paths, file_named };
	if (!options->offline)
		finder->suppliers.debuginfod = op_debuginfod_create();
	*ret = OP_TAKE(finder);
	return 0;
}

void op_finder_destroy(struct op_finder *finder)
{
	if (!finder)
		return;
	for (size_t i = 0; i < finder->trees.len; i++)
		op_finder_destroy(finder->trees.items[i]);
	op_array_deinit(&finder->trees);
	op_dict_deinit(&finder->tree_of_image);
	pthread_mutex_destroy(&finder->index_lock);
	op_file_index_deinit(&finder->index);
	op_packed_files_deinit(&finder->suppliers.packed);
	op_debuginfod_destroy(finder->suppliers.debuginfod);
	op_arena_deinit(&finder->arena);
	free(finder);
}

struct op_packed_files *op_finder_packed_files(struct op_finder *finder)
{
	return &finder->suppliers.packed;
}

bool op_finder_has_given_directories(const struct op_finder *finder)
{
	return *finder->root || finder->image_path_count;
}

bool op_finder_has_given_sources(const struct op_finder *finder)
{
	return op_finder_has_given_directories(finder) || finder->suppliers.debuginfod ||
	       op_dict_len(&finder->suppliers.packed.places);
}

static int create_for_tree(const struct op_finder *finder, const char *tree, struct op_error *err,
			   struct op_finder **ret)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings paths = { 0 };
	char inside[PATH_MAX];

	for (size_t i = 0; i < finder->image_path_count; i++) {
		const char *path = finder->image_paths[i];

		if (path_in_tree(tree, path, inside))
			path = op_arena_strdup(&arena, inside);
		if (!path || (is_directory(path) && !op_array_push(&paths, path)))
			return op_fail_memory(err);
	}
	struct op_finder_options options = { .root = finder->root[0] ? finder->root : tree,
					     .image_paths = paths.items,
					     .image_path_count = paths.len };

	return op_finder_create(&options, err, ret);
}

int op_finder_add_foreign_tree(struct op_finder *finder, const char *tree,
			       const struct op_id *images, size_t count, struct op_error *err)
{
	struct op_finder *inner = NULL;

	if (!op_array_reserve(&finder->trees, finder->trees.len + 1))
		return op_fail_memory(err);
	OP_TRY(create_for_tree(finder, tree, err, &inner));
	finder->trees.items[finder->trees.len++] = inner;
	for (size_t i = 0; i < count; i++) {
		struct op_finder **entry =
			op_dict_add(&finder->tree_of_image, &images[i], sizeof(*images), NULL);

		if (!entry)
			return op_fail_memory(err);
		*entry = inner;
	}
	return 0;
}

size_t op_found_image_files(const struct op_found_image *found, struct op_image_file ret[2])
{
	const char *debug_path =
		found->debug_only ? NULL : op_binary_debug_path(found->binary, found->root);

	ret[0] =
		(struct op_image_file){ found->debug_only ? OP_PACKED_DEBUG_FILE : OP_PACKED_BINARY,
					op_binary_fd(found->binary, false), found->path };
	if (!debug_path)
		return 1;
	ret[1] = (struct op_image_file){ OP_PACKED_DEBUG_FILE, op_binary_fd(found->binary, true),
					 debug_path };
	return 2;
}
