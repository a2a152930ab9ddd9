// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * linux/perf_event.h, with the parts that came after Linux 4.19. A toolchain's headers are often
 * older than the kernel that it runs on, so a build with them loses no feature. The header has
 * enumerators for these constants, which cannot be tested for, so they are always defined here.
 */
#pragma once

#include <endian.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PERF_FORMAT_LOST (1U << 4)
#define PERF_SAMPLE_CGROUP (1U << 21)
#define PERF_RECORD_KSYMBOL 17
#define PERF_RECORD_CGROUP 19
#define PERF_RECORD_KSYMBOL_TYPE_BPF 1
#ifndef PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER (1 << 0)
#endif
#ifndef PERF_RECORD_MISC_FORK_EXEC
#define PERF_RECORD_MISC_FORK_EXEC (1 << 13)
#endif

/** The newer one-bit fields of perf_event_attr, by their place among those after `read_format`. */
enum op_perf_flag { OP_PERF_KSYMBOL = 29, OP_PERF_CGROUP = 32 };

static inline size_t op_perf_flag_byte(enum op_perf_flag flag)
{
	return offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t) + flag / 8;
}

/* A big-endian compiler gives out a byte's bits from the top. */
static inline uint8_t op_perf_flag_mask(enum op_perf_flag flag)
{
	return (uint8_t)(BYTE_ORDER == BIG_ENDIAN ? 0x80 >> flag % 8 : 1 << flag % 8);
}

static inline bool op_perf_has_flag(const struct perf_event_attr *attr, enum op_perf_flag flag)
{
	return ((const uint8_t *)attr)[op_perf_flag_byte(flag)] & op_perf_flag_mask(flag);
}

static inline void op_perf_set_flag(struct perf_event_attr *attr, enum op_perf_flag flag, bool on)
{
	if (op_perf_has_flag(attr, flag) != on)
		((uint8_t *)attr)[op_perf_flag_byte(flag)] ^= op_perf_flag_mask(flag);
}
