// SPDX-License-Identifier: GPL-2.0-or-later
/* A bar on stderr, for work that has taken over a second. */
#pragma once

#include "libprofile/progress.h"

struct op_progress_bar {
	struct op_progress progress;
	int64_t next_drawing;
	bool visible;
};

/** Start the clock. Returns what to feed, or NULL if stderr is no terminal. */
struct op_progress *op_progress_bar_start(struct op_progress_bar *bar);
