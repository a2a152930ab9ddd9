// SPDX-License-Identifier: GPL-2.0-or-later
/* Libraries return 0 or a negative errno, and describe the failure in a struct op_error. */
#pragma once

#include <errno.h>

#include "libutil/macros.h"

struct op_error {
	char message[1024]; /* what failed, and on what */
	char hint[512]; /* what to do next; may be empty */
};

/** Describe a failure and yield -@code. Clears the hint. @err may be NULL, here and below. */
#define op_fail(err, code, ...) (op_error_set(err, 0, __VA_ARGS__), -(code))

/** As op_fail(), for a failed system call: appends errno's text and yields -errno. */
#define op_fail_errno(err, ...) \
	({ \
		int cause_ = errno; \
		op_error_set(err, cause_, __VA_ARGS__); \
		cause_ > 0 ? -cause_ : -EIO; \
	})

#define op_fail_memory(err) op_fail(err, ENOMEM, "out of memory")

/** Add the next step to a failure and yield it: `return op_hint(err, op_fail(...), "...")`. */
#define op_hint(err, result, ...) \
	({ \
		int result_ = (result); \
		op_error_set_hint(err, __VA_ARGS__); \
		result_; \
	})

/** Return from the calling function if @call fails. */
#define OP_TRY(call) \
	do { \
		int tried_ = (call); \
		if (tried_ < 0) \
			return tried_; \
	} while (0)

/* The arguments may point into @err itself, so a caller can put context before a message. */
void op_error_set(struct op_error *err, int cause, const char *format, ...) OP_PRINTF(3);
void op_error_set_hint(struct op_error *err, const char *format, ...) OP_PRINTF(2);

/** Where a library sends what people should know but that does not stop the work. */
struct op_notices {
	void (*post)(void *context, const struct op_error *notice);
	void *context;
};

/** Post a notice. @notices and @hint may be NULL. */
void op_notify(const struct op_notices *notices, const char *hint, const char *format, ...)
	OP_PRINTF(3);
