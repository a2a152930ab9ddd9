// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads this machine's CPU model, its lists of CPUs, and how their time was spent. */
#pragma once

#include "libmachine/proc.h"

struct op_cpu_model {
	char name[128]; /* "" if the kernel gives none */
	uint64_t hz; /* the clock rate, or 0 if it is not known */
};

struct op_cpu_model op_machine_cpu_model(void);

/** The CPUs' clock rate, or 0 if it is not known. */
uint64_t op_machine_cpu_hz(void);

/** Time spent in each state, in nanoseconds summed over all CPUs. */
struct op_cpu_times {
	uint64_t busy, idle, steal;
};

/** Return the CPU times since boot, from /proc/stat. They are zero if it cannot be read. */
struct op_cpu_times op_machine_cpu_times(void);

/** Append the CPUs in @list, such as "0-3,8". */
int op_parse_cpu_list(const char *list, struct op_error *err, op_ids *cpus);
int op_machine_online_cpus(struct op_error *err, op_ids *cpus);
/** Append every CPU that is present, whether it is online or not. */
int op_machine_present_cpus(struct op_error *err, op_ids *cpus);
