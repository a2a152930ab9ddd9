// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching functions against names from the command line. Private to this library. */
#pragma once

#include "libprofile/model/profile.h"
#include "libutil/intmap.h"

/** Set `options`, and leave the rest zeroed. */
struct op_symbol_filter {
	const struct op_profile_options *options;
	struct op_intmap verdicts; /* caches each decision under the name's pointer */
	struct op_arena arena;
};

void op_symbol_filter_deinit(struct op_symbol_filter *filter);

/** Do --include-symbols and --exclude-symbols keep @function? Pass NULL for unnamed code. */
bool op_symbol_filter_keeps(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			    const struct op_function *function);

/** Does --focus list @function? A name without parameters matches every overload. */
bool op_symbol_filter_focuses(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			      const struct op_function *function);
