// SPDX-License-Identifier: GPL-2.0-or-later
/* A sink that passes an archive's records on, and notes which binaries they refer to. */
#pragma once

#include "libcli/progress_bar.h"
#include "libimage/finder/finder.h"
#include "libutil/text.h"
#include "oparchive/destination.h"

struct contents {
	struct op_sink sink;
	struct destination *to;
	uint64_t block_count, binary_count;
	struct op_dict images, strings;
	op_strings kernel_files; /* the vmlinux paths that the runs were recorded with */
};

void contents_init(struct contents *contents, struct destination *to);
void contents_deinit(struct contents *contents);

/**
 * Add each image's binary and debug file to the archive. A binary that cannot be found is reported
 * to @notices and left out. @progress may be NULL.
 */
int contents_pack_binaries(struct contents *contents, struct op_finder *finder,
			   const struct op_notices *notices, struct op_progress *progress,
			   struct op_error *err);
