// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/perf_open.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libmachine/pmu.h"
#include "libmachine/privileges.h"
#include "libutil/file.h"

void op_perf_select(struct perf_event_attr *attr, const struct op_event_variant *variant)
{
	attr->type = variant->type;
	attr->config = variant->config[0];
	attr->config1 = variant->config[1];
	attr->config2 = variant->config[2];
}

struct perf_event_attr op_perf_attr(const struct op_event_spec *event)
{
	struct perf_event_attr attr = {
		.size = sizeof(struct perf_event_attr),
		.type = event->type,
		.config = event->config,
		.disabled = 1,
		.exclude_kernel = !event->kernel,
		/*
		 * This flag is redundant, but without it some kernels refuse call stacks to an
		 * ordinary user.
		 */
		.exclude_callchain_kernel = !event->kernel,
		.exclude_user = !event->user,
		.exclude_guest = event->without_guests,
		.precise_ip = event->precise & 3,
	};

	if (event->variant_count)
		op_perf_select(&attr, &event->variants[0]);
	return attr;
}

/*
 * Remove from @attr the newest feature that an old kernel may lack. Returns false if none is left.
 */
static bool drop_a_feature(struct perf_event_attr *attr)
{
	if (attr->read_format & PERF_FORMAT_LOST)
		attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	else if (attr->sample_type & PERF_SAMPLE_CGROUP)
		attr->sample_type &= ~(uint64_t)PERF_SAMPLE_CGROUP;
	else if (op_perf_has_flag(attr, OP_PERF_CGROUP))
		op_perf_set_flag(attr, OP_PERF_CGROUP, false);
	else if (op_perf_has_flag(attr, OP_PERF_KSYMBOL))
		op_perf_set_flag(attr, OP_PERF_KSYMBOL, false);
	else
		return false;
	return true;
}

static int open_event(struct perf_event_attr *attr, int target, int cpu, unsigned long flags)
{
	int fd;

	do
		fd = (int)syscall(SYS_perf_event_open, attr, target, cpu, -1,
				  flags | PERF_FLAG_FD_CLOEXEC);
	while (fd < 0 && errno == EINVAL && drop_a_feature(attr));
	return fd;
}

int op_perf_open(struct perf_event_attr *attr, pid_t pid, int cpu)
{
	return open_event(attr, pid, cpu, 0);
}

int op_perf_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu)
{
	return open_event(attr, cgroup_fd, cpu, PERF_FLAG_PID_CGROUP);
}

long op_kernel_setting(const char *name, long fallback)
{
	char path[128];
	char line[32];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return op_read_first_line(path, line, sizeof(line)) ? strtol(line, NULL, 10) : fallback;
}

static int explain_level(const struct op_privileges *held, const char *verb, const char *what,
			 enum op_reach reach, struct op_error *err)
{
	op_error_set(err, 0, "cannot %s %s: kernel.perf_event_paranoid is %ld%s", verb, what,
		     held->paranoid,
		     held->needs_sys_admin ? ", at which this kernel admits only CAP_SYS_ADMIN" :
					     "");
	return op_hint(err, -EACCES, "%s", op_privileges_advise(held, reach).text);
}

static int explain_denial(int cause, const char *verb, pid_t pid, struct op_error *err)
{
	const struct op_privileges held = op_privileges_read();
	const bool is_privileged = held.has_perfmon || held.has_sys_admin;
	enum op_reach reach = pid < 0 ? OP_REACH_SYSTEM : OP_REACH_OWN;
	char what[48] = "the whole system";

	if (pid >= 0)
		snprintf(what, sizeof(what), "process %d", pid ? pid : getpid());
	if (pid > 0 && kill(pid, 0) < 0 && errno == EPERM)
		reach = OP_REACH_STRANGER;
	if (cause == EACCES && !op_privileges_allow(&held, reach) &&
	    (held.needs_sys_admin || reach != OP_REACH_STRANGER))
		return explain_level(&held, verb, what, reach, err);
	if (cause == EACCES && pid > 0 && !is_privileged)
		return op_hint(err,
			       op_fail(err, EACCES,
				       "cannot %s %s: it is another user's, or has privileges",
				       verb, what),
			       "%s", op_privileges_advise(&held, OP_REACH_STRANGER).text);
	return op_hint(
		err,
		op_fail(err, EACCES, "cannot %s %s: perf_event_open is not permitted", verb, what),
		"A seccomp filter or security module blocks it. %s",
		is_privileged ?
			"Allow the call in its policy." :
			"In a container, add CAP_PERFMON, or allow the call in its profile.");
}

int op_perf_explain_kernel(const char *verb, const char *name, struct op_error *err)
{
	const struct op_privileges held = op_privileges_read();
	char what[OP_EVENT_NAME_MAX + 32];

	if (op_privileges_allow(&held, OP_REACH_KERNEL))
		return explain_denial(EPERM, verb, 0, err);
	snprintf(what, sizeof(what), "%s, which occurs in the kernel", name);
	return explain_level(&held, verb, what, OP_REACH_KERNEL, err);
}

static const char *why_absent(int cause)
{
	if (!op_machine_has_pmu())
		return "this machine has no counter for it (most virtual machines have no PMU)";
	if (cause == EOPNOTSUPP)
		return "this CPU's PMU cannot do what was asked, such as tell the kernel from user space";
	return "this CPU's PMU has no counter for it";
}

int op_perf_explain(int cause, const char *verb, const char *name, pid_t pid, struct op_error *err)
{
	errno = cause;
	switch (cause) {
	case EACCES:
	case EPERM:
		return explain_denial(cause, verb, pid, err);
	case ENOSYS:
		return op_hint(
			err, op_fail(err, ENOSYS, "perf_event_open is not available here"),
			"It needs a kernel with CONFIG_PERF_EVENTS, and no emulator or filter between.");
	case ESRCH:
		return op_hint(err, op_fail(err, ESRCH, "there is no process %d", pid),
			       "Check the process id; it may have ended.");
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return op_hint(
			err,
			op_fail(err, ENOENT, "cannot %s %s: %s", verb, name, why_absent(cause)),
			"Use TIMER, which works everywhere.");
	case EMFILE:
		return op_hint(err,
			       op_fail_errno(err, "cannot open %s on every thread and CPU", name),
			       "Raise the limit with ulimit -n.");
	default:
		return op_fail_errno(err, "cannot open the event %s", name);
	}
}
