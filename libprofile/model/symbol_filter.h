// SPDX-License-Identifier: GPL-2.0-or-later
/* Matching functions against names from the command line. Private to this library. */
#pragma once

#include "libprofile/model/profile.h"
#include "libutil/intmap.h"

/**
 * Fill the `patterns` of @profile, whose functions have their names and whose samples are not yet
 * filtered. @inlined has the mangled names of its inlined calls, for --focus and --ignore.
 */
int op_profile_resolve_symbols(struct op_profile *profile, const struct op_profile_options *options,
			       const op_strings *inlined, struct op_error *err);

/** Set `profile` and `options`, and leave the rest zeroed. */
struct op_symbol_filter {
	const struct op_profile *profile;
	const struct op_profile_options *options;
	struct op_intmap verdicts; /* caches each decision under the name's pointer */
	struct op_arena arena;
};

void op_symbol_filter_deinit(struct op_symbol_filter *filter);

/** Do --include-symbols and --exclude-symbols keep @function? Pass NULL for unnamed code. */
bool op_symbol_filter_keeps(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			    const struct op_function *function);

/** Is @function in @list? A name without parameters matches every overload. */
bool op_symbol_filter_lists(struct op_symbol_filter *filter, enum op_symbol_list list,
			    const struct op_image_ref *image_ref,
			    const struct op_function *function);
