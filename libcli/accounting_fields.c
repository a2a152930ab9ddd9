// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/accounting_fields.h"

#include <stddef.h>

#define FIELD(member) .key = #member, .offset = offsetof(struct op_accounting, member)

const struct op_accounting_field op_accounting_fields[] = {
	{ FIELD(taken), .label = "taken" },
	{ FIELD(stored), .label = "stored", .part_of = "taken" },
	{ FIELD(idle), .label = "idle", .part_of = "taken" },
	{ .key = "dropped", .label = "dropped", .part_of = "taken", .by_reason = true },
	{ FIELD(unaccounted), .label = "unaccounted for", .part_of = "taken", .is_fault = true },
	{ FIELD(excess), .label = "in excess of the counters", .is_fault = true },
	{ FIELD(lost), .label = "lost by the kernel" },
	{ FIELD(throttled), .label = "times throttled" },
	{ FIELD(skipped), .label = "skipped because of BPF", .is_fault = true },
	{ FIELD(enabled_ns) },
	{ FIELD(running_ns) },
	{ FIELD(shown), .label = "shown", .part_of = "stored" },
	{ FIELD(filtered), .label = "filtered", .part_of = "stored" },
	{ FIELD(expired), .label = "expired", .part_of = "stored" },
	{ FIELD(damaged), .label = "damaged", .part_of = "stored" },
	{ FIELD(whole_stacks), .label = "with a complete stack", .part_of = "shown",
	  .needs_stacks = true },
	{ FIELD(cut_stacks), .label = "with a stack cut short", .part_of = "shown",
	  .needs_stacks = true },
	{ 0 },
};

uint64_t op_accounting_value(const struct op_accounting *accounting,
			     const struct op_accounting_field *field)
{
	if (field->by_reason)
		return op_accounting_dropped(accounting);
	return *(const uint64_t *)(const void *)((const char *)accounting + field->offset);
}
