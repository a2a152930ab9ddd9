// SPDX-License-Identifier: GPL-2.0-or-later
/* What commands say to people on stderr. Control characters are escaped, and passwords hidden. */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

/** Print "COMMAND: message" and the hint below it. Returns 1, the exit status for any error. */
int op_print_error(const struct op_error *err);

/** Print one line on stderr, without the command's name in front. */
void op_print_note(const char *format, ...) OP_PRINTF(1);

/** Is stderr a terminal that can erase a line, and has op_end_status() not been called? */
bool op_can_show_status(void);
/** Show @text on a terminal until the next message or status replaces it; "" shows nothing. */
void op_print_status(const char *text);
/**
 * Erase the status line and show no more. Call this before writing to the terminal. It is
 * thread-safe.
 */
void op_end_status(void);

/**
 * Post every message to @notices in place of printing it, as a command must while it draws on the
 * terminal. NULL ends that. Returns the previous value.
 */
const struct op_notices *op_divert_messages(const struct op_notices *notices);

/** Prints each notice as op_print_error() does. */
extern const struct op_notices op_stderr_notices;

/** Flush stdout and return @status, or 1 with a message if the output could not be written. */
int op_finish_output(int status);
