// SPDX-License-Identifier: GPL-2.0-or-later
/* A recorder's log, SESSION_DIR/samples/NAME. When it is full it becomes NAME.old. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcontrol/control_lock.h"
#include "libutil/buffer.h"

enum { OP_LOG_MAX = 128 * 1024 };

struct op_log {
	int top; /* the session directory, borrowed; -1 until the log is opened */
	const char *name;
	struct op_store_access access;
	uid_t owner; /* who is to own the log, or (uid_t)-1 for no change */
	struct op_buffer pending; /* lines that were logged before the log was opened */
};

#define OP_UNOPENED_LOG ((struct op_log){ .top = -1 })

/** Start appending to the log, following no links. samples/ must exist. @name is not copied. */
int op_log_open(struct op_log *log, const struct op_session_lock *lock, const char *name,
		const struct op_recorder_options *options, struct op_error *err);
void op_log_close(struct op_log *log);

/** Append a line with a timestamp. A line that cannot be written is dropped. */
void op_log_printf(struct op_log *log, const char *format, ...) OP_PRINTF(2);
void op_log_error(struct op_log *log, const struct op_error *err);

struct op_accounting_text {
	char text[256];
};

/** Format the totals, as in "1,200 taken, 900 stored, 300 idle, 0 dropped, 0 lost, 0 throttled". */
struct op_accounting_text op_format_accounting(const struct op_recorder_status *status);
