// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The inputs are selected twice. The first pass forwards the runs and windows, and notes which
 * images and names the blocks use. Those are written next, and the second pass forwards the blocks.
 */
#include "libformat/spec/extract.h"

#include "libformat/catalog.h"
#include "libformat/select/units.h"
#include "libformat/window_index.h"
#include "libutil/cleanup.h"

struct extractor {
	struct op_sink sink; /* the callbacks of the current pass */
	struct op_extraction *extraction;
	struct op_sink *out;
	struct op_catalog catalog;
	struct op_dict runs;
	struct op_dict
		/*
		 * Maps the range of each window and block to whether a window with that range has
		 * been forwarded.
		 */
		ranges;
	size_t missing_windows;
	uint64_t stored, expired; /* the sums of those counters over the selected windows */
	bool filtered; /* the filter has left out some samples */
};

static struct extractor *extractor_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct extractor, sink);
}

static void extractor_deinit(struct extractor *x)
{
	op_catalog_deinit(&x->catalog);
	op_dict_deinit(&x->runs);
	op_dict_deinit(&x->ranges);
}

static int select_into_sink(struct extractor *x, struct op_error *err)
{
	const struct op_extraction *wanted = x->extraction;
	OP_AUTO(op_filter_deinit) struct op_filter filter = { 0 };

	if (!wanted->filter)
		return op_select(wanted->inputs, wanted->input_count, OP_ALL_TIME, &x->sink, err);

	struct op_span span = wanted->filter->spec->span;

	span.touching = true;
	op_filter_init(&filter, wanted->filter, &x->sink);
	OP_TRY(op_select(wanted->inputs, wanted->input_count, span, &filter.sink, err));
	x->filtered |= filter.removed_any;
	return 0;
}

static int pass_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct extractor *x = extractor_of(sink);
	bool added;

	if (!op_dict_add(&x->runs, &run->id, sizeof(run->id), &added))
		return op_fail_memory(err);
	return added ? op_sink_put(x->out, run, run, err) : 0;
}

static int pass_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct extractor *x = extractor_of(sink);
	bool *passed = op_dict_add(&x->ranges, &window->range, sizeof(window->range), NULL);

	if (!passed)
		return op_fail_memory(err);
	*passed = true;
	x->extraction->windows++;
	op_increase(&x->stored, op_window_count(window, OP_COUNTER_STORED));
	op_increase(&x->expired, op_window_count(window, OP_COUNTER_EXPIRED));
	return op_sink_put(x->out, window, window, err);
}

static int pass_missing_window(struct op_sink *sink, const struct op_window *window,
			       struct op_error *err)
{
	struct extractor *x = extractor_of(sink);
	bool *passed = op_dict_find(&x->ranges, &window->range, sizeof(window->range));

	if (!passed || *passed)
		return 0;
	*passed = true;
	x->missing_windows--;
	return op_sink_put(x->out, window, window, err);
}

static int pass_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	return op_sink_put(extractor_of(sink)->out, block, block, err);
}

static int survey_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	return op_catalog_add_image(&extractor_of(sink)->catalog, image, err);
}

static int survey_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_catalog_add_names(&extractor_of(sink)->catalog, names, false, err);
}

static int survey_known_names(struct op_sink *sink, const struct op_names *names,
			      struct op_error *err)
{
	return op_catalog_add_names(&extractor_of(sink)->catalog, names, true, err);
}

static int survey_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct extractor *x = extractor_of(sink);
	uint64_t *samples = &x->extraction->samples;
	bool added;

	if (!op_dict_add(&x->ranges, &block->range, sizeof(block->range), &added))
		return op_fail_memory(err);
	x->missing_windows += added;
	if (block->kind == OP_BLOCK_FLAT || block->kind == OP_BLOCK_STACKS) {
		for (size_t i = 0; i < block->series_count; i++)
			*samples = op_add_saturating(*samples, op_series_total(&block->series[i]));
	}
	return op_catalog_add_block(&x->catalog, block, err);
}

/* A shortfall that nothing explains is no cut, so that reports on the copy still warn of it. */
static bool is_cut(const struct extractor *x)
{
	const struct op_extraction *extraction = x->extraction;
	bool explained = x->filtered;

	for (size_t i = 0; i < extraction->input_count; i++) {
		const struct op_input_status *status = op_input_status(extraction->inputs[i]);

		explained |= status->may_be_cut || status->damaged;
	}
	return explained && op_add_saturating(extraction->samples, x->expired) < x->stored;
}

int op_extract(struct op_extraction *extraction, struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(extractor_deinit)
	struct extractor x = { .sink.names = survey_known_names,
			       .extraction = extraction,
			       .out = sink,
			       .ranges.value_size = sizeof(bool) };
	struct op_input *known = extraction->known_names;

	op_catalog_init(&x.catalog);
	x.catalog.only_used = extraction->filter;
	x.catalog.omit_file_names = extraction->omit_file_names;
	extraction->samples = extraction->windows = 0;
	if (known)
		OP_TRY(known->read_data(known, &x.sink, err));

	x.sink = (struct op_sink){ .run = pass_run,
				   .window = pass_window,
				   .image = survey_image,
				   .names = survey_names,
				   .block = survey_block };
	OP_TRY(select_into_sink(&x, err));
	extraction->cut = is_cut(&x);

	x.sink = (struct op_sink){ .window = pass_missing_window };
	for (size_t i = 0; x.missing_windows && i < extraction->input_count; i++)
		OP_TRY(extraction->inputs[i]->read_index(extraction->inputs[i], &x.sink, err));
	OP_TRY(op_catalog_yield(&x.catalog, sink, err));

	x.sink = (struct op_sink){ .block = pass_block };
	return sink->block ? select_into_sink(&x, err) : 0;
}
