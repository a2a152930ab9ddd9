// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Foreign data is converted with the files that are at hand, so one run can come out under other
 * images, paths and addresses each time. Its window says which conversion an input holds, and
 * op_select() never mixes two.
 */
#pragma once

#include "libformat/input.h"

/* Counters of the machine, in the only window of such a run. */
#define OP_COUNTER_CONVERSION "conversion"
#define OP_COUNTER_CONVERSION_NAMES "conversion-names"

/** All zero for a window that was not converted. */
struct op_conversion {
	uint64_t digest; /* of the blocks, before any were filtered out */
	uint64_t names; /* how many functions it found names for */
};

/**
 * Append @input, which holds one run with one window, to @inputs with those counters added. Takes
 * over @input, even if it fails.
 */
int op_inputs_add_converted(op_inputs *inputs, struct op_input *input, struct op_error *err);

/** After op_select(): post a notice for each of @inputs that has `lost_samples`. */
void op_mention_lost_samples(struct op_input *const *inputs, size_t count,
			     const struct op_notices *notices);

struct op_conversion op_window_conversion(const struct op_window *window);

typedef OP_ARRAY(struct op_counter) op_counters;

/** Make @window say @conversion. Its counters are then in @room. */
int op_window_set_conversion(struct op_window *window, struct op_conversion conversion,
			     op_counters *room, struct op_error *err);
