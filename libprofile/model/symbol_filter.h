// SPDX-License-Identifier: GPL-2.0-or-later
/* Choosing functions by the names that people give. Private to this library. */
#pragma once

#include "libprofile/model/profile.h"
#include "libutil/intmap.h"

/** Set `options`, and leave the rest zeroed. */
struct op_symbol_filter {
	const struct op_profile_options *options;
	struct op_intmap verdicts; /* by the address of a name */
	struct op_arena arena;
};

void op_symbol_filter_deinit(struct op_symbol_filter *filter);

/** Do the included and excluded symbols leave @function in? It is NULL for unnamed code. */
bool op_symbol_filter_keeps(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			    const struct op_function *function);

/** Is the mangled @name in focus? There, a name without parameters takes every overload. */
bool op_symbol_filter_focuses(struct op_symbol_filter *filter, const char *name);
