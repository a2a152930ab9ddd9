// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A window's totals by process: a block of kind OP_BLOCK_PROCESSES. Each series is one process and
 * event, and has one entry, of key 0. It has the labels OP_LABEL_EVENT, OP_LABEL_PROCESS,
 * OP_LABEL_TGID and OP_LABEL_STARTED, and may have others, such as OP_LABEL_APP. A series with the
 * event alone is the rest: all the samples that are in no other series.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"

/** The `image` of every such block. No image record describes it. */
#define OP_PROCESSES_ID ((struct op_id){ OP_ID_SYNTHETIC, 9, "processes" })

/* How many processes of each event keep their own series when windows are joined. */
enum { OP_JOINED_PROCESSES = 256 };

/**
 * Keep the @limit heaviest processes of each event among the *@count of @series, and add the others
 * to the event's rest, which is allocated in @arena. Returns false when memory runs out.
 */
bool op_process_totals_bound(struct op_series *series, size_t *count, size_t limit,
			     struct op_arena *arena);
