// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/event_list.h"

#include <inttypes.h>
#include <stdio.h>

#include "libcli/messages.h"

static void print_event(const struct op_event_entry *entry, OP_UNUSED void *context)
{
	printf("%s: (counter: all)\n\t%s (min count: %" PRIu64 ")\n", entry->name,
	       entry->description, entry->min_count);
	if (entry->mask_count)
		printf("\tUnit masks\n\t----------\n");
	for (size_t i = 0; i < entry->mask_count; i++) {
		const struct op_event_mask *mask = &entry->masks[i];

		printf("\t0x%02" PRIx64 ": (name=%s) %s%s\n", mask->value, mask->name,
		       mask->description, mask->is_default ? " (default)" : "");
	}
}

int op_print_events(enum op_event_choice which, struct op_error *err)
{
	struct op_event_spec cycles;
	struct op_error why;

	OP_TRY(op_event_list(which, print_event, NULL, err));
	OP_TRY(op_event_parse("CYCLES", err, &cycles));
	if (which == OP_EVENTS_THAT_WORK && op_event_check(&cycles, &why) < 0) {
		fflush(stdout);
		op_notify(&op_stderr_notices, why.hint, "%s", why.message);
	}
	return 0;
}
