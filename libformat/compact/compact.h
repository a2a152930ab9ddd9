// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeping a session small: rolling old windows up, and expiring the oldest. See docs/history.md.
 *
 * The journal changes first, in one step, and that alone decides what readers see. The sample files
 * then follow a few at a time. So the work can stop or die anywhere, and needs no memory of it.
 */
#pragma once

#include "libformat/session/store.h"

struct op_compaction;

/** Is the session near @max_size, or has it grown enough to repay a compaction? */
bool op_compaction_is_due(struct op_store *store, uint64_t max_size);

/**
 * Put nothing in @store until op_compaction_end(). Names that no stored block needs will go, so
 * the caller must put again all that later blocks need.
 */
int op_compaction_begin(struct op_store *store, uint64_t max_size, struct op_error *err,
			struct op_compaction **ret);

/** Do some milliseconds of the work. Returns 1 if there is more, and 0 once it is done. */
int op_compaction_step(struct op_compaction *compaction, struct op_error *err);

/** Release it, done or not. */
void op_compaction_end(struct op_compaction *compaction);
