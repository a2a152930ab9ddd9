// SPDX-License-Identifier: GPL-2.0-or-later
/* The fields of a finder: finder.c sets up the places to search, and search.c looks in them. */
#pragma once

#include <pthread.h>

#include "libimage/debug_file.h"
#include "libimage/finder/file_index.h"
#include "libimage/finder/finder.h"
#include "libimage/suppliers.h"
#include "libutil/dict.h"

struct op_finder {
	struct op_arena arena;
	char *root;
	char **image_paths; /* ends with NULL */
	size_t image_path_count;
	OP_ARRAY(struct op_finder *) trees;
	struct op_dict tree_of_image; /* maps a foreign image's id to one of `trees` */
	struct op_suppliers suppliers;
	pthread_mutex_t index_lock;
	bool indexed;
	struct op_file_index index; /* of the image paths; made on first use, then constant */
	struct op_debug_places debug_places; /* the image paths and their index */
};

/** Make `index`, if this is its first use. */
int op_finder_make_index(struct op_finder *finder, struct op_error *err);
