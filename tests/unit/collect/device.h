// SPDX-License-Identifier: GPL-2.0-or-later
/* A made-up machine whose clocks the test moves, and what reading its session gives. */
#pragma once

#include "libcollect/recorder/flusher.h"
#include "libcollect/recorder/session_output.h"
#include "libformat/calendar.h"
#include "libformat/select/select.h"
#include "libformat/session/session.h"
#include "libformat/window_index.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "tests/unit/collect/replay.h"

#define MINUTE (60 * OP_NS_PER_SECOND)
#define HOUR OP_NS_PER_HOUR
#define DAY OP_NS_PER_DAY
#define MIDNIGHT (20000 * DAY) /* 2024-10-04, UTC */

enum { FUNCTION_SIZE = 256, FUNCTIONS = 256, MODULE_SIZE = FUNCTION_SIZE * FUNCTIONS };
enum { MAX_RANDOM_FRAMES = 60 };

struct device {
	const char *dir;
	struct op_flusher flusher;
	struct op_recorder_options options;
	struct op_session_output session;
	struct op_run run;
	struct op_instant now;
	uint64_t seed, boots, compactions;
	unsigned int random_frames; /* added to each stack, so that stacks never repeat */
	uint64_t samples, checksum; /* of all that it has taken */
};

/* Code whose names the collector knows, each of them FUNCTION_SIZE bytes long. */
static inline void load_module(struct device *device, const char *name)
{
	struct op_collector *collector = device->flusher.collector;

	map_kernel(collector, OP_IMAGE_MODULE, KERNEL_TEXT, MODULE_SIZE, name);
	struct op_live_image *image =
		op_address_space_find(&collector->maps.kernel.space, KERNEL_TEXT)
			->mapped.image_path->image;

	if (image->symbols)
		return;
	image->symbols = op_packed_symbols_create();
	for (uint32_t i = 0; i < FUNCTIONS; i++)
		assert_true(op_packed_symbols_add(image->symbols, i * FUNCTION_SIZE,
						  op_format_count(i).text, 0));
	assert_true(op_packed_symbols_finish(image->symbols, MODULE_SIZE));
}

static inline void boot(struct device *device, int64_t date, uint64_t max_size)
{
	struct op_run_id id = { 0 };
	struct op_error err;

	device->run = replay_run();
	device->now = (struct op_instant){ MINUTE, date - MINUTE };
	device->flusher =
		(struct op_flusher){ .collector = new_collector((struct op_collector_options){ 0 }),
				     .run = &device->run,
				     .output = &device->session.output };
	device->options =
		(struct op_recorder_options){ .session_dir = device->dir, .max_size = max_size };
	assert_ok(op_session_output_open(&device->session, &device->options, -1, &err));
	start_program(device->flusher.collector, 1, "/bin/server");
	load_module(device, "first");
	op_store_le(id.bytes, ++device->boots, 8);
	op_flusher_begin_run(&device->flusher, id, device->now);
}

static inline void power_off(struct device *device)
{
	op_flusher_deinit(&device->flusher);
	op_session_output_close(&device->session);
	op_collector_destroy(device->flusher.collector);
}

/* Every fourth sample has a stack. The checksum covers each frame and each weight. */
static inline void work(struct device *device, int samples)
{
	for (int i = 0; i < samples; i++) {
		uint64_t key = next_random(&device->seed) % MODULE_SIZE;
		uint64_t caller = next_random(&device->seed) % 16 * 16 + 16;
		uint64_t frames[2 + MAX_RANDOM_FRAMES] = { KERNEL_TEXT + key, 0x1000 + caller };
		struct op_sample sample = sample_at(1, frames[0]);

		sample.weight += i % 7 == 0;
		if (i % 4 == 0) {
			for (unsigned int j = 0; j < device->random_frames; j++)
				frames[2 + j] = 0x1010 + next_random(&device->seed) % 16 * 16;
			sample.frames = frames;
			sample.depth = 2 + device->random_frames;
			sample.kernel_depth = 1;
		}
		op_collector_sample(device->flusher.collector, &sample);
		device->checksum +=
			sample.weight * op_hash_u64(key + 1 + (i % 4 ? 0 : (caller + 1) << 32));
		device->samples++;
	}
}

static inline int compact(struct device *device)
{
	struct op_session_output *session = &device->session;

	if (!session->output.busy)
		return 0;
	device->compactions++;
	while (session->output.busy)
		session->output.work(&session->output);
	return session->compaction_failed ? -1 : 0;
}

static inline void flush(struct device *device)
{
	struct op_error err;

	assert_ok(op_flusher_flush(&device->flusher, device->now, false, &err));
	assert_int_equal(compact(device), 0);
}

/* As the recorder does: flush at every @interval, and a moment after the end of each hour. */
static inline void run_for(struct device *device, int64_t time, int64_t interval, int samples)
{
	for (const int64_t end = device->now.boot + time; device->now.boot < end;) {
		int64_t left = op_flusher_time_left(&device->flusher, device->now);

		work(device, samples);
		device->now.boot += left <= interval ? left + OP_NS_PER_MS : interval;
		flush(device);
	}
}

