// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Delivers signals through a descriptor, so that a recorder can finish its batch and save its data
 * before it ends.
 */
#pragma once

#include <sys/signalfd.h>

#include "libutil/error.h"

/**
 * Block SIGINT, SIGTERM, SIGHUP (except under nohup) and @also (or 0), and return a signalfd for
 * them, or a negative errno. A closed pipe or a file size limit becomes a failed write.
 */
int op_watch_signals(int also, struct op_error *err);

/** Wait for the next signal on the descriptor @signals. */
int op_next_signal(int signals, struct op_error *err, struct signalfd_siginfo *ret);
