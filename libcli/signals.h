// SPDX-License-Identifier: GPL-2.0-or-later
/* Signals as a descriptor, so that a recorder ends between batches and with its data saved. */
#pragma once

#include <sys/signalfd.h>

#include "libutil/error.h"

/**
 * Block SIGINT, SIGTERM, SIGHUP (except under nohup) and @also (or 0), and return a signalfd for
 * them, or a negative errno. A closed pipe or a file size limit becomes a failed write.
 */
int op_watch_signals(int also, struct op_error *err);

/** Wait for the next one. */
int op_next_signal(int signals, struct op_error *err, struct signalfd_siginfo *ret);
