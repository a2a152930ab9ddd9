// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes records to a session, and removes or renames sessions. A session has one writer at a time,
 * which holds a lock that a crash releases.
 */
#pragma once

#include <sys/types.h>

#include "libformat/sink.h"

struct op_store;

/** Who may read the files that are created, besides their owner. */
struct op_store_access {
	/* Only `group` may read. Without this flag, the umask decides. */
	bool restricted;
	/* (gid_t)-1 means the session's present group, or the writer's for a new session. */
	gid_t group;
	bool as_found; /* a session that exists keeps its group and modes, whatever the umask */
};

/**
 * Open SESSION_DIR/samples/@name for appending, creating it and its parents, and clear away
 * what an interrupted writer left. EBUSY if it has a writer. Release with op_store_close().
 *
 * Here and below, @top is an open SESSION_DIR, and @session_dir then only names it in messages.
 * With a @top of -1, the path is opened.
 */
int op_store_open_at(int top, const char *session_dir, const char *name,
		     const struct op_store_access *access, struct op_error *err,
		     struct op_store **ret);
/**
 * The same, but a session that is too damaged to add to is renamed to the first free name of the
 * form "damaged-N", which is posted to @notices, and an empty one takes its place.
 */
int op_store_open_or_set_aside(int top, const char *session_dir, const char *name,
			       const struct op_store_access *access,
			       const struct op_notices *notices, struct op_error *err,
			       struct op_store **ret);
/** Close @store, discarding any records that were not committed. */
void op_store_close(struct op_store *store);

/**
 * Records put in this sink form a batch, which readers see all at once after the next commit. Each
 * batch must include the run and the images that it refers to; the store skips those that it
 * already has. A block's window must be in the same batch. A record that breaks a rule of records.h
 * fails with EINVAL, and one over a limit of limits.h with E2BIG.
 */
struct op_sink *op_store_sink(struct op_store *store);

/** Make the batch durable. After a failure, here or in the sink, call op_store_abort(). */
int op_store_commit(struct op_store *store, struct op_error *err);
/**
 * Discard the batch and return to the state of the last commit. The same records can then be put
 * again.
 */
void op_store_abort(struct op_store *store);

/**
 * Make the next batch replace everything in the session, atomically, when it is committed. If only
 * that commit's last sync fails, the replacement stays in place, and repeating it is harmless.
 */
void op_store_begin_replacement(struct op_store *store);

/**
 * Note that the session's windows count samples that a specification left out, so that reports
 * call those filtered. Call this before the commit.
 */
int op_store_mark_cut(struct op_store *store, struct op_error *err);

/** The sum of the committed files' lengths; 0 if the session is empty. */
uint64_t op_store_length(const struct op_store *store);
/**
 * What the file system charges for them: whole blocks for each file, and the directory. It is 0 if
 * the session is empty, and never includes the reserve of space.h.
 */
uint64_t op_store_size(const struct op_store *store);

/*
 * These act on sessions that have no writer (else EBUSY), and a reader sees each as one step.
 * Removing a session that is not there succeeds. Renaming fails with EINVAL for a name that
 * cannot be a session's, with EEXIST if @to exists, and with ENOENT if @from is absent or empty.
 */
int op_store_remove_at(int top, const char *session_dir, const char *name, struct op_error *err);
int op_store_rename_at(int top, const char *session_dir, const char *from, const char *to,
		       struct op_error *err);

/** Open a session when SESSION_DIR is given by its path alone. */
static inline int op_store_open(const char *session_dir, const char *name,
				const struct op_store_access *access, struct op_error *err,
				struct op_store **ret)
{
	return op_store_open_at(-1, session_dir, name, access, err, ret);
}
