// SPDX-License-Identifier: GPL-2.0-or-later
/* A live recording stays within its bounds however long it runs, and keeps its names. */
#include <inttypes.h>

#include "libprofile/load.h"
#include "optop/samples/recent.h"
#include "tests/unit/unit.h"

enum { FUNCTION_SIZE = 16, NEW_FUNCTIONS = 40, NAME_BYTES = 200 };

static const struct op_event event = { "TIMER", "TIMER", "", "nanoseconds", 1000, 0, true, true };
static const struct op_run run = { .id.bytes = { 1 }, .events = &event, .event_count = 1 };

static void name_function(uint64_t number, char name[NAME_BYTES])
{
	snprintf(name, NAME_BYTES, "f%0*" PRIu64, NAME_BYTES - 2, number);
}

/* Flush @number lasts one second, and has one sample in each of its own functions. */
static void put_flush(struct recent *recent, uint64_t number)
{
	const struct op_image image = { .id = op_synthetic_id("jit", NULL, 0),
					.kind = OP_IMAGE_FILE,
					.name = "/jit" };
	const struct op_counter counters[] = { { "TIMER", OP_COUNTER_STORED, NEW_FUNCTIONS },
					       { "TIMER", OP_COUNTER_TAKEN, NEW_FUNCTIONS } };
	const struct op_window window = { .range = { run.id, number, number },
					  .start = (int64_t)number * OP_NS_PER_SECOND,
					  .end = (int64_t)(number + 1) * OP_NS_PER_SECOND,
					  .counters = counters,
					  .counter_count = OP_COUNT_OF(counters) };
	const struct op_label labels[] = { { OP_LABEL_APP, "/jit" },
					   { OP_LABEL_EVENT, "TIMER" },
					   { OP_LABEL_PATH, "/jit" } };
	char texts[NEW_FUNCTIONS][NAME_BYTES];
	struct op_name functions[NEW_FUNCTIONS];
	struct op_entry entries[NEW_FUNCTIONS];

	for (uint64_t i = 0; i < NEW_FUNCTIONS; i++) {
		const uint64_t function = number * NEW_FUNCTIONS + i;

		name_function(function, texts[i]);
		functions[i] =
			(struct op_name){ function * FUNCTION_SIZE, FUNCTION_SIZE, texts[i] };
		entries[i] = (struct op_entry){ function * FUNCTION_SIZE, 1, 1000 };
	}
	const struct op_names names = { image.id, functions, NEW_FUNCTIONS };
	const struct op_series series = { { labels, OP_COUNT_OF(labels) }, entries, NEW_FUNCTIONS };
	const struct op_block block = { OP_BLOCK_FLAT, window.range, image.id, &series,
					.series_count = 1 };
	struct op_sink *sink = recent->output.sink;
	struct op_error err;

	assert_int_equal(op_sink_put(sink, run, &run, &err), 0);
	assert_int_equal(op_sink_put(sink, window, &window, &err), 0);
	assert_int_equal(op_sink_put(sink, image, &image, &err), 0);
	assert_int_equal(op_sink_put(sink, names, &names, &err), 0);
	assert_int_equal(op_sink_put(sink, block, &block, &err), 0);
	assert_int_equal(recent->output.commit(&recent->output, &err), 0);
}

static struct op_span span_of(uint64_t number)
{
	return (struct op_span){ .since = (int64_t)number * OP_NS_PER_SECOND,
				 .until = (int64_t)(number + 1) * OP_NS_PER_SECOND };
}

/* The flush must load with all its samples, with their names, and with no other name. */
static void assert_is_whole(struct recent *recent, uint64_t number)
{
	const struct op_spec spec = { .span = OP_ALL_TIME };
	const struct op_profile_options options = { .spec = &spec, .detail = OP_DETAIL_ADDRESSES };
	struct recent_input view = recent_read(recent, span_of(number));
	struct op_input *input = &view.input;
	OP_AUTO(op_profile_destroy_at) struct op_profile *profile = NULL;
	struct op_error err;
	char name[NAME_BYTES];

	assert_int_equal(op_profile_load(&input, 1, &options, &err, &profile), 0);
	assert_int_equal(profile->accounting.shown, NEW_FUNCTIONS);
	const struct op_profile_image *image = profile->buckets.items[0]->key.image_ref->image;

	assert_int_equal(image->saved.all.len, NEW_FUNCTIONS);
	for (uint64_t i = number * NEW_FUNCTIONS; i < (number + 1) * NEW_FUNCTIONS; i++) {
		name_function(i, name);
		assert_string_equal(op_image_function(image, i * FUNCTION_SIZE)->name, name);
	}
}

TEST(endless_new_names_take_bounded_memory)
{
	enum { FLUSHES = 10 * MAX_RECENT_WINDOWS, HELD = 5 };
	OP_AUTO(recent_deinit) struct recent recent = { 0 };

	recent_init(&recent);
	recent.held = span_of(HELD);
	for (uint64_t number = 0; number < FLUSHES; number++) {
		put_flush(&recent, number);
		assert_in_range(recent.flushes.len, 1, MAX_RECENT_WINDOWS);
		assert_in_range(op_dict_len(&recent.catalog.names), 1,
				4 * MAX_RECENT_WINDOWS * NEW_FUNCTIONS);
		/* The recorder must be told when names were dropped, and the newest must stay. */
		if (recent.output.lost_names)
			assert_is_whole(&recent, number);
		recent.output.lost_names = false;
	}
	assert_int_equal(recent.forgotten, FLUSHES - MAX_RECENT_WINDOWS);
	assert_is_whole(&recent, HELD);
	assert_is_whole(&recent, FLUSHES - MAX_RECENT_WINDOWS + 1);
	assert_is_whole(&recent, FLUSHES - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(endless_new_names_take_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
