// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The reading side of opsample.h: which region a thread was in at a sample's time. Threads log
 * their marks in a shared file and never wait for us; each sample looks its time up there. The
 * programs can write all of that file, so nothing in it is trusted.
 */
#pragma once

#include "libcollect/source.h"

struct op_regions;

enum op_region_verdict {
	OP_REGION_KEEP,
	OP_REGION_UNWANTED, /* outside the wanted region, or in one of its skipped entries */
	OP_REGION_UNKNOWN, /* the mark for the sample's time has been overwritten */
};

/**
 * If @wanted is not NULL, only samples inside that region are kept, and the first @skip times that
 * it is entered are left out. @wanted is copied.
 */
int op_regions_create(const char *wanted, uint32_t skip, struct op_error *err,
		      struct op_regions **ret);
void op_regions_destroy(struct op_regions *regions);

/** Put the shared file's path in the environment, for the profiled command to inherit. */
int op_regions_announce(const struct op_regions *regions, struct op_error *err);

/** Has any thread made a mark? */
bool op_regions_in_use(const struct op_regions *regions);

/** Follow a fork, exec or exit. False when memory runs out. */
bool op_regions_follow(struct op_regions *regions, const struct op_change *change);

/**
 * Decide whether to keep @sample. *@path becomes its regions' names, outermost first and joined by
 * slashes, or NULL if it is in none. Equal paths are one pointer.
 */
enum op_region_verdict op_regions_find(struct op_regions *regions, const struct op_sample *sample,
				       const char **path);

/** After the recording, warn if the wanted region was never entered or a limit was reached. */
void op_regions_review(struct op_regions *regions, const struct op_notices *notices);
