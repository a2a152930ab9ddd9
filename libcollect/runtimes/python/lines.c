// SPDX-License-Identifier: GPL-2.0-or-later
/* Lines are added up modulo 2^32, so that a hostile table cannot overflow them. */
#include "libcollect/runtimes/python/lines.h"

/* Each pair of bytes says how much further on the next line starts, and by how much it differs. */
static uint32_t find_in_lnotab(struct op_cursor table, bool is_cut, uint32_t line, uint32_t offset)
{
	for (uint32_t start = 0; op_cursor_left(&table) >= 2;) {
		start += op_cursor_u8(&table);
		if (start > offset)
			return line;
		line += (uint32_t)(int8_t)op_cursor_u8(&table);
	}
	return is_cut ? 0 : line;
}

/* Each pair of bytes gives the length of a range of code, and by how much its line differs. */
static uint32_t find_in_ranges(struct op_cursor table, uint32_t line, uint32_t offset)
{
	enum { NO_LINE = -128 };

	for (uint32_t end = 0; op_cursor_left(&table) >= 2;) {
		end += op_cursor_u8(&table);
		const int8_t step = (int8_t)op_cursor_u8(&table);

		if (step != NO_LINE)
			line += (uint32_t)step;
		if (end > offset)
			return step == NO_LINE ? 0 : line;
	}
	return 0;
}

/* A number has six bits in each byte, lowest first, and its own lowest bit is the sign. */
static uint32_t read_step(struct op_cursor *table)
{
	enum { MORE = 0x40 };
	uint32_t value = 0;
	uint8_t byte = MORE;

	for (int shift = 0; byte & MORE && shift < 32; shift += 6) {
		byte = op_cursor_u8(table);
		value |= (uint32_t)(byte & (MORE - 1)) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/*
 * Only the first byte of an entry has its top bit set. That byte also holds the entry's kind, and
 * how many two-byte units of code it covers, less one.
 */
static uint32_t find_in_locations(struct op_cursor table, uint32_t line, uint32_t offset)
{
	enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };

	for (uint32_t end = 0; op_cursor_left(&table);) {
		const uint8_t first = op_cursor_u8(&table);
		const unsigned int kind = first >> 3 & 15;

		if (first < 0x80)
			continue;
		if (kind == NO_COLUMNS || kind == LONG)
			line += read_step(&table);
		else if (kind > SAME_LINE && kind < NO_COLUMNS)
			line += kind - SAME_LINE;
		end += 2 * ((first & 7U) + 1);
		if (end > offset)
			return kind == NO_LOCATION || table.failed ? 0 : line;
	}
	return 0;
}

uint32_t op_python_line(enum op_python_lines form, const struct op_copied_frame *frame)
{
	const struct op_copied_text *text = &frame->texts[OP_TEXT_LINES];
	const struct op_cursor table = op_cursor_over(text->bytes, text->len);
	const uint32_t position = (uint32_t)frame->position;

	/* The frame has yet to run its first instruction. */
	if (frame->position < 0)
		return frame->first_line;
	if (!text->bytes)
		return 0;
	switch (form) {
	case OP_PYTHON_LNOTAB:
		return find_in_lnotab(table, text->is_cut, frame->first_line, position);
	case OP_PYTHON_LINE_RANGES:
		return find_in_ranges(table, frame->first_line, 2 * position);
	case OP_PYTHON_LOCATIONS:
		return find_in_locations(table, frame->first_line, position);
	}
	return 0;
}
