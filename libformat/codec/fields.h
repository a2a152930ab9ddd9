// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes and decodes the fields that several kinds of payload share. */
#pragma once

#include "libformat/records.h"
#include "libutil/arena.h"
#include "libutil/buffer.h"
#include "libutil/cursor.h"
#include "libutil/error.h"

void op_add_id(struct op_buffer *out, const struct op_id *id);
void op_add_range(struct op_buffer *out, const struct op_range *range);
void op_add_labels(struct op_buffer *out, struct op_labels labels);

/**
 * A payload being decoded. After a failure every read gives zero, so a decoder need only check at
 * its end.
 */
struct op_fields {
	struct op_cursor in;
	struct op_arena arena; /* holds the record's arrays; its strings stay in the payload */
	struct op_error *err;
	int result; /* the first failure that has its own message */
};

/** Record that the payload is not valid, unless it has failed already. */
void op_fields_reject(struct op_fields *fields, const char *problem);

/**
 * Return 0 if decoding has succeeded so far, or else the first failure, which is described in
 * `err`.
 */
int op_fields_result(struct op_fields *fields);

/** Allocate @count zeroed items in the payload's arena. Returns NULL once anything has failed. */
void *op_fields_alloc(struct op_fields *fields, size_t count, size_t size);

/**
 * Read a count of @what into *@count and return zeroed room for that many items. A count over
 * @limit, or over what the rest of the payload could hold, fails before anything is allocated.
 * After a failure *@count is 0.
 */
void *op_take_array(struct op_fields *fields, size_t limit, const char *what, size_t size,
		    size_t *count);

struct op_id op_take_id(struct op_fields *fields);
struct op_range op_take_range(struct op_fields *fields);
struct op_labels op_take_labels(struct op_fields *fields);
