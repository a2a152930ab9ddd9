// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The two sides of `{ old } { new }` in an export. Images and functions are paired as in opreport's
 * comparisons. The functions that take a job also accept one that has no old side.
 */
#pragma once

#include "opexport/job/export.h"

/** Load both profiles, and check that they compare. The caller owns them, even on failure. */
int export_load_sides(struct op_report_options *options, struct op_error *err,
		      struct op_profile **old, struct op_profile **new);

/** Fill `job->pairing`, once both sides have their trees. */
int export_pair_images(struct export_job *job, struct op_error *err);

/** The old side's event that goes with the new side's @event, or NULL. */
const struct op_profile_event *export_old_event(const struct export_job *job,
						const struct op_profile_event *event);

/** The reference that stands for @image_ref on both sides. */
const struct op_image_ref *export_shared_image(const struct export_job *job,
					       const struct op_image_ref *image_ref);

/**
 * The label that @function has on both sides, interned in @strings. Returns NULL when memory runs
 * out.
 */
const char *export_shared_label(const struct export_job *job,
				const struct op_call_function *function, struct op_dict *strings);

/** Likewise for @owner. A process has another pid in each run, so it is paired by name alone. */
const char *export_shared_owner(const struct export_job *job, const struct op_owner *owner);
