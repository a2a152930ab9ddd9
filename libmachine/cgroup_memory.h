// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds how much memory a process's cgroup allows it. */
#pragma once

#include <stdint.h>

#define OP_OWN_CGROUPS "/proc/self/cgroup"

/**
 * The lowest limit, in bytes, of the cgroup that the file @membership names and of all above it:
 * memory.max and memory.high in v2, and memory.limit_in_bytes in v1. UINT64_MAX if none is known.
 */
uint64_t op_cgroup_memory_limit(const char *mountinfo, const char *membership);
