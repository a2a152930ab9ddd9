// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "libutil/escape.h"

static void append(struct op_json *json, const char *text)
{
	op_buffer_add(json->out, text, strlen(text));
}

/* Write what precedes a value: the comma, the line break and the key, where each is due. */
static void begin_value(struct op_json *json, const char *key)
{
	if (json->needs_comma)
		append(json, json->compact || json->needs_newline ? "," : ", ");
	if (json->needs_newline)
		op_buffer_printf(json->out, "\n%*s", json->indent, "");
	if (key) {
		op_escape_json(json->out, key);
		append(json, json->compact ? ":" : ": ");
	}
	json->needs_comma = true;
	json->needs_newline = false;
}

static void begin_container(struct op_json *json, const char *key, const char *bracket)
{
	begin_value(json, key);
	append(json, bracket);
	json->needs_comma = false;
}

static void end_container(struct op_json *json, const char *bracket)
{
	append(json, bracket);
	json->needs_comma = true;
}

void op_json_begin_object(struct op_json *json, const char *key)
{
	begin_container(json, key, "{");
}

void op_json_end_object(struct op_json *json)
{
	end_container(json, "}");
}

void op_json_begin_array(struct op_json *json, const char *key)
{
	begin_container(json, key, "[");
}

void op_json_end_array(struct op_json *json)
{
	end_container(json, "]");
}

void op_json_newline(struct op_json *json, int indent)
{
	json->needs_newline = true;
	json->indent = indent;
}

void op_json_string(struct op_json *json, const char *key, const char *value)
{
	begin_value(json, key);
	if (value)
		op_escape_json(json->out, value);
	else
		append(json, "null");
}

void op_json_uint(struct op_json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	op_buffer_printf(json->out, "%" PRIu64, value);
}

void op_json_int(struct op_json *json, const char *key, int64_t value)
{
	begin_value(json, key);
	op_buffer_printf(json->out, "%" PRId64, value);
}

void op_json_bool(struct op_json *json, const char *key, bool value)
{
	begin_value(json, key);
	append(json, value ? "true" : "false");
}

void op_json_null(struct op_json *json, const char *key)
{
	op_json_string(json, key, NULL);
}

void op_json_real(struct op_json *json, const char *key, double value)
{
	begin_value(json, key);
	if (isfinite(value))
		op_buffer_printf(json->out, "%.6f", value);
	else
		append(json, "null");
}

void op_json_number(struct op_json *json, const char *key, const char *digits)
{
	begin_value(json, key);
	append(json, digits);
}
