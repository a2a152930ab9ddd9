// SPDX-License-Identifier: GPL-2.0-or-later
/* The sort behind writing a block, where qsort() would be most of the time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Stands for item number @index of something else. */
struct op_sort_key {
	uint64_t key;
	uint32_t group, index;
};

/** Sort by group and then by key; equal ones keep their order. False without memory. */
bool op_sort_keys(struct op_sort_key *keys, size_t count);
