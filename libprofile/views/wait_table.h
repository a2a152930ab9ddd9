// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where threads waited. The leaf of an OFF_CPU stack is in the kernel, and its nearest callers are
 * in the C library, so a row is named after the first function beyond those.
 */
#pragma once

#include "libprofile/views/call_tree.h"

/** What identifies a row. The struct is hashed as bytes, so it must have no padding. */
struct op_wait_site {
	const struct op_image_ref *app; /* the program that ran */
	/*
	 * The innermost function outside the kernel and the C library, or the innermost of a
	 * language runtime if the stack has one. NULL if the stack ends before either.
	 */
	const struct op_call_function *function;
	/* If `function` has no name, as in a stripped program: its nearest caller that has one. */
	const struct op_call_function *named_caller;
	/* The function by which the thread entered the C library. NULL if it was not in there. */
	const struct op_call_function *call;
	/* The kernel's function that called the scheduler. NULL if the kernel was not sampled. */
	const struct op_call_function *kernel;
};

/** Weights are nanoseconds. */
struct op_waiting {
	struct op_tally blocked, runnable;
};

static inline struct op_tally op_waiting_total(struct op_waiting waiting)
{
	op_tally_add(&waiting.blocked, waiting.runnable);
	return waiting.blocked;
}

struct op_wait_row {
	struct op_wait_site site;
	struct op_waiting waiting;
};

/** A zeroed one is empty. It points into its profile. */
struct op_wait_table {
	const struct op_profile_event *event;
	OP_ARRAY(struct op_wait_row *) rows; /* the longest first */
	struct op_waiting total; /* with the rows that the threshold hides */
	/* The samples that have no stack, and those whose stack ends before the program's code. */
	struct op_tally without_stack, without_function;
	struct op_call_tree tree;
	struct op_dict index;
};

struct op_wait_table_options {
	double threshold; /* keep the rows that have this percentage of all waiting */
	bool reverse;
};

/** The name of the event that samples waiting. */
#define OP_WAITING_EVENT "OFF_CPU"

static inline bool op_event_is_waiting(const struct op_profile_event *event)
{
	return !strcmp(event->about.name, OP_WAITING_EVENT);
}

/** Fail with ENODATA, and say how to record waiting, unless @profile has that event. */
int op_profile_require_waiting(const struct op_profile *profile, struct op_error *err);

/**
 * Fill the zeroed @table from a profile that was @loaded with OP_DETAIL_STACKS, and with its states
 * kept apart.
 */
int op_wait_table_build(const struct op_profile *profile, const struct op_profile_options *loaded,
			struct op_wait_table_options options, struct op_error *err,
			struct op_wait_table *table);
void op_wait_table_deinit(struct op_wait_table *table);
