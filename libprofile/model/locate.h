// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls for a profile's addresses, looked up on all cores. */
#pragma once

#include "libdebuginfo/lines.h"
#include "libprofile/model/profile.h"

struct op_location {
	struct op_profile_image *image;
	uint64_t key;
	bool starts_function; /* if set, `source` is never a line of inlined code */
	struct op_source_line source; /* otherwise it is the innermost inlined line */
	struct op_inlined_calls inlined;
};

typedef OP_ARRAY(struct op_location *) op_locations;

struct op_locate_options {
	bool lines; /* look up source lines, and warn of missing binaries */
	bool lines_are_optional; /* leave that warning out */
	bool inlined;
	struct op_finder *finder;
	const struct op_notices *notices;
	struct op_dict *strings; /* owns the results; equal names get equal pointers */
};

/** Look up every location in @wanted, and reorder that list. Unknown fields stay zero. */
int op_locate(const struct op_profile *profile, op_locations *wanted,
	      const struct op_locate_options *options, struct op_error *err);
