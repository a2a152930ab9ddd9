// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/conversion.h"

#include "libformat/window_index.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/hash.h"

/* ---- Reading and writing a window's conversion counters ---- */

struct op_conversion op_window_conversion(const struct op_window *window)
{
	return (struct op_conversion){ op_window_count(window, OP_COUNTER_CONVERSION),
				       op_window_count(window, OP_COUNTER_CONVERSION_NAMES) };
}

int op_window_set_conversion(struct op_window *window, struct op_conversion conversion,
			     op_counters *room, struct op_error *err)
{
	const struct op_counter digest = { "", OP_COUNTER_CONVERSION, conversion.digest };
	const struct op_counter names = { "", OP_COUNTER_CONVERSION_NAMES, conversion.names };

	room->len = 0;
	for (size_t i = 0; i < window->counter_count; i++) {
		const struct op_counter *counter = &window->counters[i];

		if (strcmp(counter->name, digest.name) != 0 &&
		    strcmp(counter->name, names.name) != 0 && !op_array_push(room, *counter))
			return op_fail_memory(err);
	}
	if (!op_array_push(room, digest) || !op_array_push(room, names))
		return op_fail_memory(err);
	window->counters = room->items;
	window->counter_count = room->len;
	return 0;
}

/* ---- Computing the counters from an input's data ---- */

struct survey {
	struct op_sink sink;
	struct op_digest digest;
	uint64_t names;
};

static void digest_text(struct op_digest *digest, const char *text)
{
	op_digest_add(digest, text, strlen(text) + 1);
}

static int survey_names(struct op_sink *sink, const struct op_names *names,
			OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; i < names->len; i++)
		OP_CONTAINER_OF(sink, struct survey, sink)->names +=
			!op_is_unnamed(&names->items[i]);
	return 0;
}

static int survey_block(struct op_sink *sink, const struct op_block *block,
			OP_UNUSED struct op_error *err)
{
	struct op_digest *digest = &OP_CONTAINER_OF(sink, struct survey, sink)->digest;

	if (block->kind == OP_BLOCK_PROCESSES)
		return 0;
	op_digest_add_u64(digest, block->kind);
	op_digest_add(digest, &block->image, sizeof(block->image));
	for (size_t i = 0; i < block->image_count; i++) {
		op_digest_add(digest, &block->images[i].id, sizeof(struct op_id));
		digest_text(digest, block->images[i].path);
	}
	for (size_t i = 0; i < block->node_count; i++) {
		op_digest_add_u64(digest, block->nodes[i].image);
		op_digest_add_u64(digest, block->nodes[i].key);
	}
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];

		for (size_t j = 0; j < series->labels.len; j++)
			digest_text(digest, series->labels.items[j].value);
		for (size_t j = 0; j < series->len; j++) {
			op_digest_add_u64(digest, series->entries[j].key);
			op_digest_add_u64(digest, series->entries[j].count);
		}
	}
	return 0;
}

static int identify(struct op_input *input, struct op_error *err, struct op_conversion *ret)
{
	struct survey survey = { .sink = { .names = survey_names, .block = survey_block } };
	uint8_t bytes[OP_DIGEST_SIZE];

	op_digest_init(&survey.digest);
	OP_TRY(input->read_data(input, &survey.sink, err));
	op_digest_add_u64(&survey.digest, survey.names);
	op_digest_finish(&survey.digest, bytes);
	*ret = (struct op_conversion){ op_load_le64(bytes), survey.names };
	return 0;
}

/* ---- The wrapper that adds the counters to an input ---- */

struct converted {
	struct op_input input;
	struct op_conversion conversion;
	/* While the index is read, records pass through `relay` to `target`. */
	struct op_sink relay, *target;
};

static int relay_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	return op_sink_put(OP_CONTAINER_OF(sink, struct converted, relay)->target, run, run, err);
}

static int relay_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	const struct converted *c = OP_CONTAINER_OF(sink, struct converted, relay);
	OP_AUTO(op_array_deinit_at) op_counters room = { 0 };
	struct op_window marked = *window;

	OP_TRY(op_window_set_conversion(&marked, c->conversion, &room, err));
	return op_sink_put(c->target, window, &marked, err);
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct converted *c = OP_CONTAINER_OF(input, struct converted, input);

	c->target = sink;
	return input->wrapped->read_index(input->wrapped, &c->relay, err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return input->wrapped->read_data(input->wrapped, sink, err);
}

static void close_converted(struct op_input *input)
{
	struct converted *c = OP_CONTAINER_OF(input, struct converted, input);

	op_input_close(input->wrapped);
	free(c);
}

int op_inputs_add_converted(op_inputs *inputs, struct op_input *input, struct op_error *err)
{
	struct converted *c = malloc(sizeof(*c));

	if (!c) {
		op_input_close(input);
		return op_fail_memory(err);
	}
	*c = (struct converted){
		.input = { input->name, read_index, read_data, close_converted, .wrapped = input },
		.relay = { .run = relay_run, .window = relay_window },
	};
	OP_TRY(op_inputs_add(inputs, &c->input, err));
	return identify(input, err, &c->conversion);
}

/* ---- Telling the user of samples that were left out ---- */

void op_mention_lost_samples(struct op_input *const *inputs, size_t count,
			     const struct op_notices *notices)
{
	for (size_t i = 0; i < count; i++) {
		if (op_input_status(inputs[i])->lost_samples)
			op_notify(
				notices,
				"Parts of two imports of one recording cannot be merged. Add a whole one.",
				"samples in %s are left out: another import of their recording counts, and may lack them",
				inputs[i]->name);
	}
}
