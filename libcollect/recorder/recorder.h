// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs a whole recording, from the kernel's samples to a session on disk. It is the core of both
 * oprofiled and operf.
 */
#pragma once

#include <poll.h>

#include "libcollect/options.h"
#include "libcollect/recorder/memory_budget.h"
#include "libcollect/recorder/output.h"

/** Totals since the recorder was created. */
struct op_recorder_status {
	const char *backend, *backend_reason;
	bool sampling;
	uint64_t taken, stored, idle, dropped, lost, throttled;
	uint64_t flushes, session_bytes;
	/* Nanoseconds since a flush succeeded, even one that had nothing to write; or -1. */
	int64_t since_last_flush;
	size_t processes, images;
	uint64_t ended_at_exec; /* as in op_maps */
	uint64_t ended_tasks; /* processes and threads */
	bool compacting;
	bool memory_is_full; /* samples that need a new table entry are being dropped */
	struct op_memory_status memory;
	const struct op_error *compaction_error; /* why the last compaction failed, or NULL */
	const struct op_error *write_error; /* why the last flush failed, or NULL */
};

struct op_recorder;

/**
 * Open the events, paused. Nothing on disk is touched yet, so a refusal costs no stored data.
 * The errors are for users: a missing privilege or event says what to do.
 */
int op_recorder_create(const struct op_recorder_options *options, struct op_error *err,
		       struct op_recorder **ret);
/** Release @recorder without flushing: samples that are still pending are discarded. */
void op_recorder_destroy(struct op_recorder *recorder);

/** Send the windows to @output, which must outlive the recorder. Call it before the first start. */
void op_recorder_begin_run(struct op_recorder *recorder, struct op_window_output *output);

/**
 * As op_recorder_begin_run(), with the session `current` as the output; new windows are added to
 * what it holds. @top is the open session directory, and must outlive the recorder.
 */
int op_recorder_open_session(struct op_recorder *recorder, int top, struct op_error *err);

int op_recorder_start(struct op_recorder *recorder, struct op_error *err);
/** Stop sampling, and flush. */
int op_recorder_pause(struct op_recorder *recorder, struct op_error *err);

/**
 * Collect, and flush when it is due, until one of @fds (at most 32) has `revents`. Returns 0
 * then, or 1 once every process in the scope has ended. A flush that fails here is posted as a
 * notice and tried again later, with the counts kept in memory.
 */
int op_recorder_run(struct op_recorder *recorder, struct pollfd *fds, size_t count,
		    struct op_error *err);

/** Returns once every sample taken so far is on disk. */
int op_recorder_flush(struct op_recorder *recorder, struct op_error *err);

/**
 * The same, but as a flush that is due: it does not wait for slow files, whose names come with a
 * later flush. That spares a second search for names, for a caller that flushes often.
 */
int op_recorder_end_window(struct op_recorder *recorder, struct op_error *err);

/* These two are for a recorder that has opened a session. */

/** Empty `current`, pending samples included, and begin a new run. */
int op_recorder_reset(struct op_recorder *recorder, struct op_error *err);
/** Flush, rename `current` and begin a new run. Fails as op_store_rename_at() does. */
int op_recorder_save(struct op_recorder *recorder, const char *name, struct op_error *err);

struct op_recorder_status op_recorder_status(const struct op_recorder *recorder);
