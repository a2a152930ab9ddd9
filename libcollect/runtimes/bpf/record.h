// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the frames that a walker copied. Their texts came from a process, so may hold anything. */
#pragma once

#include "libcollect/runtimes/bpf/layout.h"
#include "libutil/cursor.h"

/** Bytes in the record. */
struct op_copied_text {
	const uint8_t *bytes;
	size_t len;
	enum op_bpf_encoding encoding; /* never OP_TEXT_SAME */
	bool is_cut;
};

struct op_copied_frame {
	uint64_t stack_address;
	uint32_t first_line, flags;
	int32_t position;
	struct op_copied_text texts[OP_TEXT_ROLES];
};

/** A copy of a reader goes on from the same frame. */
struct op_bpf_reader {
	struct op_cursor cursor;
	struct op_copied_text last[OP_TEXT_ROLES];
};

struct op_bpf_reader op_bpf_reader_over(const struct op_bpf_record *record);

/** False after the last frame, or at a malformed one, which sets `cursor.failed`. */
bool op_bpf_next_frame(struct op_bpf_reader *reader, struct op_copied_frame *ret);

/** Room for any name or file as UTF-8, where a byte may become three. */
enum { OP_COPIED_STRING_SIZE = 3 * OP_BPF_MAX_NAME_BYTES + sizeof("...") };

/**
 * Write @text as a string of valid UTF-8, and return @ret. A NUL or a lone surrogate becomes
 * U+FFFD, and a text that was cut ends in "...".
 */
char *op_copied_string(const struct op_copied_text *text, char ret[OP_COPIED_STRING_SIZE]);
