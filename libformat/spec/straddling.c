// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding the windows that since: cuts through. spec.h declares the function. */
#include "libformat/spec/filter.h"
#include "libutil/cleanup.h"

struct search {
	struct op_sink sink;
	struct op_extent *extent;
};

static int note_window(struct op_sink *sink, const struct op_window *window,
		       OP_UNUSED struct op_error *err)
{
	op_extent_add(OP_CONTAINER_OF(sink, struct search, sink)->extent, window);
	return 0;
}

int op_spec_find_straddling(const struct op_spec *spec, struct op_input *const *inputs,
			    size_t count, struct op_error *err, struct op_extent *ret)
{
	const struct op_span moment = { spec->span.since, spec->span.since, .touching = true };
	struct search search = { { .window = note_window }, ret };
	OP_AUTO(op_filter_deinit) struct op_filter filter = { 0 };

	*ret = (struct op_extent){ .span = spec->span };
	if (spec->span.since == INT64_MIN)
		return 0;
	op_filter_init(&filter, &(struct op_filter_options){ .spec = spec }, &search.sink);
	return op_select(inputs, count, moment, &filter.sink, err);
}
