// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes --json, and declares the parts that the plain report, --data and comparisons share. Users'
 * programs read this output: keys may be added, but those that exist keep their meaning.
 */
#pragma once

#include "opreport/common/report.h"

void print_json(struct report *report);
void print_comparison_json(struct report *report);

/** Start `report->json`, which is returned, and open the outermost object with its `schema`. */
struct op_json *json_begin_report(struct report *report);
void json_end_report(struct report *report);

/** Add the build id in @id, or null if the image is identified in another way. */
void json_add_build_id(struct op_json *json, const char *key, const struct op_id *id);

/** Add the members `events`, `accounting`, `span` and `machine`. */
void json_add_profile(struct op_json *json, const struct op_profile *profile);

/** Add `symbol`, `address` and the other members that identify the function of @row. */
void json_add_function(struct report *report, const struct op_row *row);

/** Add the members `samples`, `weight` and `percent`, and with --time `time_ns`. */
void json_add_tally(struct report *report, struct op_tally tally, const struct op_class *class);

/** Open a row's object, with its event, class, application and image. */
void json_begin_row(struct report *report, const struct op_class *class,
		    const struct op_image_ref *app, const struct op_image_ref *object);

/** Find the cell of one class in the list that starts at @cell. Returns NULL if there is none. */
const struct op_cell *find_cell(const struct op_cell *cell, size_t class_index);

/** Add the member `functions`, with the rows of @functions that have samples in one class. */
void json_add_nested_functions(struct report *report, const struct op_table *functions,
			       size_t class_index);

/* Each adds the rows of its option to the open array. Without that option there are none. */
void json_add_data_rows(struct report *report);
void json_add_owner_rows(struct report *report);
void json_add_timeline_rows(struct report *report);
void json_add_wait_rows(struct report *report);
