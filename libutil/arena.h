// SPDX-License-Identifier: GPL-2.0-or-later
/* An arena holds many small allocations that are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

struct op_arena {
	struct op_arena_block *newest;
	size_t used; /* of the newest block */
	size_t total; /* bytes taken from the system */
};

/* Each returns NULL when memory runs out. Results are 8-byte aligned and never move. */
void *op_arena_alloc(struct op_arena *arena, size_t count, size_t size); /* zeroed */
void *op_arena_copy(struct op_arena *arena, const void *data, size_t len); /* adds a NUL */
char *op_arena_strdup(struct op_arena *arena, const char *text);

/** Free everything. The arena is empty again. */
void op_arena_deinit(struct op_arena *arena);
