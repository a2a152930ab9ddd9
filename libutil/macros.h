// SPDX-License-Identifier: GPL-2.0-or-later
/* Small language helpers that every part uses. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define OP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define OP_CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer) - (offsetof(type, member))))

/* These evaluate their arguments twice. */
#define OP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define OP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define OP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define OP_UNUSED __attribute__((unused))
#define OP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define OP_NS_PER_MS INT64_C(1000000)
#define OP_NS_PER_SECOND INT64_C(1000000000)

/**
 * Add, stopping at UINT64_MAX. Counts from files can be anything, and a sum that wrapped would look
 * plausible.
 */
static inline uint64_t op_add_saturating(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline void op_increase(uint64_t *sum, uint64_t more)
{
	*sum = op_add_saturating(*sum, more);
}

/* GCC 10 takes a nested designated initializer for one that forgot its other fields. */
#if !defined(__clang__) && __GNUC__ < 12
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#endif
