// SPDX-License-Identifier: GPL-2.0-or-later
/* Passes the samples of one image to a sink, as blocks. */
#pragma once

#include "libformat/sink.h"
#include "libread/firmware/pc_samples.h"

struct op_pc_blocks {
	const struct op_pc_samples *samples; /* by key, with the hits and arcs sorted and merged */
	const struct op_image *image;
	const char *event;
	struct op_range range;
	bool with_callers; /* store the contexts as stacks, of one or two frames */
};

int op_pc_blocks_put(const struct op_pc_blocks *blocks, struct op_sink *sink, struct op_error *err);
