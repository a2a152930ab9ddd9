// SPDX-License-Identifier: GPL-2.0-or-later
/* Weeks of recording through the flusher: roll-up, budgets and odd clocks. */
#include "tests/unit/collect/history.h"

TEST(thirty_days_stay_within_the_budget_and_each_day_that_is_kept_is_exact)
{
	struct device device = { .dir = "month" }, before[31];
	int kept = 0;

	boot(&device, MIDNIGHT, MB);
	for (int day = 0; day < 30; day++) {
		before[day] = device;
		if (day % 7 == 6)
			load_module(&device, op_format_count((uint64_t)day).text);
		while (device.now.boot + device.now.utc_offset < MIDNIGHT + (day + 1) * DAY) {
			run_for(&device, 1, 11 * MINUTE, 200);
			assert_in_range(bytes_on_disk(&device), 1, MB);
		}
	}
	before[30] = device;
	for (int day = 0; day < 30; day++) {
		struct reading got =
			read_span(&device, MIDNIGHT + day * DAY, MIDNIGHT + (day + 1) * DAY);

		assert_int_equal(got.stored, before[day + 1].samples - before[day].samples);
		assert_true(got.expired == 0 || (got.shown == 0 && !kept));
		if (!got.expired)
			assert_int_equal(got.checksum,
					 before[day + 1].checksum - before[day].checksum);
		kept += !got.expired;
	}
	assert_in_range(kept, 5, 29);
	assert_int_equal(read_all(&device).across_midnight, 0);
	assert_in_range(read_span(&device, MIDNIGHT + 30 * DAY - 12 * HOUR, INT64_MAX).longest,
			MINUTE, HOUR);
	assert_in_range(device.compactions, 1, device.flusher.flushes / 100);
	assert_int_equal(bytes_on_disk(&device), op_store_length(device.session.store));
	power_off(&device);
}

TEST(copies_from_before_and_after_a_compaction_merge_exactly)
{
	struct device device = { .dir = "merge" };
	struct op_input *copies[8];

	boot(&device, MIDNIGHT + 5 * MINUTE, 256 * KB);
	for (size_t i = 0; i < OP_COUNT_OF(copies); i++) {
		run_for(&device, 20 * HOUR + 7 * MINUTE, 13 * MINUTE, 300);
		copies[i] = snapshot(&device);
	}
	assert_true(read_all(&device).expired > 0);
	struct reading merged = read_inputs(copies, OP_COUNT_OF(copies), OP_ALL_TIME);

	assert_int_equal(merged.shown, device.samples);
	assert_int_equal(merged.stored, device.samples);
	assert_int_equal(merged.checksum, device.checksum);
	assert_int_equal(merged.expired, 0);
	power_off(&device);
}

TEST(a_rolled_up_day_answers_for_both_utc_and_local_days)
{
	const int64_t local_midnight = MIDNIGHT + 18 * HOUR + 30 * MINUTE;
	struct device device = { .dir = "zone" };

	set_zone("IST-5:30");
	boot(&device, MIDNIGHT, ROOMY);
	run_for(&device, 10 * DAY, 25 * MINUTE, 3);
	compact_to(&device, ROOMY);
	assert_int_equal(compact(&device), 0);
	set_zone("UTC");
	const int64_t starts[] = { MIDNIGHT, local_midnight };

	for (size_t i = 0; i < OP_COUNT_OF(starts); i++) {
		struct reading day = read_span(&device, starts[i], starts[i] + DAY);

		assert_int_equal(day.windows, 2);
		assert_int_equal(day.start, starts[i]);
		assert_int_equal(day.end, starts[i] + DAY);
	}
	assert_int_equal(read_all(&device).checksum, device.checksum);
	power_off(&device);
}

