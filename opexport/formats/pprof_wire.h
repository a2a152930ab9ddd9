// SPDX-License-Identifier: GPL-2.0-or-later
/* The little of Protocol Buffers that pprof needs, and the gzip stream around it. */
#pragma once

#include <zlib.h>

#include "libutil/buffer.h"

/** Append a varint field. A zero is left out, since readers take an absent field to be zero. */
void proto_number(struct op_buffer *out, unsigned field, uint64_t value);
void proto_bytes(struct op_buffer *out, unsigned field, const void *data, size_t len);

/** Move @content, a message or a packed list, into a field of @out. */
void proto_nest(struct op_buffer *out, unsigned field, struct op_buffer *content);

/**
 * gzip_init() and gzip_drain() return false when memory runs out. gzip_deinit() accepts a zeroed
 * stream.
 */
bool gzip_init(z_stream *stream);
/** Empty @plain into the stream, whose output is appended to @out. */
bool gzip_drain(z_stream *stream, struct op_buffer *plain, bool last, struct op_buffer *out);
void gzip_deinit(z_stream *stream);
