// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts measures (see measure.h) over a command, some tasks or some CPUs. This is ocount's core.
 */
#pragma once

#include <sys/resource.h>

#include "libcount/meter.h"
#include "libutil/cleanup.h"

enum op_counting_scope {
	OP_COUNT_COMMAND, /* a child, from its next exec, and all that it starts */
	OP_COUNT_PROCESSES, /* the given processes, and all that they start */
	OP_COUNT_THREADS, /* only the given threads */
	OP_COUNT_CPUS, /* the given CPUs; only events can be counted this way */
};

/** Everything that these options point to must outlive the op_counting. */
struct op_counting_options {
	enum op_counting_scope scope;
	const op_ids *ids; /* the pids, tids or CPUs of the scope, without repeats */
	const struct op_measure *measures;
	size_t measure_count;
	bool separate_cpu, separate_thread;
};

struct op_count_row {
	pid_t tid; /* -1 unless threads are separate */
	int cpu; /* -1 unless CPUs are separate */
	size_t measure;
	struct op_reading reading; /* its count is scaled already */
};

typedef OP_ARRAY(struct op_count_row) op_count_rows;

struct op_counting;

/**
 * Start counting. To count probes, or a command's threads separately, this process becomes the
 * tasks' ptrace tracer until it exits.
 */
int op_counting_start(const struct op_counting_options *options, struct op_error *err,
		      struct op_counting **ret);
void op_counting_destroy(struct op_counting *counting);
OP_DEFINE_CLEANUP(struct op_counting, op_counting_destroy)

/** What wait4() gave for the command. The usage includes the descendants that it waited for. */
struct op_command_end {
	int wait_status;
	struct rusage usage;
};

enum op_served { OP_SERVED_NOTHING, OP_SERVED_A_TASK, OP_SERVED_COMMANDS_END };

/**
 * Handle one stop or exit of a traced task or a child. After a SIGCHLD, call this until nothing is
 * left. Returns an op_served or a negative errno, and sets *@end when the command ends.
 */
int op_counting_serve(struct op_counting *counting, struct op_error *err,
		      struct op_command_end *end);

/** Have all the processes or threads that were named ended? */
bool op_counting_tasks_ended(const struct op_counting *counting);

/** Fill the empty @rows with the counts since the last call, by thread, CPU and measure. */
int op_counting_collect(struct op_counting *counting, struct op_error *err, op_count_rows *rows);

/** After counting, warn of the counts of calls or accesses that may be too low. */
void op_counting_warn_if_low(const struct op_counting *counting, const struct op_notices *notices);

/** Close the counters. Traced tasks still need op_counting_serve(). */
void op_counting_stop(struct op_counting *counting);
