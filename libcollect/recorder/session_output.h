// SPDX-License-Identifier: GPL-2.0-or-later
/* The output that writes a recording to the session `current`, and compacts it to its budget. */
#pragma once

#include "libcollect/options.h"
#include "libcollect/recorder/output.h"
#include "libformat/compact/compact.h"

struct op_session_output {
	struct op_window_output output;
	const struct op_recorder_options *options;
	int top; /* the session directory, borrowed; or -1 to go by its path */
	struct op_store *store; /* NULL after damage, until the next flush opens it again */
	bool was_removed; /* the session vanished, and the user has not been told yet */
	uint64_t length_at_checkpoint; /* the session's, or 0 if it may have none */
	unsigned int flushes_since_checkpoint;

	struct op_compaction *compaction; /* under way, or NULL */
	uint64_t budget; /* of that compaction: --max-size, or less on a full disk */
	bool is_retry; /* that compaction follows one that ran out of space */
	/* The session's size when the present shortage of space began, or 0 if there is none. */
	uint64_t size_at_shortage;
	bool flush_lacks_space, has_made_room;
	unsigned int flushes_until_retry; /* after a compaction has failed */
	bool compaction_failed;
	struct op_error compaction_error;
};

/**
 * Open the session to add to what it holds. @options gives the directory's name, the access, the
 * budget and the notices. Whether or not it fails, release it with op_session_output_close().
 */
int op_session_output_open(struct op_session_output *session,
			   const struct op_recorder_options *options, int top,
			   struct op_error *err);
/** Give up any compaction, and close the store. It also accepts a zeroed one. */
void op_session_output_close(struct op_session_output *session);

/* After a successful reset or rename the session is closed, and the caller opens it again. */

/** Delete the session. */
int op_session_output_reset(struct op_session_output *session, struct op_error *err);
/** Rename the session. It fails as op_store_rename_at() does. */
int op_session_output_rename(struct op_session_output *session, const char *name,
			     struct op_error *err);
