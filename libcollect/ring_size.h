// SPDX-License-Identifier: GPL-2.0-or-later
/* How large each CPU's ring of samples should be. */
#pragma once

#include "libcollect/options.h"

enum { OP_GUESSED_STACK_DEPTH = 16 };

struct op_ring_need {
	const struct op_event_spec *events; /* that share the ring, each with its `count` */
	size_t event_count;
	uint64_t sample_bytes; /* the usual size of a sample */
	bool bursts; /* as page faults do, by the hundred thousand a second */
	bool copies_stacks;
	uint32_t least, most; /* powers of two that the source can work with */
};

struct op_ring_size {
	uint32_t bytes; /* a power of two */
	uint32_t wake_at; /* the fill at which the reader is woken */
};

struct op_ring_size op_ring_size(const struct op_recorder_options *options,
				 const struct op_ring_need *need);
