// SPDX-License-Identifier: GPL-2.0-or-later
/* Weeks of recording through the flusher: roll-up, budgets, odd clocks, and faults. */
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "libformat/session/committer.h"
#include "tests/unit/collect/device.h"
#include "tests/unit/faults.h"
#include "tests/unit/scratch.h"

enum { KB = 1024, MB = 1024 * KB, ROOMY = 64 * MB };

static void set_zone(const char *zone)
{
	setenv("TZ", zone, 1);
	tzset();
}

static uint64_t bytes_on_disk(const struct device *device)
{
	uint64_t sum = 0;
	struct stat status;
	char pattern[64];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/samples/current/*", device->dir);
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++)
		sum += stat(found.gl_pathv[i], &status) ? 0 : (uint64_t)status.st_size;
	globfree(&found);
	return sum;
}

static void compact_to(struct device *device, uint64_t max_size)
{
	struct op_error err;

	op_collector_forget_saved_names(device->flusher.collector);
	assert_ok(op_compaction_begin(device->session.store, max_size, &err,
				      &device->session.compaction));
	device->session.output.busy = true;
}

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

/* Fails the test unless the samples that are left are the newest ones. */
static void assert_newest_are_kept(const struct device *device)
{
	const struct reading all = read_all(device);

	assert_int_equal(all.stored, device->samples);
	assert_true(all.shown > 0 && all.expired > 0);
	assert_true(all.expired_until <= all.kept_since);
}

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
		assert_int_equal(op_store_remove(device.dir, "current", NULL), 0);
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

/* Flush, and leave any compaction where it is. */
static void flush_only(struct device *device, int samples)
{
	struct op_error err;

	work(device, samples);
	device->now.boot += OP_NS_PER_SECOND;
	assert_ok(op_flusher_flush(&device->flusher, device->now, true, &err));
}

/* Returns what op_compaction_step() does, or 0 if no compaction is under way. */
static int take_step(struct device *device)
{
	struct op_session_output *session = &device->session;

	if (!session->compaction)
		return 0;
	const int more = op_compaction_step(session->compaction, NULL);

	if (more <= 0) {
		op_compaction_end(OP_TAKE(session->compaction));
		session->output.busy = false;
		device->compactions++;
	}
	return more;
}

static void take_steps(struct device *device, int steps)
{
	while (steps--)
		assert_true(take_step(device) >= 0);
}

TEST(a_flush_between_any_two_steps_of_a_compaction_is_kept_with_its_names)
{
	for (int steps = 1; steps <= 3; steps++) {
		struct device device = { .dir = "between", .random_frames = 20 };

		boot(&device, MIDNIGHT, 0);
		run_for(&device, 2 * HOUR, 5 * MINUTE, 1000);
		load_module(&device, "second");
		run_for(&device, 3 * HOUR, 5 * MINUTE, 1000);
		const struct device before = device;

		compact_to(&device, bytes_on_disk(&device));
		for (uint64_t i = 0; device.session.compaction; i++) {
			/* The first module's old samples expire, and a new one needs a new file. */
			load_module(&device, i % 3 ? "first" : op_format_count(i).text);
			flush_only(&device, i % 2 ? 1 : 8);
			take_steps(&device, steps);
			assert_int_equal(read_all(&device).stored, device.samples);
		}
		assert_int_equal(
			read_span(&device,
				  before.now.boot + before.now.utc_offset - OP_NS_PER_SECOND,
				  INT64_MAX)
				.checksum,
			device.checksum - before.checksum);
		assert_newest_are_kept(&device);
		assert_int_equal(bytes_on_disk(&device), op_store_length(device.session.store));
		power_off(&device);
		assert_int_equal(op_store_remove(device.dir, "current", NULL), 0);
	}
}

TEST(the_budget_holds_when_samples_arrive_faster_than_they_are_joined)
{
	struct device device = { .dir = "flood", .random_frames = 40 };
	const uint64_t budget = 2 * (uint64_t)MB;

	boot(&device, MIDNIGHT, budget);
	while (device.compactions < 4) {
		flush_only(&device, 2000);
		assert_in_range(op_store_size(device.session.store), 1, budget);
		take_steps(&device, 32);
		if (device.compactions)
			assert_true(op_store_size(device.session.store) >= budget / 2);
	}
	assert_newest_are_kept(&device);
	power_off(&device);
}

/* The first release could write such a block, when a flush had waited for a long compaction. */
TEST(a_huge_block_is_copied_as_it_is_and_keeps_its_names)
{
	struct device device = { .dir = "huge", .random_frames = MAX_RANDOM_FRAMES };

	boot(&device, MIDNIGHT, 0);
	run_for(&device, 21 * MINUTE, MINUTE, 3000);
	load_module(&device, "rare");
	run_for(&device, 1, MINUTE, 16000);
	const size_t nodes = read_all(&device).most_nodes;

	load_module(&device, "last");
	run_for(&device, 3 * HOUR, 10 * MINUTE, 10);
	compact_to(&device, ROOMY);
	assert_int_equal(compact(&device), 0);
	assert_int_equal(read_span(&device, MIDNIGHT, MIDNIGHT + HOUR).windows, 1);
	assert_int_equal(read_all(&device).checksum, device.checksum);
	assert_int_equal(read_all(&device).most_nodes, nodes);
	power_off(&device);
}

/* ---- Faults ---- */

/* The flush comes when the compaction has copied a file, and not yet committed the copy. */
static void compact_around_a_flush(struct device *device, uint64_t budget)
{
	const struct op_committer *committer = op_store_committer(device->session.store);
	const uint64_t first_copy = committer->next_generation;
	int more = 1;

	compact_to(device, budget);
	while (more > 0 && committer->next_generation == first_copy)
		more = take_step(device);
	assert_true(more);
	op_flusher_flush(&device->flusher, device->now, true, NULL);
	compact(device);
}

/* Returns whether the fault struck. The budget is so low that every round has work. */
static bool fail_step(enum fault_kind kind, int step)
{
	struct device device = { .dir = "faults" };
	struct op_error err;
	int status = 0;

	assert_ok(op_store_remove(device.dir, "current", &err));
	boot(&device, MIDNIGHT + 20 * HOUR, 0);
	run_for(&device, 5 * HOUR, 10 * MINUTE, 300);
	const uint64_t flushed = device.samples, budget = op_store_size(device.session.store) / 2;

	load_module(&device, "second");
	work(&device, 100);
	pid_t child = kind == DIE ? fork() : 0;

	if (!child) {
		plan = (__typeof__(plan)){ kind, step, false };
		compact_around_a_flush(&device, budget);
		if (kind == DIE)
			_exit(0);
	} else {
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_true(!status || WEXITSTATUS(status) == DIED);
	}
	const bool struck = plan.struck || status;
	uint64_t stored = read_all(&device).stored;

	memset(&plan, 0, sizeof(plan));
	assert_true(stored == device.samples || (struck && stored == flushed));
	if (kind == DIE) {
		power_off(&device);
		device.samples = stored;
		boot(&device, MIDNIGHT + 2 * DAY, 0);
	}
	run_for(&device, 1, MINUTE, 100);
	assert_int_equal(bytes_on_disk(&device), op_store_length(device.session.store));
	compact_to(&device, budget);
	assert_int_equal(compact(&device), 0);
	assert_in_range(bytes_on_disk(&device), 1, budget);
	assert_int_equal(read_all(&device).stored, device.samples);
	assert_true(read_all(&device).expired > 0);
	power_off(&device);
	return struck;
}

TEST(a_fault_at_any_step_of_a_flush_or_a_compaction_loses_nothing_flushed)
{
	for (enum fault_kind kind = FAIL_ONCE; kind <= DIE; kind++) {
		int step = 1;

		while (fail_step(kind, step))
			step++;
		assert_true(step > 50);
	}
}

TEST(a_flush_that_fails_during_a_copy_does_not_undo_the_compaction)
{
	struct device device = { .dir = "undo", .random_frames = 40 };

	boot(&device, MIDNIGHT, 0);
	run_for(&device, 30 * MINUTE, MINUTE, 2000);
	const uint64_t budget = bytes_on_disk(&device);

	compact_to(&device, budget);
	while (device.session.compaction) {
		work(&device, 4);
		plan = (__typeof__(plan)){
			FAIL_ONCE, op_store_committer(device.session.store)->draft_generation != 0,
			false
		};
		const int result = op_flusher_flush(&device.flusher, device.now, true, NULL);

		assert_int_equal(result < 0, plan.struck);
		memset(&plan, 0, sizeof(plan));
		take_steps(&device, 2);
	}
	flush(&device);
	assert_in_range(bytes_on_disk(&device), budget / 2, budget / 4 * 3);
	assert_newest_are_kept(&device);
	power_off(&device);
}

TEST(a_reader_sees_every_sample_at_each_step_of_a_compaction)
{
	struct device device = { .dir = "readers" };
	struct op_error err;

	boot(&device, MIDNIGHT, 0);
	run_for(&device, 12 * HOUR, 3 * MINUTE, 300);
	const struct reading hour = read_span(&device, MIDNIGHT + 3 * HOUR, MIDNIGHT + 4 * HOUR);
	const uint64_t size = bytes_on_disk(&device);

	compact_to(&device, ROOMY);
	for (int more = 1; more;) {
		assert_ok(more = op_compaction_step(device.session.compaction, &err));
		assert_int_equal(read_all(&device).checksum, device.checksum);
		assert_int_equal(read_span(&device, hour.start, hour.end).checksum, hour.checksum);
	}
	assert_int_equal(read_span(&device, hour.start, hour.end).windows, 1);
	assert_true(bytes_on_disk(&device) < size * 3 / 4);
	power_off(&device);
}

TEST(damage_costs_one_chunk_and_is_still_reported_after_a_compaction)
{
	struct device device = { .dir = "damage" };
	struct reading readings[2];
	glob_t found;

	boot(&device, MIDNIGHT, 0);
	run_for(&device, 6 * HOUR, 10 * MINUTE, 300);
	assert_int_equal(glob("damage/samples/current/server.*", 0, NULL, &found), 0);
	OP_AUTO_CLOSE int fd = open(found.gl_pathv[0], O_WRONLY);

	assert_int_equal(pwrite(fd, "rot", 3, 5000), 3);
	globfree(&found);
	for (size_t i = 0; i < OP_COUNT_OF(readings); i++) {
		readings[i] =
			read_inputs(&(struct op_input *){ snapshot(&device) }, 1, OP_ALL_TIME);
		assert_true(readings[i].damaged);
		assert_int_equal(readings[i].shown, device.samples - 75);
		compact_to(&device, ROOMY);
		assert_int_equal(compact(&device), 0);
	}
	assert_true(readings[1].windows < readings[0].windows);
	power_off(&device);
}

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

/* The syncs are only pretended here, so their head start would be all of the test's time. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sync_file_range(OP_UNUSED int fd, OP_UNUSED off64_t offset, OP_UNUSED off64_t len,
		    OP_UNUSED unsigned int flags)
{
	return 0;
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
		cmocka_unit_test(
			a_flush_between_any_two_steps_of_a_compaction_is_kept_with_its_names),
		cmocka_unit_test(the_budget_holds_when_samples_arrive_faster_than_they_are_joined),
		cmocka_unit_test(a_huge_block_is_copied_as_it_is_and_keeps_its_names),
		cmocka_unit_test(
			a_fault_at_any_step_of_a_flush_or_a_compaction_loses_nothing_flushed),
		cmocka_unit_test(a_flush_that_fails_during_a_copy_does_not_undo_the_compaction),
		cmocka_unit_test(a_reader_sees_every_sample_at_each_step_of_a_compaction),
		cmocka_unit_test(damage_costs_one_chunk_and_is_still_reported_after_a_compaction),
		cmocka_unit_test(a_jit_can_name_code_that_was_sampled_only_before_a_compaction),
		cmocka_unit_test(sealed_counts_take_known_places_and_drop_new_ones),
	};

	set_zone("UTC");
	/* Thousands of renames take many times longer on a disk. */
	if (access("/dev/shm", W_OK) == 0)
		setenv("TMPDIR", "/dev/shm", 0);
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
