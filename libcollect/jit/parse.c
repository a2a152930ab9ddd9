// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/parse.h"

#include "libopagent/jitdump.h"
#include "libutil/cursor.h"
#include "libutil/text.h"

static bool has_valid_range(const struct op_jit_event *event)
{
	return event->size && event->size <= UINT32_MAX && event->start <= UINT64_MAX - event->size;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && is_blank(*at))
		at++;
	return at;
}

/* Consume a hexadecimal number and the blanks that must follow it. */
static bool take_hex(const char **text, const char *end, uint64_t *ret)
{
	const char *first = skip_blanks(*text, end);
	const char *at;

	if (end - first > 2 && first[0] == '0' && (first[1] | 0x20) == 'x')
		first += 2;
	*ret = 0;
	for (at = first; at < end && op_hex_digit(*at) >= 0 && !(*ret >> 60); at++)
		*ret = *ret << 4 | (uint64_t)op_hex_digit(*at);
	*text = skip_blanks(at, end);
	return at > first && *text > at;
}

struct op_jit_event op_jit_parse_map_line(const char *line, size_t len)
{
	struct op_jit_event event = { .kind = OP_JIT_LOAD };
	const char *end = line + len;

	if (len >= 3 && !memcmp(line, "\xef\xbb\xbf", 3))
		line += 3;
	while (end > line && is_blank(end[-1]))
		end--;
	if (!take_hex(&line, end, &event.start) || !take_hex(&line, end, &event.size) ||
	    !has_valid_range(&event) || memchr(line, '\0', (size_t)(end - line)))
		return (struct op_jit_event){ 0 };
	event.name = line;
	event.name_len = OP_MIN((size_t)(end - line), (size_t)OP_JIT_NAME_MAX);
	return event;
}

bool op_jitdump_parse_header(const void *data, size_t len, struct op_jitdump_header *ret)
{
	struct op_cursor cursor = op_cursor_over(data, len);

	cursor.big_endian = len && cursor.data[0] == JITDUMP_MAGIC >> 24;
	const uint32_t magic = op_cursor_u32(&cursor);
	const uint32_t version = op_cursor_u32(&cursor);

	ret->big_endian = cursor.big_endian;
	ret->size = op_cursor_u32(&cursor);
	op_cursor_bytes(&cursor, 8); /* the machine, and padding */
	ret->pid = op_cursor_u32(&cursor);
	op_cursor_u64(&cursor); /* a time, which V8 takes from another clock than its records' */
	ret->cpu_clock = op_cursor_u64(&cursor) & JITDUMP_FLAG_CPU_CLOCK;
	/* Some writers give the specification's revision, 2, as the version. */
	return !cursor.failed && magic == JITDUMP_MAGIC && version && version <= 2 &&
	       ret->size >= JITDUMP_HEADER_SIZE;
}

/*
 * Consume a record's ids, and return false if it is another process's: a forked child may keep
 * writing to the jitdump that it inherited.
 */
static bool take_own_pid(const struct op_jitdump_header *header, struct op_cursor *cursor)
{
	const uint32_t pid = op_cursor_u32(cursor);

	op_cursor_bytes(cursor, 12); /* the thread, and a copy of the address */
	return !pid || pid == header->pid;
}

static bool take_load(struct op_cursor *cursor, struct op_jit_event *event)
{
	event->start = op_cursor_u64(cursor);
	event->size = op_cursor_u64(cursor);
	op_cursor_u64(cursor); /* the function's index, which is not used */
	const size_t left = op_cursor_left(cursor);

	event->name = (const char *)cursor->data + cursor->pos;
	event->name_len = strnlen(event->name, OP_MIN(left, (size_t)OP_JIT_NAME_MAX));
	return event->name_len < left && has_valid_range(event);
}

static enum op_jit_event_kind take_body(const struct op_jitdump_header *header, uint32_t kind,
					struct op_cursor *cursor, struct op_jit_event *event)
{
	if ((kind == JITDUMP_LOAD || kind == JITDUMP_MOVE) && !take_own_pid(header, cursor))
		return OP_JIT_NOTHING;
	switch (kind) {
	case JITDUMP_LOAD:
		return take_load(cursor, event) ? OP_JIT_LOAD : OP_JIT_NOTHING;
	case JITDUMP_MOVE:
		event->old_start = op_cursor_u64(cursor);
		event->start = op_cursor_u64(cursor);
		event->size = op_cursor_u64(cursor);
		return has_valid_range(event) ? OP_JIT_MOVE : OP_JIT_NOTHING;
	case JITDUMP_UNLOAD:
		event->old_start = op_cursor_u64(cursor);
		return OP_JIT_UNLOAD;
	case JITDUMP_CLOSE:
		return OP_JIT_CLOSE;
	default:
		return OP_JIT_NOTHING;
	}
}

uint32_t op_jitdump_parse_record(const struct op_jitdump_header *header, const void *data,
				 size_t len, struct op_jit_event *ret)
{
	struct op_cursor cursor = op_cursor_over(data, len);

	cursor.big_endian = header->big_endian;
	const uint32_t kind = op_cursor_u32(&cursor);
	const uint32_t size = op_cursor_u32(&cursor);
	const uint64_t time = op_cursor_u64(&cursor);

	*ret = (struct op_jit_event){ .time = header->cpu_clock ? 0 : time };
	if (cursor.failed || size < JITDUMP_PREFIX_SIZE)
		return 0;
	cursor.len = OP_MIN(len, size);
	ret->kind = take_body(header, kind, &cursor, ret);
	if (cursor.failed)
		ret->kind = OP_JIT_NOTHING;
	return size;
}
