// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads one of a session's files a chunk at a time, in little memory, skipping any damaged bytes.
 */
#pragma once

#include "libformat/codec/chunk_stream.h"
#include "libformat/session/directory.h"

struct op_file_walk {
	struct op_chunk_stream stream;
	char *path;
	struct op_chunk chunk; /* the one being decoded */
	/*
	 * Decode blocks with op_decode_outline(), which omits their samples. Set this after
	 * opening.
	 */
	bool outlines;
	bool damaged;
};

#define OP_NO_FILE_WALK ((struct op_file_walk){ .stream.fd = -1 })

/** Open the first @length bytes of @name. A missing file reads as empty, and sets `damaged`. */
int op_file_walk_open(struct op_file_walk *walk, const struct op_directory *directory,
		      const char *name, uint64_t length, struct op_error *err);
void op_file_walk_close(struct op_file_walk *walk);

static inline bool op_file_walk_is_done(const struct op_file_walk *walk)
{
	return walk->stream.offset >= walk->stream.end;
}

/** Read about @bytes more of the file, in whole chunks, and pass their records to @sink. */
int op_file_walk_advance(struct op_file_walk *walk, uint64_t bytes, struct op_sink *sink,
			 struct op_error *err);

/** The size of the chunk being decoded, which starts at `stream.header`. */
static inline size_t op_file_walk_chunk_size(const struct op_file_walk *walk)
{
	return OP_CHUNK_HEADER_SIZE + (size_t)walk->chunk.stored_len;
}
