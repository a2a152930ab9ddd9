// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading a program's data by link-time address, through a small cache. Go's tables can be tens of
 * megabytes, and a lookup needs a few bytes from each of several places.
 */
#pragma once

#include "libimage/elf/elf_file.h"

enum { OP_GO_BLOCK_SIZE = 1024, OP_GO_BLOCKS = 8 };

struct op_go_block {
	uint64_t address;
	size_t len; /* 0 if the block is empty */
	uint64_t last_use;
	uint8_t bytes[OP_GO_BLOCK_SIZE];
};

/** It owns nothing. Whatever the file does not load, or cannot be read, reads as zeros. */
struct op_go_reader {
	const struct op_elf *elf;
	size_t word_size;
	int result; /* negative once the file could not be read */
	uint64_t relocations, relocation_count; /* the relative ones, which linkers sort */
	uint64_t uses;
	struct op_go_block blocks[OP_GO_BLOCKS];
	size_t newest;
};

void op_go_reader_init(struct op_go_reader *reader, const struct op_elf *elf);

uint8_t op_go_read_byte(struct op_go_reader *reader, uint64_t address);
/** An unsigned number of up to 8 bytes, in the file's byte order. */
uint64_t op_go_read_number(struct op_go_reader *reader, uint64_t address, size_t width);
/** The link-time value of a pointer, even if the linker left it to the loader to fill in. */
uint64_t op_go_read_pointer(struct op_go_reader *reader, uint64_t address);
/** Copy as much of a string as fits in @size bytes. Returns the length copied. */
size_t op_go_read_string(struct op_go_reader *reader, uint64_t address, char *ret, size_t size);

static inline uint32_t op_go_read_u32(struct op_go_reader *reader, uint64_t address)
{
	return (uint32_t)op_go_read_number(reader, address, 4);
}

/** Fails if any read has failed. */
int op_go_reader_check(const struct op_go_reader *reader, struct op_error *err);