TEST(setting_the_clock_ends_a_window_and_ages_nothing)
{
	const int64_t dates[] = { 0, MIDNIGHT, MIDNIGHT + 3650 * DAY, MIDNIGHT - 30 * DAY };
	struct device device = { .dir = "steps" };

	boot(&device, 0, ROOMY);
	for (size_t i = 0; i < OP_COUNT_OF(dates); i++) {
		device.now.utc_offset = dates[i] - device.now.boot;
		assert_int_equal(op_flusher_time_left(&device.flusher, device.now), i ? 0 : HOUR);
		flush(&device);
		run_for(&device, 5 * HOUR, 10 * MINUTE, 10);
	}
	compact_to(&device, ROOMY);
	assert_int_equal(compact(&device), 0);
	for (size_t i = 0; i < OP_COUNT_OF(dates); i++) {
		struct reading got = read_span(&device, dates[i], dates[i] + 6 * HOUR);

		assert_int_equal(got.shown, device.samples / OP_COUNT_OF(dates));
		assert_int_equal(got.longest, HOUR);
	}
	power_off(&device);
}

TEST(sleeping_and_idling_write_nothing_and_stretch_no_window)
{
	struct device device = { .dir = "sleep" };

	boot(&device, MIDNIGHT + 23 * HOUR, ROOMY);
	work(&device, 10);
	device.now.boot += 9 * HOUR + 20 * MINUTE;
	flush(&device);
	const uint64_t size = bytes_on_disk(&device);

	run_for(&device, 3 * DAY, MINUTE, 0);
	assert_int_equal(bytes_on_disk(&device), size);
	run_for(&device, 1, MINUTE, 10);
	struct reading all = read_all(&device);

	assert_int_equal(all.longest, HOUR);
	assert_int_equal(all.across_midnight, 0);
	assert_int_equal(read_span(&device, MIDNIGHT + DAY, MIDNIGHT + DAY + 8 * HOUR).windows, 0);
	assert_int_equal(all.shown, 20);
	power_off(&device);
}

struct image_names {
	struct op_sink sink;
	struct op_dict set;
};

static int add_image_name(struct op_sink *sink, const struct op_image *image,
			  OP_UNUSED struct op_error *err)
{
	assert_non_null(
		op_dict_intern(&OP_CONTAINER_OF(sink, struct image_names, sink)->set, image->name));
	return 0;
}

TEST(many_boots_in_1970_lose_the_oldest_and_keep_the_record_small)
{
	struct device device = { .dir = "boots" };

	for (int i = 0; i < 500; i++) {
		boot(&device, 0, 256 * KB);
		load_module(&device, op_format_count((uint64_t)i).text);
		run_for(&device, 2 * MINUTE, MINUTE, 100);
		assert_in_range(bytes_on_disk(&device), 1, 256 * KB);
		power_off(&device);
	}
	struct reading all = read_all(&device);

	assert_true(all.expired > 0 && all.shown > 0);
	struct image_names images = { .sink.image = add_image_name };
	struct op_input *input = snapshot(&device);
	struct op_error err;

	assert_ok(input->read_data(input, &images.sink, &err));
	op_input_close(input);
	/* Of 500 modules, only those with samples are left, give or take the filter's errors. */
	assert_in_range(op_dict_len(&images.set), 1, all.shown / 200 + 3);
	assert_non_null(op_dict_find(&images.set, "499", 3));
	op_dict_deinit(&images.set);
}

/* ---- Heavy loads ---- */

TEST(expiry_keeps_the_newest_five_eighths_whatever_the_load)
{
	/* In these a minute, an hour and a day are each larger than the budget. */
	const int64_t intervals[] = { OP_NS_PER_SECOND, MINUTE, 20 * MINUTE };
	const uint64_t budget = 512 * KB;

	for (size_t i = 0; i < OP_COUNT_OF(intervals); i++) {
		struct device device = { .dir = "heavy", .random_frames = 40 };

		boot(&device, MIDNIGHT, budget);
		while (device.compactions < 4) {
			const uint64_t before = device.compactions;

			run_for(&device, 1, intervals[i], 1000);
			if (device.compactions > before)
				assert_in_range(bytes_on_disk(&device), budget / 2, budget / 4 * 3);
		}
		assert_newest_are_kept(&device);
		power_off(&device);
		assert_int_equal(op_store_remove_at(-1, device.dir, "current", NULL), 0);
	}
}

