// SPDX-License-Identifier: GPL-2.0-or-later
/* One run of operf, from its checked options to a finished session. */
#pragma once

#include "libcollect/recorder/recorder.h"
#include "libcontrol/settings/settings.h"

enum { STACK_DEPTH = 255 };

struct job {
	struct op_settings settings;
	enum op_scope scope;
	pid_t pid; /* for OP_SCOPE_PROCESS */
	const char *const *command; /* for OP_SCOPE_COMMAND; ends with NULL */
	const char *region; /* the only region whose samples are kept, or NULL */
	uint64_t skip_first;
	bool append, verbose;
	bool data_addresses;
	bool per_task; /* leave the command in its cgroup */
};

/** Record what @job describes. Returns the exit status, or a negative errno. */
int record(const struct job *job, struct op_error *err);
