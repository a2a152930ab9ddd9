// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/reader.h"

#include "libutil/cursor.h"

bool op_jvm_read(struct op_jvm_reader *reader, uint64_t address, size_t len, void *ret)
{
	if (!reader->failed && reader->reads_left) {
		reader->reads_left--;
		if (reader->read(reader, address, len, ret))
			return true;
	}
	reader->failed = true;
	memset(ret, 0, len);
	return false;
}

uint64_t op_jvm_number(struct op_jvm_reader *reader, uint64_t address, size_t width)
{
	uint8_t bytes[8] = { 0 };

	op_jvm_read(reader, address, width, bytes);
	return op_load_le64(bytes);
}

/* A block is aligned, so it lies in one page, and can be read if any of its bytes can. */
static uint8_t peek_byte(struct op_jvm_window *window, uint64_t address)
{
	const size_t offset = address % sizeof(window->block);

	if (!window->is_filled || window->start != address - offset) {
		window->start = address - offset;
		window->is_filled = op_jvm_read(window->reader, window->start,
						sizeof(window->block), window->block);
	}
	return window->block[offset];
}

uint64_t op_jvm_peek(struct op_jvm_window *window, uint64_t address, size_t width)
{
	uint64_t value = 0;

	for (size_t i = 0; i < width; i++)
		value |= (uint64_t)peek_byte(window, address + i) << 8 * i;
	return value;
}

void op_jvm_peek_string(struct op_jvm_window *window, uint64_t address, size_t size, char *ret)
{
	size_t len = 0;

	for (; len + 1 < size; len++) {
		ret[len] = (char)peek_byte(window, address + len);
		if (!ret[len])
			break;
	}
	ret[len] = '\0';
}

uint32_t op_jvm_peek_unsigned5(struct op_jvm_window *window, uint8_t lowest_byte, uint64_t *address)
{
	enum { MAX_BYTES = 5, BITS_PER_BYTE = 6, FIRST_CONTINUING_BYTE = 192 };
	uint32_t sum = 0;

	for (int i = 0; i < MAX_BYTES; i++) {
		const uint8_t byte = peek_byte(window, (*address)++);

		window->reader->failed |= byte < lowest_byte;
		sum += (uint32_t)(byte - lowest_byte) << BITS_PER_BYTE * i;
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return sum;
}
