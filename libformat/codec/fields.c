// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/codec/fields.h"

#include "libformat/check.h"
#include "libformat/limits.h"

void op_add_id(struct op_buffer *out, const struct op_id *id)
{
	op_buffer_add_le(out, id->kind, 1);
	op_buffer_add_le(out, id->len, 1);
	op_buffer_add(out, id->bytes, id->len);
}

void op_add_range(struct op_buffer *out, const struct op_range *range)
{
	op_buffer_add(out, range->run.bytes, sizeof(range->run.bytes));
	op_buffer_add_varint(out, range->first);
	op_buffer_add_varint(out, range->last - range->first);
}

void op_add_labels(struct op_buffer *out, struct op_labels labels)
{
	op_buffer_add_varint(out, labels.len);
	for (size_t i = 0; i < labels.len; i++) {
		op_buffer_add_string(out, labels.items[i].key);
		op_buffer_add_string(out, labels.items[i].value);
	}
}

void op_fields_reject(struct op_fields *fields, const char *problem)
{
	if (!fields->in.failed)
		fields->result = op_fail(fields->err, EINVAL, "%s", problem);
	fields->in.failed = true;
}

int op_fields_result(struct op_fields *fields)
{
	if (fields->in.failed && !fields->result)
		fields->result = op_fail(fields->err, EINVAL, "a field is cut short or malformed");
	return fields->result;
}

void *op_fields_alloc(struct op_fields *fields, size_t count, size_t size)
{
	if (fields->in.failed)
		return NULL;
	void *items = op_arena_alloc(&fields->arena, count, size);

	if (!items) {
		fields->result = op_fail_memory(fields->err);
		fields->in.failed = true;
	}
	return items;
}

void *op_take_array(struct op_fields *fields, size_t limit, const char *what, size_t size,
		    size_t *count)
{
	uint64_t stated = op_cursor_varint(&fields->in);

	if (!fields->in.failed)
		fields->result = op_check_limit(stated, limit, what, fields->err);
	/* Every item takes at least one byte, so a count above the bytes left must be corrupt. */
	if (fields->result || stated > op_cursor_left(&fields->in))
		fields->in.failed = true;
	void *items = op_fields_alloc(fields, (size_t)stated, size);

	*count = items ? (size_t)stated : 0;
	return items;
}

struct op_id op_take_id(struct op_fields *fields)
{
	struct op_id id = { .kind = op_cursor_u8(&fields->in) };

	id.len = op_cursor_u8(&fields->in);
	if (id.len > OP_ID_MAX)
		op_fields_reject(fields, "an identity is too long");
	else
		op_cursor_copy(&fields->in, id.bytes, id.len);
	return id;
}

struct op_range op_take_range(struct op_fields *fields)
{
	struct op_range range;

	op_cursor_copy(&fields->in, range.run.bytes, sizeof(range.run.bytes));
	range.first = op_cursor_varint(&fields->in);
	range.last = range.first + op_cursor_varint(&fields->in);
	return range;
}

struct op_labels op_take_labels(struct op_fields *fields)
{
	size_t len;
	struct op_label *items =
		op_take_array(fields, OP_LIMIT_LABELS, "labels", sizeof(*items), &len);

	for (size_t i = 0; i < len; i++) {
		items[i].key = op_cursor_string(&fields->in);
		items[i].value = op_cursor_string(&fields->in);
	}
	return (struct op_labels){ items, len };
}
