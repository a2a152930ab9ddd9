// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes and reads archive files. An archive holds selected samples and their binaries in one file,
 * which is refused if any part is damaged. See docs/format.md.
 */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/codec/codec.h"
#include "libformat/input.h"

#define OP_ARCHIVE_SUFFIX ".opar"

/* ---- Writing ---- */

/** Writes an archive from front to back without seeking, so the output can be a pipe. */
struct op_archive_writer {
	/* Put records here in the order in which op_extract() yields them. */
	struct op_sink sink;
	/* The archive's size so far, including pending bytes. */
	uint64_t size;
	int fd;
	const char *name;
	uint32_t checksum; /* the checksum of the chunk headers so far */
	struct op_packer packer;
	struct op_buffer pending;
	/* How many bytes of `pending` are already included in `size` and `checksum`. */
	size_t checksummed;
};

/** @fd and @name, which is for messages, are borrowed. */
void op_archive_writer_init(struct op_archive_writer *writer, int fd, const char *name);
void op_archive_writer_deinit(struct op_archive_writer *writer);

/**
 * Add the content of the regular file @fd as a binary. Call this after the last record. @path is
 * for messages.
 */
int op_archive_pack(struct op_archive_writer *writer, const struct op_packed_key *key, int fd,
		    const char *path, struct op_error *err);

/** Write the end chunk. Readers refuse the archive until this has succeeded. */
int op_archive_finish(struct op_archive_writer *writer, struct op_error *err);

/* ---- Reading ---- */

/** Do a file's first bytes say that it is an archive, or the start of one? */
bool op_is_archive(const uint8_t *head, size_t len);

/**
 * Verify every checksum of the archive that is open as @fd, and list its binaries in @packed, which
 * may be NULL. Damage fails with EBADMSG, here and in any later read.
 *
 * So that many archives can be inputs at once, the input keeps no descriptor, and opens @path again
 * for each read. If @path does not lead to the file, set @unnamed, and the input keeps a duplicate
 * of @fd instead.
 */
int op_archive_open(int fd, const char *path, bool unnamed, struct op_packed_files *packed,
		    struct op_error *err, struct op_input **ret);
