// SPDX-License-Identifier: GPL-2.0-or-later
/* One event on one CPU: its ring, and a descriptor for each task that writes to it. */
#pragma once

#include "libcollect/perf/decode.h"
#include "libmachine/perf_ring.h"

/** Buffers for decoding a record. Channels that are read one at a time can share them. */
struct op_perf_scratch {
	uint64_t record[OP_PERF_RECORD_MAX / sizeof(uint64_t)];
	struct op_perf_stack stack;
};

/** The `event` of a channel that carries changes rather than samples. */
#define OP_PERF_CHANGES UINT32_MAX

struct op_perf_channel {
	struct op_stream stream;
	struct op_perf_ring ring;
	struct op_perf_layout layout;
	struct op_perf_scratch *scratch;
	uint32_t event, cpu;
	OP_ARRAY(int) fds;
	size_t ended; /* how many of the first descriptors have no task left */
	bool counts_losses; /* reading a descriptor gives its number of lost records */
	uint64_t lost_in_records, lost_reported;
	uint64_t last_time;
	uint32_t last_stopped; /* the thread, if the last record was a stop; else 0 */
	/* How long the ring takes at least to reach its watermark; 0 if unknown. */
	int64_t safe_sleep;
	bool reading;
	bool was_full; /* the ring has been full, or nearly, since it was last found empty */
	bool retired;

	/* These are for the BPF program: see bpf_output.h. */
	int bpf_output; /* or -1 */
	uint64_t lost_by_old_outputs;
	struct op_bpf_record *copied; /* owned; room for a record, once the program is attached */
	bool has_copied; /* the last record read is there, and its sample is next */
};

struct op_perf_reading {
	struct op_event_times times;
	uint64_t lost;
};

static inline bool op_perf_channel_has_wakeups(const struct op_perf_channel *channel)
{
	return channel->layout.switches == OP_SWITCHES_WAKEUPS;
}

/** Takes a copy of @layout; @scratch must outlive it. NULL without memory. */
struct op_perf_channel *op_perf_channel_create(const struct op_perf_layout *layout, uint32_t event,
					       uint32_t cpu, struct op_perf_scratch *scratch);
void op_perf_channel_destroy(struct op_perf_channel *channel);

/**
 * Add @fd, which the channel then owns. The first descriptor gets a ring of @ring_size, and later
 * ones write to that ring. Returns -1 with errno set on failure.
 */
int op_perf_channel_attach(struct op_perf_channel *channel, int fd, size_t ring_size);

/** Apply a PERF_EVENT_IOC_ request to every descriptor. Returns -1 with errno set on failure. */
int op_perf_channel_control(const struct op_perf_channel *channel, unsigned long request,
			    const void *argument);

/** The event's times and its lost records, summed over the channel's descriptors. */
struct op_perf_reading op_perf_channel_read(const struct op_perf_channel *channel);

/** The BPF program's lost records, each of which stands for a sample too. */
uint64_t op_perf_channel_read_lost_outputs(const struct op_perf_channel *channel);

/** Disable the channel for good. The records in its ring can still be read. */
void op_perf_channel_retire(struct op_perf_channel *channel);

/** Put the records of a channel of changes in @sink. An overflow becomes an OP_CHANGE_LOST. */
int op_perf_channel_read_changes(struct op_perf_channel *channel, struct op_change_sink *sink,
				 struct op_error *err);
