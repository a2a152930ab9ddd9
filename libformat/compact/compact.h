// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a session small by joining old windows and expiring the oldest. See docs/history.md.
 *
 * The journal is replaced first, atomically, and it alone decides what readers see. The sample
 * files are then rewritten a few at a time. A compaction can therefore stop or crash at any point,
 * and the next one needs no saved state.
 *
 * A compaction works on what the session held when it began. Flushes may be committed between its
 * steps, and it keeps their records unchanged.
 */
#pragma once

#include "libformat/session/store.h"

struct op_compaction;

/** Is the session near @max_size, or has it grown enough to repay a compaction? */
bool op_compaction_is_due(struct op_store *store, uint64_t max_size);

/**
 * Start a compaction. It removes the names that no block stored so far needs, so the caller must
 * from now on put again every name that its later blocks need.
 */
int op_compaction_begin(struct op_store *store, uint64_t max_size, struct op_error *err,
			struct op_compaction **ret);

/**
 * Do a few milliseconds of the work. Returns 1 if more remains, and 0 once the compaction is done.
 */
int op_compaction_step(struct op_compaction *compaction, struct op_error *err);

/*
 * Call these two before a batch's first record is put in the store, and after its commit. After a
 * failure of the first, as of a step, the compaction can only be ended.
 */
int op_compaction_before_flush(struct op_compaction *compaction, struct op_error *err);
void op_compaction_after_flush(struct op_compaction *compaction);

/** Do flushes fill the budget so fast that @compaction has stopped merging, and only expires? */
bool op_compaction_is_hurried(const struct op_compaction *compaction);

/** For a full disk: hurry, and replace each file before the next is copied. */
void op_compaction_spare_space(struct op_compaction *compaction);

/** Spare the windows that the session needs to keep @size bytes, whatever the budget. */
void op_compaction_set_floor(struct op_compaction *compaction, uint64_t size);

/** Release @compaction, whether or not it is done. The store must have no batch. */
void op_compaction_end(struct op_compaction *compaction);