struct reading {
	struct op_sink sink;
	uint64_t stored, expired, shown, checksum;
	uint64_t windows, longest, across_midnight;
	int64_t start, end;
	/* The end of the last expired window, and the start of the first that has samples. */
	int64_t expired_until, kept_since;
	uint64_t names, unnamed, undescribed;
	size_t most_nodes; /* in one block */
	struct op_dict described; /* the ids of the images */
	bool damaged;
	struct op_dict functions; /* a module's id and a function's number: has it a name? */
};

static inline bool *function_at(struct reading *reading, struct op_id image, uint64_t key)
{
	image.bytes[OP_ID_MAX - 1] = (uint8_t)(key / FUNCTION_SIZE);
	return op_dict_add(&reading->functions, &image, sizeof(image), NULL);
}

static inline int read_window(struct op_sink *sink, const struct op_window *window,
			      OP_UNUSED struct op_error *err)
{
	struct reading *reading = (struct reading *)sink;
	int64_t start = window->start + window->utc_offset, end = window->end + window->utc_offset;

	reading->stored += op_window_count(window, OP_COUNTER_STORED);
	reading->expired += op_window_count(window, OP_COUNTER_EXPIRED);
	reading->longest = OP_MAX(reading->longest, (uint64_t)(end - start));
	reading->across_midnight += end > op_utc_day_end(start);
	reading->start = reading->windows ? OP_MIN(reading->start, start) : start;
	reading->end = OP_MAX(reading->end, end);
	if (op_window_is_expired(window))
		reading->expired_until = OP_MAX(reading->expired_until, end);
	else if (op_window_count(window, OP_COUNTER_STORED))
		reading->kept_since = OP_MIN(reading->kept_since, start);
	reading->windows++;
	return 0;
}

static inline int read_image(struct op_sink *sink, const struct op_image *image,
			     OP_UNUSED struct op_error *err)
{
	struct reading *reading = (struct reading *)sink;

	assert_non_null(op_dict_add(&reading->described, &image->id, sizeof(image->id), NULL));
	return 0;
}

static inline int read_names(struct op_sink *sink, const struct op_names *names,
			     OP_UNUSED struct op_error *err)
{
	((struct reading *)sink)->names += names->len;
	for (size_t i = 0; i < names->len; i++)
		*function_at((struct reading *)sink, names->image, names->items[i].start) = true;
	return 0;
}

static inline void read_entry(struct reading *reading, const struct op_block *block,
			      const struct op_entry *entry)
{
	struct op_id image = block->image;
	uint64_t key = entry->key, caller = 0;

	if (block->kind == OP_BLOCK_STACKS) {
		const struct op_node *leaf = &block->nodes[key];

		image = block->images[leaf->image].id;
		key = leaf->key;
		caller = (block->nodes[leaf->parent].key + 1) << 32;
	}
	function_at(reading, image, key);
	reading->shown += entry->count;
	reading->checksum += entry->weight * op_hash_u64(key + 1 + caller);
}

static inline int read_block(struct op_sink *sink, const struct op_block *block,
			     OP_UNUSED struct op_error *err)
{
	struct reading *reading = (struct reading *)sink;

	reading->most_nodes = OP_MAX(reading->most_nodes, block->node_count);
	for (size_t i = 0; i < block->image_count; i++)
		reading->undescribed += !op_dict_find(&reading->described, &block->images[i].id,
						      sizeof(struct op_id));
	for (size_t i = 0; i < block->series_count; i++) {
		for (size_t j = 0; j < block->series[i].len; j++)
			read_entry(reading, block, &block->series[i].entries[j]);
	}
	return 0;
}

static inline struct op_input *snapshot(const struct device *device)
{
	struct op_input *input;
	struct op_error err;
	char path[64];

	snprintf(path, sizeof(path), "%s/samples/current", device->dir);
	assert_ok(op_session_open(path, NULL, &err, &input));
	return input;
}

static inline struct reading read_inputs(struct op_input **inputs, size_t count,
					 struct op_span span)
{
	struct reading reading = { { .window = read_window,
				     .image = read_image,
				     .names = read_names,
				     .block = read_block },
				   .kept_since = INT64_MAX,
				   .functions.value_size = sizeof(bool) };
	struct op_error err;

	assert_ok(op_select(inputs, count, span, &reading.sink, &err));
	for (size_t i = 0; i < op_dict_len(&reading.functions); i++)
		reading.unnamed += !*(bool *)op_dict_at(&reading.functions, i);
	op_dict_deinit(&reading.functions);
	op_dict_deinit(&reading.described);
	for (size_t i = 0; i < count; i++) {
		reading.damaged |= op_input_status(inputs[i])->damaged;
		op_input_close(inputs[i]);
	}
	return reading;
}

/** Fails the test unless every sample is accounted for and has its name. */
static inline struct reading read_span(const struct device *device, int64_t since, int64_t until)
{
	struct op_input *input = snapshot(device);
	struct reading reading = read_inputs(&input, 1, (struct op_span){ since, until, false });

	assert_false(reading.damaged);
	assert_int_equal(reading.stored, reading.shown + reading.expired);
	assert_int_equal(reading.unnamed, 0);
	assert_int_equal(reading.undescribed, 0);
	return reading;
}

static inline struct reading read_all(const struct device *device)
{
	return read_span(device, INT64_MIN, INT64_MAX);
}
