// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that the driver's records refer to by number. */
#pragma once

#include "libcollect/core/collector.h"

/** Set `device`, and zero the rest. */
struct op_driver_files {
	int device; /* not owned */
	struct op_intmap by_id;
	int64_t last_round, next_release; /* on op_record_clock() */
};

/** Call it before the collector is destroyed. */
void op_driver_files_deinit(struct op_driver_files *files);

/** Take over the files that wait, and let go of old ones. Call it before each reading of the rings.
 */
int op_driver_files_update(struct op_driver_files *files, struct op_collector *collector,
			   struct op_error *err);

/** What the file @id stands for, or NULL. A site of NULL is shared anonymous memory. */
const struct op_mapped_image *op_driver_files_find(struct op_driver_files *files,
						   struct op_collector *collector, uint32_t id);
