// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Collects the images and function names from a stream of records without repeats, and notes which
 * of them the blocks refer to.
 */
#pragma once

#include "libformat/sink.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

struct op_catalog {
	bool only_used; /* yield only the images and names that a block refers to */
	bool omit_file_names; /* yield no names that a reader could get from a binary */
	struct op_dict images, names;
	struct op_buffer key;
};

/** After this call, set `only_used` and `omit_file_names` if they are wanted. */
void op_catalog_init(struct op_catalog *catalog);
void op_catalog_deinit(struct op_catalog *catalog);

int op_catalog_add_image(struct op_catalog *catalog, const struct op_image *image,
			 struct op_error *err);
/**
 * Set @known for names that the destination already has: names first added that way are never
 * yielded.
 */
int op_catalog_add_names(struct op_catalog *catalog, const struct op_names *names, bool known,
			 struct op_error *err);
int op_catalog_add_block(struct op_catalog *catalog, const struct op_block *block,
			 struct op_error *err);

/**
 * These two serve a catalog with `only_used` that is read many times. The first passes every image
 * to @sink. The second passes the names that the blocks added since its last call refer to, and
 * keeps all the names.
 */
int op_catalog_yield_every_image(struct op_catalog *catalog, struct op_sink *sink,
				 struct op_error *err);
int op_catalog_yield_used_names(struct op_catalog *catalog, struct op_sink *sink,
				struct op_error *err);

/** Pass the images to @sink, anonymous ones last, and then one list of names for each. */
int op_catalog_yield(struct op_catalog *catalog, struct op_sink *sink, struct op_error *err);
