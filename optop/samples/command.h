// SPDX-License-Identifier: GPL-2.0-or-later
/* The command that optop runs, which must neither write on the screen nor read the keys. */
#pragma once

#include "libcli/child.h"
#include "libutil/buffer.h"

struct command {
	struct op_child child;
	int output; /* a pipe with what the command would have written to the terminal, or -1 */
};

#define NO_COMMAND ((struct command){ OP_NO_CHILD, -1 })

/** As op_child_prepare(). With @off_screen, none of the command's streams is the terminal. */
int command_prepare(struct command *command, const char *const *words, bool off_screen,
		    struct op_error *err);
void command_deinit(struct command *command);

/** Append what is waiting in `output` to @kept, which holds only the last of it. */
void command_read_output(struct command *command, struct op_buffer *kept);

/**
 * Send @signal to a command that still runs, and wait for its end or for another signal on
 * @signals. Returns the status for optop to exit with.
 */
int command_end(struct command *command, const struct signalfd_siginfo *signal, int signals,
		struct op_buffer *kept, struct op_error *err);
