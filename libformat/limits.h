// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The limits of the stored format. Readers check them before they allocate, and writers before they
 * write. Raising a limit lets a writer make files that older readers refuse.
 */
#pragma once

#include <stdint.h>

enum {
	OP_LIMIT_FILE_SIZE = 1 << 30, /* a journal or a sample file */
	OP_LIMIT_FILES = 1 << 20, /* named by one journal */
	OP_LIMIT_FILE_PREFIX = 80, /* bytes of a sample file's name before its generation */
	OP_LIMIT_SESSION_NAME = 200,
	/* The uncompressed bytes of a chunk, which also bounds the length of any string. */
	OP_LIMIT_PAYLOAD = 64 << 20,

	OP_LIMIT_LABELS = 256, /* of a run or a series */
	OP_LIMIT_EVENTS = 1024, /* of a run */
	OP_LIMIT_COUNTERS = 1 << 16, /* of a window */
	OP_LIMIT_SEGMENTS = 1 << 16, /* of an image */
	OP_LIMIT_NAMES = 1 << 16, /* of a chunk; a longer list is split */

	/* These limits apply to each block. */
	OP_LIMIT_SERIES = 1 << 19,
	OP_LIMIT_BLOCK_LABELS = 1 << 22, /* over all its series */
	OP_LIMIT_ENTRIES = 1 << 22, /* over all its series */
	OP_LIMIT_FRAME_IMAGES = 1 << 18,
	OP_LIMIT_NODES = 1 << 22,
	OP_LIMIT_TREE_DEPTH = 4096,
};

/* The largest binary that an archive may hold. */
#define OP_LIMIT_BINARY_SIZE (UINT64_C(16) << 30)
