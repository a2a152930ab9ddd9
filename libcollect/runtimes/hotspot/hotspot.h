// SPDX-License-Identifier: GPL-2.0-or-later
/* Java's frames, from HotSpot 17, 21 and 25. docs/runtimes.md says how they are found. */
#pragma once

#include "libcollect/runtimes/runtime.h"

extern const struct op_runtime op_hotspot_runtime;
