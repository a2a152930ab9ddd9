// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the BPF program into the kernel. */
#pragma once

#include "libcollect/source.h"

/**
 * The descriptors in *@ret become the caller's. Fails with EPERM without the privilege, and with
 * ENOSYS if the kernel, the machine or this build cannot run the program.
 */
int op_bpf_load(struct op_error *err, struct op_bpf_program *ret);
