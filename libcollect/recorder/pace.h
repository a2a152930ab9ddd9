// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides how long the recorder sleeps. On a VM a wake-up costs as much as a thousand samples. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/** Running totals, whose growth over a round shows how busy the machine is. */
struct op_activity {
	uint64_t changes, stored_samples;
	uint64_t files_sought, files_opened;
	uint64_t urgent_samples; /* those that get their names only while their process lives */
};

/** Set the first four fields, and zero the rest. Times are on op_record_clock(). */
struct op_pace {
	bool ages_unknown; /* the source reports no changes, so any process may be young */
	bool copies_stacks;
	bool is_patient; /* no process's memory is read, and the source has room for many changes */
	int64_t last_round;
	int64_t last_opened_file, last_change;
	int64_t steady_since; /* since then, processes keep starting but map no new files */
	int64_t deaf_until; /* until then, a change does not wake the recorder */
	int64_t urgent_until; /* until then, more urgent samples are expected */
	bool has_samples; /* the last round stored more samples than an idle machine gives */
};

/** Take note of a round at @now, which took the counts from @before to @after. */
void op_pace_note(struct op_pace *pace, int64_t now, struct op_activity before,
		  struct op_activity after);

/** How long to sleep, unless a ring fills or a change is heard. */
int64_t op_pace_wait(const struct op_pace *pace, int64_t now);

static inline bool op_pace_hears_changes(const struct op_pace *pace, int64_t now)
{
	return now >= pace->deaf_until;
}
