// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Describes processes that are already running, by making up exec, map and fork records from /proc.
 */
#pragma once

#include "libcollect/helper/helpers.h"

/**
 * Yield an exec, the executable mappings (the program's first), the others if @sink wants them, and
 * a fork for each thread, all stamped @time. A kernel thread, or a process that is gone or hidden
 * or does not answer, yields nothing. @helpers may be NULL.
 */
int op_proc_scan_process(struct op_helpers *helpers, uint32_t pid, uint64_t time,
			 struct op_change_sink *sink, struct op_error *err);
int op_proc_scan_all(struct op_helpers *helpers, uint64_t time, struct op_change_sink *sink,
		     struct op_error *err);
