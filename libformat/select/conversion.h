// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells apart the conversions of one recording. Foreign data such as perf.data is converted using
 * the binaries that are available then, so two imports of one run can differ in images, paths and
 * addresses. Counters in the run's window identify the conversion, and op_select() never mixes the
 * samples of two.
 */
#pragma once

#include "libformat/input.h"

/* These counters of the machine are in the single window of a converted run. */
#define OP_COUNTER_CONVERSION "conversion"
#define OP_COUNTER_CONVERSION_NAMES "conversion-names"

/** What identifies a conversion. Both fields are zero for a window that was not converted. */
struct op_conversion {
	/* A digest of the conversion's blocks, before any were filtered out. */
	uint64_t digest;
	/* The number of functions that the conversion named. */
	uint64_t names;
};

/**
 * Append @input, which holds one run with one window, to @inputs, in a wrapper that adds the
 * conversion counters to that window. @inputs then owns @input, which is closed even after a
 * failure.
 */
int op_inputs_add_converted(op_inputs *inputs, struct op_input *input, struct op_error *err);

/** After op_select(): post a notice for each of @inputs that has `lost_samples`. */
void op_mention_lost_samples(struct op_input *const *inputs, size_t count,
			     const struct op_notices *notices);

struct op_conversion op_window_conversion(const struct op_window *window);

typedef OP_ARRAY(struct op_counter) op_counters;

/**
 * Set @window's conversion counters to @conversion. The window then points to counters stored in
 * @room.
 */
int op_window_set_conversion(struct op_window *window, struct op_conversion conversion,
			     op_counters *room, struct op_error *err);
