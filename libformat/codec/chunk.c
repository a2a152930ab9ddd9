// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/codec/chunk.h"

#include <zstd.h>

#include "libformat/limits.h"
#include "libutil/hash.h"

static const uint8_t file_magic[] = { 0x89, 'O', 'P', 'S', '\r', '\n', 0x1a, '\n' };
static const uint8_t sync_marker[] = { 0xc5, 'o', 'p', 0x9b };

enum { CRC_SIZE = 4, ZSTD_LEVEL = 1, MIN_COMPRESSED_PAYLOAD = 96 };

/* A header ends with the checksum of the rest of it. */
static void store_crc(uint8_t *header, size_t size)
{
	op_store_le(header + size - CRC_SIZE, op_crc32(0, header, size - CRC_SIZE), CRC_SIZE);
}

static bool has_valid_crc(const uint8_t *header, size_t size)
{
	struct op_cursor crc = op_cursor_over(header + size - CRC_SIZE, CRC_SIZE);

	return op_cursor_u32(&crc) == op_crc32(0, header, size - CRC_SIZE);
}

void op_packer_deinit(struct op_packer *packer)
{
	op_buffer_deinit(&packer->payload);
	ZSTD_freeCCtx(packer->zstd);
	packer->zstd = NULL;
}

void op_add_file_header(struct op_buffer *out, enum op_file_type type)
{
	uint8_t header[OP_FILE_HEADER_SIZE];

	memcpy(header, file_magic, sizeof(file_magic));
	op_store_le(header + 8, OP_FORMAT_VERSION, 2);
	op_store_le(header + 10, type, 2);
	store_crc(header, sizeof(header));
	op_buffer_add(out, header, sizeof(header));
}

/* Returns the compressed size, or 0 if the payload is better stored as it is. */
static size_t compress_payload(struct op_packer *packer, uint8_t *room, size_t room_len)
{
	const struct op_buffer *raw = &packer->payload;

	if (raw->len < MIN_COMPRESSED_PAYLOAD)
		return 0;
	if (!packer->zstd)
		packer->zstd = ZSTD_createCCtx();
	if (!packer->zstd)
		return 0;
	size_t len = ZSTD_compressCCtx(packer->zstd, room, room_len, raw->data, raw->len,
				       packer->level ?: ZSTD_LEVEL);

	return ZSTD_isError(len) || len >= raw->len ? 0 : len;
}

static int append_chunk(struct op_packer *packer, uint8_t kind, uint8_t flags, struct op_error *err,
			struct op_buffer *out)
{
	const struct op_buffer *raw = &packer->payload;

	if (raw->len > OP_LIMIT_PAYLOAD)
		return op_fail(err, E2BIG, "a record of %zu bytes is over the limit of %d",
			       raw->len, OP_LIMIT_PAYLOAD);
	size_t bound = ZSTD_compressBound(raw->len);
	uint8_t *header = op_buffer_reserve(out, OP_CHUNK_HEADER_SIZE + bound);

	if (!header || raw->failed)
		return op_fail_memory(err);
	uint8_t *stored = header + OP_CHUNK_HEADER_SIZE;
	size_t stored_len = compress_payload(packer, stored, bound);

	if (stored_len) {
		flags |= OP_CHUNK_ZSTD;
	} else if (raw->len) {
		stored_len = raw->len;
		memcpy(stored, raw->data, stored_len);
	}
	memcpy(header, sync_marker, sizeof(sync_marker));
	header[4] = kind;
	header[5] = flags;
	op_store_le(header + 6, stored_len, 4);
	op_store_le(header + 10, raw->len, 4);
	op_store_le(header + 14, op_crc32(0, stored, stored_len), CRC_SIZE);
	store_crc(header, OP_CHUNK_HEADER_SIZE);
	out->len += OP_CHUNK_HEADER_SIZE + stored_len;
	return 0;
}

int op_pack_chunk(struct op_packer *packer, uint8_t kind, uint8_t flags, struct op_error *err,
		  struct op_buffer *out)
{
	int result = append_chunk(packer, kind, flags, err, out);

	packer->payload.len = 0;
	packer->payload.failed = false;
	return result;
}

void op_unpacker_deinit(struct op_unpacker *unpacker)
{
	op_buffer_deinit(&unpacker->raw);
	ZSTD_freeDCtx(unpacker->zstd);
	unpacker->zstd = NULL;
}

bool op_has_file_magic(const uint8_t *head, size_t len)
{
	return len && memcmp(head, file_magic, OP_MIN(len, sizeof(file_magic))) == 0;
}

uint16_t op_file_version(const uint8_t *header)
{
	struct op_cursor version = op_cursor_over(header + sizeof(file_magic), 2);

	return op_cursor_u16(&version);
}

bool op_is_chunk_header(const uint8_t *header)
{
	return memcmp(header, sync_marker, sizeof(sync_marker)) == 0 &&
	       has_valid_crc(header, OP_CHUNK_HEADER_SIZE);
}

uint32_t op_chunk_stored_length(const uint8_t *header)
{
	struct op_cursor length = op_cursor_over(header + 6, 4);

	return op_cursor_u32(&length);
}

/*
 * Leave out the header's own CRC: data followed by its CRC always checksums to the same value,
 * whatever the data.
 */
uint32_t op_checksum_chunk(uint32_t checksum, const uint8_t *header)
{
	return op_crc32(checksum, header, OP_CHUNK_HEADER_SIZE - CRC_SIZE);
}

