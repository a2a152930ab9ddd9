// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls for a profile's addresses, looked up on all cores. */
#pragma once

#include "libdebuginfo/lines.h"
#include "libprofile/model/profile.h"

struct op_location {
	struct op_profile_image *image;
	uint64_t key;
	bool starts_function; /* so `source` is a line of that function's own */
	struct op_source_line source; /* otherwise, in inlined code, the innermost line */
	struct op_inlined_calls inlined;
};

typedef OP_ARRAY(struct op_location *) op_locations;

struct op_locate_options {
	bool lines; /* then a binary that is missing gets a notice */
	bool inlined;
	struct op_finder *finder;
	const struct op_notices *notices;
	struct op_dict *strings; /* owns the results; equal names get equal pointers */
};

/** Fill in each of the @wanted, which are reordered. What is not known stays zero. */
int op_locate(const struct op_profile *profile, op_locations *wanted,
	      const struct op_locate_options *options, struct op_error *err);
