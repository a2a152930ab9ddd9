// SPDX-License-Identifier: GPL-2.0-or-later
/* What Android's simpleperf adds to perf's format, and where its habits differ. */
#pragma once

#include "libcollect/perfdata/header.h"

enum {
	/* From this type on, a record's size has 32 bits, and `misc` holds the upper half. */
	OP_SIMPLEPERF_FIRST_RECORD = 32768,
	OP_SIMPLEPERF_RECORD_EVENT_IDS = 32774,

	OP_SIMPLEPERF_FEATURE_FILES = 128,
	OP_SIMPLEPERF_FEATURE_META_INFO = 129,
};

/** Take the events' names and the scope from the optional header of keys and values. */
int op_simpleperf_read_meta_info(struct op_perf_data_header *header, struct op_cursor *in,
				 struct op_error *err);

/** Take in the ids of counters that were opened after the file's header was written. */
int op_simpleperf_read_event_ids(struct op_perf_data_header *header, struct op_cursor in,
				 struct op_error *err);

/**
 * simpleperf lists the mappings of a running process by address, so the first need not be its
 * program. Is the file at @path the program of a process with this @name?
 */
bool op_simpleperf_is_program(const char *path, const char *name);
