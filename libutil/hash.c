// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/hash.h"

#include <string.h>

#include "libutil/cursor.h"

/* Row n holds the CRC of a byte followed by n zeros. Constant once the program has started. */
static uint32_t crc_table[8][256];

static __attribute__((constructor)) void fill_crc_table(void)
{
	for (uint32_t byte = 0; byte < 256; byte++) {
		uint32_t crc = byte;

		for (int row = 0; row < 8; row++) {
			for (int bit = 0; bit < 8; bit++)
				crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
			crc_table[row][byte] = crc;
		}
	}
}

uint32_t op_crc32(uint32_t crc, const void *data, size_t len)
{
	const uint8_t *bytes = data;

	crc = ~crc;
	for (; len >= 8; len -= 8, bytes += 8) {
		uint64_t word = op_load_le64(bytes) ^ crc;

		crc = 0;
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++)
			crc ^= crc_table[7 - i][word >> 8 * i & 0xff];
	}
	for (; len; len--, bytes++)
		crc = crc >> 8 ^ crc_table[0][(crc ^ *bytes) & 0xff];
	return ~crc;
}

static uint64_t rotate(uint64_t value, int bits)
{
	return value << bits | value >> (64 - bits);
}

static inline void sip_rounds(uint64_t v[4], int rounds)
{
	while (rounds--) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = rotate(v[1], 13) ^ v[0];
		v[3] = rotate(v[3], 16) ^ v[2];
		v[0] = rotate(v[0], 32) + v[3];
		v[2] += v[1];
		v[1] = rotate(v[1], 17) ^ v[2];
		v[3] = rotate(v[3], 21) ^ v[0];
		v[2] = rotate(v[2], 32);
	}
}

static inline void absorb(struct op_digest *digest, uint64_t word)
{
	digest->state[3] ^= word;
	sip_rounds(digest->state, 2);
	digest->state[0] ^= word;
}

void op_digest_init(struct op_digest *digest)
{
	const uint64_t key_low = 0x0706050403020100, key_high = 0x0f0e0d0c0b0a0908;

	*digest = (struct op_digest){ 0 };
	digest->state[0] = key_low ^ 0x736f6d6570736575;
	digest->state[1] = key_high ^ 0x646f72616e646f6d ^ 0xee;
	digest->state[2] = key_low ^ 0x6c7967656e657261;
	digest->state[3] = key_high ^ 0x7465646279746573;
}

/* Returns the bytes taken. @bytes may alias *@digest, so only a copy can stay in registers. */
static size_t absorb_words(struct op_digest *digest, const uint8_t *bytes, size_t count)
{
	struct op_digest copy = *digest;

	for (size_t i = 0; i < count; i++)
		absorb(&copy, op_load_le64(bytes + 8 * i));
	copy.len += 8 * count;
	*digest = copy;
	return 8 * count;
}

void op_digest_add(struct op_digest *digest, const void *data, size_t len)
{
	const uint8_t *bytes = data;

	for (size_t at = 0; at < len;) {
		if (digest->len % 8 == 0 && len - at >= 8) {
			at += absorb_words(digest, bytes + at, (len - at) / 8);
			continue;
		}
		digest->pending |= (uint64_t)bytes[at++] << 8 * (digest->len++ % 8);
		if (digest->len % 8 == 0) {
			absorb(digest, digest->pending);
			digest->pending = 0;
		}
	}
}

void op_digest_add_u64(struct op_digest *digest, uint64_t value)
{
	uint8_t bytes[8];

	op_store_le(bytes, value, sizeof(bytes));
	op_digest_add(digest, bytes, sizeof(bytes));
}

void op_digest_finish(struct op_digest *digest, uint8_t ret[OP_DIGEST_SIZE])
{
	uint64_t *v = digest->state;

	absorb(digest, digest->pending | digest->len << 56);
	v[2] ^= 0xee;
	sip_rounds(v, 4);
	op_store_le(ret, v[0] ^ v[1] ^ v[2] ^ v[3], 8);
	v[1] ^= 0xdd;
	sip_rounds(v, 4);
	op_store_le(ret + 8, v[0] ^ v[1] ^ v[2] ^ v[3], 8);
}

uint64_t op_hash_bytes(const void *data, size_t len)
{
	const uint8_t *bytes = data;
	uint64_t hash = len;
	uint64_t word = 0;

	for (; len > 8; len -= 8, bytes += 8) {
		memcpy(&word, bytes, 8);
		hash = op_hash_u64(hash ^ word);
	}
	word = 0;
	if (len)
		memcpy(&word, bytes, len);
	return op_hash_u64(hash ^ word);
}
