// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out the series of a sample whose leaf is located: its application, labels and stack. */
#pragma once

#include "libcollect/core/internal.h"

/**
 * Returns OP_FATE_STORED if the sample should be stored, and else the reason to drop it. *@hit is
 * valid until the next call. @process may be NULL.
 */
enum op_fate op_describe_hit(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_live_frame leaf,
			     struct op_hit *hit);
