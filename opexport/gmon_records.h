// SPDX-License-Identifier: GPL-2.0-or-later
/* The bytes of GNU's gmon.out. A count that overflows its field is repeated, for gprof to add up.
 */
#pragma once

#include "libcli/output.h"
#include "libutil/array.h"

/* gprof's smallest bin, and the most that it can add up in one. */
enum { GMON_BIN_BYTES = 2, GMON_MOST_IN_BIN = INT32_MAX };

struct gmon_bin {
	uint64_t address; /* a multiple of GMON_BIN_BYTES */
	uint64_t count;
	const void *function; /* one that it lies in, or NULL */
};

struct gmon_arc {
	uint64_t from, to, count;
};

/** Bins and arcs may repeat, and come in any order. */
struct gmon_records {
	unsigned word_size;
	bool big_endian;
	OP_ARRAY(struct gmon_bin) bins;
	OP_ARRAY(struct gmon_arc) arcs;
};

/** Sorts and merges @records. Fails, before it writes, if gprof could not hold a count. */
int gmon_records_write(struct gmon_records *records, struct op_error *err, struct op_output *out);
void gmon_records_deinit(struct gmon_records *records);
