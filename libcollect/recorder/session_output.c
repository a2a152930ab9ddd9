// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/session_output.h"

#include <malloc.h>

#include "libformat/session/checkpoint.h"
#include "libformat/session/session.h"
#include "libformat/session/space.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"

/* How long a compaction runs before the rings and the daemon's clients get their turn. */
#define COMPACTION_SLICE (5 * OP_NS_PER_MS)
/* Under the load that hurries a compaction, the rings and the flushes take long turns too. */
#define HURRIED_SLICE (20 * OP_NS_PER_MS)

enum { FLUSHES_BEFORE_RETRY = 10 };
/* A full disk does not make a session this small expire samples, which would free too little. */
enum { MIN_BUDGET = 64 << 10 };
/* Each checkpoint has the names looked up and saved again, so both of these pass between two. */
enum { CHECKPOINT_BYTES = 2 << 20, CHECKPOINT_FLUSHES = 16 };

static struct op_session_output *session_of(struct op_window_output *output)
{
	return OP_CONTAINER_OF(output, struct op_session_output, output);
}

static bool begin_compaction_if_due(struct op_session_output *session, uint64_t budget)
{
	if (session->flushes_until_retry || !op_compaction_is_due(session->store, budget))
		return false;
	session->budget = budget;
	session->is_retry = false;
	/* A compaction drops the names that no stored block needs. */
	session->output.lost_names = true;
	/* If it cannot begin, it is still due at the next flush. */
	op_compaction_begin(session->store, budget, NULL, &session->compaction);
	session->output.busy = session->compaction != NULL;
	return session->output.busy;
}

/*
 * One shortage of space may cost half of the session. Without that floor, a program that keeps the
 * disk full would take whatever each expiry frees, until no history was left.
 */
static uint64_t shortage_floor(const struct op_session_output *session)
{
	return session->size_at_shortage / 2;
}

/* Begin a shortage unless one is under way, and return the budget nearest @room that it allows. */
static uint64_t budget_in_shortage(struct op_session_output *session, uint64_t room)
{
	const uint64_t max_size = session->options->max_size;

	if (!session->size_at_shortage)
		session->size_at_shortage = OP_MIN(op_store_size(session->store), max_size);
	/* A compaction is content with 3/4 of its budget, so none is due at the floor. */
	const uint64_t least = OP_MAX(shortage_floor(session) / 3 * 4, MIN_BUDGET);

	return OP_MIN(OP_MAX(room, least), max_size);
}

static bool begin_compaction_in_shortage(struct op_session_output *session, uint64_t budget)
{
	if (!begin_compaction_if_due(session, budget))
		return false;
	if (budget == session->options->max_size)
		return true;
	op_compaction_set_floor(session->compaction, shortage_floor(session));
	if (!session->has_made_room)
		op_notify(
			&session->options->notices,
			"To keep more, free some space or use another --session-dir.",
			"the disk is nearly full, so old samples expire before --max-size is reached");
	session->has_made_room = true;
	return true;
}

/* Compact as if the session filled its budget, because the file system has no more to give. */
static bool make_room(struct op_session_output *session)
{
	return begin_compaction_in_shortage(
		session, budget_in_shortage(session, op_store_size(session->store)));
}

static void keep_within_budget(struct op_session_output *session)
{
	const uint64_t max_size = session->options->max_size;

	if (!max_size)
		return;
	const bool has_room = op_store_keep_reserve(session->store, max_size);

	/* The room that an expiry made does not end a shortage, so the session must grow back. */
	if (has_room && op_store_size(session->store) >= session->size_at_shortage)
		session->size_at_shortage = 0;
	/* A compaction that failed for lack of space may no longer be needed at all. */
	if (has_room && !op_compaction_is_due(session->store, max_size))
		session->compaction_failed = false;
	if (has_room ? begin_compaction_if_due(session, max_size) : make_room(session))
		op_store_shrink_reserve(session->store);
}

/* A session that is too small to shrink gives the flush its whole reserve instead. */
static void make_room_for_flush(struct op_session_output *session)
{
	if (make_room(session))
		op_store_shrink_reserve(session->store);
	else
		op_store_release_reserve(session->store);
}

/*
 * Follow a compaction that ran out of space with one that only expires, and that keeps less each
 * time, until its copies fit or it has reached the floor.
 */
static bool retry_with_less(struct op_session_output *session, bool was_hurried)
{
	const uint64_t room = OP_MIN(session->budget, op_store_size(session->store));
	const uint64_t budget = budget_in_shortage(session, was_hurried ? room / 4 * 3 : room);

	if (session->is_retry && budget >= session->budget)
		return false;
	if (!op_store_release_reserve(session->store) ||
	    !begin_compaction_in_shortage(session, budget))
		return false;
	op_compaction_spare_space(session->compaction);
	session->is_retry = true;
	return true;
}

static void end_compaction(struct op_session_output *session)
{
	op_compaction_end(OP_TAKE(session->compaction));
	session->output.busy = session->output.overrun = false;
	/* A compaction removes the checkpoints, so a new one is due soon. */
	session->length_at_checkpoint = 0;
}

