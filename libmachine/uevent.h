// SPDX-License-Identifier: GPL-2.0-or-later
/* Receives uevents: the kernel's announcements that a CPU, module or device came or went. */
#pragma once

#include <stdbool.h>

struct op_uevent {
	const char *action; /* such as "add", "remove", "online" or "offline" */
	const char *path; /* below /sys, such as "/module/loop" or "/devices/system/cpu/cpu1" */
	char text[512];
};

/**
 * Return a descriptor to poll and read, or -1. Uevents can be lost, and some containers get none,
 * so the caller must also check the state now and then.
 */
int op_uevent_open(void);

/** Take the next announcement, without waiting. False when there is none. */
bool op_uevent_next(int fd, struct op_uevent *ret);
