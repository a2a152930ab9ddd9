// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the place of stderr while the screen is in use. */
#pragma once

#include "libutil/error.h"
#include "libutil/text.h"

/** A zeroed one is empty. */
struct message_log {
	op_strings lines; /* the latest messages, each once, with their hints indented below them */
	const char *unread; /* the newest message, until the reader sets this to NULL */

	struct op_notices notices;
	bool skips_hint;
};

/** Collect all that op_print_error() and op_print_note() would print. @log must not be moved. */
void message_log_start(struct message_log *log);
/** Let them print again, and empty @log. With @print, they first print what it holds. */
void message_log_end(struct message_log *log, bool print);
