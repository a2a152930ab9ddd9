// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the clock that the kernel uses to timestamp samples. */
#pragma once

#include <stdint.h>

/** Return CLOCK_MONOTONIC in nanoseconds, without the offset of this process's time namespace. */
int64_t op_record_clock(void);
