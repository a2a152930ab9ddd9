// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of a recorded build, by every name that another tool may know them under. */
#pragma once

#include "libprofile/model/profile.h"

/** One of a list of functions that share a name. */
struct op_build_symbol {
	const struct op_build_symbol *next;
	const char *name; /* mangled */
	uint64_t key, size;
};

/** A zeroed one is empty. */
struct op_build {
	struct op_profile_image *image;
	struct op_found_image found; /* its `binary` is NULL if the build is not at hand */
	bool has_all_symbols; /* otherwise a name that it lacks proves nothing */
	struct op_dict names; /* the first struct op_build_symbol of each name, mangled or not */
};

/**
 * Fill the zeroed @build from @image's binary, which only the finder's test of identity admits, or
 * else from the names that were saved with the samples.
 */
int op_build_read(struct op_profile_image *image, struct op_finder *finder, struct op_error *err,
		  struct op_build *build);
void op_build_deinit(struct op_build *build);

/** The functions called @name, which may end in a symbol's version; or NULL. */
const struct op_build_symbol *op_build_find(const struct op_build *build, const char *name);

/** The key of a link-time @address. False if nothing of the build is loaded there. */
bool op_build_key(const struct op_build *build, uint64_t address, uint64_t *ret);
