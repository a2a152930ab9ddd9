// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/pprof_wire.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };
enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8, PIECE = 64 * 1024 };

void proto_number(struct op_buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	op_buffer_add_varint(out, field << 3 | WIRE_VARINT);
	op_buffer_add_varint(out, value);
}

void proto_bytes(struct op_buffer *out, unsigned field, const void *data, size_t len)
{
	op_buffer_add_varint(out, field << 3 | WIRE_BYTES);
	op_buffer_add_varint(out, len);
	if (len)
		op_buffer_add(out, data, len);
}

void proto_nest(struct op_buffer *out, unsigned field, struct op_buffer *content)
{
	proto_bytes(out, field, content->data, content->len);
	out->failed |= content->failed;
	content->len = 0;
}

bool gzip_init(z_stream *stream)
{
	return deflateInit2(stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_WRAPPER,
			    MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
}

bool gzip_drain(z_stream *stream, struct op_buffer *plain, bool last, struct op_buffer *out)
{
	if (plain->failed || (uInt)plain->len != plain->len)
		return false;
	stream->next_in = plain->data;
	stream->avail_in = (uInt)plain->len;
	plain->len = 0;
	do {
		stream->next_out = op_buffer_reserve(out, PIECE);
		stream->avail_out = PIECE;
		if (!stream->next_out ||
		    deflate(stream, last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
			return false;
		out->len += PIECE - stream->avail_out;
	} while (!stream->avail_out);
	return true;
}

void gzip_deinit(z_stream *stream)
{
	deflateEnd(stream);
}
