// SPDX-License-Identifier: GPL-2.0-or-later
/* What commands say to people on stderr. Control characters are escaped, and passwords hidden. */
#pragma once

#include "libutil/error.h"

/** Print "COMMAND: message" and the hint below it. Returns 1, the exit status for any error. */
int op_print_error(const struct op_error *err);

/** Print a line as it is, with no prefix. */
void op_print_note(const char *format, ...) OP_PRINTF(1);

/** Show @text on a terminal until the next message or status replaces it; "" shows nothing. */
void op_print_status(const char *text);
/** Erase it for good, as one must before writing what may reach the terminal. Any thread may. */
void op_end_status(void);

/** Prints each notice as op_print_error() does. */
extern const struct op_notices op_stderr_notices;

/** Flush stdout and return @status, or 1 with a message if the output could not be written. */
int op_finish_output(int status);
