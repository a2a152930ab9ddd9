// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/flusher.h"

#include "libutil/clock.h"

struct op_instant op_instant_now(void)
{
	int64_t boot = op_now(CLOCK_BOOTTIME);

	return (struct op_instant){ .boot = boot, .utc_offset = op_now(CLOCK_REALTIME) - boot };
}

static void open_window(struct op_flusher *flusher, struct op_instant now, bool new_session)
{
	op_tally_add(&flusher->total, &flusher->collector->tally);
	op_collector_clear(flusher->collector, new_session);
	flusher->window_start = now.boot;
}

static void forget_quiet(struct op_flusher *flusher)
{
	flusher->quiet = (struct op_tally){ 0 };
	flusher->quiet_start = flusher->window_start;
}

void op_flusher_begin_run(struct op_flusher *flusher, struct op_run_id id, struct op_instant now)
{
	flusher->run->id = id;
	flusher->next_flush = 0;
	open_window(flusher, now, true);
	forget_quiet(flusher);
}

static bool holds_quiet_time(const struct op_flusher *flusher)
{
	return flusher->quiet_start < flusher->window_start;
}

static int write_batch(struct op_flusher *flusher, struct op_instant now, struct op_error *err)
{
	struct op_sink *sink = op_store_sink(flusher->store);
	struct op_window window = {
		.range = { flusher->run->id, flusher->next_flush, flusher->next_flush },
		.start = flusher->quiet_start,
		.end = flusher->window_start,
		.utc_offset = now.utc_offset,
	};

	OP_TRY(op_sink_put(sink, run, flusher->run, err));
	if (holds_quiet_time(flusher)) {
		OP_TRY(op_tally_put_window(&flusher->quiet, flusher->run, window, sink, err));
		window.range.last = ++window.range.first;
	}
	window.start = flusher->window_start;
	window.end = now.boot;
	OP_TRY(op_tally_put_window(&flusher->collector->tally, flusher->run, window, sink, err));
	OP_TRY(op_collector_emit(flusher->collector, flusher->run, window.range, sink, err));
	return op_store_commit(flusher->store, err);
}

int op_flusher_flush(struct op_flusher *flusher, struct op_instant now, bool always,
		     struct op_error *err)
{
	/* A JIT may name its code long after the samples were flushed. */
	always |= op_jits_find_names(&flusher->collector->jits);
	if (!always && op_tally_is_quiet(&flusher->collector->tally)) {
		op_tally_add(&flusher->quiet, &flusher->collector->tally);
		open_window(flusher, now, false);
		return 0;
	}
	int result = write_batch(flusher, now, err);

	if (result < 0) {
		op_store_abort(flusher->store);
		return result;
	}
	flusher->next_flush += holds_quiet_time(flusher) ? 2 : 1;
	flusher->flushes++;
	open_window(flusher, now, false);
	forget_quiet(flusher);
	return 0;
}
