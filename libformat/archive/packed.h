// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries that archives bring, by identity. They have no names, so none can do harm. */
#pragma once

#include "libformat/records.h"
#include "libutil/dict.h"
#include "libutil/error.h"

enum op_packed_role { OP_PACKED_BINARY = 1, OP_PACKED_DEBUG_FILE = 2 };

enum { OP_PIECE_SIZE = 1 << 20 };

/** Hashed whole, so it has no padding. */
struct op_packed_key {
	struct op_id image;
	uint8_t role;
};

struct op_packed_place {
	const char *path;
	int fd; /* if `path` does not lead to the file; else -1 */
	uint64_t offset; /* of its first piece in an archive; 0 if the file is the binary itself */
	uint64_t size;
};

/** A zeroed one is empty. */
struct op_packed_files {
	struct op_dict places;
	struct op_dict holders; /* from a path to the descriptor that is kept for it, or -1 */
};

void op_packed_files_deinit(struct op_packed_files *files);

/** The first place given for a key stands. Its path and descriptor are copied. */
int op_packed_files_add(struct op_packed_files *files, const struct op_packed_key *key,
			const struct op_packed_place *place, struct op_error *err);

static inline const struct op_packed_place *
op_packed_files_find(const struct op_packed_files *files, const struct op_packed_key *key)
{
	return op_dict_find(&files->places, key, sizeof(*key));
}

/**
 * A descriptor of the content, or a negative errno. From an archive file that is a copy with no
 * name, which ends when it is closed. The caller must still check that it is the build it wants.
 */
int op_packed_open(const struct op_packed_place *place, struct op_error *err);
