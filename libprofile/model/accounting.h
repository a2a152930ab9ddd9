// SPDX-License-Identifier: GPL-2.0-or-later
/* What became of every sample of the selected windows. */
#pragma once

#include <stdbool.h>

#include "libutil/array.h"
#include "libutil/macros.h"

struct op_drop {
	const char *reason;
	uint64_t count;
};

/** A zeroed one is empty. */
struct op_accounting {
	uint64_t taken, stored, idle; /* taken = stored + idle + dropped */
	OP_ARRAY(struct op_drop) dropped; /* in the order of their reasons */
	uint64_t lost, throttled; /* the kernel's records */
	uint64_t enabled_ns, running_ns; /* of hardware events; they differ under multiplexing */
	uint64_t shown, filtered, expired, damaged; /* these add up to `stored` */
	uint64_t whole_stacks, cut_stacks; /* of those shown */
};

/** Add a window's counter; an unknown one is ignored. @name is borrowed. False without memory. */
bool op_accounting_count(struct op_accounting *accounting, const char *name, uint64_t value);

/**
 * Explain the stored samples that were never seen: by damage if there was any, else by a filter
 * applied before we read them. Returns how many more were seen than the windows claim, which
 * sound data never has; they are added to `stored` and `taken`.
 */
uint64_t op_accounting_balance(struct op_accounting *accounting, bool damaged);

/** False when memory runs out. */
bool op_accounting_add(struct op_accounting *sum, const struct op_accounting *more);

uint64_t op_accounting_dropped(const struct op_accounting *accounting);
void op_accounting_deinit(struct op_accounting *accounting);
