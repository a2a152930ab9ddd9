// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding and reading the source files that debug information names. */
#pragma once

#include <time.h>

#include "opannotate/options.h"

/** The lines of one source file. A zeroed struct is empty. */
struct source_text {
	bool found;
	struct op_buffer content; /* escaped, with a NUL after each line */
	OP_ARRAY(size_t) starts; /* of the lines in `content` */
};

/** A file that is newer than `what`, whose `time` is 0 if unknown, may not be the one that ran. */
struct source_limit {
	time_t time;
	const char *what;
};

/**
 * Read the file that was compiled as @path. A file that is missing, unreadable or newer than @limit
 * is a warning, not a failure.
 */
int source_text_load(const struct annotate_options *options, const char *path,
		     struct source_limit limit, struct op_error *err, struct source_text *text);
void source_text_deinit(struct source_text *text);

/** Returns the text of @line, counting from 1, or NULL if there is no such line. */
const char *source_text_line(const struct source_text *text, uint64_t line);

/** Returns the modification time of the binary in @found, or 0 if it is not known. */
time_t build_time(const struct op_found_image *found);
