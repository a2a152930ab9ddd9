// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the data address of a sample into two labels, so that no address is ever stored. */
#pragma once

#include "libcollect/labels/extra_labels.h"
#include "libcollect/maps/processes.h"

/** Zeroed, it is empty. */
struct op_data_labels {
	struct op_dict images; /* by identity: the segments and the variables */
	struct op_dict strings; /* the values of the labels */
};

void op_data_labels_deinit(struct op_data_labels *labels);

/**
 * A image_path that stands for the name of what @change maps as data: a file, which is never
 * opened, or one of the kernel's own names. *@ret is NULL for plain anonymous memory, and is not
 * held.
 */
int op_data_resolve(struct op_images *images, const struct op_change *change, struct op_error *err,
		    struct op_image_path **ret);

/** Follow a mapping of code or of data. @process may be NULL. False when memory runs out. */
bool op_data_labels_follow(struct op_data_labels *labels, struct op_images *images,
			   struct op_process *process, const struct op_change *change,
			   struct op_mapped_image mapped);

/** Is anything known to lie at the sample's data address? @process may be NULL. */
bool op_data_is_known(const struct op_process *process, const struct op_sample *sample);

/** Add the mapping, and the variable if there is one, to *@set. False when memory runs out. */
bool op_data_labels_add(struct op_data_labels *labels, const struct op_process *process,
			const struct op_sample *sample, struct op_extra_labels *extra,
			uint32_t *set);
