// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes and reads the framing of every opsample file: a header, then checksummed chunks. See
 * docs/format.md.
 */
#pragma once

#include "libformat/input.h"
#include "libutil/buffer.h"
#include "libutil/cursor.h"
#include "libutil/error.h"

enum { OP_FORMAT_VERSION = 2, OP_FILE_HEADER_SIZE = 16, OP_CHUNK_HEADER_SIZE = 22 };

/**
 * What a decoder returns for bytes that are not valid, with the cause in its op_error. It is
 * positive, so that it cannot be mistaken for a sink's failure, and reading can go on.
 */
enum { OP_DAMAGED = 1 };

#define op_damaged(err, ...) (op_error_set(err, 0, __VA_ARGS__), OP_DAMAGED)

enum op_file_type { OP_FILE_JOURNAL = 1, OP_FILE_SAMPLES = 2, OP_FILE_ARCHIVE = 3 };

enum op_chunk_kind {
	OP_CHUNK_RUN = 1,
	OP_CHUNK_WINDOW = 2,
	OP_CHUNK_COMMIT = 3,
	OP_CHUNK_IMAGE = 4,
	OP_CHUNK_NAMES = 5,
	OP_CHUNK_FLAT = 6,
	OP_CHUNK_STACKS = 7,
	OP_CHUNK_ARC_SAMPLES = 8,
	OP_CHUNK_ARC_CALLS = 9,
	OP_CHUNK_BINARY = 10,
	OP_CHUNK_PIECE = 11,
	OP_CHUNK_END = 12,
	OP_CHUNK_PROCESSES = 13,
	/*
	 * An image of a kind that version 1 lacks. A fleet has chunks but no file header, so only
	 * the chunk's kind can tell a reader of version 1 that the record is newer and not damaged.
	 */
	OP_CHUNK_NEWER_IMAGE = 14,
	OP_CHUNK_LAST_KNOWN = OP_CHUNK_NEWER_IMAGE,
	/* This holds no record and is not required, so only checkpoint.c needs to know it. */
	OP_CHUNK_CHECKPOINT = 15,
};

static inline bool op_chunk_is_block(uint8_t kind)
{
	return (kind >= OP_CHUNK_FLAT && kind <= OP_CHUNK_ARC_CALLS) || kind == OP_CHUNK_PROCESSES;
}

enum { OP_CHUNK_REQUIRED = 1 << 0, OP_CHUNK_ZSTD = 1 << 1 };

/* ---- Writing ---- */

/**
 * The buffer and compressor for writing chunks. It is ready when zeroed, and again after
 * op_packer_deinit().
 */
struct op_packer {
	/* The payload of the next chunk. */
	struct op_buffer payload;
	/* The zstd level, or 0 for the fastest. */
	int level;
	struct ZSTD_CCtx_s *zstd;
};

void op_packer_deinit(struct op_packer *packer);

void op_add_file_header(struct op_buffer *out, enum op_file_type type);

/**
 * Append the packer's payload to @out as one chunk, and empty the payload. Fails with E2BIG if it
 * is over OP_LIMIT_PAYLOAD.
 */
int op_pack_chunk(struct op_packer *packer, uint8_t kind, uint8_t flags, struct op_error *err,
		  struct op_buffer *out);

/* ---- Reading ---- */

/**
 * Does @head start with the magic number of opsample's files? A shorter @head matches if it is a
 * prefix of the number.
 */
bool op_has_file_magic(const uint8_t *head, size_t len);

/** The version in a valid file @header. */
uint16_t op_file_version(const uint8_t *header);

/* These serve code that handles one chunk at a time. @header has OP_CHUNK_HEADER_SIZE bytes. */
bool op_is_chunk_header(const uint8_t *header);
uint32_t op_chunk_stored_length(const uint8_t *header);
/**
 * Add @header to a running @checksum, which starts at 0. The result covers a sequence of chunks and
 * their order.
 */
uint32_t op_checksum_chunk(uint32_t checksum, const uint8_t *header);

/** Add to @sum the sizes that the headers of the chunks in @data state. Damage is passed over. */
void op_measure_chunks(const uint8_t *data, size_t len, struct op_chunk_bytes *sum);

/** If a block or a list of names with a valid header comes next in @file, pass over it unread. */
bool op_skip_counts_or_names(struct op_cursor *file);

struct op_chunk {
	size_t offset; /* of its header */
	uint8_t kind, flags;
	const uint8_t *stored;
	uint32_t stored_len, raw_len;
};

/** The buffer and decompressor for reading chunks. It is ready when zeroed. */
struct op_unpacker {
	struct op_buffer raw;
	struct ZSTD_DCtx_s *zstd;
};

void op_unpacker_deinit(struct op_unpacker *unpacker);

/*
 * These two return 0, OP_DAMAGED, or -EPROTONOSUPPORT for data that needs a newer reader, in which
 * case the message calls the file @name. After damage, @file is left at the next place where a
 * chunk may start, so reading a whole file takes time linear in its size.
 */
int op_read_file_header(struct op_cursor *file, enum op_file_type type, const char *name,
			struct op_error *err);
int op_read_chunk(struct op_cursor *file, const char *name, struct op_error *err,
		  struct op_chunk *ret);

/**
 * Decompress @chunk's payload, which is valid until the unpacker's next use. Returns 0, OP_DAMAGED
 * or -ENOMEM.
 */
int op_unpack_chunk(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_error *err, struct op_cursor *ret);
