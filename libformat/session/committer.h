// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes changes to a session's files atomic and durable, and removes whatever was written but never
 * committed. It handles only bytes: store_batch.c decides which records they encode.
 */
#pragma once

#include "libformat/session/directory.h"

struct op_committer {
	struct op_directory directory;
	struct op_journal journal; /* as committed */
	uint64_t next_generation;
	/*
	 * Files of a lower generation are never truncated or removed, because a damaged journal may
	 * have lost their commits.
	 */
	uint64_t protected_below;
	/* A file that a compaction is still writing, which a cleanup must spare; or 0. */
	uint64_t draft_generation;
	bool has_journal;
	bool needs_cleanup; /* the disk may hold more than is committed */
};

/**
 * Lock the session, pass its runs to @runs, and remove uncommitted data. Call op_committer_deinit()
 * even after a failure.
 */
int op_committer_open(int top, const char *session_dir, const char *name,
		      const struct op_store_access *access, struct op_sink *runs,
		      struct op_error *err, struct op_committer *committer);
void op_committer_deinit(struct op_committer *committer);

/** If `needs_cleanup` is set, truncate or remove files so that only committed data remains. */
int op_committer_clean_up(struct op_committer *committer, struct op_error *err);

/** Start a transaction. Call this before writing to any sample file, and before committing. */
int op_committer_begin(struct op_committer *committer, struct op_error *err);

/** Is the file on disk just as it was committed, and safe to append to? */
bool op_committer_can_extend(const struct op_committer *committer,
			     const struct op_sample_file *file);

struct op_transaction {
	/* The changed files, already written, in order of generation. */
	const struct op_file_change *changes;
	size_t change_count;
	const struct op_buffer *records; /* run and window chunks */
	const struct op_buffer *commit; /* the chunks that commit `changes` */
	/* The transaction replaces everything that the session holds. */
	bool replaces;
	/* The changed files are already synced to disk. */
	bool synced;
};

/**
 * Make @transaction durable and visible to readers. *@visible says whether readers see it. After a
 * failure it is true only if a new journal is in place but its directory could not be synced.
 */
int op_committer_commit(struct op_committer *committer, const struct op_transaction *transaction,
			struct op_error *err, bool *visible);

/** Like op_committer_commit(), but encodes the transaction's `commit` from its changes. */
int op_committer_commit_changes(struct op_committer *committer, struct op_transaction transaction,
				struct op_error *err);

/*
 * store.c defines these for compaction, which changes a store's files directly. The store must
 * have no batch meanwhile. op_store_resume() then reloads what it knows of the files.
 */
struct op_committer *op_store_committer(struct op_store *store);
void op_store_resume(struct op_store *store);
/** While @repeat is set, each batch describes an image again in the image's own file. */
void op_store_repeat_images(struct op_store *store, bool repeat);
