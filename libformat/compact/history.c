// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/history.h"

#include "libformat/calendar.h"
#include "libformat/session/file_walk.h"
#include "libutil/cleanup.h"

void op_history_deinit(struct op_history *history)
{
	op_array_deinit(&history->windows);
	op_array_deinit(&history->index);
	*history = (struct op_history){ 0 };
}

struct reader {
	struct op_sink sink;
	struct op_history *history;
	struct op_file_walk walk;
	/* The bytes of the run chunks read since the previous window. */
	size_t run_bytes;
	size_t max_windows;
};

static int read_run(struct op_sink *sink, OP_UNUSED const struct op_run *run,
		    OP_UNUSED struct op_error *err)
{
	struct reader *reader = OP_CONTAINER_OF(sink, struct reader, sink);

	reader->run_bytes += op_file_walk_chunk_size(&reader->walk);
	return 0;
}

static int read_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct reader *reader = OP_CONTAINER_OF(sink, struct reader, sink);
	const struct op_past_window past = {
		.range = window->range,
		.start = window->start + window->utc_offset,
		.end = window->end + window->utc_offset,
		.utc_offset = window->utc_offset,
		.record_bytes =
			(uint32_t)(op_file_walk_chunk_size(&reader->walk) + reader->run_bytes),
		.has_samples = op_window_count(window, OP_COUNTER_STORED) > 0,
		.expired = op_window_is_expired(window),
	};

	reader->run_bytes = 0;
	if (reader->history->windows.len == reader->max_windows)
		return 0;
	if (!op_array_push(&reader->history->windows, past) ||
	    !op_window_index_add(&reader->history->index, window))
		return op_fail_memory(err);
	return 0;
}

int op_history_read(struct op_history *history, const struct op_committer *committer, size_t count,
		    struct op_error *err)
{
	struct reader reader = { .sink = { .run = read_run, .window = read_window },
				 .history = history,
				 .max_windows = count,
				 .walk = OP_NO_FILE_WALK };
	int result = op_file_walk_open(&reader.walk, &committer->directory, OP_JOURNAL_NAME,
				       committer->journal.length, err);

	op_history_deinit(history);
	if (result == 0)
		result = op_file_walk_advance(&reader.walk, UINT64_MAX, &reader.sink, err);
	history->damaged = reader.walk.damaged;
	op_file_walk_close(&reader.walk);
	OP_TRY(result);
	op_window_index_finish(&history->index);
	for (size_t i = 0; i < history->index.len; i++) {
		const struct op_indexed_window *indexed = &history->index.items[i];

		history->windows.items[indexed->position].inner = indexed->outermost != i;
	}
	return 0;
}

struct op_past_window *op_history_find(const struct op_history *history,
				       const struct op_range *range)
{
	const struct op_indexed_window *found = op_window_index_find(&history->index, range);

	return found ? &history->windows.items[history->index.items[found->outermost].position] :
		       NULL;
}

/* ---- Planning ---- */

/* Is @next the very next window of the run, with no step of the clock between them? */
static bool follows(const struct op_past_window *previous, const struct op_past_window *next)
{
	return !previous->inner && !next->inner &&
	       !memcmp(&previous->range.run, &next->range.run, sizeof(next->range.run)) &&
	       previous->range.last == next->range.first - 1 && next->range.first &&
	       previous->utc_offset == next->utc_offset && previous->start <= next->start;
}

/* The number of windows, counted from the oldest, that are beyond the limits of @recent. */
static size_t count_old(const struct op_history *history, struct op_recency recent)
{
	size_t old = history->windows.len;

	for (; old && recent.windows && recent.age > 0; old--, recent.windows--) {
		const struct op_past_window *window = &history->windows.items[old - 1];

		if (window->bytes > recent.bytes)
			break;
		recent.bytes -= window->bytes;
		recent.age -= window->inner ? 0 : OP_MAX(window->end - window->start, 0);
	}
	return old;
}

void op_history_roll_up(struct op_history *history, struct op_recency recent,
			int64_t (*period_end)(int64_t time), uint64_t max_bytes)
{
	const size_t old = count_old(history, recent);
	struct op_past_window *windows = history->windows.items;
	uint64_t joined_bytes = 0;
	int64_t limit = 0;

	for (size_t i = 0; i < old; i++) {
		struct op_past_window *window = &windows[i];
		const bool fits = !window->bytes || joined_bytes + window->bytes <= max_bytes;

		if (i && follows(&windows[i - 1], window) && !windows[i - 1].expired &&
		    !window->expired && window->start < limit && window->end <= limit && fits) {
			window->joins_previous = history->changed = true;
		} else if (!window->joins_previous) {
			limit = period_end(window->start);
			joined_bytes = 0;
		}
		joined_bytes += window->bytes;
	}
}

/* The number of windows, counted from the oldest, that are to expire. */
static size_t count_expiring(const struct op_history *history, struct op_retention retention)
{
	const struct op_past_window *windows = history->windows.items;
	size_t count = history->windows.len;
	uint64_t kept = 0;

	while (count && kept + windows[count - 1].bytes <= retention.aim)
		kept += windows[--count].bytes;
	if (!count)
		return 0;
	const int64_t day_end = op_utc_day_end(windows[count - 1].start);
	const uint64_t with_last = kept + windows[count - 1].bytes;
	uint64_t left = kept;

	for (size_t i = count; i < history->windows.len && left >= retention.least; i++) {
		if (op_utc_day_end(windows[i].start) != day_end)
			return i;
		left -= windows[i].bytes;
	}
	if (with_last <= retention.most && with_last - retention.aim < retention.aim - kept)
		return count - 1;
	return count;
}

/* The most windows, counted from the oldest, that can expire and leave @floor bytes. */
static size_t count_above_floor(const struct op_history *history, uint64_t floor)
{
	size_t count = history->windows.len;

	for (uint64_t kept = 0; count && kept < floor;)
		kept += history->windows.items[--count].bytes;
	return count;
}

void op_history_expire(struct op_history *history, struct op_retention retention)
{
	const size_t count = OP_MIN(count_expiring(history, retention),
				    count_above_floor(history, retention.floor));

	for (size_t i = 0; i < count; i++) {
		struct op_past_window *window = &history->windows.items[i];

		if (window->has_samples && !window->expired)
			window->expires = history->changed = true;
	}
}

void op_history_bound_expired(struct op_history *history, uint64_t bytes)
{
	struct op_past_window *windows = history->windows.items;
	uint64_t used = 0;
	size_t count = 0;

	for (; count < history->windows.len &&
	       (windows[count].expired || (!windows[count].has_samples && !windows[count].bytes));
	     count++)
		used += windows[count].record_bytes;
	for (size_t i = 1; i < count && used > bytes; i++) {
		if (follows(&windows[i - 1], &windows[i])) {
			windows[i].joins_previous = history->changed = true;
			used -= windows[i].record_bytes;
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (windows[i].joins_previous) {
			windows[i].forgotten = windows[i - 1].forgotten;
		} else if (used > bytes) {
			windows[i].forgotten = history->changed = true;
			used -= windows[i].record_bytes;
		}
	}
}
