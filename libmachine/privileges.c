// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/privileges.h"

#include <linux/capability.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef CAP_CHECKPOINT_RESTORE
#define CAP_CHECKPOINT_RESTORE 40
#endif

#define BIT(capability) (UINT64_C(1) << (capability))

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
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (syscall(SYS_capget, &header, sets) < 0)
		return;
	const uint64_t effective = (uint64_t)sets[1].effective << 32 | sets[0].effective;

	for (size_t i = 0; i < OP_COUNT_OF(companions); i++)
		if (!(effective & companions[i].any_of))
			op_notify(notices, NULL, "without %s, %s", companions[i].name,
				  companions[i].loss);
}
