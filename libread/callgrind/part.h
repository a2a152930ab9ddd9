// SPDX-License-Identifier: GPL-2.0-or-later
/* The counts of one part of a Callgrind file: one dump, of one thread or of all. */
#pragma once

#include "libformat/counted_code.h"
#include "libformat/key_counts.h"
#include "libutil/dict.h"
#include "libutil/error.h"

enum { OP_CALLGRIND_MAX_EVENTS = 64 };

/** A program or library. Keys are those of libformat/counted_code.h. */
struct op_callgrind_object {
	const char *path;
	OP_ARRAY(struct op_name) names; /* sorted once the part is finished */
	struct op_key_counts *counts; /* one for each of the part's events */
};

/** A piece of a function. It lasts until its part is finished. */
struct op_callgrind_piece {
	struct op_callgrind_object *object;
	struct op_name name;
};

/** Calls from a line to a function. The objects are indexes into the part's. */
struct op_callgrind_arc {
	uint64_t from_key, to_key;
	uint32_t from_object, to_object;
};

struct op_callgrind_event {
	const char *name, *description;
	uint64_t total;
};

/** Start one with op_callgrind_part_init(). It borrows the strings that are assigned to it. */
struct op_callgrind_part {
	struct op_run_id id;
	/* Every part of one process has the same, so that they share their images. */
	uint64_t process;
	const char *command; /* the first word of the command line, or "" */
	const char *thread; /* NULL unless threads were kept apart */
	bool is_exact;
	OP_ARRAY(struct op_callgrind_event) events;
	struct op_dict objects; /* of struct op_callgrind_object, by path */
	struct op_dict pieces; /* of struct op_callgrind_piece */
	struct op_dict arcs; /* the number of calls, by struct op_callgrind_arc */
	struct op_arena arena;
};

void op_callgrind_part_init(struct op_callgrind_part *part);
void op_callgrind_part_deinit(struct op_callgrind_part *part);

/**
 * Find or add @about in the object @path, once the part has all its events. Equal strings must be
 * the same pointers. NULL when memory runs out.
 */
const struct op_callgrind_piece *op_callgrind_part_piece(struct op_callgrind_part *part,
							 const char *path,
							 const struct op_counted_piece *about);

/** Add @count of an event at @line of @piece. Fails with EOVERFLOW if its total would wrap. */
int op_callgrind_part_count(struct op_callgrind_part *part, size_t event,
			    const struct op_callgrind_piece *piece, uint64_t line, uint64_t count);

/** Make the counts and names ready to be read. False when memory runs out. */
bool op_callgrind_part_finish(struct op_callgrind_part *part);
