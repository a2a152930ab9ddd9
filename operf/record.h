// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of operf, from its checked options to a finished session. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/settings.h"
#include "libmachine/proc.h"

struct job {
	struct op_settings settings;
	enum op_scope scope;
	op_ids pids; /* for OP_SCOPE_PROCESS */
	/* NULL, or a list that ends with NULL. The recording ends when the command does. */
	const char *const *command;
	int64_t duration; /* in nanoseconds; 0 for no limit */
	const char *region; /* the only region whose samples are kept, or NULL */
	uint64_t skip_first;
	bool append, verbose, keep_binaries;
	bool data_addresses;
	bool per_task; /* leave the command in its cgroup */
};

/** Record what @job describes. Returns the exit status, or a negative errno. */
int record(const struct job *job, struct op_error *err);
