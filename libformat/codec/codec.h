// SPDX-License-Identifier: GPL-2.0-or-later
/* Records to chunks and back. Each chunk stands alone, so it can be in any kind of file. */
#pragma once

#include "libformat/codec/chunk.h"
#include "libformat/sink.h"

/*
 * Each appends a record's chunk to @out; a long list of names takes several and an empty one none.
 * A record that breaks records.h is EINVAL, and one past limits.h is E2BIG. A block's tree is
 * put in a canonical order, so its nodes may be read back under other indices.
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

/** The same, but a block has only its kind, image and range, which is far less work. */
int op_decode_outline(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		      struct op_sink *sink, struct op_error *err);

/* How payloads mark things. */
enum { OP_EVENT_KERNEL = 1 << 0, OP_EVENT_USER = 1 << 1 };
enum { OP_IMAGE_BIG_ENDIAN = 1 << 0 };
enum op_weight_coding { OP_WEIGHTS_EXACT, OP_WEIGHTS_RESIDUALS };
