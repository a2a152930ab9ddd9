// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a window's counts into the format's records. */
#pragma once

#include "libcollect/counts/window_counts.h"

/**
 * Put each of @images that was counted, with its unsaved names, and then one block for each image
 * and kind. Nothing is used up, so it can be repeated after a failure.
 */
int op_window_counts_emit(struct op_window_counts *counts, const struct op_images *images,
			  const struct op_run *run, struct op_range range, struct op_sink *sink,
			  struct op_error *err);
