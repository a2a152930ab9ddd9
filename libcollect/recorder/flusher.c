// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/flusher.h"

#include "libformat/calendar.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"

/*
 * The wall clock counts as having been set when it moves this far against the boot clock. NTP's
 * slewing moves both clocks alike, and a smaller step is noise or not worth a new window.
 */
#define MIN_CLOCK_STEP (2 * OP_NS_PER_SECOND)
/*
 * If a flush comes this long after its window's end, the machine was suspended. The next window
 * then starts at the flush, instead of where the last one ended.
 */
#define MAX_LATENESS (60 * OP_NS_PER_SECOND)

enum { MAX_QUIET_WINDOWS = 7 * 24 };

struct op_instant op_instant_now(void)
{
	int64_t boot = op_now(CLOCK_BOOTTIME);

	return (struct op_instant){ .boot = boot, .utc_offset = op_now(CLOCK_REALTIME) - boot };
}

void op_flusher_deinit(struct op_flusher *flusher)
{
	op_array_deinit(&flusher->quiet);
}

static bool clock_was_set(const struct op_flusher *flusher, struct op_instant now)
{
	return llabs(now.utc_offset - flusher->window_start.utc_offset) >= MIN_CLOCK_STEP;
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

static void add_to_total(struct op_flusher *flusher)
{
	op_fates_add(&flusher->total, op_collector_fates(flusher->collector));
}

/*
 * A window normally ends on the hour at the latest. After a failed flush it also holds later
 * samples, so it extends to @now.
 */
static int64_t window_end(const struct op_flusher *flusher, struct op_instant now)
{
	return flusher->failed ? now.boot : OP_MIN(now.boot, flusher->window_limit);
}

static void next_window(struct op_flusher *flusher, struct op_instant now)
{
	const int64_t end = window_end(flusher, now);

	if (now.boot - end < MAX_LATENESS)
		now.boot = end;
	add_to_total(flusher);
	op_collector_clear(flusher->collector);
	start_window(flusher, now);
}

void op_flusher_begin_run(struct op_flusher *flusher, struct op_run_id id, struct op_instant now)
{
	flusher->run->id = id;
	flusher->next_flush = 0;
	add_to_total(flusher);
	op_collector_restart(flusher->collector);
	flusher->window_start = now;
	op_flusher_skip_to(flusher, now);
}

void op_flusher_skip_to(struct op_flusher *flusher, struct op_instant now)
{
	if (!op_fates_is_quiet(op_collector_fates(flusher->collector)))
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

/*
 * Keep the open window, in which the machine only idled, in memory instead of writing it, merged
 * with the previous one of the same hour. False if there is no room, so that it must be written.
 */
static bool hold_quiet_window(struct op_flusher *flusher, struct op_instant now)
{
	const struct op_quiet_window window = { flusher->window_start, window_end(flusher, now),
						*op_collector_fates(flusher->collector) };
	struct op_quiet_window *last =
		flusher->quiet.len ? &flusher->quiet.items[flusher->quiet.len - 1] : NULL;

	if (flusher->quiet.len && last->start.utc_offset == window.start.utc_offset &&
	    window.end <= hour_end(last->start)) {
		op_fates_add(&last->fates, &window.fates);
		last->end = window.end;
		return true;
	}
	return flusher->quiet.len < MAX_QUIET_WINDOWS && op_array_push(&flusher->quiet, window);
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

static int put_records(struct op_flusher *flusher, struct op_instant now, struct op_error *err)
{
	struct op_sink *sink = flusher->output->sink;
	const struct op_window window = window_of(flusher, flusher->quiet.len,
						  flusher->window_start, window_end(flusher, now));

	OP_TRY(op_sink_put(sink, run, flusher->run, err));
	for (size_t i = 0; i < flusher->quiet.len; i++) {
		const struct op_quiet_window *quiet = &flusher->quiet.items[i];

		OP_TRY(op_fates_put_window(&quiet->fates, flusher->run,
					   window_of(flusher, i, quiet->start, quiet->end), sink,
					   err));
	}
	OP_TRY(op_fates_put_window(op_collector_fates(flusher->collector), flusher->run, window,
				   sink, err));
	return op_collector_emit(flusher->collector, flusher->run, window.range, sink, err);
}

static int write_batch(struct op_flusher *flusher, struct op_instant now, struct op_error *err)
{
	struct op_window_output *output = flusher->output;

	if (output->begin)
		OP_TRY(output->begin(output, err));
	OP_TRY(put_records(flusher, now, err));
	return output->commit ? output->commit(output, err) : 0;
}

static void notice_lost_names(struct op_flusher *flusher)
{
	if (flusher->output->lost_names)
		op_collector_forget_saved_names(flusher->collector);
	flusher->output->lost_names = false;
}

int op_flusher_flush(struct op_flusher *flusher, struct op_instant now, bool always,
		     struct op_error *err)
{
	/*
	 * New JIT names force a write, since they may belong to samples that were flushed earlier.
	 */
	always |= op_collector_read_jit_names(flusher->collector);
	always |= op_collector_has_late_names(flusher->collector);
	if (!always && !flusher->failed &&
	    op_fates_is_quiet(op_collector_fates(flusher->collector)) &&
	    hold_quiet_window(flusher, now)) {
		next_window(flusher, now);
		return 0;
	}
	int result = write_batch(flusher, now, err);

	if (result < 0) {
		if (flusher->output->abort)
			flusher->output->abort(flusher->output, result);
		notice_lost_names(flusher);
		flusher->failed = true;
		return result;
	}
	flusher->next_flush += flusher->quiet.len + 1;
	flusher->flushes++;
	op_array_deinit(&flusher->quiet);
	next_window(flusher, now);
	notice_lost_names(flusher);
	return 0;
}
