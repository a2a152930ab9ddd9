// SPDX-License-Identifier: GPL-2.0-or-later
/* Bounded reads of a JVM's memory, which is little-endian and may hold anything. */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

/**
 * A read that fails gives zeros and sets `failed`. That stays set, and fails all further reads,
 * until the caller clears it. So a decoder can follow a chain of pointers and check once.
 */
struct op_jvm_reader {
	bool (*read)(struct op_jvm_reader *reader, uint64_t address, size_t len, void *ret);
	uint64_t (*now)(struct op_jvm_reader *reader); /* on the samples' clock */
	uint32_t reads_left;
	bool failed;
};

bool op_jvm_read(struct op_jvm_reader *reader, uint64_t address, size_t len, void *ret);

/** The unsigned number of @width bytes at @address. */
uint64_t op_jvm_number(struct op_jvm_reader *reader, uint64_t address, size_t width);

/**
 * Holds the last block that was read, for numbers that lie close together. Set `reader` and zero
 * the rest. A window does not see later changes, so it must not outlive one look at one object.
 */
struct op_jvm_window {
	struct op_jvm_reader *reader;
	uint64_t start;
	bool is_filled;
	uint8_t block[1024];
};

uint64_t op_jvm_peek(struct op_jvm_window *window, uint64_t address, size_t width);

/** Copy a string that ends with a NUL. One that does not fit in @size bytes is cut. */
void op_jvm_peek_string(struct op_jvm_window *window, uint64_t address, size_t size, char *ret);

/**
 * Decode one of HotSpot's UNSIGNED5 numbers, and move *@address past it. The bytes below
 * @lowest_byte are not part of the code.
 */
uint32_t op_jvm_peek_unsigned5(struct op_jvm_window *window, uint8_t lowest_byte,
			       uint64_t *address);
