// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes a gmon.out in GNU's tagged format, or in that of 4.4BSD or an older BSD. */
#pragma once

#include "libread/firmware/pc_samples.h"
#include "libutil/error.h"

/** One bin of a histogram, with its addresses as the file gives them. */
struct op_gmon_bin {
	uint64_t start, end, count;
};

/** The contents of a gmon.out. A zeroed struct is empty. */
struct op_gmon_file {
	OP_ARRAY(struct op_gmon_bin) bins; /* of every histogram, without the empty ones */
	OP_ARRAY(struct op_pc_arc) arcs;
	size_t histogram_count;
	uint64_t low, high; /* the last histogram's range */
	uint32_t rate; /* samples a second; 0 if it is not given, or they do not measure time */
	bool tagged, has_block_counts;
};

/** Does @data start with the magic of GNU's format? The BSD formats have no magic. */
bool op_gmon_is_tagged(const void *data, size_t len);

/**
 * Decode a file that was written by @image, which gives the word size and byte order. Fails with
 * EBADMSG, E2BIG or ENOTSUP (a later version). Call op_gmon_file_deinit() whatever the result.
 */
int op_gmon_file_decode(const void *data, size_t len, const char *name,
			const struct op_image *image, struct op_error *err,
			struct op_gmon_file *file);
void op_gmon_file_deinit(struct op_gmon_file *file);
