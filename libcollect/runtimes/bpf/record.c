// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/record.h"

#include "libutil/macros.h"
#include "libutil/unicode.h"

struct op_bpf_reader op_bpf_reader_over(const struct op_bpf_record *record)
{
	return (struct op_bpf_reader){ .cursor = op_cursor_over(record + 1, record->len) };
}

static bool read_text(struct op_cursor *cursor, struct op_bpf_text text,
		      struct op_copied_text *last, struct op_copied_text *ret)
{
	switch (text.encoding) {
	case OP_TEXT_ABSENT:
		*ret = (struct op_copied_text){ 0 };
		return !text.len;
	case OP_TEXT_SAME:
		*ret = *last;
		return !text.len && last->bytes;
	case OP_TEXT_LATIN1:
	case OP_TEXT_UCS2:
	case OP_TEXT_UCS4:
		*ret = *last = (struct op_copied_text){ op_cursor_bytes(cursor, text.len), text.len,
							text.encoding, text.is_cut };
		return ret->bytes && text.len % text.encoding == 0;
	default:
		return false;
	}
}

bool op_bpf_next_frame(struct op_bpf_reader *reader, struct op_copied_frame *ret)
{
	struct op_cursor *cursor = &reader->cursor;
	struct op_bpf_frame frame;

	if (!op_cursor_left(cursor))
		return false;
	op_cursor_copy(cursor, &frame, sizeof(frame));
	ret->stack_address = frame.stack_address;
	ret->first_line = frame.first_line;
	ret->position = frame.position;
	ret->flags = frame.flags;
	for (int role = 0; role < OP_TEXT_ROLES; role++) {
		if (!read_text(cursor, frame.texts[role], &reader->last[role], &ret->texts[role]))
			cursor->failed = true;
	}
	return !cursor->failed;
}

static uint32_t next_character(struct op_cursor *cursor, enum op_bpf_encoding encoding)
{
	if (encoding == OP_TEXT_LATIN1)
		return op_cursor_u8(cursor);
	if (encoding == OP_TEXT_UCS4)
		return op_cursor_u32(cursor);
	const uint32_t unit = op_cursor_u16(cursor);
	struct op_cursor ahead = *cursor;
	const uint32_t joined = op_join_surrogates(unit, op_cursor_u16(&ahead));

	if (!joined)
		return unit;
	*cursor = ahead;
	return joined;
}

char *op_copied_string(const struct op_copied_text *text, char ret[OP_COPIED_STRING_SIZE])
{
	struct op_cursor cursor =
		op_cursor_over(text->bytes, OP_MIN(text->len, (size_t)OP_BPF_MAX_NAME_BYTES));
	char *out = ret;

	cursor.big_endian = __BYTE_ORDER == __BIG_ENDIAN;
	while (op_cursor_left(&cursor))
		out = op_put_utf8(out, next_character(&cursor, text->encoding));
	if (text->is_cut || text->len > cursor.len)
		out = mempcpy(out, "...", 3);
	*out = '\0';
	return ret;
}
