// SPDX-License-Identifier: GPL-2.0-or-later
/* A bar on stderr, for work that has taken over a second. A process has one. */
#pragma once

#include "libread/progress.h"

/**
 * Start the clock, unless it runs. Returns what to feed, or NULL if stderr is no terminal. While
 * it is not fed, the bar shows only that the process is computing. It ends with the status line.
 */
struct op_progress *op_progress_bar_start(void);
