// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdint.h>

/** CLOCK_MONOTONIC as the kernel stamps its records, which no time namespace shifts. */
int64_t op_record_clock(void);
