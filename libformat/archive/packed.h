// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the binaries packed in archives by their identity. A packed binary has no file name, so a
 * hostile archive cannot choose where it is written.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/dict.h"
#include "libutil/error.h"

enum op_packed_role { OP_PACKED_BINARY = 1, OP_PACKED_DEBUG_FILE = 2 };

enum { OP_PIECE_SIZE = 1 << 20 };

/** Identifies a packed binary. The struct is hashed as bytes, so it must have no padding. */
struct op_packed_key {
	struct op_id image;
	uint8_t role;
};

struct op_packed_place {
	const char *path;
	/* The open file if `path` does not lead to it, and otherwise -1. */
	int fd;
	/*
	 * Where the binary's first piece is in an archive, or 0 if the file is the binary itself.
	 */
	uint64_t offset;
	uint64_t size;
};

/** The places of all known packed binaries. A zeroed struct is empty. */
struct op_packed_files {
	struct op_dict places;
	struct op_dict holders; /* from a path to the descriptor that is kept for it, or -1 */
};

void op_packed_files_deinit(struct op_packed_files *files);

/**
 * Record the @place of a binary, unless @key already has one. The path and descriptor are copied.
 */
int op_packed_files_add(struct op_packed_files *files, const struct op_packed_key *key,
			const struct op_packed_place *place, struct op_error *err);

static inline const struct op_packed_place *
op_packed_files_find(const struct op_packed_files *files, const struct op_packed_key *key)
{
	return op_dict_find(&files->places, key, sizeof(*key));
}

/**
 * Open the binary at @place, and return a descriptor or a negative errno. A binary in an archive
 * file is unpacked to a temporary file, which disappears when closed. The caller must still check
 * that the content has the identity that it wants.
 */
int op_packed_open(const struct op_packed_place *place, struct op_error *err);
