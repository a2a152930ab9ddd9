// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/data_events.h"

#include <linux/perf_event.h>

#include "libcollect/access/finder.h"
#include "libutil/text.h"

static bool is_page_faults(const struct op_event_spec *event)
{
	return event->type == PERF_TYPE_SOFTWARE &&
	       (event->config == PERF_COUNT_SW_PAGE_FAULTS ||
		event->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/*
 * Only loads and stores have a data address. The kernel accepts other precise events too, but
 * reports the address 0 for them.
 */
static bool is_load_or_store(const struct op_event_spec *event)
{
	return op_event_is_hardware(event) && op_skip_prefix(event->name, "MEM_") &&
	       strstr(event->name, "_RETIRED");
}

int op_plan_data_addresses(struct op_plan *plan, struct op_error *err)
{
	const struct op_event_spec *timer = NULL;

	if (plan->default_event)
		OP_TRY(op_event_parse("PAGE_FAULTS", err, &plan->events[0]));
	for (size_t i = 0; i < plan->options.event_count; i++) {
		struct op_event_spec *event = &plan->events[i];

		if (is_page_faults(event))
			event->count = event->count ?: 1;
		else if (op_event_is_timer(event))
			timer = event;
		else if (!is_load_or_store(event))
			return op_hint(
				err,
				op_fail(err, EINVAL, "the event %s carries no data address",
					event->name),
				"Use PAGE_FAULTS, TIMER, or where the CPU has them its precise MEM_*_RETIRED events, such as MEM_INST_RETIRED.ALL_LOADS.");
	}
	plan->options.data_addresses = true;
	return timer ? op_access_finder_create(timer, err, &plan->options.access_finder) : 0;
}
