// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes an archive file. archive.h declares these functions. */
#include <sys/stat.h>

#include "libformat/archive/archive.h"
#include "libformat/codec/fields.h"
#include "libformat/limits.h"
#include "libutil/file.h"

enum { WRITE_SIZE = 64 * 1024 };

/*
 * Archives are made once and sent over slow links, so they are worth compressing well. Above this
 * level, however, zstd's output depends on the CPU's vector unit, and machines would write
 * different bytes.
 */
enum { ARCHIVE_ZSTD_LEVEL = 3 };

static int write_pending(struct op_archive_writer *writer, struct op_error *err)
{
	if (op_write_all(writer->fd, writer->pending.data, writer->pending.len) < 0)
		return op_fail_errno(err, "cannot write %s", writer->name);
	writer->pending.len = writer->checksummed = 0;
	return 0;
}

/*
 * Add the chunks just appended to `pending` to the archive's size and checksum, and write `pending`
 * out if it is full.
 */
static int account_for_chunks(struct op_archive_writer *writer, struct op_error *err)
{
	if (writer->pending.failed)
		return op_fail_memory(err);
	while (writer->checksummed < writer->pending.len) {
		const uint8_t *header = writer->pending.data + writer->checksummed;
		size_t len = OP_CHUNK_HEADER_SIZE + (size_t)op_chunk_stored_length(header);

		writer->checksum = op_checksum_chunk(writer->checksum, header);
		writer->checksummed += len;
		writer->size += len;
	}
	return writer->pending.len < WRITE_SIZE ? 0 : write_pending(writer, err);
}

#define DEFINE_PUT(what) \
	static int put_##what(struct op_sink *sink, const struct op_##what *record, \
			      struct op_error *err) \
	{ \
		struct op_archive_writer *writer = \
			OP_CONTAINER_OF(sink, struct op_archive_writer, sink); \
		OP_TRY(op_encode_##what(&writer->packer, record, err, &writer->pending)); \
		return account_for_chunks(writer, err); \
	}

DEFINE_PUT(run)
DEFINE_PUT(window)
DEFINE_PUT(image)
DEFINE_PUT(names)
DEFINE_PUT(block)

void op_archive_writer_init(struct op_archive_writer *writer, int fd, const char *name)
{
	*writer = (struct op_archive_writer){
		.sink = { .run = put_run,
			  .window = put_window,
			  .image = put_image,
			  .names = put_names,
			  .block = put_block },
		.size = OP_FILE_HEADER_SIZE,
		.fd = fd,
		.name = name,
		.packer.level = ARCHIVE_ZSTD_LEVEL,
		.checksummed = OP_FILE_HEADER_SIZE,
	};
	op_add_file_header(&writer->pending, OP_FILE_ARCHIVE);
}

void op_archive_writer_deinit(struct op_archive_writer *writer)
{
	op_packer_deinit(&writer->packer);
	op_buffer_deinit(&writer->pending);
}

static int put_payload(struct op_archive_writer *writer, enum op_chunk_kind kind,
		       struct op_error *err)
{
	OP_TRY(op_pack_chunk(&writer->packer, kind, OP_CHUNK_REQUIRED, err, &writer->pending));
	return account_for_chunks(writer, err);
}

int op_archive_pack(struct op_archive_writer *writer, const struct op_packed_key *key, int fd,
		    const char *path, struct op_error *err)
{
	struct op_buffer *payload = &writer->packer.payload;
	struct stat status;

	if (fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot read %s", path);
	uint64_t size = (uint64_t)status.st_size;

	if (size > OP_LIMIT_BINARY_SIZE)
		return op_fail(err, EFBIG, "cannot pack %s: it is over the limit of 16 GiB", path);
	/*
	 * Use the fastest level for binaries: they are so large that a higher level would take
	 * megabytes of memory.
	 */
	writer->packer.level = 0;
	op_add_id(payload, &key->image);
	op_buffer_add_le(payload, key->role, 1);
	op_buffer_add_varint(payload, size);
	OP_TRY(put_payload(writer, OP_CHUNK_BINARY, err));
	for (uint64_t done = 0; done < size; done += OP_PIECE_SIZE) {
		size_t len = (size_t)OP_MIN(size - done, OP_PIECE_SIZE);
		uint8_t *room = op_buffer_reserve(payload, len);

		if (!room)
			return op_fail_memory(err);
		if (op_read_at(fd, room, len, done) < 0)
			return op_fail_errno(err, "cannot read %s", path);
		payload->len = len;
		OP_TRY(put_payload(writer, OP_CHUNK_PIECE, err));
	}
	return 0;
}

int op_archive_finish(struct op_archive_writer *writer, struct op_error *err)
{
	op_buffer_add_varint(&writer->packer.payload, writer->size);
	op_buffer_add_le(&writer->packer.payload, writer->checksum, sizeof(writer->checksum));
	OP_TRY(put_payload(writer, OP_CHUNK_END, err));
	return write_pending(writer, err);
}
