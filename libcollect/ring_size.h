// SPDX-License-Identifier: GPL-2.0-or-later
/* How large each CPU's ring of samples should be. */
#pragma once

#include "libcollect/options.h"

enum { OP_GUESSED_STACK_DEPTH = 16 };

struct op_ring_need {
	const struct op_event_spec *events; /* the events in the ring, each with its `rate` */
	size_t event_count;
	uint64_t sample_bytes; /* the usual size of a sample */
	bool bursts; /* samples may come by the hundred thousand a second, as page faults do */
	bool copies_stacks;
	/* The smallest and largest size that the source allows, both powers of two. */
	uint32_t least, most;
};

struct op_ring_size {
	uint32_t bytes; /* a power of two */
	uint32_t wake_at; /* the reader is woken when the ring holds this many bytes */
};

struct op_ring_size op_ring_size(const struct op_recorder_options *options,
				 const struct op_ring_need *need);
