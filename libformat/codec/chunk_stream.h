// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading an archive's chunks in order, a few at a time. Any fault is EBADMSG and names the file.
 */
#pragma once

#include "libformat/codec/chunk.h"

/** Set the first four fields, and zero the rest. */
struct op_chunk_stream {
	int fd; /* borrowed */
	const char *name;
	uint64_t offset, end; /* of the next chunk, and of what may be read */
	uint64_t chunk_offset; /* of the latest one */
	const uint8_t *header; /* of the latest one */
	struct op_unpacker unpacker;
	struct op_buffer held;
	uint64_t held_offset;
};

void op_chunk_stream_deinit(struct op_chunk_stream *stream);

int op_chunk_stream_file_header(struct op_chunk_stream *stream, struct op_error *err);

/** The next chunk, whose checksums hold. It is valid until the next call. */
int op_chunk_stream_next(struct op_chunk_stream *stream, struct op_error *err,
			 struct op_chunk *ret);

/** Turn a decoder's OP_DAMAGED into the refusal of the file. Other results pass through. */
int op_chunk_stream_check(const struct op_chunk_stream *stream, int result, struct op_error *err);

/** Refuse the file because its latest chunk @problem ("is out of place", say). */
int op_chunk_stream_reject(const struct op_chunk_stream *stream, const char *problem,
			   struct op_error *err);
