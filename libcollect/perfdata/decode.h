// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes a perf.data's records, which can have more fields and kinds than our own events give. */
#pragma once

#include "libcollect/perf/decode.h"
#include "libcollect/perfdata/deferred.h"

/** A sample, or a record of loss or throttling. */
struct op_perf_data_sample {
	struct op_sample sample; /* its time is 0 if the event has none */
	struct op_cursor readings; /* in the record: see op_perf_data_next_reading() */
	bool lacks_user_stack; /* it was deferred, and never came */
	struct op_perf_stack stack;
	uint64_t plain[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* scratch */
};

/** The time of any of the kernel's records; 0 if it has none, as those made up by perf do. */
uint64_t op_perf_data_time(const struct perf_event_attr *attr,
			   const struct perf_event_header *record);

/** False if @record is malformed. */
bool op_perf_data_decode_sample(const struct perf_event_attr *attr,
				const struct perf_event_header *record,
				const struct op_deferred_stacks *deferred,
				struct op_perf_data_sample *ret);

/** Take the next counter's value from a sample's `readings`. False at their end. */
bool op_perf_data_next_reading(const struct perf_event_attr *attr, struct op_cursor *readings,
			       uint64_t *id, uint64_t *value);

/**
 * Decode a mapping of code, or a fork, exec, exit or BPF program; false for any other record.
 * The kernel's own mappings are OP_CHANGE_KERNEL_MAP with no `kernel_kind`. `map.inode` gets the
 * inode's number, and *@generation what tells it from earlier files of that number, or 0.
 */
bool op_perf_data_decode_change(const struct perf_event_attr *attr,
				const struct perf_event_header *record, struct op_change *ret,
				uint32_t *generation);
