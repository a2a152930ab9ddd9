// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A checkpoint is a place in a session from which on nothing relies on what came before: runs,
 * images and names are all written again. A report on the latest windows starts reading there, so
 * its cost does not grow with the session.
 */
#pragma once

#include "libformat/select/select.h"
#include "libformat/session/directory.h"

/**
 * Commit a checkpoint to @store, which must have no batch. After a success, the caller must put
 * again the names that later blocks need.
 */
int op_store_checkpoint(struct op_store *store, struct op_error *err);

/**
 * Like op_journal_file_read(), but `content` has only the journal's header and what follows the
 * last checkpoint before @span. The zeroed @before gets the sample files as they were then.
 * Returns false unless that part is intact and has all of @span's windows, and at least one.
 * Release both results in either case.
 */
bool op_journal_file_read_recent(int dir, const char *path, struct op_span span,
				 struct op_journal_file *ret, struct op_journal *before);