/* @result is 0 if the compaction is done, and otherwise its failure, which @err describes. */
static void conclude_compaction(struct op_session_output *session, int result,
				const struct op_error *err)
{
	const bool was_hurried = op_compaction_is_hurried(session->compaction);
	const uint64_t max_size = session->options->max_size;

	end_compaction(session);
	if (max_size && op_is_out_of_space(result) && retry_with_less(session, was_hurried))
		return;
	/* A flush that is waiting for space comes before the reserve. */
	if (max_size && !session->flush_lacks_space)
		op_store_keep_reserve(session->store, max_size);
	if (result < 0 && !session->compaction_failed)
		op_notify(&session->options->notices, "It is tried again later.",
			  "cannot compact the session: %s", err->message);
	session->compaction_failed = result < 0;
	if (result < 0) {
		session->compaction_error = *err;
		session->flushes_until_retry = FLUSHES_BEFORE_RETRY;
	}
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

static void note_overrun(struct op_session_output *session)
{
	const uint64_t max_size = session->options->max_size;

	session->output.overrun =
		session->compaction && op_store_size(session->store) > max_size + max_size / 16;
}

static void compact_awhile(struct op_window_output *output)
{
	struct op_session_output *session = session_of(output);
	const int64_t until =
		op_record_clock() +
		(op_compaction_is_hurried(session->compaction) ? HURRIED_SLICE : COMPACTION_SLICE);
	struct op_error err;
	int result;

	do
		result = op_compaction_step(session->compaction, &err);
	while (result > 0 && op_record_clock() < until);
	if (result <= 0)
		conclude_compaction(session, result, &err);
	note_overrun(session);
}

static int open_store(struct op_window_output *output, struct op_error *err)
{
	struct op_session_output *session = session_of(output);
	const struct op_recorder_options *options = session->options;

	if (!session->store)
		OP_TRY(op_store_open_or_set_aside(session->top, options->session_dir,
						  OP_CURRENT_SESSION, &options->access,
						  &options->notices, err, &session->store));
	output->sink = op_store_sink(session->store);
	return 0;
}

static int begin_flush(struct op_window_output *output, struct op_error *err)
{
	struct op_session_output *session = session_of(output);
	struct op_error failure;
	const int result =
		session->compaction ? op_compaction_before_flush(session->compaction, &failure) : 0;

	if (result < 0)
		conclude_compaction(session, result, &failure);
	return open_store(output, err);
}

void op_session_output_close(struct op_session_output *session)
{
	end_compaction(session);
	op_store_close(OP_TAKE(session->store));
	session->compaction_failed = false;
	session->size_at_shortage = 0;
}

/* Only a session with a budget is compacted, which merges the repeated names. */
static void checkpoint_if_due(struct op_session_output *session)
{
	const uint64_t length = op_store_length(session->store);

	session->flushes_since_checkpoint += session->flushes_since_checkpoint < CHECKPOINT_FLUSHES;
	if (!session->options->max_size || session->compaction || session->size_at_shortage ||
	    session->flushes_since_checkpoint < CHECKPOINT_FLUSHES ||
	    length < session->length_at_checkpoint + CHECKPOINT_BYTES)
		return;
	session->flushes_since_checkpoint = 0;
	session->length_at_checkpoint = length;
	/* Without a checkpoint, reports only take longer. */
	session->output.lost_names |= op_store_checkpoint(session->store, NULL) == 0;
}

static int commit(struct op_window_output *output, struct op_error *err)
{
	struct op_session_output *session = session_of(output);

	OP_TRY(op_store_commit(session->store, err));
	if (session->was_removed)
		op_notify(&session->options->notices,
			  "Recording goes on in a new one. To empty it, use opcontrol --reset.",
			  "the session was removed while it was being written");
	session->was_removed = session->flush_lacks_space = false;
	session->flushes_until_retry -= session->flushes_until_retry > 0;
	if (session->compaction)
		op_compaction_after_flush(session->compaction);
	else
		keep_within_budget(session);
	checkpoint_if_due(session);
	note_overrun(session);
	return 0;
}

static void abort_flush(struct op_window_output *output, int error)
{
	struct op_session_output *session = session_of(output);

	if (session->store)
		op_store_abort(session->store);
	/* The disk may be full, so the next chance to compact is taken. */
	session->flushes_until_retry = 0;
	session->flush_lacks_space = op_is_out_of_space(error);
	if (session->flush_lacks_space && session->store && session->options->max_size &&
	    !session->compaction)
		make_room_for_flush(session);
	/* Opening the session again mends one that was damaged or removed while it was open. */
	if (error == -EBADMSG || error == -ENOENT) {
		op_session_output_close(session);
		output->lost_names = true;
		session->was_removed = error == -ENOENT;
	}
}

int op_session_output_open(struct op_session_output *session,
			   const struct op_recorder_options *options, int top, struct op_error *err)
{
	*session = (struct op_session_output){
		.output = { .begin = begin_flush,
			    .commit = commit,
			    .abort = abort_flush,
			    .work = compact_awhile,
			    /*
			     * A window can only expire whole, so a flush must be a small part of
			     * the budget. Counts take about an eighth as much on disk as in memory,
			     * or less.
			     */
			    .max_pending_bytes = (size_t)options->max_size },
		.options = options,
		.top = top,
	};
	OP_TRY(open_store(&session->output, err));
	keep_within_budget(session);
	return 0;
}

int op_session_output_reset(struct op_session_output *session, struct op_error *err)
{
	op_session_output_close(session);
	return op_store_remove_at(session->top, session->options->session_dir, OP_CURRENT_SESSION,
				  err);
}

int op_session_output_rename(struct op_session_output *session, const char *name,
			     struct op_error *err)
{
	op_session_output_close(session);
	int result = op_store_rename_at(session->top, session->options->session_dir,
					OP_CURRENT_SESSION, name, err);

	/* If the session cannot be opened again either, the next flush says so. */
	if (result < 0)
		open_store(&session->output, NULL);
	return result;
}
