// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/privileges.h"

#include <linux/capability.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "libmachine/perf_open.h"
#include "libutil/cleanup.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38
#endif
#ifndef CAP_CHECKPOINT_RESTORE
#define CAP_CHECKPOINT_RESTORE 40
#endif

#define BIT(capability) (UINT64_C(1) << (capability))
#define FIRST_USER_NAMESPACE 0xeffffffdU

/* The highest kernel.perf_event_paranoid that allows each reach to a user without privileges. */
static const int highest_level[] = {
	[OP_REACH_OWN] = 2, [OP_REACH_KERNEL] = 1, [OP_REACH_SYSTEM] = 0
};

static uint64_t effective_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	syscall(SYS_capget, &header, sets);
	return (uint64_t)sets[1].effective << 32 | sets[0].effective;
}

static bool refuses_every_event(void)
{
	const struct op_event_spec dummy = { .type = PERF_TYPE_SOFTWARE,
					     .config = PERF_COUNT_SW_DUMMY,
					     .user = true };
	struct perf_event_attr attr = op_perf_attr(&dummy);
	OP_AUTO_CLOSE int fd = op_perf_open(&attr, 0, -1);

	return fd < 0 && errno == EACCES;
}

struct op_privileges op_privileges_read(void)
{
	const uint64_t effective = effective_capabilities();
	struct stat namespace;
	struct op_privileges held = {
		.paranoid = op_kernel_setting("perf_event_paranoid", 2),
		.kernel_has_perfmon = op_kernel_setting("cap_last_cap", CAP_PERFMON) >= CAP_PERFMON,
		.in_user_namespace = stat("/proc/self/ns/user", &namespace) == 0 &&
				     namespace.st_ino != FIRST_USER_NAMESPACE,
	};

	held.needs_sys_admin = held.paranoid > highest_level[OP_REACH_OWN] && refuses_every_event();
	if (!held.in_user_namespace) {
		held.is_root = geteuid() == 0;
		held.has_perfmon = effective & BIT(CAP_PERFMON);
		held.has_sys_admin = effective & BIT(CAP_SYS_ADMIN);
	}
	return held;
}

bool op_privileges_allow(const struct op_privileges *held, enum op_reach reach)
{
	if (held->has_sys_admin || held->needs_sys_admin)
		return held->has_sys_admin;
	return held->has_perfmon || reach == OP_REACH_OWN ||
	       (reach != OP_REACH_STRANGER && held->paranoid <= highest_level[reach]);
}

struct op_advice op_privileges_advise(const struct op_privileges *held, enum op_reach reach)
{
	const char *capability = held->needs_sys_admin || !held->kernel_has_perfmon ?
					 "CAP_SYS_ADMIN" :
					 "CAP_PERFMON";
	const char *who = held->is_root ? "with" : "as root or with";
	const char *where = held->in_user_namespace ? " outside this user namespace" : "";
	const char *sudo = held->is_root ? "" : "sudo ";
	struct op_advice advice;

	/* Level 2 is the usual one elsewhere, so it is offered first wherever it would do. */
	if (reach == OP_REACH_OWN || held->has_perfmon)
		snprintf(
			advice.text, sizeof(advice.text),
			"Run \"%ssysctl kernel.perf_event_paranoid=2\"%s; a file in /etc/sysctl.d makes that last. Or run this %s %s%s.",
			sudo, where, who, capability, *where ? " there" : "");
	else if (reach == OP_REACH_STRANGER)
		snprintf(advice.text, sizeof(advice.text), "Run this %s %s%s.", who, capability,
			 where);
	else
		snprintf(
			advice.text, sizeof(advice.text),
			"Run this %s %s%s, or allow it to every user with \"%ssysctl kernel.perf_event_paranoid=%d\".",
			who, capability, where, sudo, highest_level[reach]);
	return advice;
}

struct op_advice op_advice_for(enum op_reach reach)
{
	const struct op_privileges held = op_privileges_read();

	return op_privileges_advise(&held, reach);
}

/* CAP_SYSLOG is not listed, since only reading kallsyms shows whether it is needed. */
static const struct {
	uint64_t any_of;
	const char *name, *loss;
} companions[] = {
	{ BIT(CAP_SYS_PTRACE), "CAP_SYS_PTRACE",
	  "other users' processes cannot be looked into: those already running may be dropped as no_mapping, and code in containers has no names" },
	{ BIT(CAP_DAC_READ_SEARCH) | BIT(CAP_DAC_OVERRIDE), "CAP_DAC_READ_SEARCH",
	  "programs and JIT maps that this user cannot read give no names" },
	{ BIT(CAP_CHECKPOINT_RESTORE) | BIT(CAP_SYS_ADMIN), "CAP_CHECKPOINT_RESTORE",
	  "libraries that were deleted or replaced while in use give no names" },
	{ BIT(CAP_SYS_ADMIN), "CAP_SYS_ADMIN",
	  "BPF programs that are already loaded may have no names, and the driver cannot be used" },
};

void op_notify_missing_privileges(const struct op_notices *notices)
{
	const uint64_t effective = effective_capabilities();

	for (size_t i = 0; i < OP_COUNT_OF(companions); i++)
		if (!(effective & companions[i].any_of))
			op_notify(notices, NULL, "without %s, %s", companions[i].name,
				  companions[i].loss);
}
