// SPDX-License-Identifier: GPL-2.0-or-later
/* The steps of op_profile_load(), in their order. Private to this library. */
#pragma once

#include "libprofile/model/profile.h"

struct op_loading {
	struct op_sink sink;
	struct op_profile *profile;
	const struct op_profile_options *options;
};

/* Reading: the sink that op_select() feeds. */
struct op_sink op_loading_sink(enum op_detail detail);
int op_loading_take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err);

/** The event that has @key in @run; NULL if there is none, or it was not selected. */
struct op_profile_event *op_run_find_event(const struct op_profile_run *run, const char *key);

/* Each of these returns the one that exists or a new one; NULL when memory runs out. */
struct op_profile_image *op_profile_add_image(struct op_profile *profile, const struct op_id *id,
					      const char *path);
struct op_image_ref *op_profile_add_image_ref(struct op_profile *profile, const char *path,
					      const struct op_id *id);
struct op_image_ref *op_profile_add_image_path(struct op_profile *profile,
					       struct op_profile_image *image, const char *path);

/** Give each image one path, and each application its build. */
int op_profile_choose_paths(struct op_profile *profile, struct op_error *err);

/** Index the saved names, and look for the others in files. */
int op_profile_name(struct op_profile *profile, const struct op_profile_options *options,
		    struct op_error *err);

/** After some of its addresses were taken out: count their samples as filtered. */
void op_bucket_recount(struct op_bucket *bucket);

void op_profile_filter_symbols(struct op_profile *profile,
			       const struct op_profile_options *options);

/** List the buckets that hold anything, choose the axis, and make the classes. */
int op_profile_classify(struct op_profile *profile, const struct op_profile_options *options,
			struct op_error *err);

/** Set `collides` where the listed buckets have two builds at one path. */
int op_profile_mark_collisions(struct op_profile *profile, struct op_error *err);
