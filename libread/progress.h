// SPDX-License-Identifier: GPL-2.0-or-later
/* Telling people how far the reading of many inputs has come. */
#pragma once

#include "libformat/input.h"

struct op_progress {
	/** @done of @total inputs are read in this pass; there may be several. All is the end. */
	void (*advance)(struct op_progress *progress, size_t done, size_t total);
};

/** Wrap each of @inputs so that reading its data tells @progress, which may be NULL. */
int op_inputs_watch(op_inputs *inputs, struct op_progress *progress, struct op_error *err);
