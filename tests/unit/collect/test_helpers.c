// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <sys/mman.h>

#include "libcollect/helper/mirror.h"
#include "libcollect/helper/mounts.h"
#include "libcollect/jit/owner.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

enum { MB = 1 << 20, TOO_LARGE = 1 << 30, TRIES = 1000 };

static const struct op_notices no_notices;

static void settle(struct op_helpers *helpers)
{
	while (op_helpers_await(helpers))
		op_helpers_collect(helpers);
	poll(NULL, 0, 5);
	op_helpers_collect(helpers);
}

static bool grant_up_to_2_mb(OP_UNUSED struct op_allowance *allowance,
			     OP_UNUSED enum op_memory_use use, size_t bytes)
{
	return bytes <= 2 * (size_t)MB;
}

/* Update @mirror until its copy shows @size, and return the memory that the copy takes. */
static size_t await_size(struct op_helpers *helpers, struct op_mirror *mirror, off_t size)
{
	struct stat status = { 0 };

	for (int i = 0; i < TRIES && status.st_size != size; i++) {
		op_mirror_update(mirror);
		settle(helpers);
		assert_int_equal(fstat(op_mirror_fd(mirror), &status), 0);
	}
	assert_int_equal(status.st_size, size);
	return (size_t)status.st_blocks * 512;
}

TEST(test_a_mirror_is_counted_and_takes_only_what_is_granted)
{
	struct op_allowance allowance = { .ask = grant_up_to_2_mb };
	struct op_helpers *helpers = op_helpers_create(&no_notices);
	struct op_mirror *mirror = op_mirror_create(&(struct op_mirror_options){
		helpers, op_file_subject(1, 1, "map"), .size_when_too_large = TOO_LARGE });
	OP_AUTO_CLOSE int file = memfd_create("map", MFD_CLOEXEC);
	char path[32];

	op_helpers_limit_memory(helpers, &allowance);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	op_mirror_follow(mirror, open(path, O_PATH | O_CLOEXEC));
	assert_int_equal(ftruncate(file, MB), 0);
	const size_t taken = await_size(helpers, mirror, MB);

	assert_in_range(op_helpers_reserved_bytes(helpers), MB, 2 * MB);
	assert_int_equal(ftruncate(file, 8 * (off_t)MB), 0);
	assert_int_equal(await_size(helpers, mirror, TOO_LARGE), taken);
	op_mirror_destroy(mirror);
	assert_int_equal(op_helpers_reserved_bytes(helpers), 0);
	op_helpers_destroy(helpers);
}

static void wait_for_byte(struct op_message *request, OP_UNUSED struct op_message *answer)
{
	OP_AUTO_CLOSE int fd = op_message_take_fd(request);

	poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1);
}

TEST(test_a_jit_that_answers_late_is_asked_again)
{
	const uint32_t pid = (uint32_t)getpid();
	struct op_helpers *helpers = op_helpers_create(&no_notices);
	struct op_message request = { 0 };
	struct op_jit_owner owner, truth;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	op_message_lend_fd(&request, ends[0]);
	struct op_job *job =
		op_job_start(helpers, op_process_subject(pid), wait_for_byte, &request);

	/* Once this job has stalled, every question needs a helper, and finds the key busy. */
	settle(helpers);
	op_jit_owner_init(&owner, helpers, pid, pid, 0);
	assert_true(op_jit_owner_is_alive(&owner));
	assert_int_equal(owner.start_ticks, 0);
	assert_int_equal(op_jit_owner_open_map(&owner), -ETIMEDOUT);

	assert_int_equal(write(ends[1], "", 1), 1);
	for (int i = 0; i < TRIES && !owner.start_ticks; i++) {
		settle(helpers);
		op_jit_owner_refresh(&owner);
	}
	op_jit_owner_init(&truth, NULL, pid, pid, 0);
	assert_int_not_equal(truth.start_ticks, 0);
	assert_int_equal(owner.start_ticks, truth.start_ticks);
	assert_true(llabs(owner.since - truth.since) < 500000000);
	op_jit_owner_deinit(&owner);
	op_jit_owner_deinit(&truth);
	op_job_end(&job);
	op_helpers_destroy(helpers);
	close(ends[0]);
	close(ends[1]);
}

TEST(test_our_mounts_are_read_again_after_a_remote_one)
{
	/* This is what is left of a table that listed nothing but a remote mount. */
	struct op_mounts mounts = { .ours = { .first_mount = 1, .is_known = true } };
	struct stat proc;

	assert_int_equal(stat("/proc", &proc), 0);
	assert_false(op_mounts_have_local_device(&mounts, 0, proc.st_dev));
	op_mounts_trim(&mounts);
	assert_true(op_mounts_have_local_device(&mounts, 0, proc.st_dev));
	assert_false(op_mounts_are_local(&mounts, 0));
	op_mounts_deinit(&mounts);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_mirror_is_counted_and_takes_only_what_is_granted),
		cmocka_unit_test(test_a_jit_that_answers_late_is_asked_again),
		cmocka_unit_test(test_our_mounts_are_read_again_after_a_remote_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
