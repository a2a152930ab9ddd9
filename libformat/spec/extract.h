// SPDX-License-Identifier: GPL-2.0-or-later
/* A selection in the shape for storing: what an archive holds, and what an import adds. */
#pragma once

#include "libformat/spec/filter.h"

struct op_extraction {
	struct op_input *const *inputs;
	size_t input_count;
	/* With one, only the images and names that its samples use are kept. NULL keeps all. */
	const struct op_filter_options *filter;
	bool omit_file_names; /* those of OP_IMAGE_FILE images, which their binaries can give back
			       */
	struct op_input *known_names; /* leave out the names that this has; may be NULL */
	/* Set by op_extract(). */
	uint64_t samples, windows;
	bool cut; /* the windows count more samples than were yielded, and for a known reason */
};

/**
 * Yield what op_select() does, but in this order: runs, windows, images, names, blocks. Each run
 * and image comes once, with one list of names, and every block's range is a window's. So where
 * a unit outlives the window that it came with, that window comes too, nested with the others.
 * A filter's span takes the windows that touch it.
 */
int op_extract(struct op_extraction *extraction, struct op_sink *sink, struct op_error *err);
