// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/ring_size.h"

#include <unistd.h>

enum {
	/* At the usual rate an idle CPU takes over 5 s to fill half of this. */
	USUAL_LEAST_BYTES = 256 << 10,
	USUAL_MOST_BYTES = 2 << 20,
	BURSTING_BYTES = 8 << 20,
	/* The limits when samples carry copies of stacks: for one CPU, and for all together. */
	COPYING_MOST_BYTES = 16 << 20,
	COPYING_TOTAL_BYTES = 128 << 20,
	/* The samples a second that are assumed for an event whose rate is not known. */
	GUESSED_RATE = 10000,
};

/*
 * The default size holds a second of samples, so that none is lost during a slow flush. Samples
 * with copies of stacks are so large that they get only a quarter of a second.
 */
static uint64_t usual_bytes(const struct op_ring_need *need)
{
	uint64_t rate = 0;

	for (size_t i = 0; i < need->event_count; i++)
		rate += need->events[i].rate ?: GUESSED_RATE;
	if (need->copies_stacks) {
		uint64_t share = COPYING_TOTAL_BYTES / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
		uint64_t most = OP_MAX(OP_MIN(share, (uint64_t)COPYING_MOST_BYTES),
				       (uint64_t)USUAL_MOST_BYTES);

		return OP_MIN(rate * need->sample_bytes / 4, most);
	}
	if (need->bursts)
		return BURSTING_BYTES;
	return OP_MIN(OP_MAX(rate * need->sample_bytes, (uint64_t)USUAL_LEAST_BYTES),
		      (uint64_t)USUAL_MOST_BYTES);
}

struct op_ring_size op_ring_size(const struct op_recorder_options *options,
				 const struct op_ring_need *need)
{
	uint64_t wanted = options->ring_samples ? options->ring_samples * need->sample_bytes :
						  usual_bytes(need);
	uint64_t headroom = options->ring_headroom * need->sample_bytes;
	uint32_t bytes = need->least;
	/* Each event has a ring of its own, unless they all share this one. */
	const uint64_t limit = options->ring_limit * need->event_count / options->event_count;

	while (bytes < wanted && bytes < need->most && (!limit || bytes <= limit / 2))
		bytes *= 2;
	if (!headroom || headroom >= bytes)
		headroom = need->copies_stacks ? bytes / 4 * 3 : bytes / 2;
	return (struct op_ring_size){ .bytes = bytes, .wake_at = bytes - (uint32_t)headroom };
}