TEST(expiry_allows_for_the_descriptions_that_go_with_the_oldest_windows)
{
	struct device device = { .dir = "described", .random_frames = 40 };
	const uint64_t budget = 512 * KB;
	uint64_t start = 0x100000;

	boot(&device, MIDNIGHT, budget);
	/* An anonymous range's description is many times the size of its one stack. */
	do {
		for (int i = 0; i < 200; i++, start += 0x2000) {
			const struct op_change map =
				map_change(1, start, start + 0x1000, 0, "//anon");
			const uint64_t frames[] = { start, 0x1010 };
			struct op_sample sample = sample_at(1, start);

			sample.frames = frames;
			sample.depth = 2;
			assert_int_equal(op_collector_change(device.flusher.collector, &map, NULL),
					 0);
			op_collector_sample(device.flusher.collector, &sample);
		}
		run_for(&device, 1, OP_NS_PER_SECOND, 0);
	} while (bytes_on_disk(&device) < budget / 2);
	while (!device.compactions)
		run_for(&device, 1, OP_NS_PER_SECOND, 1000);
	assert_in_range(bytes_on_disk(&device), budget / 2, budget / 4 * 3);
	power_off(&device);
}

/* ---- Counts and names that wait for a flush ---- */

TEST(sealed_counts_take_known_places_and_drop_new_ones)
{
	struct device device = { .dir = "sealed" };

	boot(&device, MIDNIGHT, 0);
	struct op_collector *collector = device.flusher.collector;

	work(&device, 100);
	const size_t bytes = op_collector_pending_bytes(collector);

	op_collector_seal(collector, true);
	device.seed = 0;
	work(&device, 100);
	assert_int_equal(fate_count(collector, OP_FATE_STORED), 200);
	work(&device, 50000);
	assert_in_range(fate_count(collector, OP_FATE_OVER_BUDGET), 49000, 50000);
	assert_int_equal(op_collector_pending_bytes(collector), bytes);
	flush(&device);
	work(&device, 100);
	assert_int_equal(fate_count(collector, OP_FATE_STORED), 100);
	power_off(&device);
}

/* Java's -XX:+DumpPerfMapAtExit publishes names that late. The test's own process plays the JIT. */
TEST(a_jit_can_name_code_that_was_sampled_only_before_a_compaction)
{
	const uint32_t pid = (uint32_t)getpid();
	struct device device = { .dir = "jit" };
	char map_path[32];

	snprintf(map_path, sizeof(map_path), "/tmp/perf-%" PRIu32 ".map", pid);
	unlink(map_path);
	boot(&device, MIDNIGHT, ROOMY);
	struct op_collector *collector = device.flusher.collector;

	collector->jits.enabled = true;
	start_program(collector, pid, "/bin/java");
	apply(collector, map_change(pid, 0x10000, 0x20000, 0, ""));
	hit(collector, pid, 0x10008);
	device.now.boot += MINUTE;
	device.options.max_size = 1; /* any session is over this budget, so a compaction starts */
	assert_int_equal(op_flusher_flush(&device.flusher, device.now, true, NULL), 0);
	assert_non_null(device.session.compaction);

	FILE *map = fopen(map_path, "wxe");

	assert_non_null(map);
	fputs("10000 10 late\n", map);
	fclose(map);
	op_jits_find_names(&collector->jits);
	unlink(map_path);
	assert_flush(collector, "name late 0+10\n");
	power_off(&device);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			thirty_days_stay_within_the_budget_and_each_day_that_is_kept_is_exact),
		cmocka_unit_test(copies_from_before_and_after_a_compaction_merge_exactly),
		cmocka_unit_test(a_rolled_up_day_answers_for_both_utc_and_local_days),
		cmocka_unit_test(setting_the_clock_ends_a_window_and_ages_nothing),
		cmocka_unit_test(sleeping_and_idling_write_nothing_and_stretch_no_window),
		cmocka_unit_test(many_boots_in_1970_lose_the_oldest_and_keep_the_record_small),
		cmocka_unit_test(expiry_keeps_the_newest_five_eighths_whatever_the_load),
		cmocka_unit_test(
			expiry_allows_for_the_descriptions_that_go_with_the_oldest_windows),
		cmocka_unit_test(sealed_counts_take_known_places_and_drop_new_ones),
		cmocka_unit_test(a_jit_can_name_code_that_was_sampled_only_before_a_compaction),
	};

	prepare_for_history();
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
