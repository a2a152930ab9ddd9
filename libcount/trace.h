// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Following tasks with ptrace, so that each new one gets its counters before it runs.
 *
 * Inheritance cannot do that for probes. A uprobe's copy reads its path from the memory of the
 * process that forks, which makes the fork fail, and a watchpoint's copy keeps its address across
 * an exec. A uprobe on a cgroup would put its breakpoint into every process on the machine.
 */
#pragma once

#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "libutil/error.h"

enum op_trace_change {
	OP_TRACE_STOPPED, /* every new task stops before its first instruction */
	OP_TRACE_EXECED,
	OP_TRACE_ENDED,
};

struct op_trace_report {
	enum op_trace_change change;
	pid_t tid;
	pid_t former_tid; /* the tid before an exec, which changes it to the pid */
	int status; /* from wait4() */
	struct rusage usage; /* likewise */
};

/**
 * Trace @tid, without stopping it, until this process ends. With @descendants, also trace the tasks
 * that it starts. Fails with ESRCH if the task has ended.
 */
int op_trace_attach(pid_t tid, bool descendants, struct op_error *err);

/** Get the next stop or exit of a traced task or a child, if any. SIGCHLD announces them. */
bool op_trace_next(struct op_trace_report *ret);

/** Let the task go on as it would have without a tracer. */
void op_trace_resume(const struct op_trace_report *report);

/** Has the task ended? A zombie counts as ended. */
bool op_task_has_ended(pid_t tid);
