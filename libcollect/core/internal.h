// SPDX-License-Identifier: GPL-2.0-or-later
/* The inside of the collector, which only the files of this folder see. */
#pragma once

#include "libcollect/core/collector.h"
#include "libcollect/core/mapping_cache.h"
#include "libcollect/core/stack_gaps.h"
#include "libcollect/core/task_labels.h"
#include "libcollect/core/waits.h"
#include "libcollect/jit/jit.h"
#include "libcollect/labels/data_labels.h"

struct op_collector {
	struct op_collector_options options;
	struct op_maps maps;
	struct op_window_counts window;

	/* These follow the same changes as `maps`, to give samples their names and labels. */
	struct op_jits jits;
	struct op_runtimes *runtimes;
	struct op_data_labels data_labels;
	struct op_task_labels tasks;

	struct op_waits waits;
	struct op_mapping_cache cache;
	uint64_t labels_expire; /* when the whole cache is next forgotten */
	uint64_t taken_in_round;
	struct op_stack_gaps stack_gaps;
	bool has_late_names; /* a helper has found names since the last clearing */
	bool awaits_exec; /* `from_first_exec` is set, and no exec has come yet */
	uint64_t next_kernel_lookup; /* the earliest time to ask `lookup` about the kernel again */

	/* Room for the sample that is being attributed. */
	struct op_live_stack stack;
	uint64_t unwound[OP_MAX_FRAMES];
};
