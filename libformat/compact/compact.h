// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a session small by joining old windows and expiring the oldest. See docs/history.md.
 *
 * The journal is replaced first, atomically, and it alone decides what readers see. The sample
 * files are then rewritten a few at a time. A compaction can therefore stop or crash at any point,
 * and the next one needs no saved state.
 */
#pragma once

#include "libformat/session/store.h"

struct op_compaction;

/** Is the session near @max_size, or has it grown enough to repay a compaction? */
bool op_compaction_is_due(struct op_store *store, uint64_t max_size);

/**
 * Start a compaction. Put no record in @store until op_compaction_end(). Compaction removes the
 * names that no stored block needs, so the caller must afterwards put again every name that its
 * later blocks need.
 */
int op_compaction_begin(struct op_store *store, uint64_t max_size, struct op_error *err,
			struct op_compaction **ret);

/**
 * Do a few milliseconds of the work. Returns 1 if more remains, and 0 once the compaction is done.
 */
int op_compaction_step(struct op_compaction *compaction, struct op_error *err);

/** Release @compaction, whether or not it is done, and let the store take records again. */
void op_compaction_end(struct op_compaction *compaction);
