// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A growing run of bytes. A zeroed one is empty. When memory runs out `failed` is set and later
 * writes do nothing, so an encoder checks once at the end.
 */
#pragma once

#include <stdbool.h>

#include "libutil/macros.h"

struct op_buffer {
	uint8_t *data;
	size_t len, capacity;
	bool failed;
};

void op_buffer_deinit(struct op_buffer *buffer);

/** Room for @len more bytes, or NULL. The caller adds what it wrote to `len`. */
uint8_t *op_buffer_reserve(struct op_buffer *buffer, size_t len);

void op_buffer_add(struct op_buffer *buffer, const void *data, size_t len);
void op_buffer_add_le(struct op_buffer *buffer, uint64_t value, size_t width);
void op_buffer_add_varint(struct op_buffer *buffer, uint64_t value);
void op_buffer_add_zigzag(struct op_buffer *buffer, int64_t value);
void op_buffer_add_string(struct op_buffer *buffer, const char *text); /* with its NUL */
void op_buffer_printf(struct op_buffer *buffer, const char *format, ...) OP_PRINTF(2); /* no NUL */

/** The content as a C string, valid until the next write; "" after a failure. */
const char *op_buffer_text(struct op_buffer *buffer);
