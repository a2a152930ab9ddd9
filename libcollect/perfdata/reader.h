// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the header and walks the records of a perf.data, whether ordinary, piped or compressed. */
#pragma once

#include "libcollect/perfdata/header.h"

/** The content: at `bytes`, or if that is NULL in `fd`. Both are borrowed. */
struct op_perf_data_content {
	const uint8_t *bytes;
	int fd;
	uint64_t size;
};

/* The records that perf adds to the kernel's. */
enum {
	OP_PERF_RECORD_ATTR = 64,
	OP_PERF_RECORD_TRACING_DATA = 66,
	OP_PERF_RECORD_BUILD_ID = 67,
	OP_PERF_RECORD_FINISHED_ROUND = 68,
	OP_PERF_RECORD_ID_INDEX = 69,
	OP_PERF_RECORD_AUXTRACE = 71,
	OP_PERF_RECORD_FEATURE = 80,
	OP_PERF_RECORD_COMPRESSED = 81,
	OP_PERF_RECORD_COMPRESSED2 = 83,
};

struct op_perf_data_section {
	uint64_t offset, size;
};

/** Do these first bytes start a perf.data, of any version or byte order? */
bool op_perf_data_has_magic(const void *head, size_t len);

/* The messages of these do not name the file. Damage is EBADMSG. */

int op_perf_data_digest(const struct op_perf_data_content *content, struct op_error *err,
			struct op_run_id *ret);

/** Fill @header with what lies outside the records, and say where those are. */
int op_perf_data_read_header(const struct op_perf_data_content *content,
			     struct op_perf_data_header *header, struct op_error *err,
			     struct op_perf_data_section *ret);

/**
 * A piped recording carries its header in records. If @record is one of those, add it to @header.
 */
int op_perf_data_take_header_record(struct op_perf_data_header *header,
				    const struct perf_event_header *record, struct op_error *err);

/** @record is aligned, whole, and valid during the call. */
typedef int op_perf_data_visit(void *context, const struct perf_event_header *record,
			       struct op_error *err);

/** Visit each record in the order of the file, with the compressed ones unpacked. */
int op_perf_data_walk(const struct op_perf_data_content *content,
		      struct op_perf_data_section records, op_perf_data_visit *visit, void *context,
		      struct op_error *err);
