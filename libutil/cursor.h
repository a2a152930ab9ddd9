// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A bounded reader. A read past the end gives zeros and sets `failed`, which stays set, so a
 * decoder can read a whole record and check once. `pos` then still says where it went wrong.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct op_cursor {
	const uint8_t *data;
	size_t len, pos;
	bool big_endian; /* for the fixed-width reads; little by default */
	bool failed;
};

static inline uint64_t op_load_le64(const void *bytes)
{
	uint64_t value;

	memcpy(&value, bytes, sizeof(value));
	return le64toh(value);
}

static inline void op_store_le(uint8_t *bytes, uint64_t value, size_t width)
{
	for (size_t i = 0; i < width; i++)
		bytes[i] = (uint8_t)(value >> 8 * i);
}

static inline struct op_cursor op_cursor_over(const void *data, size_t len)
{
	return (struct op_cursor){ .data = data ? data : (const void *)"", .len = len };
}

static inline size_t op_cursor_left(const struct op_cursor *cursor)
{
	return cursor->failed ? 0 : cursor->len - cursor->pos;
}

/** Move past the @len @bytes if they come next. Otherwise the cursor is unchanged. */
static inline bool op_cursor_skip_match(struct op_cursor *cursor, const void *bytes, size_t len)
{
	if (op_cursor_left(cursor) < len || memcmp(cursor->data + cursor->pos, bytes, len) != 0)
		return false;
	cursor->pos += len;
	return true;
}

/** Likewise for a string literal, without its last NUL. */
#define OP_SKIP_LITERAL(cursor, bytes) op_cursor_skip_match(cursor, "" bytes, sizeof(bytes) - 1)

/** The next @len bytes in place, or NULL. */
static inline const uint8_t *op_cursor_bytes(struct op_cursor *cursor, uint64_t len)
{
	if (cursor->failed || len > cursor->len - cursor->pos) {
		cursor->failed = true;
		return NULL;
	}
	cursor->pos += (size_t)len;
	return cursor->data + cursor->pos - (size_t)len;
}

static inline uint8_t op_cursor_u8(struct op_cursor *cursor)
{
	const uint8_t *bytes = op_cursor_bytes(cursor, 1);

	return bytes ? *bytes : 0;
}

static inline void op_cursor_copy(struct op_cursor *cursor, void *ret, size_t len)
{
	const uint8_t *bytes = op_cursor_bytes(cursor, len);

	if (bytes)
		memcpy(ret, bytes, len);
	else
		memset(ret, 0, len);
}

static inline uint16_t op_cursor_u16(struct op_cursor *cursor)
{
	uint16_t value;

	op_cursor_copy(cursor, &value, sizeof(value));
	return cursor->big_endian ? be16toh(value) : le16toh(value);
}

static inline uint32_t op_cursor_u32(struct op_cursor *cursor)
{
	uint32_t value;

	op_cursor_copy(cursor, &value, sizeof(value));
	return cursor->big_endian ? be32toh(value) : le32toh(value);
}

static inline uint64_t op_cursor_u64(struct op_cursor *cursor)
{
	uint64_t value;

	op_cursor_copy(cursor, &value, sizeof(value));
	return cursor->big_endian ? be64toh(value) : le64toh(value);
}

/** A number of 8 bytes if that is @size, and otherwise of 4. */
static inline uint64_t op_cursor_word(struct op_cursor *cursor, size_t size)
{
	return size == 8 ? op_cursor_u64(cursor) : op_cursor_u32(cursor);
}

/** Unsigned LEB128. More than 64 bits is a failure. */
static inline uint64_t op_cursor_varint(struct op_cursor *cursor)
{
	uint64_t value = 0;

	/* Most numbers take one byte. */
	if (op_cursor_left(cursor) && cursor->data[cursor->pos] < 0x80)
		return cursor->data[cursor->pos++];
	for (int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = op_cursor_u8(cursor);

		if (shift == 63 && byte > 1)
			break;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return cursor->failed ? 0 : value;
	}
	cursor->failed = true;
	return 0;
}

/** A varint holding 0, -1, 1, -2, ... as 0, 1, 2, 3, ... */
static inline int64_t op_cursor_zigzag(struct op_cursor *cursor)
{
	uint64_t value = op_cursor_varint(cursor);

	return (int64_t)(value >> 1 ^ -(value & 1));
}

/** A NUL-terminated string in place, or "". */
static inline const char *op_cursor_string(struct op_cursor *cursor)
{
	size_t len = strnlen((const char *)cursor->data + cursor->pos, op_cursor_left(cursor));
	const uint8_t *bytes = op_cursor_bytes(cursor, len + 1);

	return bytes ? (const char *)bytes : "";
}
