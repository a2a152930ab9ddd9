// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Transactions on a session's files, in bytes: what is committed, how a commit becomes durable,
 * and how everything else is cleared away. store_batch.c decides what the bytes are.
 */
#pragma once

#include "libformat/session/directory.h"

struct op_ledger {
	struct op_directory directory;
	struct op_journal journal; /* as committed */
	uint64_t next_generation;
	/* A damaged journal may describe more than it shows, so files below this are never cut. */
	uint64_t protected_below;
	bool has_journal;
	bool untidy; /* the disk may hold more than is committed */
};

/** Lock the session, pass its runs to @runs, and tidy it. Deinit @ledger even after a failure. */
int op_ledger_open(int top, const char *session_dir, const char *name,
		   const struct op_store_access *access, struct op_sink *runs, struct op_error *err,
		   struct op_ledger *ledger);
void op_ledger_deinit(struct op_ledger *ledger);

/** Cut the disk back to what is committed, if it may hold more. */
int op_ledger_tidy(struct op_ledger *ledger, struct op_error *err);

/** Call this before a transaction's first write to a sample file, or its commit. */
int op_ledger_begin(struct op_ledger *ledger, struct op_error *err);

/** Is the file on disk just as it was committed, and safe to append to? */
bool op_ledger_can_extend(const struct op_ledger *ledger, const struct op_sample_file *file);

struct op_transaction {
	const struct op_file_change *changes; /* written, and sorted by generation */
	size_t change_count;
	const struct op_buffer *records; /* run and window chunks */
	const struct op_buffer *commit; /* the chunks that commit `changes` */
	bool replaces; /* all that the session holds */
	bool synced; /* the files are durable already */
};

/**
 * Make @transaction durable and visible. *@visible says whether readers see it, which after a
 * failure is so only for a replacement that could not be synced.
 */
int op_ledger_commit(struct op_ledger *ledger, const struct op_transaction *transaction,
		     struct op_error *err, bool *visible);

/** The same, with `commit` made here from the changes. */
int op_ledger_commit_changes(struct op_ledger *ledger, struct op_transaction transaction,
			     struct op_error *err);

/* For work on the files underneath a store. It has no batch meanwhile, and resumes afterwards. */
struct op_ledger *op_store_ledger(struct op_store *store);
void op_store_resume(struct op_store *store);
