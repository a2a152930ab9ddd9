// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A series' optional labels, such as its cgroup, as one small number. Each set is a smaller set
 * and one more label, so adding a label to a sample costs one lookup and reads no string.
 */
#pragma once

#include "libformat/records.h"
#include "libutil/dict.h"

/** The number of the empty set, and the most labels that a set can have. */
enum { OP_NO_EXTRA_LABELS = 0, OP_MAX_EXTRA_LABELS = 8 };

/** A zeroed one is empty. */
struct op_extra_labels {
	struct op_dict sets;
};

void op_extra_labels_deinit(struct op_extra_labels *extra);

/**
 * Add @label to *@set. Its strings are told apart by address, so equal ones must be one pointer,
 * and they must outlive the sets. False if the value is NULL, or there is no room.
 */
bool op_extra_labels_add(struct op_extra_labels *extra, struct op_label label, uint32_t *set);

/** Write the labels of @set, and return how many there are. */
size_t op_extra_labels_list(const struct op_extra_labels *extra, uint32_t set,
			    struct op_label labels[OP_MAX_EXTRA_LABELS]);
