// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The keys and names of counted code, which a tool such as Callgrind knows by function, source file
 * and line, and not by build and address. The records keep what the tool said, and nothing from any
 * binary. Reports match them to recorded functions.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"

/* The path of counted code whose file the tool did not name. */
#define OP_COUNTED_UNKNOWN_PATH "[unknown]"
/* The event that counts how often a function was called. */
#define OP_COUNTED_CALLS "Calls"

/*
 * A report numbers the places of an image's counts from this key, for 2^32 keys. No machine has
 * code there, and these keys are never stored.
 */
#define OP_FIRST_SITE_KEY (UINT64_C(1) << 63)

/** The part of a function that comes from one source file. Unknown strings are "". */
struct op_counted_piece {
	const char *function; /* as the tool spells it */
	const char *home; /* the file that the function starts in */
	const char *file; /* the file of this piece's lines */
	/* Where calls entered the function, or 0. Only the pieces that count calls have these. */
	uint64_t entry_address;
	uint32_t entry_line;
};

/**
 * Make the name record of @piece, with its text in @arena. op_runtime_key() and op_runtime_line()
 * convert between its lines and its keys. False when memory runs out.
 */
bool op_counted_name(const struct op_counted_piece *piece, struct op_arena *arena,
		     struct op_name *ret);

/**
 * Split the @text of such a record into strings in @arena. Text of another form is taken whole as
 * the function. False when memory runs out.
 */
bool op_counted_parse_name(const char *text, struct op_arena *arena, struct op_counted_piece *ret);

/** What Valgrind's event @name counts, or NULL if it is not one of Valgrind's. */
const char *op_counted_event_description(const char *name);

/** Where the event @name goes among a report's columns of counts. Unknown ones share the last. */
size_t op_counted_event_rank(const char *name);
