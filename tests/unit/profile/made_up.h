// SPDX-License-Identifier: GPL-2.0-or-later
/* An input made from a table of samples, each in a window of its own. */
#pragma once

#include "libformat/input.h"
#include "libutil/array.h"

/* A build is one letter, which is its whole build-id. K is the kernel and J anonymous code. */
struct sample {
	const char *app, *path;
	uint64_t key, count;
	uint64_t weight; /* 0 for ten times the count */
	const char *event; /* NULL for TIMER */
	const char *cpu, *tgid, *tid;
	uint64_t caller; /* if not 0, the sample is a stack, called from this key of the program */
	char app_build, build;
	bool cut;
};

struct made_up {
	struct op_input input;
	uint8_t run;
	const char *separate;
	const struct sample *samples;
	size_t count;
	/* Errors in the first window's counters, which may be negative. */
	int64_t extra_stored, extra_taken;
	uint64_t expired, dropped; /* in the first window */
	const struct op_name *names; /* of every image */
	size_t name_count;
	uint64_t code; /* if not 0, the files' identities have a mark with this content */
	uint64_t code_size; /* if not 0, they have a segment of this size */
};

static inline struct op_id build_id(char build)
{
	return op_id_make(OP_ID_BUILD_ID, &build, 1);
}

static inline struct op_id id_in(const struct made_up *data, char build)
{
	const struct op_id id = build_id(build);

	return data->code ? op_id_marked(&id, (struct op_mark){ .content = (uint32_t)data->code }) :
			    id;
}

static inline int made_up_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	static const struct op_event events[] = {
		{ "TIMER", "TIMER", "time", "nanoseconds", 10, 0, true, true },
		{ "PAGE_FAULTS", "PAGE_FAULTS", "faults", "events", 10, 0, true, true },
	};
	const struct made_up *data = OP_CONTAINER_OF(input, struct made_up, input);
	struct op_label labels[] = { { OP_RUN_HOST, "here" },
				     { OP_RUN_SEPARATE, data->separate ?: "kernel" } };
	struct op_run run = { { { data->run } }, { labels, 2 }, events, 2 };

	OP_TRY(op_sink_put(sink, run, &run, err));
	for (size_t i = 0; i < data->count; i++) {
		const char *event = data->samples[i].event ?: "TIMER";
		uint64_t stored = data->samples[i].count +
				  (i ? 0 : (uint64_t)data->extra_stored + data->expired);
		struct op_counter counters[] = {
			{ "", OP_COUNTER_BUSY_NS, 1 },
			{ "", OP_COUNTER_IDLE_NS, 3 },
			{ event, OP_COUNTER_DROPPED_PREFIX "no_mapping", i ? 0 : data->dropped },
			{ event, OP_COUNTER_EXPIRED, i ? 0 : data->expired },
			{ event, OP_COUNTER_STORED, stored },
			{ event, OP_COUNTER_TAKEN,
			  stored + (i ? 0 : data->dropped + (uint64_t)data->extra_taken) },
		};
		struct op_window window = { { run.id, i, i }, (int64_t)i, (int64_t)i + 1, 1000,
					    counters,	      6 };

		OP_TRY(op_sink_put(sink, window, &window, err));
	}
	return 0;
}

static inline int put_image(const struct made_up *data, char build, const char *path,
			    struct op_sink *sink, struct op_error *err)
{
	const struct op_segment segment = { .size = data->code_size };
	struct op_image image = { .id = id_in(data, build),
				  .kind = build == 'K' ? OP_IMAGE_KERNEL :
					  build == 'J' ? OP_IMAGE_ANON :
							 OP_IMAGE_FILE,
				  .name = path,
				  .segments = &segment,
				  .segment_count = data->code_size != 0 };
	struct op_names names = { image.id, data->names, data->name_count };

	OP_TRY(op_sink_put(sink, image, &image, err));
	return data->names ? op_sink_put(sink, names, &names, err) : 0;
}

static inline int put_sample(const struct made_up *data, const struct sample *sample,
			     struct op_range range, struct op_sink *sink, struct op_error *err)
{
	struct op_id app = id_in(data, sample->app_build), image = id_in(data, sample->build);
	struct op_id_text app_text = op_id_text(&app);
	struct op_label labels[] = {
		{ OP_LABEL_APP, sample->app },
		{ OP_LABEL_APP_ID, sample->app_build ? app_text.text : NULL },
		{ OP_LABEL_CPU, sample->cpu },
		{ OP_LABEL_EVENT, sample->event ?: "TIMER" },
		{ OP_LABEL_PATH, sample->caller ? sample->app : sample->path },
		{ OP_LABEL_STACK, sample->cut ? "cut" : NULL },
		{ OP_LABEL_TGID, sample->tgid },
		{ OP_LABEL_TID, sample->tid },
	};
	struct op_entry entry = { sample->caller ? 1 : sample->key, sample->count,
				  sample->weight ?: 10 * sample->count };
	struct op_series series = { { labels, 0 }, &entry, 1 };
	struct op_frame_image images[] = { { app, sample->app }, { image, sample->path } };
	struct op_node nodes[] = { { OP_NO_PARENT, 0, sample->caller }, { 0, 1, sample->key } };
	struct op_block flat = { OP_BLOCK_FLAT, range, image, &series, 1, NULL, 0, NULL, 0 };
	struct op_block stack = { OP_BLOCK_STACKS, range, app, &series, 1, images, 2, nodes, 2 };

	for (size_t i = 0; i < OP_COUNT_OF(labels); i++) {
		if (labels[i].value)
			labels[series.labels.len++] = labels[i];
	}
	return op_sink_put(sink, block, sample->caller ? &stack : &flat, err);
}

static inline int made_up_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct made_up *data = OP_CONTAINER_OF(input, struct made_up, input);

	for (size_t i = 0; i < data->count; i++) {
		const struct sample *sample = &data->samples[i];

		if (sample->caller)
			OP_TRY(put_image(data, sample->app_build, sample->app, sink, err));
		OP_TRY(put_image(data, sample->build, sample->path, sink, err));
		OP_TRY(put_sample(data, sample, (struct op_range){ { { data->run } }, i, i }, sink,
				  err));
	}
	return 0;
}

#define MADE_UP(table) \
	((struct made_up){ \
		.input = { "made up", .read_index = made_up_index, .read_data = made_up_data }, \
		.samples = (table), \
		.count = OP_COUNT_OF(table) })
