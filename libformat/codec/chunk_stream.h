// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a file's chunks in order through a small buffer. Any damage fails with EBADMSG and a
 * message that names the file.
 */
#pragma once

#include "libformat/codec/chunk.h"

/** To initialise a stream, set `fd`, `name`, `offset` and `end`, and zero the rest. */
struct op_chunk_stream {
	int fd; /* borrowed */
	const char *name;
	/* Where the next chunk starts, and where reading must stop. */
	uint64_t offset, end;
	/* Where the chunk that was read last starts. */
	uint64_t chunk_offset;
	/* The header of the chunk that was read last. */
	const uint8_t *header;
	struct op_unpacker unpacker;
	struct op_buffer held;
	uint64_t held_offset;
};

void op_chunk_stream_deinit(struct op_chunk_stream *stream);

int op_chunk_stream_file_header(struct op_chunk_stream *stream, struct op_error *err);

/** Read the next chunk and verify its checksums. *@ret is valid until the next call. */
int op_chunk_stream_next(struct op_chunk_stream *stream, struct op_error *err,
			 struct op_chunk *ret);

/**
 * Turn a decoder's OP_DAMAGED into an EBADMSG that names the file. Other results are returned
 * unchanged.
 */
int op_chunk_stream_check(const struct op_chunk_stream *stream, int result, struct op_error *err);

/**
 * Fail with EBADMSG for the chunk read last. @problem ends the sentence, as in "is out of order".
 */
int op_chunk_stream_reject(const struct op_chunk_stream *stream, const char *problem,
			   struct op_error *err);
