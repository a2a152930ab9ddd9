// SPDX-License-Identifier: GPL-2.0-or-later
/* The budget as the file system counts it, and file systems that fill up. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "libutil/file.h"
#include "tests/unit/collect/device.h"
#include "tests/unit/scratch.h"

enum { KB = 1024, MB = 1024 * KB, ROOMY = 64 * MB };

#define DISK "disk"
#define RESERVE DISK "/samples/.reserve.current"

static bool can_allocate = true;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fallocate(int fd, int mode, off_t offset, off_t len)
{
	assert_int_equal(mode, 0);
	errno = can_allocate ? posix_fallocate(fd, offset, len) : EOPNOTSUPP;
	return errno ? -1 : 0;
}

static uint64_t blocks_seen;

static int add_blocks(OP_UNUSED const char *path, const struct stat *status, OP_UNUSED int type,
		      OP_UNUSED struct FTW *walk)
{
	blocks_seen += (uint64_t)status->st_blocks;
	return 0;
}

static uint64_t disk_usage(const char *path)
{
	blocks_seen = 0;
	assert_int_equal(nftw(path, add_blocks, 8, FTW_PHYS), 0);
	return blocks_seen * 512;
}

/* Mount a tmpfs of @size on DISK, where no other process sees it. */
static void mount_disk(const char *size)
{
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		skip();
	assert_int_equal(mkdir(DISK, 0755), 0);
	if (mount("tmpfs", DISK, "tmpfs", 0, size) < 0)
		skip();
}

static int unmount_disk(OP_UNUSED void **state)
{
	can_allocate = true;
	umount2(DISK, MNT_DETACH);
	rmdir(DISK);
	return 0;
}

