// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding, on this machine, the binaries that a profile's images were loaded from. */
#pragma once

#include "libprofile/model/profile.h"

/** Is it worth searching for @image's binary? Anonymous code, BPF and the like have none. */
bool op_image_may_have_file(const struct op_profile_image *image);

/** Search for @image's binary by its identity and recorded paths. This is thread-safe. */
int op_image_find(struct op_finder *finder, const struct op_profile_image *image,
		  struct op_error *err, struct op_found_image *ret);

/** Might op_image_find() lead to DWARF? Asking is far cheaper than finding. */
bool op_image_may_have_dwarf(struct op_finder *finder, const struct op_profile_image *image);

/**
 * Warn that the search result @found is not @image's binary, and that @samples samples therefore
 * lack what @lacking names (such as "names"). Each image gets one warning at most.
 */
void op_image_report_missing(struct op_profile_image *image, const struct op_found_image *found,
			     uint64_t samples, const char *lacking,
			     const struct op_notices *notices);
