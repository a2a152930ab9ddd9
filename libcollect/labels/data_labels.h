// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a sample's data address into mapping and variable labels, so that no address is stored. */
#pragma once

#include "libcollect/labels/extra_labels.h"
#include "libcollect/maps/processes.h"

/** A zeroed one is empty. */
struct op_data_labels {
	struct op_dict images; /* each image's segments and variables, by its identity */
	struct op_dict strings; /* the values of the labels */
};

void op_data_labels_deinit(struct op_data_labels *labels);

/**
 * Set *@ret to a placeholder image path that only carries the name of the data that @change maps: a
 * file's path (the file is never opened), or a name such as "[heap]". *@ret is not held, and is
 * NULL for plain anonymous memory.
 */
int op_data_resolve(struct op_helpers *helpers, struct op_images *images,
		    const struct op_change *change, struct op_error *err,
		    struct op_image_path **ret);

/** Follow a mapping of code or of data. @process may be NULL. False when memory runs out. */
bool op_data_labels_follow(struct op_data_labels *labels, struct op_images *images,
			   struct op_process *process, const struct op_change *change,
			   struct op_mapped_image mapped);

/** Is anything known to lie at the sample's data address? @process may be NULL. */
bool op_data_is_known(const struct op_process *process, const struct op_sample *sample);

/**
 * Add the mapping to *@set, and the variable if there is one. A timer's sample also gets its
 * direction, or the reason that it has no address. False when memory runs out.
 */
bool op_data_labels_add(struct op_data_labels *labels, const struct op_process *process,
			const struct op_sample *sample, struct op_extra_labels *extra,
			uint32_t *set);
