// SPDX-License-Identifier: GPL-2.0-or-later
/* What /proc says of running processes, as the changes that would have led there. */
#pragma once

#include "libcollect/source.h"

/**
 * Yield an exec, the executable mappings (the program's first), the others if @sink wants them, and
 * a fork for each thread, all stamped @time. A kernel thread, or a process that is gone or hidden,
 * yields nothing.
 */
int op_proc_scan_process(uint32_t pid, uint64_t time, struct op_change_sink *sink,
			 struct op_error *err);
int op_proc_scan_all(uint64_t time, struct op_change_sink *sink, struct op_error *err);
