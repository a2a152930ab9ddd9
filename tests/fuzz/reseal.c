// SPDX-License-Identifier: GPL-2.0-or-later
/* The offsets here are those of docs/format.md. */
#include "libformat/codec/chunk.h"
#include "libutil/hash.h"
#include "tests/fuzz/fuzz.h"

enum { KIND = 4, FLAGS = 5, STORED_LENGTH = 6, RAW_LENGTH = 10, STORED_CRC = 14, HEADER_CRC = 18 };

/** Where @marker next is from @from on, or @len. */
static size_t find(const uint8_t *data, size_t len, size_t from, const char *marker)
{
	const uint8_t *found =
		from < len ? memmem(data + from, len - from, marker, strlen(marker)) : NULL;

	return found ? (size_t)(found - data) : len;
}

size_t first_file_length(const uint8_t *data, size_t len)
{
	return find(data, len, 1, "\x89OPS\r\n\x1a\n");
}

/* The offset keeps the width that it has, so that nothing moves. */
static void reseal_end(uint8_t *payload, size_t len, size_t offset, uint32_t seal)
{
	if (len <= sizeof(seal))
		return;
	const size_t width = len - sizeof(seal);

	for (size_t i = 0; i < width; i++, offset >>= 7)
		payload[i] = (uint8_t)((offset & 0x7f) | (i + 1 < width ? 0x80 : 0));
	op_store_le(payload + width, seal, sizeof(seal));
}

static void reseal_chunk(uint8_t *header, size_t stored_len)
{
	op_store_le(header + STORED_LENGTH, stored_len, 4);
	if (!(header[FLAGS] & OP_CHUNK_ZSTD))
		op_store_le(header + RAW_LENGTH, stored_len, 4);
	op_store_le(header + STORED_CRC, op_crc32(0, header + OP_CHUNK_HEADER_SIZE, stored_len), 4);
	op_store_le(header + HEADER_CRC, op_crc32(0, header, HEADER_CRC), 4);
}

void reseal(uint8_t *file, size_t len)
{
	uint32_t seal = 0;

	if (len < OP_FILE_HEADER_SIZE)
		return;
	op_store_le(file + 12, op_crc32(0, file, 12), 4);
	for (size_t at = OP_FILE_HEADER_SIZE; len - at >= OP_CHUNK_HEADER_SIZE;) {
		const size_t start = at + OP_CHUNK_HEADER_SIZE;
		const size_t end = find(file, len, start, "\xc5op\x9b");

		if (file[at + KIND] == OP_CHUNK_END)
			reseal_end(file + start, end - start, at, seal);
		if (file[start - 1] != 0xff)
			reseal_chunk(file + at, end - start);
		seal = op_checksum_chunk(seal, file + at);
		at = end;
	}
}
