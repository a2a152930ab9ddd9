// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the binary of a recorded image on the analysis host. A different build is never used. */
#pragma once

#include "libformat/archive/packed.h"
#include "libimage/binary.h"

/** May be used from several threads at once. */
struct op_finder;

struct op_finder_options {
	const char *root; /* NULL or "" for this machine; links under it never lead out of it */
	const char *const *image_paths; /* directories, searched recursively; not under the root */
	size_t image_path_count;
	const char *const *archives; /* an image path need only exist inside one of these */
	size_t archive_count;
	bool offline; /* ask no debuginfod server, even if DEBUGINFOD_URLS is set */
};

/** The options are copied. Fails if the root or one of the image paths is not a directory. */
int op_finder_create(const struct op_finder_options *options, struct op_error *err,
		     struct op_finder **ret);
/** Close the binaries that it found first. */
void op_finder_destroy(struct op_finder *finder);
OP_DEFINE_CLEANUP(struct op_finder, op_finder_destroy)

/**
 * From now on look for the foreign @images in @tree, which OProfile's oparchive made: it is their
 * root unless the finder has one, and an image path that exists inside it is searched there.
 * No other thread may be using the finder.
 */
int op_finder_add_foreign_tree(struct op_finder *finder, const char *tree,
			       const struct op_id *images, size_t count, struct op_error *err);

/** The binaries that archives bring. Add to them only while no search is under way. */
struct op_packed_files *op_finder_packed_files(struct op_finder *finder);

/** Has the user given it a root, image paths, archived binaries or debuginfod servers? */
bool op_finder_has_given_sources(const struct op_finder *finder);

struct op_wanted_image {
	const struct op_image *image;
	const char *const *paths; /* where else it ran from, besides its name */
	size_t path_count;
	const char *vmlinux; /* the run's OP_RUN_VMLINUX, or NULL; tried for the kernel */
	bool foreign; /* OProfile's data, which has no identity: the path or base name decides */
};

enum op_find_status {
	OP_FIND_MISSING,
	OP_FIND_MISMATCH, /* only another build was there */
	OP_FIND_FOUND,
};

struct op_found_image {
	enum op_find_status status;
	struct op_binary *binary; /* only when found */
	const char *root; /* to pass on with `binary`; the finder's own string */
	char *path; /* on this machine: of the binary, or of the first other build; else NULL */
	struct op_id id; /* of the file at `path` */
	bool debug_only; /* it has names and lines, but no code */
	bool time_differs; /* foreign data: the image has an mtime, and the file has another */
	bool ambiguous; /* foreign data: different builds have that base name, so none is used */
};

void op_found_image_deinit(struct op_found_image *found);

/**
 * Look at the image's paths under the root; by base name in the image paths, where a module a_b
 * matches a-b.ko; and by build-id under ROOT/usr/lib/debug and the image paths; then
 * by identity among the packed files, and on the servers in DEBUGINFOD_URLS. A debug file
 * serves when no binary does. An OP_ID_SYNTHETIC image is missing unless it is foreign.
 * Not finding it is no failure. Release *@ret with op_found_image_deinit().
 */
int op_finder_find(struct op_finder *finder, const struct op_wanted_image *wanted,
		   struct op_error *err, struct op_found_image *ret);

/**
 * Is there a file where a separate debug file of this image would be, by its build-id or as
 * `NAME.debug`? It reads no file, so it is a cheap way to tell whether op_finder_find() could
 * add to the names that a session saved. The file may still turn out not to match.
 */
bool op_finder_may_have_debug_file(struct op_finder *finder, const struct op_image *image);
