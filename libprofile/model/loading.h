// SPDX-License-Identifier: GPL-2.0-or-later
/* The steps of op_profile_load(), in the order in which they run. Private to this library. */
#pragma once

#include "libprofile/model/profile.h"

struct op_loading {
	struct op_sink sink;
	struct op_profile *profile;
	const struct op_profile_options *options;
};

/*
 * op_select() feeds records to this sink: read_index.c takes the descriptions, and read_blocks.c
 * the counts.
 */
struct op_sink op_loading_sink(enum op_detail detail);
int op_loading_take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err);

/** Return the event that @run calls @key, or NULL if it has none that was selected. */
struct op_profile_event *op_run_find_event(const struct op_profile_run *run, const char *key);

/*
 * These four find an entry or else create it. They return NULL when memory runs out. The first
 * takes a description, and joins an image that has a mark to the same one recorded without. From
 * then on, the others accept either identity.
 */
struct op_profile_image *op_profile_add_described(struct op_profile *profile,
						  const struct op_image *given);
struct op_profile_image *op_profile_add_image(struct op_profile *profile, const struct op_id *id,
					      const char *path);
struct op_image_ref *op_profile_add_image_ref(struct op_profile *profile, const char *path,
					      const struct op_id *id);
struct op_image_ref *op_profile_add_image_path(struct op_profile *profile,
					       struct op_profile_image *image, const char *path);

/**
 * Choose the path that each image is shown under. An application whose build was not recorded gets
 * the build seen at its path, if there was only one. One that has no description, and was recorded
 * both with a mark and without, becomes one application.
 */
int op_profile_choose_paths(struct op_profile *profile, struct op_error *err);

/** Index the saved function names, and search binaries for the keys that still have none. */
int op_profile_name(struct op_profile *profile, const struct op_profile_options *options,
		    struct op_error *err);

/** Make the functions ambiguous that the binaries' DWARF shows were folded into one. */
int op_profile_mark_folded(struct op_profile *profile, const struct op_profile_options *options,
			   struct op_error *err);

/** Recompute @bucket's total after a filter removed addresses, and count the rest as filtered. */
void op_bucket_recount(struct op_bucket *bucket);

void op_profile_filter_symbols(struct op_profile *profile,
			       const struct op_profile_options *options);

/** List the buckets that are not empty, choose the axis, and group the buckets into classes. */
int op_profile_classify(struct op_profile *profile, const struct op_profile_options *options,
			struct op_error *err);

/** Set `collides` in each image reference that shares its path with another build that is shown. */
int op_profile_mark_collisions(struct op_profile *profile, struct op_error *err);
