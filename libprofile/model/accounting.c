// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/accounting.h"

#include "libformat/records.h"
#include "libutil/text.h"

static int compare_drops(const void *a, const void *b)
{
	return strcmp(((const struct op_drop *)a)->reason, ((const struct op_drop *)b)->reason);
}

static bool add_drop(struct op_accounting *accounting, struct op_drop drop)
{
	for (size_t i = 0; i < accounting->dropped.len; i++) {
		if (!compare_drops(&accounting->dropped.items[i], &drop)) {
			op_increase(&accounting->dropped.items[i].count, drop.count);
			return true;
		}
	}
	if (drop.count && !op_array_push(&accounting->dropped, drop))
		return false;
	op_array_sort(&accounting->dropped, compare_drops);
	return true;
}

bool op_accounting_count(struct op_accounting *accounting, const char *name, uint64_t value)
{
	const struct {
		const char *name;
		uint64_t *sum;
	} counters[] = {
		{ OP_COUNTER_TAKEN, &accounting->taken },
		{ OP_COUNTER_STORED, &accounting->stored },
		{ OP_COUNTER_IDLE, &accounting->idle },
		{ OP_COUNTER_LOST, &accounting->lost },
		{ OP_COUNTER_THROTTLED, &accounting->throttled },
		{ OP_COUNTER_SKIPPED, &accounting->skipped },
		{ OP_COUNTER_ENABLED_NS, &accounting->enabled_ns },
		{ OP_COUNTER_RUNNING_NS, &accounting->running_ns },
		{ OP_COUNTER_EXPIRED, &accounting->expired },
	};
	const char *reason = op_skip_prefix(name, OP_COUNTER_DROPPED_PREFIX);

	if (reason)
		return add_drop(accounting, (struct op_drop){ reason, value });
	for (size_t i = 0; i < OP_COUNT_OF(counters); i++) {
		if (!strcmp(name, counters[i].name))
			op_increase(counters[i].sum, value);
	}
	return true;
}

static void count_difference(uint64_t expected, uint64_t found, uint64_t *shortfall,
			     uint64_t *excess)
{
	if (found < expected)
		op_increase(shortfall, expected - found);
	else
		op_increase(excess, found - expected);
}

void op_accounting_check(struct op_accounting *accounting, enum op_absence absence)
{
	uint64_t *const absent[] = {
		[OP_ABSENCE_UNEXPLAINED] = &accounting->unaccounted,
		[OP_ABSENCE_CUT] = &accounting->filtered,
		[OP_ABSENCE_DAMAGE] = &accounting->damaged,
	};
	uint64_t fates = op_add_saturating(accounting->stored, accounting->idle);

	/* The recorder must have given every sample a fate. */
	op_increase(&fates, op_accounting_dropped(accounting));
	count_difference(accounting->taken, fates, &accounting->unaccounted, &accounting->excess);

	/*
	 * Loading must have shown or filtered every sample that it read, whatever the inputs are.
	 */
	count_difference(accounting->read,
			 op_add_saturating(accounting->shown, accounting->filtered),
			 &accounting->unaccounted, &accounting->excess);

	/* The inputs must hold every stored sample that has not expired. */
	count_difference(accounting->stored,
			 op_add_saturating(accounting->read, accounting->expired), absent[absence],
			 &accounting->excess);
}

bool op_accounting_add(struct op_accounting *sum, const struct op_accounting *more)
{
	op_increase(&sum->taken, more->taken);
	op_increase(&sum->stored, more->stored);
	op_increase(&sum->idle, more->idle);
	op_increase(&sum->lost, more->lost);
	op_increase(&sum->throttled, more->throttled);
	op_increase(&sum->skipped, more->skipped);
	op_increase(&sum->enabled_ns, more->enabled_ns);
	op_increase(&sum->running_ns, more->running_ns);
	op_increase(&sum->read, more->read);
	op_increase(&sum->shown, more->shown);
	op_increase(&sum->filtered, more->filtered);
	op_increase(&sum->expired, more->expired);
	op_increase(&sum->damaged, more->damaged);
	op_increase(&sum->whole_stacks, more->whole_stacks);
	op_increase(&sum->cut_stacks, more->cut_stacks);
	op_increase(&sum->unaccounted, more->unaccounted);
	op_increase(&sum->excess, more->excess);
	for (size_t i = 0; i < more->dropped.len; i++) {
		if (!add_drop(sum, more->dropped.items[i]))
			return false;
	}
	return true;
}

uint64_t op_accounting_dropped(const struct op_accounting *accounting)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < accounting->dropped.len; i++)
		op_increase(&sum, accounting->dropped.items[i].count);
	return sum;
}

void op_accounting_deinit(struct op_accounting *accounting)
{
	op_array_deinit(&accounting->dropped);
}
