// SPDX-License-Identifier: GPL-2.0-or-later
/* The images and names of a stream of records, each once, and which of them its blocks use. */
#pragma once

#include "libformat/sink.h"
#include "libutil/buffer.h"
#include "libutil/dict.h"

struct op_catalog {
	bool only_used; /* yield only the images and names that a block refers to */
	bool omit_file_names;
	struct op_dict images, names;
	struct op_buffer key;
};

/** Set the two options afterwards. */
void op_catalog_init(struct op_catalog *catalog);
void op_catalog_deinit(struct op_catalog *catalog);

int op_catalog_add_image(struct op_catalog *catalog, const struct op_image *image,
			 struct op_error *err);
/** Names that first come as @known are never yielded. */
int op_catalog_add_names(struct op_catalog *catalog, const struct op_names *names, bool known,
			 struct op_error *err);
int op_catalog_add_block(struct op_catalog *catalog, const struct op_block *block,
			 struct op_error *err);

/** Pass the images to @sink, anonymous ones last, and then one list of names for each. */
int op_catalog_yield(struct op_catalog *catalog, struct op_sink *sink, struct op_error *err);
