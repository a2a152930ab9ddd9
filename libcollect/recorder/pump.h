// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves records from a live source to the collector, waking as seldom as that allows. */
#pragma once

#include "libcollect/recorder/live_lookup.h"
#include "libcollect/recorder/pace.h"
#include "libcollect/recorder/recorder.h"
#include "libcollect/runtimes/expected.h"

struct op_pump {
	const struct op_recorder_options *options;
	struct op_source *source;
	struct op_collector *collector;
	struct op_helpers *helpers;
	struct op_order order;
	struct op_copied_code copied_code;
	struct op_live_lookup lookup;
	op_pollfds fds;
	struct op_pace pace;
	bool needs_rescan;
	bool told_of_descriptors;
	int64_t next_reap, next_rescan, next_file_round; /* on op_record_clock() */
};

/** The pump owns @source, even if this fails. Either way, release it with op_pump_deinit(). */
int op_pump_init(struct op_pump *pump, const struct op_recorder_options *options,
		 struct op_source *source, uint64_t salt, struct op_error *err);
/** A zeroed @pump is accepted too. */
void op_pump_deinit(struct op_pump *pump);

/**
 * Read kallsyms now, before sampling starts. Done later, the reading would show in the profile, and
 * would delay the opening of newly mapped files.
 */
void op_pump_learn_kernel(struct op_pump *pump);

/** Learn of the processes that were running before the source was opened. */
int op_pump_scan(struct op_pump *pump, struct op_error *err);

/**
 * Identify the runtimes of the processes that were scanned, and the @expected ones that the command
 * is about to map. Call it before sampling starts: a runtime's samples have no frames of its own
 * until then, and a helper takes a while to hash a large file that has no build-id. Helpers have
 * until @deadline.
 */
int op_pump_meet_runtimes(struct op_pump *pump, const struct op_expected_runtimes *expected,
			  int64_t deadline, struct op_error *err);

/**
 * Sleep until there is work, one of @fds is ready or @deadline has come, and do the work. Returns
 * how many of @fds are ready.
 */
int op_pump_step(struct op_pump *pump, struct pollfd *fds, size_t count, int64_t deadline,
		 struct op_error *err);

/** Give the collector every record up to this moment, and count the waits still under way. */
int op_pump_drain(struct op_pump *pump, struct op_error *err);

/**
 * Give the helpers until @deadline to identify the files that were sampled and to find their names,
 * unless they have stalled. The rings are read meanwhile.
 */
int op_pump_await_names(struct op_pump *pump, int64_t deadline, struct op_error *err);
