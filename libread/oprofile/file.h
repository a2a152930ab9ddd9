// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Parses one sample file of OProfile 0.9.2 to 1.4: a C structure and a hash table, laid out in the
 * ABI of the machine that wrote it.
 */
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"

#define OP_LEGACY_MAGIC "DAE\n"

enum { OP_LEGACY_FILE_LIMIT = 1 << 30, OP_LEGACY_ABI_LIMIT = 1 << 16 };

/* Where the header's fields are. Those in its first 28 bytes never move. */
struct op_legacy_layout {
	uint32_t size;
	uint32_t cpu_speed, mtime, mtime_size, callee_is_kernel, anon_start, callee_anon_start;
	uint32_t big_endian;
};

struct op_legacy_file {
	struct op_legacy_layout layout;
	uint32_t version, cpu_type;
	double cpu_mhz; /* 0 if it is not known */
	uint64_t mtime; /* of the binary; in a call-graph file, of the caller's */
	bool is_kernel, callee_is_kernel;
	uint32_t slot_count, node_count;
	const uint8_t *data; /* borrowed */
};

struct op_legacy_node {
	uint64_t key; /* several nodes may have the same key */
	uint32_t count;
};

/**
 * Check the bytes of a sample file. Without an @abi, the file itself shows its layout. Fails with
 * EBADMSG, or EPROTONOSUPPORT for another version. @name is for messages.
 */
int op_legacy_file_parse(const void *data, size_t len, const char *name,
			 const struct op_legacy_layout *abi, struct op_error *err,
			 struct op_legacy_file *ret);

/** Read node number @index, which must be below `node_count`. */
struct op_legacy_node op_legacy_file_node(const struct op_legacy_file *file, uint32_t index);

/** Does @file have the layout that the same OProfile release would give it on this machine? */
bool op_legacy_file_is_local(const struct op_legacy_file *file);

/** Append @file to @out, converted to this machine's layout. */
void op_legacy_file_localize(const struct op_legacy_file *file, struct op_buffer *out);

/** Parse the bytes of a session directory's `abi` file. Fails with EBADMSG. */
int op_legacy_abi_parse(const void *data, size_t len, const char *name, struct op_error *err,
			struct op_legacy_layout *ret);
