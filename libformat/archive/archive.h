// SPDX-License-Identifier: GPL-2.0-or-later
/* An archive: a selection in one file, which is read whole or refused. See docs/format.md. */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/codec/codec.h"
#include "libformat/input.h"

#define OP_ARCHIVE_SUFFIX ".opar"

/* ---- Writing ---- */

/** It never seeks, so it can write to a pipe. */
struct op_archive_writer {
	struct op_sink sink; /* takes what op_extract() yields, in that order */
	uint64_t size; /* so far */
	int fd;
	const char *name;
	uint32_t seal; /* the checksum of the chunk headers so far */
	struct op_packer packer;
	struct op_buffer pending;
	size_t sealed; /* of `pending` */
};

/** @fd and @name, which is for messages, are borrowed. */
void op_archive_writer_init(struct op_archive_writer *writer, int fd, const char *name);
void op_archive_writer_deinit(struct op_archive_writer *writer);

/** After the records: add the content of the regular file @fd. @path is for messages. */
int op_archive_pack(struct op_archive_writer *writer, const struct op_packed_key *key, int fd,
		    const char *path, struct op_error *err);

/** Until this succeeds, no reader takes what was written. */
int op_archive_finish(struct op_archive_writer *writer, struct op_error *err);

/* ---- Reading ---- */

/** Do a file's first bytes say that it is an archive, or the start of one? */
bool op_is_archive(const uint8_t *head, size_t len);

/**
 * Verify every checksum of the archive that is open as @fd, and list its binaries in @packed,
 * which may be NULL. Damage is EBADMSG, here and in any later read.
 *
 * The input holds a few dozen bytes and no descriptor: it opens @path for each read. If @path does
 * not lead to the file, say @unnamed, and it keeps a duplicate of @fd.
 */
int op_archive_open(int fd, const char *path, bool unnamed, struct op_packed_files *packed,
		    struct op_error *err, struct op_input **ret);
