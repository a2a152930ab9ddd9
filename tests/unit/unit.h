// SPDX-License-Identifier: GPL-2.0-or-later
/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libutil/error.h"

#define TEST(name) static void name(OP_UNUSED void **state)

/** Fail with the library's own message. A `struct op_error err` must be in scope. */
#define assert_ok(call) \
	do { \
		if ((call) < 0) { \
			fail_msg("%s: %s", #call, err.message); \
			__builtin_unreachable(); \
		} \
	} while (0)

/** Skip the test for something that the machine lacks. scripts/check lists the reason. */
#define skip_because(...) \
	do { \
		print_message("Skipped: " __VA_ARGS__); \
		print_message("\n"); \
		skip(); \
	} while (0)

/** A seeded generator, the same on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return *seed >> 33;
}