static void fill_disk(void)
{
	OP_AUTO_CLOSE int fd =
		open(DISK "/filler", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	static const char block[4096];

	while (write(fd, block, sizeof(block)) > 0)
		continue;
	assert_int_equal(errno, ENOSPC);
}

/* Returns the number of flushes that failed before one succeeded. */
static int flush_until_it_succeeds(struct device *device)
{
	for (int failures = 0;; failures++) {
		assert_in_range(failures, 0, 5);
		device->now.boot += MINUTE;
		const int result = op_flusher_flush(&device->flusher, device->now, true, NULL);

		assert_int_equal(compact(device), 0);
		if (result == 0)
			return failures;
		assert_int_equal(result, -ENOSPC);
	}
}

static void assert_newest_are_kept(const struct device *device, int minutes)
{
	const int64_t now = device->now.boot + device->now.utc_offset;
	const struct reading newest = read_span(device, now - minutes * MINUTE, INT64_MAX);

	assert_true(newest.shown > 0);
	assert_int_equal(newest.expired, 0);
}

TEST(many_small_programs_stay_within_the_budget_by_blocks)
{
	enum { PROGRAMS = 1200, SAMPLES = 3 };
	struct device device = { .dir = "small" };

	boot(&device, MIDNIGHT, MB);
	for (uint64_t i = 1; i <= 4 * (uint64_t)PROGRAMS; i++) {
		load_module(&device, op_format_count(i).text);
		work(&device, SAMPLES);
		if (i % 40)
			continue;
		run_for(&device, 1, MINUTE, 0);
		assert_in_range(disk_usage("small/samples"), 1, MB);
		if (i == PROGRAMS)
			assert_int_equal(read_all(&device).shown, PROGRAMS * SAMPLES);
	}
	assert_true(read_all(&device).expired > 0);
	assert_newest_are_kept(&device, 20);
	power_off(&device);
}

TEST(the_size_is_what_the_file_system_charges)
{
	struct device device = { .dir = DISK };

	mount_disk("size=4m");
	boot(&device, MIDNIGHT, ROOMY);
	run_for(&device, HOUR, MINUTE, 100);
	assert_int_equal(op_store_size(device.session.store), disk_usage(DISK "/samples/current"));
	assert_true(disk_usage(RESERVE) > 0);
	power_off(&device);
	assert_int_equal(access(RESERVE, F_OK), -1);
}

static void record_on_a_small_partition(void)
{
	struct device device = { .dir = DISK };

	mount_disk("size=512k");
	boot(&device, MIDNIGHT, ROOMY);
	/* run_for() fails the test if any flush or compaction fails. */
	run_for(&device, 20 * HOUR, 2 * MINUTE, 1000);
	assert_true(read_all(&device).expired > 0);
	assert_newest_are_kept(&device, 60);
	assert_in_range(op_store_size(device.session.store), 128 * KB, 512 * KB);
	power_off(&device);
}

TEST(no_flush_fails_on_a_partition_that_is_smaller_than_the_budget)
{
	record_on_a_small_partition();
}

TEST(nor_does_one_where_space_cannot_be_set_aside)
{
	can_allocate = false;
	record_on_a_small_partition();
}

/* Record until the session has @size, which must be too little for a compaction. */
static void record_up_to(struct device *device, uint64_t max_size, uint64_t size)
{
	boot(device, MIDNIGHT, max_size);
	while (op_store_size(device->session.store) < size)
		run_for(device, 1, MINUTE, 2000);
	assert_int_equal(device->compactions, 0);
}

static void assert_recovers_from_a_full_disk(struct device *device, int minutes_kept)
{
	fill_disk();
	work(device, 2000);
	assert_in_range(flush_until_it_succeeds(device), 0, 1);
	assert_int_equal(read_all(device).stored, device->samples);
	assert_newest_are_kept(device, minutes_kept);
	run_for(device, 5 * HOUR, MINUTE, 2000);
	assert_true(read_all(device).expired > 0);
	assert_newest_are_kept(device, minutes_kept);
	power_off(device);
}

TEST(the_oldest_samples_make_room_when_others_fill_the_disk)
{
	struct device device = { .dir = DISK };

	mount_disk("size=4m");
	record_up_to(&device, ROOMY, MB);
	assert_recovers_from_a_full_disk(&device, 60);
}

/* Near its budget, the session has a reserve too small for a copy of its largest file. */
TEST(more_samples_go_if_the_reserve_is_too_small_for_a_compaction)
{
	struct device device = { .dir = DISK };

	mount_disk("size=4m");
	record_up_to(&device, MB, 860 * KB);
	assert_true(disk_usage(RESERVE) < 128 * KB);
	assert_recovers_from_a_full_disk(&device, 10);
}

TEST(it_recovers_when_others_take_the_space_that_a_compaction_was_given)
{
	struct device device = { .dir = DISK };

	mount_disk("size=1m");
	boot(&device, MIDNIGHT, ROOMY);
	while (!device.session.compaction) {
		work(&device, 2000);
		device.now.boot += MINUTE;
		assert_int_equal(op_flusher_flush(&device.flusher, device.now, true, NULL), 0);
	}
	assert_recovers_from_a_full_disk(&device, 1);
}

TEST(the_reserve_of_a_writer_that_died_serves_the_next)
{
	struct device device = { .dir = DISK, .boots = 1 };
	int status;

	mount_disk("size=4m");
	const pid_t child = fork();

	if (!child) {
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		record_up_to(&(struct device){ .dir = DISK }, ROOMY, MB);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	fill_disk();
	boot(&device, MIDNIGHT + DAY, ROOMY);
	work(&device, 2000);
	assert_in_range(flush_until_it_succeeds(&device), 0, 1);
	assert_newest_are_kept(&device, 10);
	power_off(&device);
}

TEST(a_file_that_is_linked_in_as_the_reserve_is_not_changed)
{
	struct device device = { .dir = "linked" };
	OP_AUTO_CLOSE int fd = open("other", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	boot(&device, MIDNIGHT, MB);
	assert_int_equal(link("other", "linked/samples/.reserve.current"), 0);
	run_for(&device, 2 * MINUTE, MINUTE, 10);
	assert_int_equal(lseek(fd, 0, SEEK_END), 0);
	assert_true(disk_usage("linked/samples/.reserve.current") > 0);
	power_off(&device);
}

#define ON_DISK(test) cmocka_unit_test_teardown(test, unmount_disk)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(many_small_programs_stay_within_the_budget_by_blocks),
		cmocka_unit_test(a_file_that_is_linked_in_as_the_reserve_is_not_changed),
		ON_DISK(the_size_is_what_the_file_system_charges),
		ON_DISK(no_flush_fails_on_a_partition_that_is_smaller_than_the_budget),
		ON_DISK(nor_does_one_where_space_cannot_be_set_aside),
		ON_DISK(the_oldest_samples_make_room_when_others_fill_the_disk),
		ON_DISK(more_samples_go_if_the_reserve_is_too_small_for_a_compaction),
		ON_DISK(it_recovers_when_others_take_the_space_that_a_compaction_was_given),
		ON_DISK(the_reserve_of_a_writer_that_died_serves_the_next),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
