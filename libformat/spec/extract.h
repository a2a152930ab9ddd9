// SPDX-License-Identifier: GPL-2.0-or-later
/* Selecting records in the order in which they are stored, for an archive or an import. */
#pragma once

#include "libformat/spec/filter.h"

struct op_extraction {
	struct op_input *const *inputs;
	size_t input_count;
	/*
	 * With a filter, only the images and names that the remaining samples use are kept. NULL
	 * keeps everything.
	 */
	const struct op_filter_options *filter;
	/*
	 * Leave out the function names of OP_IMAGE_FILE images, which can be read from their
	 * binaries again.
	 */
	bool omit_file_names;
	struct op_input *known_names; /* names that this input holds are left out; may be NULL */
	/* Set by op_extract(). */
	uint64_t samples, windows;
	bool cut; /* the windows count more samples than were yielded, and for a known reason */
};

/**
 * Pass to @sink what op_select() yields, but in this order: runs, windows, images, names, blocks.
 * Each run and image comes once, and each image has one list of names.
 *
 * Every block has a window with exactly its range. So if a coarse block is selected although finer
 * windows replaced its own, its coarse window is passed on as well. A filter's span of time selects
 * every window that overlaps it.
 */
int op_extract(struct op_extraction *extraction, struct op_sink *sink, struct op_error *err);
