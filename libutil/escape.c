// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/escape.h"

#include <string.h>

/* The length of the UTF-8 character at @bytes, or 0 if it is not a valid one. */
static size_t decode_utf8(const uint8_t *bytes, uint32_t *ret)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };

	*ret = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t len = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	uint32_t code = bytes[0] & 0x7fU >> len;

	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	*ret = code;
	return code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : len;
}

/*
 * Must @code be escaped? That holds for C0 and C1 controls, line separators, the marks that reorder
 * bidirectional text, and the characters that XML forbids.
 */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfffe || code == 0xffff;
}

static const char *xml_entity(uint32_t code)
{
	switch (code) {
	case '<':
		return "&lt;";
	case '>':
		return "&gt;";
	case '&':
		return "&amp;";
	case '"':
		return "&quot;";
	case '\'':
		return "&#39;";
	default:
		return NULL;
	}
}

/* Copy the printable ASCII at @bytes that needs no escaping, and return what follows it. */
static const uint8_t *copy_plain(struct op_buffer *out, const uint8_t *bytes, bool xml)
{
	const uint8_t *end = bytes;

	while (*end >= ' ' && *end <= '~' && !(xml && xml_entity(*end)))
		end++;
	op_buffer_add(out, bytes, (size_t)(end - bytes));
	return end;
}

static void escape(struct op_buffer *out, const char *text, bool xml)
{
	for (const uint8_t *bytes = (const uint8_t *)text;
	     *(bytes = copy_plain(out, bytes, xml));) {
		uint32_t code;
		size_t len = decode_utf8(bytes, &code);

		if (!len || is_control(code)) {
			op_buffer_printf(out, "\\x%02x", *bytes++);
			continue;
		}
		const char *entity = xml ? xml_entity(code) : NULL;

		if (entity)
			op_buffer_add(out, entity, strlen(entity));
		else
			op_buffer_add(out, bytes, len);
		bytes += len;
	}
}

void op_escape_text(struct op_buffer *out, const char *text)
{
	escape(out, text, false);
}

void op_escape_xml(struct op_buffer *out, const char *text)
{
	escape(out, text, true);
}

void op_escape_json(struct op_buffer *out, const char *text)
{
	op_buffer_add(out, "\"", 1);
	for (const uint8_t *bytes = (const uint8_t *)text; *bytes;) {
		uint32_t code;
		size_t len = decode_utf8(bytes, &code);

		if (!len)
			op_buffer_printf(out, "\\\\x%02x", *bytes);
		else if (is_control(code) || code == '<')
			op_buffer_printf(out, "\\u%04x", (unsigned int)code);
		else if (code == '"' || code == '\\')
			op_buffer_printf(out, "\\%c", *bytes);
		else
			op_buffer_add(out, bytes, len);
		bytes += len ? len : 1;
	}
	op_buffer_add(out, "\"", 1);
}
