// SPDX-License-Identifier: GPL-2.0-or-later
/* The command that is profiled: a child that waits to exec until the recorder is ready. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "libutil/error.h"

enum { SIGNAL_STATUS_BASE = 128 };

struct command {
	char path[PATH_MAX];
	pid_t pid; /* 0 if there is none, or once it has been waited for */
	int gate; /* open while the child is held */
	int status; /* once it has ended: as a shell gives it */
};

#define NO_COMMAND ((struct command){ .gate = -1 })

/** Find the program as a shell would, check that it can be run, and fork. */
int command_prepare(struct command *command, const char *const *words, struct op_error *err);

/** Let it exec. Returns once it has, or with the reason why it could not. */
int command_release(struct command *command, struct op_error *err);

/** Has it ended? Does not wait. */
bool command_has_ended(struct command *command);

/** A child that is still held ends without running; any other is left alone. */
void command_deinit(struct command *command);
