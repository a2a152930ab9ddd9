// SPDX-License-Identifier: GPL-2.0-or-later
/* Delays signals that would end oparchive until its half-written output has been removed. */
#pragma once

#include "libutil/error.h"

void defer_interrupts(void);

/** Fail with EINTR if a deferred signal is pending. */
int check_interrupts(struct op_error *err);

/** Stop deferring signals. If one is pending, it ends the process during this call. */
void allow_interrupts(void);
