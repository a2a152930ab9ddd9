// SPDX-License-Identifier: GPL-2.0-or-later
/* Every input's windows side by side: which of them stand, and where inputs overlap. */
#pragma once

#include "libformat/select/candidates.h"
#include "libformat/select/conversion.h"
#include "libformat/select/select.h"
#include "libutil/dict.h"

/** One input's copy of a window. The claim's group is its run, and its rank what has expired. */
struct op_slot {
	struct op_claim claim;
	struct op_conversion conversion;
	uint64_t stored; /* how many samples a whole copy has */
	uint64_t held; /* the sum of its counts, if its stretch is contested */
	bool in_span, yielded;
};

/** An outermost window, with every copy of it and every window inside it. */
struct op_stretch {
	size_t begin, end; /* in the timeline's `slots` */
	bool selected; /* it has a chosen window in the span */
	bool queued; /* its inputs are listed for the pass that collects units */
	bool contested; /* its copies are from several conversions */
	const struct op_slot *winner; /* of those, once they are weighed */
	uint64_t yielded; /* samples so far, if it is contested */
};

/** Set `inputs`, and zero the rest. The three arrays are in order of run and flush. */
struct op_window_plan {
	struct op_input *const *inputs;
	struct op_dict runs; /* from a run's id to a bool: has it a selected window? */
	op_claims slots;
	op_claims outermost; /* the first slot of each stretch */
	op_claims chosen;
	struct op_stretch *stretches;
	bool overlap_has_expired, has_contest;
	struct op_arena arena;
};

/** Read the index of @count inputs, and choose their windows. */
int op_window_plan_read(struct op_window_plan *timeline, size_t count, struct op_span span,
			struct op_error *err);
void op_window_plan_deinit(struct op_window_plan *timeline);

/** The index in `chosen` of the window that holds the first flush of @range. */
bool op_window_plan_find(const struct op_window_plan *timeline, const struct op_range *range,
			 size_t *ret);

/** The same, but only if that window is @input's own copy of @range. */
bool op_window_plan_find_copy(const struct op_window_plan *timeline, const struct op_range *range,
			      uint32_t input, size_t *ret);

/** The stretches that @range touches are those from *@begin up to *@end. */
void op_window_plan_touched(const struct op_window_plan *timeline, const struct op_range *range,
			    size_t *begin, size_t *end);

/** Does @range touch any window but @input's own? Only then can its samples come twice. */
bool op_window_plan_is_shared(const struct op_window_plan *timeline, const struct op_range *range,
			      uint32_t input);

static inline bool op_slot_is_selected(const struct op_claim *claim)
{
	return claim->chosen && OP_CONTAINER_OF(claim, const struct op_slot, claim)->in_span;
}
