// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcount/trace.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { STATUS_MAX_BYTES = 1 << 20 };

bool op_task_has_ended(pid_t tid)
{
	char path[32];
	char line[256];

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	if (!op_read_first_line(path, line, sizeof(line)))
		return true;
	const char *name_end = strrchr(line, ')');

	return name_end && name_end[1] && (name_end[2] == 'Z' || name_end[2] == 'X');
}

static bool is_traced_by_us(pid_t tid)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer status = { 0 };
	char text[32];

	snprintf(text, sizeof(text), "/proc/%d/status", tid);
	if (op_read_file(AT_FDCWD, text, STATUS_MAX_BYTES, NULL, &status) < 0)
		return false;
	snprintf(text, sizeof(text), "\nTracerPid:\t%d\n", getpid());
	return status.len && memmem(status.data, status.len, text, strlen(text));
}

int op_trace_attach(pid_t tid, bool descendants, struct op_error *err)
{
	const long births = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK;

	if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACEEXEC | (descendants ? births : 0)) == 0)
		return 0;
	const int cause = errno;

	if (op_task_has_ended(tid))
		return op_fail(err, ESRCH, "there is no process %d", tid);
	/* A thread that a traced thread has just started is traced already. */
	if (is_traced_by_us(tid))
		return 0;
	errno = cause;
	return op_hint(err, op_fail_errno(err, "cannot follow task %d with ptrace", tid),
		       "Detach any debugger from it, and run as root or grant CAP_SYS_PTRACE.");
}

static int event_of(int status)
{
	return status >> 16;
}

bool op_trace_next(struct op_trace_report *ret)
{
	unsigned long former;
	struct rusage usage;
	int status;
	const pid_t tid = wait4(-1, &status, WNOHANG | __WALL, &usage);

	if (tid <= 0)
		return false;
	*ret = (struct op_trace_report){ OP_TRACE_STOPPED, tid, tid, status, usage };
	if (!WIFSTOPPED(status)) {
		ret->change = OP_TRACE_ENDED;
	} else if (event_of(status) == PTRACE_EVENT_EXEC) {
		ret->change = OP_TRACE_EXECED;
		if (ptrace(PTRACE_GETEVENTMSG, tid, NULL, &former) == 0)
			ret->former_tid = (pid_t)former;
	}
	return true;
}

void op_trace_resume(const struct op_trace_report *report)
{
	const int event = event_of(report->status);
	const long signal = WSTOPSIG(report->status);

	if (report->change == OP_TRACE_ENDED)
		return;
	/* A task that job control has stopped must stay stopped until SIGCONT. */
	if (event == PTRACE_EVENT_STOP && signal != SIGTRAP)
		ptrace(PTRACE_LISTEN, report->tid, NULL, NULL);
	else
		ptrace(PTRACE_CONT, report->tid, NULL, event ? 0L : signal);
}
