// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/flusher.h"

#include "libformat/calendar.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

/* Slewing moves both clocks alike. A smaller difference is noise, or not worth a window. */
#define LEAST_CLOCK_STEP (2 * OP_NS_PER_SECOND)
/* A flush that misses the hour by more than this has slept through it. */
#define MOST_LATENESS (60 * OP_NS_PER_SECOND)

enum { MOST_QUIET_WINDOWS = 7 * 24, FLUSHES_BEFORE_RETRY = 10 };

struct op_instant op_instant_now(void)
{
	int64_t boot = op_now(CLOCK_BOOTTIME);

	return (struct op_instant){ .boot = boot, .utc_offset = op_now(CLOCK_REALTIME) - boot };
}

void op_flusher_deinit(struct op_flusher *flusher)
{
	op_flusher_end_compaction(flusher);
	op_array_deinit(&flusher->quiet);
}

/* ---- Windows ---- */

static bool clock_was_set(const struct op_flusher *flusher, struct op_instant now)
{
	return llabs(now.utc_offset - flusher->window_start.utc_offset) >= LEAST_CLOCK_STEP;
}

static int64_t hour_end(struct op_instant time)
{
	return op_hour_end(time.boot + time.utc_offset) - time.utc_offset;
}

static void start_window(struct op_flusher *flusher, struct op_instant start)
{
	if (!clock_was_set(flusher, start))
		start.utc_offset = flusher->window_start.utc_offset;
	flusher->window_start = start;
	flusher->window_limit = hour_end(start);
	flusher->failed = false;
}

static void clear_collector(struct op_flusher *flusher)
{
	op_fates_add(&flusher->total, &flusher->collector->tally);
	op_collector_clear(flusher->collector);
}

/* A window that could not be written in time holds later samples too, and must say so. */
static int64_t window_end(const struct op_flusher *flusher, struct op_instant now)
{
	return flusher->failed ? now.boot : OP_MIN(now.boot, flusher->window_limit);
}

static void next_window(struct op_flusher *flusher, struct op_instant now)
{
	const int64_t end = window_end(flusher, now);

	if (now.boot - end < MOST_LATENESS)
		now.boot = end;
	clear_collector(flusher);
	start_window(flusher, now);
}

void op_flusher_begin_run(struct op_flusher *flusher, struct op_run_id id, struct op_instant now)
{
	flusher->run->id = id;
	flusher->next_flush = 0;
	op_jits_forget_samples(&flusher->collector->jits);
	clear_collector(flusher);
	op_collector_forget_saved_names(flusher->collector);
	flusher->window_start = now;
	op_flusher_skip_to(flusher, now);
}

void op_flusher_skip_to(struct op_flusher *flusher, struct op_instant now)
{
	if (!op_fates_is_quiet(&flusher->collector->tally))
		return;
	op_array_deinit(&flusher->quiet);
	start_window(flusher, now);
}

int64_t op_flusher_time_left(const struct op_flusher *flusher, struct op_instant now)
{
	if (flusher->failed)
		return OP_NS_PER_DAY;
	return clock_was_set(flusher, now) ? 0 : OP_MAX(flusher->window_limit - now.boot, 0);
}

/* False if the open window has to be written after all. */
static bool hold_quiet_window(struct op_flusher *flusher, struct op_instant now)
{
	const struct op_quiet_window window = { flusher->window_start, window_end(flusher, now),
						flusher->collector->tally };
	struct op_quiet_window *last =
		flusher->quiet.len ? &flusher->quiet.items[flusher->quiet.len - 1] : NULL;

	if (flusher->quiet.len && last->start.utc_offset == window.start.utc_offset &&
	    window.end <= hour_end(last->start)) {
		op_fates_add(&last->tally, &window.tally);
		last->end = window.end;
		return true;
	}
	return flusher->quiet.len < MOST_QUIET_WINDOWS && op_array_push(&flusher->quiet, window);
}

static struct op_window window_of(const struct op_flusher *flusher, size_t number,
				  struct op_instant start, int64_t end)
{
	const uint64_t flush = flusher->next_flush + number;

	return (struct op_window){ .range = { flusher->run->id, flush, flush },
				   .start = start.boot,
				   .end = end,
				   .utc_offset = start.utc_offset };
}

static int write_batch(struct op_flusher *flusher, struct op_instant now, struct op_error *err)
{
	struct op_sink *sink = op_store_sink(flusher->store);
	const struct op_window window = window_of(flusher, flusher->quiet.len,
						  flusher->window_start, window_end(flusher, now));

	OP_TRY(op_sink_put(sink, run, flusher->run, err));
	for (size_t i = 0; i < flusher->quiet.len; i++) {
		const struct op_quiet_window *quiet = &flusher->quiet.items[i];

		OP_TRY(op_fates_put_window(&quiet->tally, flusher->run,
					   window_of(flusher, i, quiet->start, quiet->end), sink,
					   err));
	}
	OP_TRY(op_fates_put_window(&flusher->collector->tally, flusher->run, window, sink, err));
	OP_TRY(op_collector_emit(flusher->collector, flusher->run, window.range, sink, err));
	return op_store_commit(flusher->store, err);
}

int op_flusher_flush(struct op_flusher *flusher, struct op_instant now, bool always,
		     struct op_error *err)
{
	/* A JIT may name its code long after the samples were flushed. */
	always |= op_jits_find_names(&flusher->collector->jits);
	if (!always && !flusher->failed && op_fates_is_quiet(&flusher->collector->tally) &&
	    hold_quiet_window(flusher, now)) {
		next_window(flusher, now);
		return 0;
	}
	int result = write_batch(flusher, now, err);

	if (result < 0) {
		op_store_abort(flusher->store);
		flusher->failed = true;
		flusher->next_compaction = 0;
		return result;
	}
	flusher->next_flush += flusher->quiet.len + 1;
	flusher->flushes++;
	op_array_deinit(&flusher->quiet);
	next_window(flusher, now);
	op_flusher_plan_compaction(flusher);
	return 0;
}

/* ---- Compaction ---- */

void op_flusher_plan_compaction(struct op_flusher *flusher)
{
	if (!flusher->max_size || flusher->flushes < flusher->next_compaction ||
	    !op_compaction_is_due(flusher->store, flusher->max_size))
		return;
	/* The session is about to lose names that the collector takes to be saved. */
	clear_collector(flusher);
	op_collector_forget_saved_names(flusher->collector);
	/* If it cannot begin, it is still due at the next flush. */
	op_compaction_begin(flusher->store, flusher->max_size, NULL, &flusher->compaction);
}

int op_flusher_compact(struct op_flusher *flusher, struct op_error *err)
{
	int result = op_compaction_step(flusher->compaction, err);

	if (result <= 0)
		op_flusher_end_compaction(flusher);
	if (result < 0)
		flusher->next_compaction = flusher->flushes + FLUSHES_BEFORE_RETRY;
	return OP_MIN(result, 0);
}

void op_flusher_end_compaction(struct op_flusher *flusher)
{
	op_compaction_end(OP_TAKE(flusher->compaction));
}
