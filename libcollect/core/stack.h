// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds a sample's stack in three steps: unwind the user's addresses if the source gave a copy of
 * the stack, locate each address in an image, and let a language runtime add its own frames.
 */
#pragma once

#include "libcollect/core/internal.h"

/**
 * Add the callers to the collector's `stack`, which holds the leaf. A sample without a stack gets
 * at most a runtime's innermost function. @process may be NULL.
 */
void op_build_stack(struct op_collector *collector, const struct op_process *process,
		    const struct op_sample *sample);
