// SPDX-License-Identifier: GPL-2.0-or-later
/* One call of ocount: what the command line asks for, and the function that does it. */
#pragma once

#include "libcount/counting.h"

struct request {
	enum op_measure_kind kind;
	const char *text; /* NULL: the default event */
	bool optional; /* it is left out if this machine or this user cannot count it */
};

struct count_job {
	enum op_counting_scope scope;
	op_ids ids;
	const char *const *command;
	OP_ARRAY(struct request) requests;
	bool separate_cpu, separate_thread, summary, brief, verbose;
	uint64_t repeat; /* the N of --repeat, or 0 */
	/* 0 means no intervals, and no limit on their number */
	uint64_t interval_ms, interval_count;
	const char *output_path;
};

/** Count and print. Returns the exit status, or a negative errno. */
int run_job(struct count_job *job, struct op_error *err);
