// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Bounds the names that become labels, since each name has series of its own for as long as its
 * windows are kept. Names are counted in groups, such as the threads of one program. A group's
 * first `free_names` are admitted at once. After those, a name must be sampled twice in one window,
 * and that price doubles each time the group grows by an eighth of `free_names`. So a flood of
 * brief names takes few places, and a busy name still gets one. A name keeps its place until it
 * has had no sample for an hour.
 */
#pragma once

#include "libutil/dict.h"

/** The label of the samples whose name is not admitted, or not yet. */
#define OP_OTHER_NAMES "[other]"

/** Set `free_names` to a multiple of 8, and zero the rest. */
struct op_name_quota {
	uint32_t free_names;
	struct op_dict admitted, candidates; /* by group and name */
	struct op_dict group_sizes;
	size_t size; /* the sum of those */
	uint64_t latest; /* the time of the latest sample */
};

struct op_name_request {
	uint64_t group;
	const char *name;
	uint64_t time;
	bool is_exempt; /* the name takes no place, since its group can have only a few like it */
};

void op_name_quota_deinit(struct op_name_quota *quota);

/**
 * Return the label for a sample: its name, or OP_OTHER_NAMES, or NULL when memory runs out. Equal
 * labels of a group are one pointer, which is valid until the window ends. *@is_refused is set if
 * the name was not admitted, and is otherwise left as it is; the name's next sample must ask again.
 */
const char *op_name_quota_label(struct op_name_quota *quota, struct op_name_request request,
				bool *is_refused);

/** Forget the candidates, and the names that have lost their places. */
void op_name_quota_end_window(struct op_name_quota *quota);
