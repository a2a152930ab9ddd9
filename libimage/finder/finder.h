// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding the binary of a recorded image on the analysis host. A different build is never used. A
 * foreign image is one from OProfile's data, which records no identity: only its path or base name
 * can be matched.
 */
#pragma once

#include "libformat/archive/packed.h"
#include "libimage/binary.h"

/** A finder may be used from several threads at once. */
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
/** The caller must first close every binary that @finder found. */
void op_finder_destroy(struct op_finder *finder);
OP_DEFINE_CLEANUP(struct op_finder, op_finder_destroy)

/**
 * From now on, look for the foreign @images in @tree, a directory that OProfile's oparchive made.
 * @tree is their root unless the finder was given one, and an image path that exists inside @tree
 * is searched there. No other thread may be using the finder.
 */
int op_finder_add_foreign_tree(struct op_finder *finder, const char *tree,
			       const struct op_id *images, size_t count, struct op_error *err);

/** The table of binaries that are packed in archives. Add to it only while no search is running. */
struct op_packed_files *op_finder_packed_files(struct op_finder *finder);

/** Has the user given @finder a root or image paths? */
bool op_finder_has_given_directories(const struct op_finder *finder);
/** Has the user given @finder directories, archived binaries or debuginfod servers? */
bool op_finder_has_given_sources(const struct op_finder *finder);

struct op_wanted_image {
	const struct op_image *image;
	const char *const *paths; /* the image's other paths, besides its name */
	size_t path_count;
	const char *vmlinux; /* the run's OP_RUN_VMLINUX, or NULL; tried for the kernel */
	bool foreign; /* the image is from OProfile's data */
};

enum op_find_status {
	OP_FIND_MISSING,
	OP_FIND_MISMATCH, /* only a different build was found */
	OP_FIND_FOUND,
};

struct op_found_image {
	enum op_find_status status;
	struct op_binary *binary; /* only when found */
	const char *root; /* the root to use with `binary`; the finder owns it */
	/*
	 * The path on this machine of the binary or, after a mismatch, of the first different
	 * build. NULL if the image is missing.
	 */
	char *path;
	struct op_id id; /* of the file at `path` */
	bool debug_only; /* the file has names and lines, but not the image's code */
	/* For a foreign image: the file's modification time is not the recorded one. */
	bool time_differs;
	/* For a foreign image: different builds have its base name, so none of them is used. */
	bool ambiguous;
};

void op_found_image_deinit(struct op_found_image *found);

/** A file to copy. It borrows its descriptor and its path from the found image. */
struct op_image_file {
	enum op_packed_role role;
	int fd;
	const char *path;
};

/**
 * List the files of an image that was found: its binary and then its separate debug file, or just
 * one of them. Returns how many there are.
 */
size_t op_found_image_files(const struct op_found_image *found, struct op_image_file ret[2]);

/**
 * Look at the image's paths under the root; by base name in the image paths, where a module a_b
 * matches a-b.ko or a-b.ko.xz; inside the zip, for a path ZIP!/MEMBER; and by build-id under
 * ROOT/usr/lib/debug and the image paths, where a kernel may have any name; then by identity among
 * the packed files, and on the servers in DEBUGINFOD_URLS. A debug file serves when no binary does.
 * An OP_ID_SYNTHETIC image is missing unless it is foreign. Not finding it is no failure. Release
 * *@ret with op_found_image_deinit().
 */
int op_finder_find(struct op_finder *finder, const struct op_wanted_image *wanted,
		   struct op_error *err, struct op_found_image *ret);

/**
 * Is there a file where a separate debug file of this image would be, by its build-id or as
 * `NAME.debug`? It reads no file, so it is a cheap way to tell whether op_finder_find() could
 * add to the names that a session saved. The file may still turn out not to match.
 */
bool op_finder_may_have_debug_file(struct op_finder *finder, const struct op_image *image);

/**
 * Might op_finder_find() give a binary that has DWARF, in itself or in a debug file? This reads
 * only headers, whereas making sure of a file's identity takes a digest of its code.
 */
bool op_finder_may_find_dwarf(struct op_finder *finder, const struct op_wanted_image *wanted);
