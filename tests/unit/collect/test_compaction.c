// SPDX-License-Identifier: GPL-2.0-or-later
/* A compaction in steps, with flushes, readers and faults between them. */
#include <sys/wait.h>

#include "libformat/session/committer.h"
#include "tests/unit/collect/history.h"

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
		assert_int_equal(op_store_remove_at(-1, device.dir, "current", NULL), 0);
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

	assert_ok(op_store_remove_at(-1, device.dir, "current", &err));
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_flush_between_any_two_steps_of_a_compaction_is_kept_with_its_names),
		cmocka_unit_test(the_budget_holds_when_samples_arrive_faster_than_they_are_joined),
		cmocka_unit_test(a_huge_block_is_copied_as_it_is_and_keeps_its_names),
		cmocka_unit_test(
			a_fault_at_any_step_of_a_flush_or_a_compaction_loses_nothing_flushed),
		cmocka_unit_test(a_flush_that_fails_during_a_copy_does_not_undo_the_compaction),
		cmocka_unit_test(a_reader_sees_every_sample_at_each_step_of_a_compaction),
		cmocka_unit_test(damage_costs_one_chunk_and_is_still_reported_after_a_compaction),
	};

	prepare_for_history();
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
