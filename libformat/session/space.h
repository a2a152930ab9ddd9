// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A session's use of its file system: what it is charged, which store.h declares, and the reserve.
 * Freeing space takes space, because a compaction writes new files before it removes the old. The
 * reserve is a file that holds that much until a compaction needs it.
 */
#pragma once

#include "libformat/session/store.h"

/**
 * Fit the reserve to the session, within what that leaves of @max_size. Returns false if the file
 * system lacks room for the reserve and the next flush. Closing the store removes the reserve.
 */
bool op_store_keep_reserve(struct op_store *store, uint64_t max_size);
/**
 * Free most of the reserve for a compaction. Room for a new journal stays, in case others take what
 * was freed.
 */
void op_store_shrink_reserve(struct op_store *store);
/** Free all of the reserve. Returns false if there is still no room for a new journal. */
bool op_store_release_reserve(struct op_store *store);

/** Does the negative errno @result mean that the file system, or a quota, is full? */
static inline bool op_is_out_of_space(int result)
{
	return result == -ENOSPC || result == -EDQUOT;
}
