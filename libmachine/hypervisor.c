// SPDX-License-Identifier: GPL-2.0-or-later
#include "libmachine/hypervisor.h"

#include <stdio.h>

#include "libutil/file.h"
#include "libutil/macros.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static void read_signature(char *signature, size_t size)
{
	const unsigned int present = 1U << 31;
	unsigned int words[4];

	if (!__get_cpuid(1, &words[0], &words[1], &words[2], &words[3]) || !(words[2] & present))
		return;
	__cpuid(0x40000000, words[0], words[1], words[2], words[3]);
	snprintf(signature, size, "%.12s", words[1] ? (const char *)&words[1] : "unknown");
}
#else
/* Without CPUID, only the firmware's description of the machine names the hypervisor. */
static void read_signature(char *signature, size_t size)
{
	char line[64];

	if (op_read_first_line("/sys/hypervisor/type", signature, size) && *signature)
		return;
	op_read_first_line("/proc/device-tree/compatible", line, sizeof(line));
	if (!strcmp(line, "linux,dummy-virt"))
		snprintf(signature, size, "QEMU or KVM");
	op_read_first_line("/sys/class/dmi/id/product_name", line, sizeof(line));
	if (strstr(line, "Virtual") || strstr(line, "VMware") || strstr(line, "Compute Engine"))
		snprintf(signature, size, "%.30s", line);
}
#endif

struct op_short_text op_hypervisor(void)
{
	static const char *const names[][2] = {
		{ "KVMKVMKVM", "KVM" },		  { "TCGTCGTCGTCG", "QEMU" },
		{ "VMwareVMware", "VMware" },	  { "Microsoft Hv", "Hyper-V" },
		{ "XenVMMXenVMM", "Xen" },	  { "xen", "Xen" },
		{ "VBoxVBoxVBox", "VirtualBox" }, { "bhyve bhyve ", "bhyve" },
	};
	struct op_short_text result = { "" };

	read_signature(result.text, sizeof(result.text));
	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		if (!strcmp(result.text, names[i][0]))
			snprintf(result.text, sizeof(result.text), "%s", names[i][1]);
	}
	return result;
}
