// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Decoders for perf maps and jitdump files. They work on bytes in memory, and are safe on any
 * input.
 */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

enum {
	OP_JIT_NAME_MAX = 4096, /* a longer name is cut */
	OP_JIT_RECORD_HEAD = OP_JIT_NAME_MAX + 64, /* the decoder reads no further into a record */
};

enum op_jit_event_kind { OP_JIT_NOTHING, OP_JIT_LOAD, OP_JIT_MOVE, OP_JIT_UNLOAD, OP_JIT_CLOSE };

struct op_jit_event {
	enum op_jit_event_kind kind;
	uint64_t time; /* 0 if it is not known */
	uint64_t start, size; /* of a load or a move: not empty, and not wrapping around */
	uint64_t old_start; /* of a move or an unload */
	const char *name; /* of a load: points into the input, and is not NUL-terminated */
	size_t name_len;
};

/** Decode "START SIZE NAME", without its LF. A bad line is OP_JIT_NOTHING. */
struct op_jit_event op_jit_parse_map_line(const char *line, size_t len);

struct op_jitdump_header {
	uint32_t size, pid;
	bool big_endian;
	bool cpu_clock; /* the times are from a CPU counter, not from the samples' clock */
};

bool op_jitdump_parse_header(const void *data, size_t len, struct op_jitdump_header *ret);

/**
 * Decode the record at @data, of which OP_JIT_RECORD_HEAD bytes are enough. Returns the record's
 * whole size, or 0 if its size is invalid. A malformed record, or another process's, decodes as
 * OP_JIT_NOTHING.
 */
uint32_t op_jitdump_parse_record(const struct op_jitdump_header *header, const void *data,
				 size_t len, struct op_jit_event *ret);
