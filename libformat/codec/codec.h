// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Encodes records as chunks and decodes them. A chunk needs no other to be decoded, so sessions and
 * archives use the same chunks.
 */
#pragma once

#include "libformat/codec/chunk.h"
#include "libformat/sink.h"

/*
 * Each function appends a record's chunk to @out. A long list of names takes several chunks, and an
 * empty list none. A record that breaks a rule of records.h fails with EINVAL, and one over a limit
 * of limits.h with E2BIG. A block's tree is put in a canonical order, so its nodes may have other
 * indexes when read back.
 */
int op_encode_run(struct op_packer *packer, const struct op_run *run, struct op_error *err,
		  struct op_buffer *out);
int op_encode_window(struct op_packer *packer, const struct op_window *window, struct op_error *err,
		     struct op_buffer *out);
int op_encode_image(struct op_packer *packer, const struct op_image *image, struct op_error *err,
		    struct op_buffer *out);
int op_encode_names(struct op_packer *packer, const struct op_names *names, struct op_error *err,
		    struct op_buffer *out);
int op_encode_block(struct op_packer *packer, const struct op_block *block, struct op_error *err,
		    struct op_buffer *out);

/**
 * Verify the record in @chunk and pass it to @sink. A chunk that holds no record, or one that the
 * sink does not want, is not even unpacked. Returns 0, OP_DAMAGED, -ENOMEM or the sink's failure.
 */
int op_decode_chunk(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_sink *sink, struct op_error *err);

/**
 * Like op_decode_chunk(), but gives only a block's outline: its kind, image and range. That is far
 * faster than decoding its samples, and takes little memory however large the block is.
 */
int op_decode_outline(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		      struct op_sink *sink, struct op_error *err);

/** The kind of block in a chunk of @kind, for which op_chunk_is_block() is true. */
static inline enum op_block_kind op_block_kind_of(uint8_t kind)
{
	return kind == OP_CHUNK_PROCESSES ? OP_BLOCK_PROCESSES : kind - OP_CHUNK_FLAT;
}

/* The flags and codes that are stored in payloads. */
enum { OP_EVENT_KERNEL = 1 << 0, OP_EVENT_USER = 1 << 1 };
enum { OP_IMAGE_BIG_ENDIAN = 1 << 0, OP_IMAGE_HAS_FORMER = 1 << 1 };
enum op_weight_coding { OP_WEIGHTS_EXACT, OP_WEIGHTS_RESIDUALS };
