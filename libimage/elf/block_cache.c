// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/elf/block_cache.h"

#include <string.h>

#include "libutil/file.h"
#include "libutil/macros.h"

enum { BLOCK_BYTES = 4096, BLOCK_COUNT = 16, LARGEST_CACHED_READ = 512 };

struct block {
	size_t serial; /* of its file; 0 if it is free */
	uint64_t number;
	uint8_t bytes[BLOCK_BYTES];
};

static _Thread_local struct block blocks[BLOCK_COUNT];

size_t op_block_cache_new_serial(void)
{
	static size_t last;

	return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

/* NULL, with errno set, if the block cannot be read. */
static const struct block *find_block(const struct op_elf *elf, uint64_t number)
{
	struct block *block = &blocks[(number + elf->serial) % BLOCK_COUNT];
	const uint64_t start = number * BLOCK_BYTES;
	const size_t len = (size_t)OP_MIN(elf->size - start, (uint64_t)BLOCK_BYTES);

	if (block->serial == elf->serial && block->number == number)
		return block;
	block->serial = 0;
	if (op_read_at(elf->fd, block->bytes, len, elf->start + start) < 0)
		return NULL;
	block->serial = elf->serial;
	block->number = number;
	return block;
}

int op_block_cache_read(const struct op_elf *elf, uint64_t offset, size_t len, uint8_t *ret)
{
	if (len > LARGEST_CACHED_READ || !elf->serial)
		return op_read_at(elf->fd, ret, len, elf->start + offset);
	for (size_t done = 0, part; done < len; done += part) {
		const struct block *block = find_block(elf, (offset + done) / BLOCK_BYTES);
		const size_t at = (size_t)((offset + done) % BLOCK_BYTES);

		if (!block)
			return -1;
		part = OP_MIN(len - done, BLOCK_BYTES - at);
		memcpy(ret + done, block->bytes + at, part);
	}
	return 0;
}
