// SPDX-License-Identifier: GPL-2.0-or-later
/* Counting measures over a command, some tasks or some CPUs. */
#pragma once

#include "libcount/meter.h"
#include "libutil/cleanup.h"

enum op_counting_scope {
	OP_COUNT_COMMAND, /* a child, from its next exec, and all that it starts */
	OP_COUNT_PROCESSES, /* and all that they start */
	OP_COUNT_THREADS, /* and no others */
	OP_COUNT_CPUS, /* events only */
};

/** What the pointers lead to must outlive the counting. */
struct op_counting_options {
	enum op_counting_scope scope;
	const op_ids *ids; /* of what the scope names, each once */
	const struct op_measure *measures;
	size_t measure_count;
	bool separate_cpu, separate_thread;
};

struct op_count_row {
	pid_t tid; /* -1 unless threads are separate */
	int cpu; /* likewise */
	size_t measure;
	struct op_reading reading; /* its count is scaled already */
};

typedef OP_ARRAY(struct op_count_row) op_count_rows;

struct op_counting;

/** Probes, and a command's separate threads, make this process the tasks' tracer until it ends. */
int op_counting_start(const struct op_counting_options *options, struct op_error *err,
		      struct op_counting **ret);
void op_counting_destroy(struct op_counting *counting);
OP_DEFINE_CLEANUP(struct op_counting, op_counting_destroy)

enum op_served { OP_SERVED_NOTHING, OP_SERVED_A_TASK, OP_SERVED_COMMANDS_END };

/**
 * Serve one traced task or child. After a SIGCHLD, call it until there is nothing. Returns an
 * op_served, with *@wait_status for the command's end, or a negative errno.
 */
int op_counting_serve(struct op_counting *counting, struct op_error *err, int *wait_status);

/** Have all the processes or threads that were named ended? */
bool op_counting_tasks_ended(const struct op_counting *counting);

/** Fill the empty @rows with the counts since the last call, by thread, CPU and measure. */
int op_counting_collect(struct op_counting *counting, struct op_error *err, op_count_rows *rows);

/** At the end, say which counts of calls or uses may be short. */
void op_counting_review(const struct op_counting *counting, const struct op_notices *notices);

/** Close the counters. Traced tasks still need op_counting_serve(). */
void op_counting_stop(struct op_counting *counting);
