// SPDX-License-Identifier: GPL-2.0-or-later
/* The budget as the file system counts it, and file systems that fill up. */
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libformat/session/committer.h"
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

static bool next_sync_fails;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int fdatasync(int fd)
{
	if (!next_sync_fails)
		return (int)syscall(SYS_fdatasync, fd);
	next_sync_fails = false;
	errno = ENOSPC;
	return -1;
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

static void use_up_inodes(void)
{
	char path[32];

	for (int i = 0;; i++) {
		snprintf(path, sizeof(path), DISK "/filler%d", i);
		if (mknod(path, S_IFREG | 0600, 0) < 0)
			break;
	}
	assert_int_equal(errno, ENOSPC);
}

/* Flush a minute's @samples, and leave any compaction to the caller. */
static int try_flush(struct device *device, int samples)
{
	work(device, samples);
	device->now.boot += MINUTE;
	return op_flusher_flush(&device->flusher, device->now, true, NULL);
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

/* Take all free space before every @period flushes, until the session has stopped giving way. */
static void keep_disk_full(struct device *device, int period)
{
	const uint64_t before = read_all(device).shown;
	int result = 0;

	for (int i = 0; i < 12 * period || result == 0; i++) {
		assert_in_range(i, 0, 1000);
		if (i % period == 0)
			fill_disk();
		result = try_flush(device, 200);
		compact(device);
	}
	assert_int_equal(result, -ENOSPC);
	/* The floor is in bytes, and a sample's share of them varies a little. */
	assert_in_range(read_all(device).shown, before * 45 / 100, device->samples);
}

static void assert_recovers_once_there_is_room(struct device *device)
{
	assert_int_equal(unlink(DISK "/filler"), 0);
	assert_int_equal(flush_until_it_succeeds(device), 0);
	assert_int_equal(read_all(device).stored, device->samples);
	assert_newest_are_kept(device, 30);
}

TEST(a_program_that_keeps_the_disk_full_costs_at_most_half_each_time)
{
	struct device device = { .dir = DISK };

	mount_disk("size=8m");
	record_up_to(&device, ROOMY, MB);
	keep_disk_full(&device, 1);
	assert_recovers_once_there_is_room(&device);
	while (op_store_size(device.session.store) < 2 * MB)
		run_for(&device, 1, MINUTE, 2000);
	keep_disk_full(&device, 1);
	power_off(&device);
}

TEST(the_room_that_an_expiry_made_does_not_lower_the_floor)
{
	struct device device = { .dir = DISK };

	mount_disk("size=4m");
	record_up_to(&device, ROOMY, MB);
	keep_disk_full(&device, 3);
	power_off(&device);
}

static bool has_uncommitted_copies(struct op_store *store)
{
	const struct op_committer *committer = op_store_committer(store);
	const struct op_journal *journal = &committer->journal;

	return !committer->draft_generation &&
	       committer->next_generation - 1 >
		       journal->files.items[journal->files.len - 1].generation;
}

TEST(a_compaction_that_begins_within_a_flush_keeps_its_share)
{
	struct device device = { .dir = "once" };

	boot(&device, MIDNIGHT, MB);
	while (!device.session.compaction) {
		load_module(&device, op_format_count(device.samples / 40000).text);
		assert_int_equal(try_flush(&device, 2000), 0);
	}
	while (!has_uncommitted_copies(device.session.store))
		assert_int_equal(op_compaction_step(device.session.compaction, NULL), 1);
	next_sync_fails = true;
	assert_int_equal(try_flush(&device, 2000), 0);
	assert_true(device.session.is_retry);
	assert_int_equal(compact(&device), 0);
	assert_in_range(read_all(&device).shown, device.samples / 2, device.samples);
	power_off(&device);
}

TEST(a_compaction_succeeds_with_one_free_inode)
{
	struct device device = { .dir = DISK };

	mount_disk("size=32m,nr_inodes=200");
	boot(&device, MIDNIGHT, ROOMY);
	for (uint64_t i = 0; op_store_size(device.session.store) < MB; i++) {
		load_module(&device, op_format_count(i % 40).text);
		run_for(&device, 1, MINUTE, 2000);
	}
	use_up_inodes();
	load_module(&device, "new");
	/* The module's samples go to the shared file until it has enough for a file of its own. */
	for (int i = 0; try_flush(&device, 4000) != -ENOSPC; i++)
		assert_in_range(i, 0, 5);
	assert_int_equal(compact(&device), 0);
	assert_int_equal(flush_until_it_succeeds(&device), 0);
	assert_in_range(read_all(&device).shown, device.samples * 45 / 100, device.samples);
	power_off(&device);
}

/* Near its budget, the session has a reserve too small for a copy of its largest file. */
TEST(retries_stop_at_the_floor_if_the_reserve_is_too_small_for_a_compaction)
{
	struct device device = { .dir = DISK };

	mount_disk("size=4m");
	record_up_to(&device, MB, 860 * KB);
	assert_true(disk_usage(RESERVE) < 128 * KB);
	keep_disk_full(&device, 1);
	assert_recovers_once_there_is_room(&device);
	power_off(&device);
}

TEST(the_floor_holds_when_others_take_the_space_that_a_compaction_was_given)
{
	struct device device = { .dir = DISK };

	mount_disk("size=1m");
	boot(&device, MIDNIGHT, ROOMY);
	while (!device.session.compaction) {
		work(&device, 2000);
		device.now.boot += MINUTE;
		assert_int_equal(op_flusher_flush(&device.flusher, device.now, true, NULL), 0);
	}
	keep_disk_full(&device, 1);
	assert_recovers_once_there_is_room(&device);
	power_off(&device);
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
		cmocka_unit_test(a_compaction_that_begins_within_a_flush_keeps_its_share),
		ON_DISK(a_compaction_succeeds_with_one_free_inode),
		ON_DISK(a_program_that_keeps_the_disk_full_costs_at_most_half_each_time),
		ON_DISK(the_room_that_an_expiry_made_does_not_lower_the_floor),
		ON_DISK(retries_stop_at_the_floor_if_the_reserve_is_too_small_for_a_compaction),
		ON_DISK(the_floor_holds_when_others_take_the_space_that_a_compaction_was_given),
		ON_DISK(the_reserve_of_a_writer_that_died_serves_the_next),
	};

	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
