// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Encodes GNU's gmon.out. A count too large for its field is split over several records, which
 * gprof adds up.
 */
#pragma once

#include "libcli/output.h"
#include "libutil/array.h"

/*
 * The size of gprof's smallest histogram bin, and the highest count that gprof can hold in a bin.
 */
enum { GMON_BIN_BYTES = 2, GMON_MAX_BIN_COUNT = INT32_MAX };

struct gmon_bin {
	uint64_t address; /* a multiple of GMON_BIN_BYTES */
	uint64_t count;
	const void *function; /* a function that the bin lies in, or NULL */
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
