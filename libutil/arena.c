// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/arena.h"

#include <stdlib.h>
#include <string.h>

#include "libutil/macros.h"

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 512, LARGEST_BLOCK = 64 * 1024 };

struct op_arena_block {
	struct op_arena_block *older;
	size_t size;
	_Alignas(ALIGNMENT) unsigned char bytes[];
};

static void *take(struct op_arena *arena, size_t len)
{
	if (len > SIZE_MAX / 2)
		return NULL;
	len = (len + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

	if (!arena->newest || arena->newest->size - arena->used < len) {
		size_t usual = OP_MIN(arena->total + SMALLEST_BLOCK, (size_t)LARGEST_BLOCK);
		size_t size = OP_MAX(len, usual);
		struct op_arena_block *block = malloc(sizeof(*block) + size);

		if (!block)
			return NULL;
		block->older = arena->newest;
		block->size = size;
		arena->newest = block;
		arena->used = 0;
		arena->total += size;
	}
	arena->used += len;
	return arena->newest->bytes + arena->used - len;
}

void *op_arena_alloc(struct op_arena *arena, size_t count, size_t size)
{
	size_t len;

	if (__builtin_mul_overflow(count, size, &len))
		return NULL;
	void *bytes = take(arena, len);

	return bytes ? memset(bytes, 0, len) : NULL;
}

void *op_arena_copy(struct op_arena *arena, const void *data, size_t len)
{
	char *copy = len < SIZE_MAX ? take(arena, len + 1) : NULL;

	if (!copy)
		return NULL;
	if (len)
		memcpy(copy, data, len);
	copy[len] = '\0';
	return copy;
}

char *op_arena_strdup(struct op_arena *arena, const char *text)
{
	return op_arena_copy(arena, text, strlen(text));
}

void op_arena_deinit(struct op_arena *arena)
{
	while (arena->newest) {
		struct op_arena_block *older = arena->newest->older;

		free(arena->newest);
		arena->newest = older;
	}
	*arena = (struct op_arena){ 0 };
}
