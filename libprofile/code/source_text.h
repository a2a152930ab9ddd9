// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding and reading the source files that debug information names. */
#pragma once

#include <time.h>

#include "libimage/finder/finder.h"
#include "libprofile/model/profile.h"
#include "libutil/buffer.h"
#include "libutil/text.h"

/** Where to look for source files, besides the paths that they were compiled at. */
struct op_source_places {
	const char *root; /* or NULL */
	op_strings search_dirs;
	op_strings base_dirs; /* prefixes to remove from a path before the search */
};

/** The lines of one source file. A zeroed struct is empty. */
struct op_source_text {
	bool found;
	bool is_newer; /* than the limit that it was loaded with */
	struct op_buffer content; /* escaped, with a NUL after each line */
	OP_ARRAY(size_t) starts; /* of the lines in `content` */
};

/** A file that is newer than `what`, whose `time` is 0 if unknown, may not be the one that ran. */
struct op_source_limit {
	time_t time;
	const char *what;
};

/** The limit for the sources of @image in @profile. @found is the search for its binary. */
struct op_source_limit op_source_limit_of(const struct op_profile *profile,
					  const struct op_profile_image *image,
					  const struct op_found_image *found);

/** The limits of a profile's images. Each binary is searched for only once. */
struct op_source_limits {
	const struct op_profile *profile;
	struct op_finder *finder;
	struct op_dict by_image; /* starts zeroed */
};

int op_source_limits_find(struct op_source_limits *limits, const struct op_profile_image *image,
			  struct op_error *err, struct op_source_limit *ret);
void op_source_limits_deinit(struct op_source_limits *limits);

/**
 * Read the file that was compiled as @path. A file that is missing, unreadable or newer than @limit
 * gives a notice, not a failure.
 */
int op_source_text_load(const struct op_source_places *places, const char *path,
			struct op_source_limit limit, const struct op_notices *notices,
			struct op_error *err, struct op_source_text *text);
void op_source_text_deinit(struct op_source_text *text);

/** Returns the text of @line, counting from 1, or NULL if there is no such line. */
const char *op_source_text_line(const struct op_source_text *text, uint64_t line);
