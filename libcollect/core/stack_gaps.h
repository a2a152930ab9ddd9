// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The kernel's copy of a stack ends at the first page that is not in memory, such as the middle of
 * a large buffer that was never written. Reading such a page makes the kernel map its shared page
 * of zeros there, so later copies go through. What is read is not used, as it is from a later time.
 */
#pragma once

#include "libcollect/helper/helpers.h"

/** The last gap that was filled, or tried. A zeroed one is ready. */
struct op_stack_gaps {
	uint32_t tid;
	uint64_t start, time;
};

/** Fill the gap, if it is one that kept @sample's copy from reaching @needed_up_to. */
void op_fill_stack_gap(struct op_stack_gaps *gaps, struct op_helpers *helpers,
		       const struct op_sample *sample, uint64_t needed_up_to);
