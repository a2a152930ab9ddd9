// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of ocount: what the command line asks for, and the function that does it. */
#pragma once

#include "libcount/counting.h"

struct request {
	enum op_measure_kind kind;
	const char *text; /* NULL: the default event */
};

struct count_job {
	enum op_counting_scope scope;
	op_ids ids;
	const char *const *command;
	OP_ARRAY(struct request) requests;
	bool separate_cpu, separate_thread, brief, verbose;
	/* 0 means no intervals, and no limit on their number */
	uint64_t interval_ms, interval_count;
	const char *output_path;
};

/** Count and print. Returns the exit status, or a negative errno. */
int run_job(struct count_job *job, struct op_error *err);
