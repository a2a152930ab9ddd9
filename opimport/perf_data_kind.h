// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf.data as a kind of input. Reading one needs libcollect, which libread may not use, so only
 * opimport has this kind.
 */
#pragma once

#include "libread/input_kinds.h"

extern const struct op_input_kind op_perf_data_kind;
