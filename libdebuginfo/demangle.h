// SPDX-License-Identifier: GPL-2.0-or-later
/* Turning mangled C++ and Rust symbol names into the names that people write. */
#pragma once

#include <stdbool.h>

#include "libutil/arena.h"

enum op_demangle_mode {
	OP_DEMANGLE_NONE,
	OP_DEMANGLE_NORMAL,
	/* Also shortens standard-library names, and drops "(anonymous namespace)::". */
	OP_DEMANGLE_SMART,
};

/** Parse "none", "normal" or "smart". False for any other @text. */
bool op_demangle_mode_parse(const char *text, enum op_demangle_mode *ret);

/**
 * The readable form of @name, in @arena; or @name itself if it is not mangled, or if memory runs
 * out. A suffix such as `@plt` is kept. Threads may call it at once, each with its own arena.
 */
const char *op_demangle(const char *name, enum op_demangle_mode mode, struct op_arena *arena);

/** As op_demangle(), but without the function's parameters and return type. */
const char *op_demangle_bare(const char *name, struct op_arena *arena);

/**
 * Is @given the function @name without its parameters? Template arguments, ABI tags and anonymous
 * namespaces may be left out too.
 */
bool op_is_short_for(const char *given, const char *name, struct op_arena *arena);
