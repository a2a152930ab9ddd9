// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/fast_path.h"

#include "libcollect/core/collector.h"
#include "libcollect/perf/channel.h"

enum { BATCH = 128 };

/* Fill @cells from the first of @records that have shortcuts. Returns how many. */
static size_t follow_shortcuts(struct op_shortcuts *shortcuts, struct op_shortcut_key key,
			       const struct op_perf_plain_record *records, size_t count,
			       uint64_t until, struct op_count_cell *cells)
{
	size_t done = 0;

	for (const struct op_perf_plain_record *record = records; done < count; record++) {
		if (record->header.type != PERF_RECORD_SAMPLE ||
		    record->header.size != sizeof(*record) || record->time >= until)
			break;
		__builtin_prefetch((const char *)record + OP_PERF_RING_LEAD_BYTES);
		key.pid = record->pid;
		key.kind = (uint16_t)op_perf_sample_kind(&record->header);
		const struct op_shortcut *known =
			op_shortcuts_find(shortcuts, key, record->address);

		if (!known || known->anonymous_site)
			break;
		cells[done++] = (struct op_count_cell){ op_shortcut_offset(known, record->address),
							known->series, 1 };
	}
	return done;
}

void op_perf_count_usual(struct op_stream *stream, uint64_t until, struct op_collector *collector)
{
	struct op_perf_channel *channel = OP_CONTAINER_OF(stream, struct op_perf_channel, stream);
	const struct op_shortcut_key key = { channel->layout.period,
					     .event = (uint16_t)channel->event };
	struct op_perf_ring *ring = &channel->ring;
	size_t done;

	if (channel->layout.sample_type != OP_PERF_PLAIN_FIELDS || channel->layout.switches)
		return;
	do {
		struct op_count_cell cells[BATCH];
		size_t bytes;
		const struct op_perf_plain_record *records = op_perf_ring_unread(ring, &bytes);
		const size_t most = OP_MIN(OP_MIN(bytes / sizeof(*records), (size_t)BATCH),
					   op_count_table_room(&collector->counts));

		done = follow_shortcuts(&collector->shortcuts, key, records, most, until, cells);
		op_count_table_record_all(&collector->counts, cells, done);
		collector->tally.events[channel->event].fates[OP_FATE_STORED] += done;
		ring->tail += done * sizeof(*records);
	} while (done == BATCH);
}
