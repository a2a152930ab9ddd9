// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples as they are taken. A recorder flushes into memory, and nothing goes to disk. */
#pragma once

#include "libcontrol/settings/settings.h"
#include "libmachine/proc.h"
#include "optop/samples/source.h"

/** What to sample. With no pids, no command and no `system_wide`, it is all that is permitted. */
struct live_job {
	struct op_settings settings;
	op_ids pids;
	const char *const *command; /* NULL, or a list that ends with NULL */
	bool system_wide;
	bool per_task; /* leave the command in its cgroup */
	bool has_screen; /* keep the command off the terminal, and hurry with the first samples */
	int64_t delay; /* nanoseconds between flushes */
};

/**
 * Start sampling. @job, and @options with its `spec`, must outlive *@ret, which is set even after a
 * failure.
 */
int live_source_open(struct live_job *job, const struct op_profile_options *options,
		     struct op_error *err, struct source **ret);
