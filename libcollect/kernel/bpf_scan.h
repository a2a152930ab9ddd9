// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists the loaded BPF programs through bpf(), because kallsyms does not give their sizes. */
#pragma once

#include "libcollect/kernel/kernel_scan.h"

/** A number that changes whenever a program comes or goes; 0 if none can be seen. */
uint64_t op_bpf_generation(void);

/** Append each compiled function. Without CAP_SYS_ADMIN there are none. */
int op_bpf_list(struct op_error *err, op_kernel_parts *functions);
