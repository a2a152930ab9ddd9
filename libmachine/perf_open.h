// SPDX-License-Identifier: GPL-2.0-or-later
/* perf_event_open(), with its refusals put into words. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "libmachine/event.h"

/** The attributes that select @event. It is disabled, and samples nothing yet. */
struct perf_event_attr op_perf_attr(const struct op_event_spec *event);

/** Select another of the event's variants than its first. */
void op_perf_select(struct perf_event_attr *attr, const struct op_event_variant *variant);

/**
 * Returns a descriptor, or -1 with errno set. What came after Linux 4.19 is taken out of @attr
 * if this kernel does not know it.
 */
int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu);
int op_perf_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu);

/** Explain @cause, the errno of trying to @verb the event @name on @pid (-1: the whole system). */
int op_perf_explain(int cause, const char *verb, const char *name, pid_t pid, struct op_error *err);

/** A setting under /proc/sys/kernel, or @fallback. */
long op_kernel_setting(const char *name, long fallback);
