// SPDX-License-Identifier: GPL-2.0-or-later
/* The images that a recording has met, by identity, and the paths that they ran from. */
#pragma once

#include "libcollect/allowance.h"
#include "libcollect/maps/packed_symbols.h"
#include "libimage/binary.h"
#include "libimage/symbols/names.h"
#include "libutil/intmap.h"

struct op_key_range {
	uint64_t start, end;
};

typedef OP_ARRAY(struct op_key_range) op_key_ranges;

struct op_live_image {
	struct op_image info;
	uint64_t serial; /* in order of arrival, which is the same on every machine */
	struct op_image_path *paths;
	struct op_live_image *next_in_bucket;
	struct op_image_path *owner; /* for anonymous code, the application that ran it */

	/* The symbols of an image with no open file, such as the kernel or the vdso. Owned. */
	struct op_packed_symbols *symbols;
	struct op_binary *in_memory;

	struct op_unwind_table *unwind_table; /* owned; read when a stack first passes through it */
	void (*destroy_unwind_table)(struct op_unwind_table *table);
	uint32_t unwind_idle_rounds; /* the unwinder zeroes this whenever it uses the table */
	uint32_t cuts_for_lack_of_table; /* the stacks that ended in code of it that has none */
	bool has_asked_for_table; /* a notice has said so */
	struct op_allowance *allowance; /* that of the set of images */

	/* The sorted ranges of keys whose names are already saved or in `unsaved_names`. */
	op_key_ranges named;
	struct timespec names_written; /* the mtime of the file that those names came from */
	struct op_name_list unsaved_names;
	bool names_were_read; /* since the last flush, even if none was found */
};

/** An image at one path. It lives while it has holders, and then until the next sweep. */
struct op_image_path {
	struct op_live_image *image;
	struct op_image_path *next;
	uint32_t holders;
	bool passes_filter;
	bool counted; /* counts that are not yet flushed refer to this path */
	char path[];
};

/** The set of known images. A zeroed one is empty and has no filter. */
struct op_images {
	struct op_intmap buckets;
	OP_ARRAY(struct op_live_image *) all;
	uint64_t next_serial;
	const char *const *filter;
	size_t filter_count;
	struct op_allowance *allowance; /* or NULL */
};

void op_images_deinit(struct op_images *images);

/** The image with @info's identity, added as a copy of @info if it is new; NULL without memory. */
struct op_live_image *op_images_add(struct op_images *images, const struct op_image *info);

/** Find or add @path among @image's paths. NULL if memory runs out or @image is NULL. */
struct op_image_path *op_images_add_path(struct op_images *images, struct op_live_image *image,
					 const char *path);

/** An image that has only a @name, for samples of which little is known. NULL without memory. */
struct op_image_path *op_images_placeholder(struct op_images *images, enum op_image_kind kind,
					    const char *name);

/**
 * Move @image_path, the only path of its image, to @image, with whatever is counted under it.
 * Returns false, and does nothing, if @image has that path already.
 */
bool op_images_move_path(struct op_images *images, struct op_image_path *image_path,
			 struct op_live_image *image);

/**
 * Call it after a flush has saved the images and their names. It clears every path's `counted` and
 * the unsaved names, and then sweeps.
 */
void op_images_end_window(struct op_images *images);

/** Forget the paths that nothing holds or has counted, and the images left with none. */
void op_images_sweep(struct op_images *images);

/** Count a round for each unwind table, and free those that have long gone unused. */
void op_images_age_unwind_tables(struct op_images *images);
/** Free the unwind tables that have gone unused for at least @idle_rounds. */
void op_images_drop_unwind_tables(struct op_images *images, uint32_t idle_rounds);

static inline struct op_image_path *op_image_path_hold(struct op_image_path *image_path)
{
	if (image_path)
		image_path->holders++;
	return image_path;
}

static inline void op_image_path_release(struct op_image_path *image_path)
{
	if (image_path)
		image_path->holders--;
}

/** Does the open window refer to @image, by any of its paths? */
static inline bool op_image_is_counted(const struct op_live_image *image)
{
	for (const struct op_image_path *image_path = image->paths; image_path;
	     image_path = image_path->next) {
		if (image_path->counted)
			return true;
	}
	return false;
}
