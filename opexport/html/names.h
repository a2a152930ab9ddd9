// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The page's lists of functions and of source lines, which opexport/page/functions.js reads.
 * Besides code, the first has entries that group it: owners, the images of samples without a stack,
 * and one entry for the stacks that were cut short.
 */
#pragma once

#include "libutil/json.h"
#include "opexport/job/export.h"

struct html_line {
	uint32_t function; /* in the list of functions */
	struct op_source_line source;
	const struct op_profile_image *image;
};

/** Set `job`. The other fields start as zero. */
struct html_names {
	const struct export_job *job;
	struct op_dict entries, labels;
	struct op_dict lines; /* of struct html_line */
	OP_ARRAY(const struct op_image_ref *) programs;
	bool failed; /* memory ran out, and some of the numbers that were returned are wrong */
};

void html_names_deinit(struct html_names *names);

/* These find or add an entry, and return its index. In a comparison, both sides share entries. */
uint32_t html_name_function(struct html_names *names, const struct op_call_function *function);
uint32_t html_name_program(struct html_names *names, const struct op_image_ref *app);
uint32_t html_name_owner(struct html_names *names, const struct op_owner *owner);
uint32_t html_name_image(struct html_names *names, const struct op_image_ref *image_ref);
uint32_t html_name_cut(struct html_names *names);

/** Likewise in the list of lines, for a @step that has a line. */
uint32_t html_name_line(struct html_names *names, const struct op_call_step *step);

/** Write both lists, as a member of the JSON object that is open. */
void html_put_names(const struct html_names *names, struct op_json *json);
