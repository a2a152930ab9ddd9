// SPDX-License-Identifier: GPL-2.0-or-later
/* What this process may ask of perf_event, and what to tell a user who is refused. */
#pragma once

#include <stdbool.h>

#include "libutil/error.h"

/** What an event looks at. Each needs more privilege than the one before. */
enum op_reach {
	OP_REACH_OWN, /* the user's own processes, in user space */
	OP_REACH_KERNEL, /* the kernel's work for those too */
	OP_REACH_SYSTEM, /* all that runs on a CPU */
	OP_REACH_STRANGER, /* a process of another user's, or one with privileges */
};

struct op_privileges {
	long paranoid; /* kernel.perf_event_paranoid */
	/*
	 * Debian's and Ubuntu's kernels have a level above 2, at which only CAP_SYS_ADMIN opens any
	 * event. Other kernels treat such a level as 2.
	 */
	bool needs_sys_admin;
	bool kernel_has_perfmon; /* CAP_PERFMON came with Linux 5.8 */
	bool in_user_namespace; /* perf_event ignores the capabilities that are held there */
	bool is_root, has_perfmon, has_sys_admin; /* all false in a user namespace */
};

/** This process's privileges. */
struct op_privileges op_privileges_read(void);

/** Do the paranoid level and the capabilities allow @reach? A security module may still refuse. */
bool op_privileges_allow(const struct op_privileges *held, enum op_reach reach);

struct op_advice {
	char text[256];
};

/** Say in whole sentences how someone who has only @held can get @reach. */
struct op_advice op_privileges_advise(const struct op_privileges *held, enum op_reach reach);

/** op_privileges_advise() for this process. */
struct op_advice op_advice_for(enum op_reach reach);

/**
 * For each capability that this process lacks, post a notice of what the profile will miss. It
 * takes more to name all the code that is sampled than to sample it.
 */
void op_notify_missing_privileges(const struct op_notices *notices);
