// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports how many inputs have been read, so that a command can draw a progress bar. */
#pragma once

#include "libformat/input.h"

struct op_progress {
	/**
	 * Called when @done of @total inputs have been read. The inputs may be read several times
	 * over; @done equals @total at the end of a pass.
	 */
	void (*advance)(struct op_progress *progress, size_t done, size_t total);
};

/** Wrap each of @inputs so that reading its data tells @progress, which may be NULL. */
int op_inputs_watch(op_inputs *inputs, struct op_progress *progress, struct op_error *err);
