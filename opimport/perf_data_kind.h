// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data needs the collector, which libprofile may not use, so this kind of input is here. */
#pragma once

#include "libread/input_kinds.h"

extern const struct op_input_kind op_perf_data_kind;
