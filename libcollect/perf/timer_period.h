// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A timer that keeps step with a periodic load sees the same phase of it every time. perf_event
 * cannot vary a period without restarting the timer, and not at all for inherited events, so the
 * period itself is chosen to keep step with nothing likely.
 */
#pragma once

#include <stdint.h>

/**
 * A period from 0.5% to 2% away from @asked, in nanoseconds, that drifts evenly through @asked
 * and through the round periods that programs use. @random picks one of the best, so that no
 * load meets the same one in every run.
 */
uint64_t op_timer_period(uint64_t asked, uint64_t random);
