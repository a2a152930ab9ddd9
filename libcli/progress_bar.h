// SPDX-License-Identifier: GPL-2.0-or-later
/* A progress bar on stderr, for work that has taken over a second. A process has only one bar. */
#pragma once

#include "libread/progress.h"

/**
 * Start the bar's timer, unless it runs already. Returns the object to report progress to, or NULL
 * if no status can be shown. While no progress is reported, the bar shows only that the process
 * is busy. op_end_status() removes the bar.
 */
struct op_progress *op_progress_bar_start(void);
