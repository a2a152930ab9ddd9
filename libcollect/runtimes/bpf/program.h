// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Has the BPF program copy a runtime's frames at the instant of each sample, while the functions
 * are sure to exist. They arrive in the sample's `copied`, which record.h reads.
 *
 * To add a walker: give it a number in layout.h and a case in run_walker() of sample.bpf.c, write
 * it with walk.bpf.h in its runtime's folder, and list its files in BPF_FILES of local.mk.
 */
#pragma once

#include "libcollect/maps/processes.h"
#include "libcollect/runtimes/bpf/layout.h"
#include "libcollect/source.h"

/**
 * Load the program and attach it to @source's events, unless that is done. Fails as a struct
 * op_runtime may: with EPERM, or with ENOSYS.
 */
int op_bpf_attach(struct op_source *source, struct op_error *err);

/**
 * From now on, use @walk for every task that runs the same executable as @process. This attaches
 * the program if need be. Another build may be in any of those tasks, so check each record's
 * `walker` and `version`.
 */
int op_bpf_walk_executable(struct op_source *source, const struct op_process *process,
			   const struct op_bpf_walk *walk, struct op_error *err);

/** The same, for a loaded @program and the status of a file. Returns -1 with errno set. */
int op_bpf_set_walk(const struct op_bpf_program *program, const struct stat *executable,
		    const struct op_bpf_walk *walk);
