// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes JSON to a buffer, one value at a time, placing the commas and escaping the text.
 *
 * @key names the value in the object that is open. It is NULL for an item of an array, and for the
 * outermost value. The writer never reads the buffer, so the caller may flush it between values.
 */
#pragma once

#include "libutil/buffer.h"

/** Set `out`, and `compact` if it is wanted. The other fields start as zero. */
struct op_json {
	struct op_buffer *out;
	bool compact; /* no space follows a comma or a colon */
	bool needs_comma;
	bool needs_newline;
	int indent; /* of the line that `needs_newline` starts */
};

void op_json_begin_object(struct op_json *json, const char *key);
void op_json_end_object(struct op_json *json);
void op_json_begin_array(struct op_json *json, const char *key);
void op_json_end_array(struct op_json *json);

/** Start the next value on a new line, after @indent spaces. */
void op_json_newline(struct op_json *json, int indent);

/** A NULL @value is written as null. Text is escaped by op_escape_json(). */
void op_json_string(struct op_json *json, const char *key, const char *value);
void op_json_uint(struct op_json *json, const char *key, uint64_t value);
void op_json_int(struct op_json *json, const char *key, int64_t value);
void op_json_bool(struct op_json *json, const char *key, bool value);
void op_json_null(struct op_json *json, const char *key);

/** Write @value with six decimals. JSON has no infinity and no NaN, so those are null. */
void op_json_real(struct op_json *json, const char *key, double value);

/** Write a number that the caller has formatted. @digits is not checked or escaped. */
void op_json_number(struct op_json *json, const char *key, const char *digits);
