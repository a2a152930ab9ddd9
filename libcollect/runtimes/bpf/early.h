// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The BPF program is usually attached when an interpreter is first seen. That is too late for a
 * task that has inherited its events already, and costs a short script much of its time.
 */
#pragma once

#include "libcollect/runtimes/expected.h"
#include "libcollect/source.h"

/**
 * Load the program now if the recording is such a case. Call it before the events are opened, so
 * that no task can inherit them without it. Otherwise, or on a failure, the result is
 * OP_NO_BPF_PROGRAM: the failure is met again, and reported, if an interpreter does turn up.
 */
struct op_bpf_program op_bpf_load_early(const struct op_recorder_options *options,
					const struct op_expected_runtimes *expected);
