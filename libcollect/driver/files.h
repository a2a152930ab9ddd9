// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Fetches files from the driver, whose records refer to them by number. The driver holds each file
 * open, and hands a descriptor over on request.
 */
#pragma once

#include "libcollect/source.h"
#include "libutil/intmap.h"

/** Set `device`, and zero the rest. */
struct op_driver_files {
	int device; /* not owned */
	struct op_change_sink *sink; /* of the latest update */
	struct op_intmap by_number; /* the files that the sink has been told of */
	int64_t last_round, next_release; /* on op_record_clock() */
};

void op_driver_files_deinit(struct op_driver_files *files);

/** Tell @sink of the new files and of those that are gone, before each reading of the rings. */
int op_driver_files_update(struct op_driver_files *files, struct op_change_sink *sink,
			   struct op_error *err);

/** A record refers to the file @number. Tell the sink of it, if it is newer than the update. */
void op_driver_files_require(struct op_driver_files *files, uint32_t number);
