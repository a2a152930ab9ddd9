// SPDX-License-Identifier: GPL-2.0-or-later
/* The body of a Callgrind file: the lines that name functions, and give their costs and calls. */
#pragma once

#include "libread/callgrind/lines.h"
#include "libread/callgrind/part.h"

/* A cost line starts with a number for each of these that `positions:` lists. */
enum op_callgrind_position {
	OP_POSITION_ADDRESS,
	OP_POSITION_BLOCK,
	OP_POSITION_LINE,
	OP_POSITIONS
};

struct op_callgrind_function {
	const char *object, *file, *name;
};

/** Start one with op_callgrind_body_init(). The header's reader sets the first group of fields. */
struct op_callgrind_body {
	struct op_callgrind_lines *lines;
	struct op_callgrind_part *part;
	bool by_callgrind;
	bool has_position[OP_POSITIONS];
	size_t columns; /* the events of a cost line. A further event of the part counts calls */

	struct op_dict *strings; /* owns every name */
	struct op_dict numbered; /* the compressed names, which last from part to part */
	const char *unknown; /* "" */
	struct op_callgrind_function function, callee;
	const char *file; /* of the next cost line */
	const char *called_object, *called_file; /* for the next call, or NULL */
	const struct op_callgrind_piece *piece; /* of the next cost line; NULL until it is needed */
	uint64_t last[OP_POSITIONS];
	/* A call or a jump takes two lines, and this is set between them. */
	enum { OP_PENDING_NOTHING, OP_PENDING_CALL, OP_PENDING_JUMP } pending;
	uint64_t calls, target[OP_POSITIONS];
};

/** False when memory runs out. */
bool op_callgrind_body_init(struct op_callgrind_body *body, struct op_callgrind_lines *lines,
			    struct op_callgrind_part *part, struct op_dict *strings);
void op_callgrind_body_deinit(struct op_callgrind_body *body);

/** Forget the current function and position, for a new part. */
void op_callgrind_body_restart(struct op_callgrind_body *body);

/** Take a line KEY=VALUE. */
int op_callgrind_body_set(struct op_callgrind_body *body, const char *key, char *value);

/** Take a line of positions and counts. */
int op_callgrind_body_count(struct op_callgrind_body *body, char *line);

/** Fail if a call or a jump still lacks its second line. */
int op_callgrind_body_require_whole(const struct op_callgrind_body *body);

/** Add @count of an event to the part, in no function. */
int op_callgrind_body_count_outside(struct op_callgrind_body *body, size_t event, uint64_t count);
