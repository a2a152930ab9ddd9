// SPDX-License-Identifier: GPL-2.0-or-later
/* The name of each thread, followed through forks, execs and renamings. */
#pragma once

#include "libcollect/maps/processes.h"

/** A zeroed one is empty. */
struct op_thread_names {
	bool reads_proc; /* the threads run on this machine now, so /proc can name unknown ones */
	struct op_intmap by_tid;
	uint64_t next_reap;
	size_t len_after_reap;
	struct op_allowance *allowance; /* or NULL */
};

void op_thread_names_deinit(struct op_thread_names *names);

/** Take note of any change. A thread that there is no memory for has no name. */
void op_thread_names_follow(struct op_thread_names *names, const struct op_change *change);

/** Who @sample was taken in. Its pid must be a real one. */
struct op_task_names op_thread_names_find(struct op_thread_names *names,
					  const struct op_sample *sample);

/** Now and then, forget the threads that @processes has not had for a while at @time. */
void op_thread_names_reap(struct op_thread_names *names, const struct op_processes *processes,
			  uint64_t time);
