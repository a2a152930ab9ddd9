// SPDX-License-Identifier: GPL-2.0-or-later
/* The bytes of a gmon.out: GNU's tagged format, and those of 4.4BSD and the BSDs before it. */
#pragma once

#include "libread/firmware/pc_samples.h"
#include "libutil/error.h"

/** Addresses as the file gives them. gprof measures them in units of two bytes. */
struct op_gmon_bin {
	uint64_t start, end, count;
};

/** A zeroed one is empty. */
struct op_gmon_file {
	OP_ARRAY(struct op_gmon_bin) bins; /* of every histogram, without the empty ones */
	OP_ARRAY(struct op_pc_arc) arcs;
	size_t histogram_count;
	uint64_t low, high; /* the last histogram's range */
	uint32_t rate; /* samples a second; 0 if it is not given, or they do not measure time */
	bool tagged, has_block_counts;
};

/** Does it start as GNU's format does? The BSD ones have no mark. */
bool op_gmon_is_tagged(const void *data, size_t len);

/**
 * Decode a file that was written by @image, which gives the word size and byte order. Fails with
 * EBADMSG, E2BIG or ENOTSUP (a later version). Call op_gmon_file_deinit() whatever the result.
 */
int op_gmon_file_decode(const void *data, size_t len, const char *name,
			const struct op_image *image, struct op_error *err,
			struct op_gmon_file *file);
void op_gmon_file_deinit(struct op_gmon_file *file);
