// SPDX-License-Identifier: GPL-2.0-or-later
/* The files that were examined for a runtime, and what became of each. No file is held open. */
#pragma once

#include "libcollect/runtimes/runtime.h"

enum { OP_BUILD_SEGMENTS = 4 };

struct op_runtime_build {
	struct op_runtime_context *context;
	struct op_id id;
	uint64_t device, inode;
	int result; /* 0, -ENOEXEC if the file is not the runtime, or why it cannot be read */
	struct op_error *failure; /* owned; describes any other `result` */
	void *state; /* from `open_build` */
	uint32_t users;
	struct op_segment code[OP_BUILD_SEGMENTS];
};

/** A zeroed one is empty. */
struct op_runtime_builds {
	OP_ARRAY(struct op_runtime_build *) all; /* oldest first */
	bool is_started[OP_RUNTIME_COUNT];
};

void op_runtime_builds_deinit(struct op_runtime_builds *builds);

/**
 * Find or examine @file, starting the runtime of @context if it is the first. NULL when memory runs
 * out. The result is valid until the next call, or for as long as it has `users`.
 */
struct op_runtime_build *op_runtime_builds_get(struct op_runtime_builds *builds,
					       struct op_runtime_context *context,
					       struct op_file *file);

/** What @mapping of the build adds to link-time addresses. False if it maps none of its code. */
bool op_runtime_build_bias(const struct op_runtime_build *build, const struct op_mapping *mapping,
			   uint64_t *ret);