/* Move to the first sync marker after @offset, or to the end. */
static void resynchronise(struct op_cursor *file, size_t offset)
{
	size_t from = OP_MIN(offset + 1, file->len);
	const uint8_t *marker =
		memmem(file->data + from, file->len - from, sync_marker, sizeof(sync_marker));

	file->pos = marker ? (size_t)(marker - file->data) : file->len;
	file->failed = false;
}

void op_measure_chunks(const uint8_t *data, size_t len, struct op_chunk_bytes *sum)
{
	struct op_cursor file = op_cursor_over(data, len);

	while (op_cursor_left(&file)) {
		const size_t offset = file.pos;
		const uint8_t *header = op_cursor_bytes(&file, OP_CHUNK_HEADER_SIZE);

		if (!header || !op_is_chunk_header(header) ||
		    !op_cursor_bytes(&file, op_chunk_stored_length(header))) {
			resynchronise(&file, offset);
			continue;
		}
		struct op_cursor field = op_cursor_over(header + 10, 4);
		const uint32_t raw_len = op_cursor_u32(&field);

		sum->stored += file.pos - offset;
		/* A longer payload is damage, and is never unpacked. */
		if (raw_len <= OP_LIMIT_PAYLOAD)
			sum->unpacked += raw_len;
	}
}

bool op_skip_counts_or_names(struct op_cursor *file)
{
	struct op_cursor ahead = *file;
	const uint8_t *header = op_cursor_bytes(&ahead, OP_CHUNK_HEADER_SIZE);

	if (!header || (!op_chunk_is_block(header[4]) && header[4] != OP_CHUNK_NAMES) ||
	    !op_is_chunk_header(header) || !op_cursor_bytes(&ahead, op_chunk_stored_length(header)))
		return false;
	*file = ahead;
	return true;
}

static int refuse_newer(struct op_error *err, const char *name, const char *what, int number)
{
	return op_hint(err,
		       op_fail(err, EPROTONOSUPPORT,
			       "%s is in a newer format than this opsample knows (%s %d)", name,
			       what, number),
		       "Upgrade opsample to use it.");
}

int op_read_file_header(struct op_cursor *file, enum op_file_type type, const char *name,
			struct op_error *err)
{
	const uint8_t *magic = op_cursor_bytes(file, sizeof(file_magic));
	uint16_t version = op_cursor_u16(file);
	uint16_t found_type = op_cursor_u16(file);

	if (!op_cursor_bytes(file, CRC_SIZE) ||
	    memcmp(magic, file_magic, sizeof(file_magic)) != 0 ||
	    !has_valid_crc(magic, OP_FILE_HEADER_SIZE) || !version) {
		resynchronise(file, 0);
		return op_damaged(err, "its header is not valid");
	}
	if (version > OP_FORMAT_VERSION)
		return refuse_newer(err, name, "version", version);
	return found_type == type ? 0 : op_damaged(err, "it is another type of file");
}

int op_read_chunk(struct op_cursor *file, const char *name, struct op_error *err,
		  struct op_chunk *ret)
{
	struct op_chunk chunk = { .offset = file->pos };
	const uint8_t *marker = op_cursor_bytes(file, sizeof(sync_marker));

	chunk.kind = op_cursor_u8(file);
	chunk.flags = op_cursor_u8(file);
	chunk.stored_len = op_cursor_u32(file);
	chunk.raw_len = op_cursor_u32(file);
	uint32_t crc = op_cursor_u32(file);

	if (!op_cursor_bytes(file, CRC_SIZE) || !op_is_chunk_header(marker)) {
		resynchronise(file, chunk.offset);
		return op_damaged(err, "no valid chunk starts at byte %zu", chunk.offset);
	}
	chunk.stored = op_cursor_bytes(file, chunk.stored_len);
	if (!chunk.stored) {
		resynchronise(file, chunk.offset);
		return op_damaged(err, "the chunk at byte %zu is cut short", chunk.offset);
	}
	/*
	 * The header is valid, so a bad payload is skipped whole. Searching inside it for chunks
	 * could take quadratic time.
	 */
	if (op_crc32(0, chunk.stored, chunk.stored_len) != crc)
		return op_damaged(err, "the chunk at byte %zu fails its checksum", chunk.offset);

	bool known = chunk.kind && chunk.kind <= OP_CHUNK_LAST_KNOWN;

	if (!known && (chunk.flags & OP_CHUNK_REQUIRED))
		return refuse_newer(err, name, "chunk kind", chunk.kind);
	if (known && (chunk.flags & ~(OP_CHUNK_REQUIRED | OP_CHUNK_ZSTD)))
		return refuse_newer(err, name, "chunk flags", chunk.flags);
	*ret = chunk;
	return 0;
}

int op_unpack_chunk(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_error *err, struct op_cursor *ret)
{
	bool compressed = chunk->flags & OP_CHUNK_ZSTD;

	if (chunk->raw_len > OP_LIMIT_PAYLOAD)
		return op_damaged(err, "the chunk at byte %zu is over the limit of %d bytes",
				  chunk->offset, OP_LIMIT_PAYLOAD);
	const uint8_t *raw = chunk->stored;
	size_t len = chunk->stored_len;

	if (compressed) {
		uint8_t *room = op_buffer_reserve(&unpacker->raw, chunk->raw_len);

		if (!unpacker->zstd)
			unpacker->zstd = ZSTD_createDCtx();
		if (!room || !unpacker->zstd)
			return op_fail_memory(err);
		len = ZSTD_decompressDCtx(unpacker->zstd, room, chunk->raw_len, raw, len);
		raw = room;
	}
	if (len != chunk->raw_len)
		return op_damaged(err, "the chunk at byte %zu does not unpack to its stated size",
				  chunk->offset);
	*ret = op_cursor_over(raw, len);
	return 0;
}
