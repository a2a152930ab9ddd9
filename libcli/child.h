// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs the command that is to be measured, in a child that waits to exec until the profiler is
 * ready.
 */
#pragma once

#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/types.h>

#include "libutil/error.h"

/** A shell gives a command that a signal ended the status of this plus the signal's number. */
enum { OP_SIGNAL_STATUS_BASE = 128 };

/** What a profiler changes in its own process, and a command that starts later must not inherit. */
struct op_child_setup {
	sigset_t blocked;
	struct sigaction on_child, on_pipe, on_file_size;
	struct rlimit files;
};

/** This process's present setup. */
struct op_child_setup op_child_setup_save(void);

struct op_child {
	const struct op_child_setup *setup; /* for op_child_prepare() to restore in it, or NULL */
	char path[PATH_MAX];
	pid_t pid; /* 0 if there is none, or once it has been waited for */
	int gate; /* a socket to the child, open until its exec has succeeded */
	int status; /* once the child has ended: its exit status, as a shell gives it */
	double cpu_seconds; /* from op_child_has_ended(): its own, and its reaped descendants' */
	bool released;
	bool interrupted; /* the child has been asked once to end */
};

#define OP_NO_CHILD ((struct op_child){ .gate = -1 })

/** Find the program as a shell would, check that it can be run, and fork. */
int op_child_prepare(struct op_child *child, const char *const *words, struct op_error *err);

/** Let the child exec. Returns once it has done so, or with the reason why it could not. */
int op_child_release(struct op_child *child, struct op_error *err);

/**
 * These are op_child_release() in two steps, for a tracer that must handle the child's stops in
 * between.
 */
void op_child_let_go(struct op_child *child);
int op_child_await_exec(struct op_child *child, struct op_error *err);

/**
 * Forward a terminating signal to the child. Returns false for a second signal, and leaves the
 * child running.
 */
bool op_child_interrupt(struct op_child *child, const struct signalfd_siginfo *signal);

/** Record the child's exit status, for a caller that has called wait() itself. */
void op_child_set_ended(struct op_child *child, int wait_status);

/** Has the child ended? This does not block. */
bool op_child_has_ended(struct op_child *child);

/**
 * A child that was never released exits without running the command. A released child is left
 * alone.
 */
void op_child_deinit(struct op_child *child);
