// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Checksums and hashes. They are written here because the collector may need no library
 * beyond libelf, popt and zstd, and none of those exports one.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/** CRC-32 as in zlib and .gnu_debuglink. Start with @crc 0, or continue from a result. */
uint32_t op_crc32(uint32_t crc, const void *data, size_t len);

enum { OP_DIGEST_SIZE = 16 };

/** SipHash-2-4 with 128 bits of output and the key 00 01 .. 0f: the same on every machine. */
struct op_digest {
	uint64_t state[4];
	uint64_t pending, len;
};

void op_digest_init(struct op_digest *digest);
void op_digest_add(struct op_digest *digest, const void *data, size_t len);
void op_digest_add_u64(struct op_digest *digest, uint64_t value); /* little-endian */
void op_digest_finish(struct op_digest *digest, uint8_t ret[OP_DIGEST_SIZE]);

/** 2^64 over the golden ratio. The top bits of its multiples are a quick hash. */
#define OP_GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/** Spread a number over all 64 bits, for tables in memory. */
static inline uint64_t op_hash_u64(uint64_t value)
{
	value *= OP_GOLDEN_RATIO;
	value ^= value >> 32;
	value *= UINT64_C(0xd6e8feb86659fd93);
	return value ^ value >> 32;
}

/** For tables in memory only: the result depends on the byte order. */
uint64_t op_hash_bytes(const void *data, size_t len);
