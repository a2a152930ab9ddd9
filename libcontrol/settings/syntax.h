// SPDX-License-Identifier: GPL-2.0-or-later
/* The lines of daemonrc: KEY=value, with quotes and comments much as a shell has them. */
#pragma once

#include "libutil/buffer.h"
#include "libutil/error.h"
#include "libutil/text.h"

struct op_rc_line {
	const char *text; /* as it was typed, without its line ending */
	const char *key, *value; /* both NULL on a blank line or a comment. The key is upper case */
	const char *comment; /* what follows the value, or "" */
};

/** The parsed lines of a daemonrc. A zeroed struct is empty. */
struct op_rc {
	OP_ARRAY(struct op_rc_line) lines;
	struct op_arena arena;
};

void op_rc_deinit(struct op_rc *rc);

/** Parse @data into lines. After a failure, the bad line is the one after the last in @rc. */
int op_rc_parse(const void *data, size_t len, struct op_error *err, struct op_rc *rc);

/** Append KEY=value, with no line ending, so that op_rc_parse() gives back that very value. */
void op_rc_format(const char *key, const char *value, struct op_buffer *out);
