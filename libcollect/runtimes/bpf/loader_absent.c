// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/loader.h"

int op_bpf_load(struct op_error *err, struct op_bpf_program *ret)
{
	(void)ret;
	return op_fail(err, ENOSYS, "opsample was built without BPF");
}
