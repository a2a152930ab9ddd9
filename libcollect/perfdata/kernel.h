// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel and modules of a recording, named from the running ones where those are the same. */
#pragma once

#include "libcollect/core/collector.h"
#include "libcollect/perfdata/header.h"

/** Set the first three fields and zero the rest. */
struct op_perf_data_kernel {
	const struct op_perf_data_header *header;
	uint64_t salt;
	bool is_this_boot; /* so the kernel is the running one, even without a build-id */
	char name[64]; /* of the latest module */
};

/**
 * Turn perf's @map of the kernel or a module into the collector's; its path is valid until the
 * next call. False if it is neither, or if its addresses were hidden from perf.
 */
bool op_perf_data_kernel_map(struct op_perf_data_kernel *kernel, struct op_map *map);

/** Give kallsyms' names to the images of @collector whose build-ids are running now. */
int op_perf_data_kernel_name(struct op_collector *collector, struct op_error *err);
