// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps a set's channels open while CPUs and cgroups come and go. The kernel ends a CPU's own
 * events for good when it goes offline, as most do at each suspend. A task's events survive that.
 */
#pragma once

#include "libcollect/perf/event_set.h"

struct op_perf_hotplug {
	int uevents; /* the socket that announces CPUs, for the owner to poll; or -1 */
	bool announced; /* the owner sets it when `uevents` is readable */
	int64_t next_check; /* on op_record_clock(); 0 asks for one at the next call */
	/* A CPU ran while its changes were not recorded; the owner clears it. */
	bool missed_changes;
};

/** Open the CPUs that there are now. Fails as op_perf_set_open_cpu() does. */
int op_perf_hotplug_start(struct op_perf_set *set, struct op_error *err);

/**
 * Bring @set in line with the CPUs and cgroups that exist, if a uevent came or a check is due. A
 * CPU that cannot be opened gives a notice, not an error.
 */
int op_perf_hotplug_follow(struct op_perf_hotplug *hotplug, struct op_perf_set *set,
			   struct op_error *err);
