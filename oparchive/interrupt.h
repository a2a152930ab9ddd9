// SPDX-License-Identifier: GPL-2.0-or-later
/* A signal that would end the command waits until what was half written has been removed. */
#pragma once

#include "libutil/error.h"

void defer_interrupts(void);

/** EINTR if one is waiting. */
int check_interrupts(struct op_error *err);

/** One that is waiting ends the process here. */
void allow_interrupts(void);
