// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes the call tree as the JSON that opexport/page/tree.js reads. Besides functions, the tree
 * has entries that group them: applications, the images of samples without a stack, and one entry
 * for the stacks that were cut short.
 */
#pragma once

#include "libutil/json.h"
#include "opexport/job/export.h"

/** Set `job` and `json`. The other fields start as zero. */
struct html_tree {
	struct export_job *job;
	struct op_json *json;
	struct op_dict entries; /* in the order of the page's list of functions */
	OP_ARRAY(uint32_t) numbers; /* the page's node number for each node of the call tree */
	uint32_t node_count; /* of the current event */
};

/* These write members of a JSON object, and return false when memory runs out. */
bool html_tree_put_nodes(struct html_tree *tree, const struct op_profile_event *event);
/** Call this once, after html_tree_put_nodes() has been called for every event. */
bool html_tree_put_functions(struct html_tree *tree);

void html_tree_deinit(struct html_tree *tree);
