// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A JVM is read some time after a sample, and by then it may have freed what the sample ran and put
 * something else at its address. It counts certain events that must come in between. While such a
 * counter stands still, whatever was on a stack is still where it was.
 */
#pragma once

#include "libcollect/runtimes/hotspot/structs.h"

struct op_jvm_counter {
	uint64_t address; /* 0 if the JVM has no such counter */
	uint64_t addend; /* the address of a second count that is added to it, or 0 */
	uint64_t value;
	uint32_t moves; /* how often `value` was seen to change */
	uint64_t steady_since; /* when `value` was first seen; 0 if it never had another */
};

struct op_jvm_reuse {
	struct op_jvm_counter code; /* moves before an nmethod's memory is reused */
	struct op_jvm_counter classes; /* moves before a Method's memory is reused */
	bool counts_compilations; /* `code` does, for want of a better counter */
	bool counts_markings; /* `code` follows the collections that can unload classes */
	uint64_t read_at; /* the counters were read after this time */
	uint64_t searched_entries; /* how many performance counters there were at the last search */
};

void op_jvm_reuse_init(struct op_jvm_reuse *reuse, const struct op_jvm_version *version,
		       const uint64_t *symbols);

/** Read the counters. If that fails, `read_at` stays as it was. */
void op_jvm_read_counters(struct op_jvm_reuse *reuse, struct op_jvm_reader *reader,
			  const struct op_jvm_structs *structs);

/** Did @counter stand still from @time until it was last read? */
static inline bool op_jvm_steady_since(const struct op_jvm_counter *counter, uint64_t time)
{
	return counter->address && counter->steady_since <= time;
}
