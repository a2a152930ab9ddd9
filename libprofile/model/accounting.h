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

/**
 * The fates of one event's samples, or of all events'. A zeroed one is empty. In sound data:
 *
 *	taken  = stored + idle + dropped
 *	stored = shown + filtered + expired + damaged
 */
struct op_accounting {
	/* These are sums of the counters that the recorder wrote in each window. */
	uint64_t taken, stored, idle, expired;
	OP_ARRAY(struct op_drop) dropped; /* sorted by reason */
	uint64_t lost, throttled; /* as the kernel reported them */
	uint64_t skipped; /* by the kernel, because a BPF program was attached */
	uint64_t enabled_ns, running_ns; /* these differ when a hardware counter is shared */

	/* These are counted while the profile is loaded. */
	uint64_t read; /* the samples in the inputs' blocks, before any filter of this report */
	uint64_t shown, filtered, damaged;
	uint64_t whole_stacks, cut_stacks; /* the shown samples that have each kind of stack */

	/* By how many samples the right sides of the equations fall short of, or pass, the left. */
	uint64_t unaccounted, excess;
};

/** The known reason why the inputs may lack samples that their windows count as stored. */
enum op_absence {
	OP_ABSENCE_UNEXPLAINED,
	OP_ABSENCE_CUT, /* a specification may have left samples out when an input was made */
	OP_ABSENCE_DAMAGE,
};

/**
 * Add the value of a window's counter to the matching sum; unknown counters are ignored. @name is
 * borrowed. Returns false when memory runs out.
 */
bool op_accounting_count(struct op_accounting *accounting, const char *name, uint64_t value);

/**
 * Check both equations, once everything is counted. Stored samples that were not read go under
 * the heading that @absence gives. Every other difference goes to `unaccounted` or `excess`.
 */
void op_accounting_check(struct op_accounting *accounting, enum op_absence absence);

/** Add every count of @more to @sum. Returns false when memory runs out. */
bool op_accounting_add(struct op_accounting *sum, const struct op_accounting *more);

uint64_t op_accounting_dropped(const struct op_accounting *accounting);
void op_accounting_deinit(struct op_accounting *accounting);
