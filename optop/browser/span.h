// SPDX-License-Identifier: GPL-2.0-or-later
/* The timeline, and the span of it that is shown. A span is made of whole intervals. */
#pragma once

#include "optop/samples/source.h"

#define ALL_INTERVALS SIZE_MAX

struct span_choice {
	intervals timeline;
	size_t first, last; /* the intervals that are selected, if there are any */
	struct op_span selected;

	bool is_live;
	bool follows; /* it is the newest `count` intervals, and moves on with them */
	size_t count;

	bool is_whole; /* of stored samples: it is all of `range` */
	struct op_span range; /* what the timeline covers */
};

/** The newest interval of a live recording, or all of the stored samples. */
struct span_choice span_choice_start(bool is_live);

/** Bring the rest of @choice up to date with its `timeline`. */
void span_choice_update(struct span_choice *choice);

/** Change @choice, if that is what @key does. Returns false for any other key. */
bool span_choice_take_key(struct span_choice *choice, int key);
