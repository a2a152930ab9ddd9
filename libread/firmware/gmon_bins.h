// SPDX-License-Identifier: GPL-2.0-or-later
/* Splits the bins of a gmon.out's histogram among the functions that each bin covers. */
#pragma once

#include "libimage/code_map.h"
#include "libread/firmware/gmon_file.h"

/**
 * Add @file's bins, which are put in order, to @samples, whose period must be set. As in gprof, a
 * function's share of a bin is the part of it that the function and its padding take up. Counts
 * and weights are rounded so that their sums do not change.
 */
int op_gmon_share_bins(struct op_gmon_file *file, struct op_binary *binary,
		       const struct op_code_map *code, struct op_error *err,
		       struct op_pc_samples *samples);
