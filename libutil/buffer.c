// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "libutil/array.h"
#include "libutil/cursor.h"

void op_buffer_deinit(struct op_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct op_buffer){ 0 };
}

uint8_t *op_buffer_reserve(struct op_buffer *buffer, size_t len)
{
	if (buffer->failed || len >= SIZE_MAX - buffer->len) {
		buffer->failed = true;
		return NULL;
	}
	/* One spare byte keeps `data` non-NULL and leaves room for op_buffer_text(). */
	size_t wanted = buffer->len + len + 1;

	if (wanted > buffer->capacity)
		buffer->data = op_grow(buffer->data, &buffer->capacity, wanted, 1);
	buffer->failed = wanted > buffer->capacity;
	return buffer->failed ? NULL : buffer->data + buffer->len;
}

void op_buffer_add(struct op_buffer *buffer, const void *data, size_t len)
{
	uint8_t *room = op_buffer_reserve(buffer, len);

	if (room && len) {
		memcpy(room, data, len);
		buffer->len += len;
	}
}

void op_buffer_add_le(struct op_buffer *buffer, uint64_t value, size_t width)
{
	uint8_t *room = op_buffer_reserve(buffer, width);

	if (room) {
		op_store_le(room, value, width);
		buffer->len += width;
	}
}

void op_buffer_add_varint(struct op_buffer *buffer, uint64_t value)
{
	if (!op_buffer_reserve(buffer, 10))
		return;
	for (; value >= 0x80; value >>= 7)
		buffer->data[buffer->len++] = (uint8_t)(value | 0x80);
	buffer->data[buffer->len++] = (uint8_t)value;
}

void op_buffer_add_zigzag(struct op_buffer *buffer, int64_t value)
{
	op_buffer_add_varint(buffer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void op_buffer_add_string(struct op_buffer *buffer, const char *text)
{
	op_buffer_add(buffer, text, strlen(text) + 1);
}

void op_buffer_printf(struct op_buffer *buffer, const char *format, ...)
{
	size_t len = 64;

	while (op_buffer_reserve(buffer, len)) {
		size_t room = buffer->capacity - buffer->len;
		va_list arguments;

		va_start(arguments, format);
		len = (size_t)vsnprintf((char *)buffer->data + buffer->len, room, format,
					arguments);
		va_end(arguments);
		if (len < room) {
			buffer->len += len;
			return;
		}
	}
}

const char *op_buffer_text(struct op_buffer *buffer)
{
	uint8_t *end = op_buffer_reserve(buffer, 0);

	if (!end)
		return "";
	*end = '\0';
	return (const char *)buffer->data;
}
