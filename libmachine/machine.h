// SPDX-License-Identifier: GPL-2.0-or-later
/* What this machine is, and what its CPUs have been doing. */
#pragma once

#include "libmachine/proc.h"

struct op_cpu_model {
	char name[128]; /* "" if the kernel gives none */
	uint64_t hz; /* or 0 */
};

struct op_cpu_model op_machine_cpu_model(void);

/** The CPUs' clock rate, or 0 if it is not known. */
uint64_t op_machine_cpu_hz(void);

/** Nanoseconds, summed over the CPUs. */
struct op_cpu_times {
	uint64_t busy, idle, steal;
};

/** Since boot, from the kernel's own counters. Zero if /proc/stat cannot be read. */
struct op_cpu_times op_machine_cpu_times(void);

/** Append the CPUs in @list, such as "0-3,8". */
int op_parse_cpu_list(const char *list, struct op_error *err, op_ids *cpus);
int op_machine_online_cpus(struct op_error *err, op_ids *cpus);
/** Those that are offline too. */
int op_machine_present_cpus(struct op_error *err, op_ids *cpus);
