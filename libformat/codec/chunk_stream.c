// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/codec/chunk_stream.h"

#include <inttypes.h>

#include "libformat/limits.h"
#include "libutil/file.h"

#define COPY_HINT "Nothing in it is used. Copy it again, or make it again with oparchive."

enum { READ_SIZE = 64 * 1024 };

void op_chunk_stream_deinit(struct op_chunk_stream *stream)
{
	op_unpacker_deinit(&stream->unpacker);
	op_buffer_deinit(&stream->held);
}

int op_chunk_stream_check(const struct op_chunk_stream *stream, int result, struct op_error *err)
{
	if (result != OP_DAMAGED)
		return result;
	return op_hint(
		err,
		op_fail(err, EBADMSG, "%s is damaged: %s", stream->name, err ? err->message : ""),
		COPY_HINT);
}

int op_chunk_stream_reject(const struct op_chunk_stream *stream, const char *problem,
			   struct op_error *err)
{
	return op_chunk_stream_check(
		stream,
		op_damaged(err, "the chunk at byte %" PRIu64 " %s", stream->chunk_offset, problem),
		err);
}

/*
 * Point *@ret at the @len bytes at the stream's offset, reading them if need be. The offset does
 * not move.
 */
static int peek(struct op_chunk_stream *stream, size_t len, struct op_error *err,
		const uint8_t **ret)
{
	struct op_buffer *held = &stream->held;
	uint64_t left = stream->end - stream->offset;

	if (len > left)
		return op_hint(err,
			       op_fail(err, EBADMSG,
				       "%s is cut short: it is truncated after %" PRIu64 " bytes",
				       stream->name, stream->end),
			       COPY_HINT);
	if (stream->offset + len > stream->held_offset + held->len) {
		size_t wanted = (size_t)OP_MIN(left, OP_MAX(len, READ_SIZE));

		held->len = 0;
		if (!op_buffer_reserve(held, wanted))
			return op_fail_memory(err);
		if (op_read_at(stream->fd, held->data, wanted, stream->offset) < 0)
			return op_fail_errno(err, "cannot read %s", stream->name);
		held->len = wanted;
		stream->held_offset = stream->offset;
	}
	*ret = held->data + (size_t)(stream->offset - stream->held_offset);
	return 0;
}

int op_chunk_stream_file_header(struct op_chunk_stream *stream, struct op_error *err)
{
	const uint8_t *bytes = NULL;

	OP_TRY(peek(stream, OP_FILE_HEADER_SIZE, err, &bytes));
	stream->offset += OP_FILE_HEADER_SIZE;

	struct op_cursor header = op_cursor_over(bytes, OP_FILE_HEADER_SIZE);

	return op_chunk_stream_check(
		stream, op_read_file_header(&header, OP_FILE_ARCHIVE, stream->name, err), err);
}

int op_chunk_stream_next(struct op_chunk_stream *stream, struct op_error *err, struct op_chunk *ret)
{
	stream->chunk_offset = stream->offset;
	OP_TRY(peek(stream, OP_CHUNK_HEADER_SIZE, err, &stream->header));
	if (!op_is_chunk_header(stream->header))
		return op_chunk_stream_reject(stream, "has a header that is not valid", err);
	if (op_chunk_stored_length(stream->header) > OP_LIMIT_PAYLOAD)
		return op_chunk_stream_reject(stream, "is over the limit of 64 MiB", err);

	size_t len = OP_CHUNK_HEADER_SIZE + (size_t)op_chunk_stored_length(stream->header);

	OP_TRY(peek(stream, len, err, &stream->header));

	struct op_cursor bytes = op_cursor_over(stream->header, len);
	int result = op_read_chunk(&bytes, stream->name, err, ret);

	if (result == OP_DAMAGED)
		return op_chunk_stream_reject(stream, "fails its checksum", err);
	OP_TRY(result);
	ret->offset = (size_t)stream->offset;
	stream->offset += len;
	return 0;
}
