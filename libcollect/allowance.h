// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * How the collector's tables ask for memory before they grow. recorder/memory_budget.h gives the
 * answers. It measures the process, so nothing has to be given back when it is freed.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** What the memory is for. As memory runs short, these are refused in this order. */
enum op_memory_use {
	OP_MEMORY_CACHES, /* what can be read again, so that a refusal costs only time */
	OP_MEMORY_NAMES, /* a refusal costs some samples their names or their callers */
	OP_MEMORY_MAPS, /* a refusal drops the samples in the code that is not followed */
	OP_MEMORY_COUNTS, /* a refusal drops the samples in new places */
	OP_MEMORY_USES,
};

/** Embed it in whatever decides. */
struct op_allowance {
	size_t credit[OP_MEMORY_USES]; /* the bytes that can be taken without calling `ask` */
	bool (*ask)(struct op_allowance *allowance, enum op_memory_use use, size_t bytes);
};

/** May the caller take @bytes more? A NULL @allowance has no limit. */
static inline bool op_may_take(struct op_allowance *allowance, enum op_memory_use use, size_t bytes)
{
	if (!allowance)
		return true;
	if (bytes > allowance->credit[use])
		return allowance->ask(allowance, use, bytes);
	allowance->credit[use] -= bytes;
	return true;
}
