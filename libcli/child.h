// SPDX-License-Identifier: GPL-2.0-or-later
/* The command that is measured: a child that waits to exec until all is ready. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/signalfd.h>
#include <sys/types.h>

#include "libutil/error.h"

struct op_child {
	char path[PATH_MAX];
	pid_t pid; /* 0 if there is none, or once it has been waited for */
	int gate; /* open until the child is known to have run exec */
	int status; /* once it has ended: as a shell gives it */
	bool released;
	bool interrupted; /* it has had a signal, and time to end */
};

#define OP_NO_CHILD ((struct op_child){ .gate = -1 })

/** Find the program as a shell would, check that it can be run, and fork. */
int op_child_prepare(struct op_child *child, const char *const *words, struct op_error *err);

/** Let it exec. Returns once it has, or with the reason why it could not. */
int op_child_release(struct op_child *child, struct op_error *err);

/** The same in two steps, for a tracer, which must serve the child's stops in between. */
void op_child_let_go(struct op_child *child);
int op_child_await_exec(struct op_child *child, struct op_error *err);

/** Pass on a signal that asks us to end. False the second time: the child is then left running. */
bool op_child_interrupt(struct op_child *child, const struct signalfd_siginfo *signal);

/** For a caller that has waited for the child itself. */
void op_child_set_ended(struct op_child *child, int wait_status);

/** Has it ended? Does not wait. */
bool op_child_has_ended(struct op_child *child);

/** A child that is still held ends without running; any other is left alone. */
void op_child_deinit(struct op_child *child);
