// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of an image of counted code, as its stored names describe them. */
#pragma once

#include "libformat/counted_code.h"
#include "libprofile/model/profile.h"

/** What a recorded build has for a counted function. */
struct op_counted_match {
	struct op_profile_image *image; /* NULL if it has nothing that is surely the same */
	const struct op_function *function; /* NULL if the recording never saw it run */
	const char *name; /* as the build spells it; NULL for an unnamed function */
	uint64_t key; /* of its start */
};

struct op_counted_function {
	const char *name; /* "" for code in no function */
	/*
	 * The file that it starts in. Cachegrind does not give that, so each of its functions is
	 * one of these for every file, with `home` empty.
	 */
	const char *home, *file;
	uint64_t entry_address; /* or 0 */
	uint32_t entry_line; /* or 0 */
	bool is_unnamed; /* the tool called it by its address, which is `entry_address` */
	bool has_namesakes; /* in other home files */
	uint64_t first_key; /* of one of its pieces in `file` */
	struct op_counted_match match;
};

struct op_stored_piece {
	struct op_counted_function *function;
	const char *file;
};

/** A zeroed one is empty. Its strings belong to the profile. */
struct op_counted_image {
	struct op_profile_image *stored;
	bool is_exact; /* Valgrind made it, so its functions are symbols of a binary */
	struct op_stored_piece *pieces; /* one for each of the stored image's saved names */
	struct op_dict functions; /* of struct op_counted_function */
	struct op_profile_image *target; /* where its counts go, unless a function has a match */
};

/** Fill @counted, which is zeroed but for `stored`. False when memory runs out. */
bool op_counted_image_read(struct op_profile *profile, struct op_counted_image *counted);
void op_counted_image_deinit(struct op_counted_image *counted);

/** The piece that has @key, or NULL. */
const struct op_stored_piece *op_counted_image_piece(const struct op_counted_image *counted,
						     uint64_t key);

static inline const char *op_counted_image_path(const struct op_counted_image *counted)
{
	return counted->stored->about.name;
}

/** Is this the code whose program or library the tool did not name? */
static inline bool op_counted_image_is_unknown(const struct op_counted_image *counted)
{
	return !strcmp(op_counted_image_path(counted), OP_COUNTED_UNKNOWN_PATH);
}
