// SPDX-License-Identifier: GPL-2.0-or-later
/* A sink that passes on only the samples that a report with the same specification would show. */
#pragma once

#include "libformat/spec/spec.h"
#include "libutil/dict.h"

struct op_filter_options {
	const struct op_spec *spec; /* the filter ignores its span, which op_select() applies */
	bool exclude_dependent;
};

/**
 * The filter changes only blocks. Windows keep their counters, so a reader can tell how many
 * samples were left out. A stack is kept or dropped according to its innermost frame.
 */
struct op_filter {
	struct op_sink sink;
	struct op_sink *target;
	struct op_filter_options options;
	struct op_dict runs, image_kinds;
	bool removed_any; /* set once the filter has left out an entry of a block */
};

void op_filter_init(struct op_filter *filter, const struct op_filter_options *options,
		    struct op_sink *target);
void op_filter_deinit(struct op_filter *filter);
