// SPDX-License-Identifier: GPL-2.0-or-later
/* What the tests of a long history and of compaction share. Link with $(WRAP_FOR_FAULTS). */
#pragma once

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <time.h>

#include "tests/unit/collect/device.h"
#include "tests/unit/faults.h"
#include "tests/unit/scratch.h"

enum { KB = 1024, MB = 1024 * KB, ROOMY = 64 * MB };

static inline void set_zone(const char *zone)
{
	setenv("TZ", zone, 1);
	tzset();
}

static inline uint64_t bytes_on_disk(const struct device *device)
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

static inline void compact_to(struct device *device, uint64_t max_size)
{
	struct op_error err;

	op_collector_forget_saved_names(device->flusher.collector);
	assert_ok(op_compaction_begin(device->session.store, max_size, &err,
				      &device->session.compaction));
	device->session.output.busy = true;
}

/* The syncs are only pretended here, so their head start would be all of the test's time. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int sync_file_range(OP_UNUSED int fd, OP_UNUSED off64_t offset, OP_UNUSED off64_t len,
		    OP_UNUSED unsigned int flags)
{
	return 0;
}

static inline void prepare_for_history(void)
{
	set_zone("UTC");
	/* Thousands of renames take many times longer on a disk. */
	if (access("/dev/shm", W_OK) == 0)
		setenv("TMPDIR", "/dev/shm", 0);
}

/* Fails the test unless the samples that are left are the newest ones. */
static inline void assert_newest_are_kept(const struct device *device)
{
	const struct reading all = read_all(device);

	assert_int_equal(all.stored, device->samples);
	assert_true(all.shown > 0 && all.expired > 0);
	assert_true(all.expired_until <= all.kept_since);
}
