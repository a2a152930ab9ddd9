// SPDX-License-Identifier: GPL-2.0-or-later
/* Wraps perf_event_open(), and turns its errors into messages for users. */
#pragma once

#include <sys/types.h>

#include "libmachine/event.h"
#include "libmachine/perf_abi.h"

/** Return the attributes that select @event, disabled and with no sampling set up yet. */
struct perf_event_attr op_perf_attr(const struct op_event_spec *event);

/** Make @attr select @variant. op_perf_attr() selects an event's first variant. */
void op_perf_select(struct perf_event_attr *attr, const struct op_event_variant *variant);

/**
 * Returns a descriptor, or -1 with errno set. Features newer than Linux 4.19 are removed from @attr
 * if this kernel lacks them.
 */
int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu);
int op_perf_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu);

/** Explain @cause, the errno of trying to @verb the event @name on @pid (-1: the whole system). */
int op_perf_explain(int cause, const char *verb, const char *name, pid_t pid, struct op_error *err);

/** Explain that the event @name needs the kernel's side of a process, which was refused. */
int op_perf_explain_kernel(const char *verb, const char *name, struct op_error *err);

/** Read the number in /proc/sys/kernel/@name, or return @fallback if that fails. */
long op_kernel_setting(const char *name, long fallback);
