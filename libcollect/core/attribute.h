// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides the fate of one sample without the mapping cache, and stores it. */
#pragma once

#include "libcollect/core/internal.h"

/** Store a user or kernel sample, or return the reason why not. The caller counts the fate. */
enum op_fate op_attribute(struct op_collector *collector, const struct op_sample *sample);

/** Begin a wait where the thread of an OP_SAMPLE_STOPPED stopped. False when memory runs out. */
bool op_attribute_stop(struct op_collector *collector, const struct op_sample *sample);
