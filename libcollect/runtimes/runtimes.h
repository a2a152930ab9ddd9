// SPDX-License-Identifier: GPL-2.0-or-later
/* The collector's side of runtime.h: which processes have a runtime, and the calls to it. */
#pragma once

#include "libcollect/maps/maps.h"
#include "libcollect/runtimes/mixed_stack.h"

struct op_runtimes_options {
	const struct op_runtime *const *known; /* ends with NULL */
	unsigned int wanted; /* a bit for each op_runtime_id */
	bool awaits_samples; /* do nothing about a process until it is sampled */
	struct op_source *source;
	const struct op_notices *notices;
};

struct op_runtimes;

/** Release @maps, whose processes refer to the result, just before that. NULL without memory. */
struct op_runtimes *op_runtimes_create(const struct op_runtimes_options *options,
				       uint32_t stack_depth, struct op_maps *maps,
				       struct op_helpers *helpers);
void op_runtimes_destroy(struct op_runtimes *runtimes);

void op_runtimes_limit_memory(struct op_runtimes *runtimes, struct op_allowance *allowance);
void op_runtimes_shed(struct op_runtimes *runtimes, enum op_memory_use use);
struct op_frame_names *op_runtimes_names(struct op_runtimes *runtimes);

/** Call it after a map or a fork has been applied. */
void op_runtimes_follow(struct op_runtimes *runtimes, const struct op_change *change,
			struct op_mapped_image mapped);

/** Call it after the maps have taken the identities that helpers found late. */
void op_runtimes_take_answers(struct op_runtimes *runtimes);

void op_runtimes_begin_round(struct op_runtimes *runtimes, uint64_t now);

/** How many samples so far could be named only because their process still lived. */
uint64_t op_runtimes_urgent_samples(const struct op_runtimes *runtimes);

/** Might the samples of @process get a runtime's frames? */
static inline bool op_may_have_runtime(const struct op_process *process)
{
	return process && (process->runtime || process->may_have_runtime);
}

/** Begin the stack of @sample. NULL if its process has no runtime that can be read. */
struct op_mixed_stack *op_runtimes_begin_stack(struct op_runtimes *runtimes,
					       const struct op_sample *sample);
/** Have the runtime finish, after op_mixed_stack_end_walk(), and put its frames into @stack. */
void op_runtimes_finish_stack(struct op_runtimes *runtimes, struct op_live_stack *stack);

/**
 * Call it for a sample that got no stack from op_runtimes_begin_stack(). If the runtime of @process
 * cannot be read, the sample is added to its entry in @counts. The user is told too, unless the
 * process names its own code, as @has_jit_names says.
 */
void op_runtimes_count_left_native(const struct op_process *process, bool has_jit_names,
				   struct op_left_native *counts);
