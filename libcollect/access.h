// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A timer's sample carries no data address. But the timer interrupts a stalled instruction only
 * once that has finished, so the instruction before the sampled one often shows which data the time
 * was spent on. access/ decodes it. Only operf links that folder, so the collector sees this
 * interface.
 */
#pragma once

/** What the instruction before a timer's sample did with memory, or why that is not known. */
enum op_access {
	OP_ACCESS_UNSAID, /* the sample is not a timer's, or no data addresses are recorded */
	OP_ACCESS_UNDECODED, /* as the source yields it */

	OP_ACCESS_READ,
	OP_ACCESS_WRITE,
	OP_ACCESS_READ_WRITE,

	/* The rest have no address. libformat/records.h describes them, as OP_REASON_*. */

	OP_ACCESS_IN_KERNEL,
	OP_ACCESS_NO_MEMORY,
	OP_ACCESS_JOIN,
	OP_ACCESS_OVERWRITTEN,
	OP_ACCESS_THREAD_LOCAL,
	OP_ACCESS_MANY_ADDRESSES,
	OP_ACCESS_COMPUTED_JUMP,
	OP_ACCESS_GENERATED_CODE,
	OP_ACCESS_UNKNOWN_CODE,
};

struct op_mapping;
struct op_sample;

struct op_access_finder {
	/**
	 * Set `access` in @sample, which is OP_ACCESS_UNDECODED, and `data_address` if it is
	 * proven.
	 * @mapping holds the sampled code, or is NULL.
	 */
	void (*find)(struct op_access_finder *finder, const struct op_mapping *mapping,
		     struct op_sample *sample);
	void (*destroy)(struct op_access_finder *finder);
};
