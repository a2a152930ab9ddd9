// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/settings/syntax.h"

#include <ctype.h>

#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void op_rc_deinit(struct op_rc *rc)
{
	op_array_deinit(&rc->lines);
	op_arena_deinit(&rc->arena);
}

/** Decode the escape at *@at. A backslash that starts no known escape is kept, as in `\,`. */
static char take_escape(char **at)
{
	const char *escape = *at;
	uint64_t byte = 0;

	if (escape[1] == '\\' || escape[1] == '"') {
		*at += 2;
		return escape[1];
	}
	if (escape[1] == 'x' && escape[2] && escape[3] &&
	    op_parse_u64((const char[]){ escape[2], escape[3], '\0' }, 16, &byte) && byte) {
		*at += 4;
		return (char)byte;
	}
	return *(*at)++;
}

/** Unquote @value in place. Returns its length with the quotes, or 0 if a quote is not closed. */
static size_t unquote(char *value)
{
	const char quote = *value;
	char *out = value;
	char *at = value + 1;

	while (*at && *at != quote) {
		if (*at == '\\' && quote == '"')
			*out++ = take_escape(&at);
		else
			*out++ = *at++;
	}
	*out = '\0';
	return *at ? (size_t)(at + 1 - value) : 0;
}

/** Cut the comment and trailing blanks off an unquoted @value. Returns the remaining length. */
static size_t cut_bare(char *value, bool after_blank)
{
	size_t len = 0;

	for (size_t i = 0; value[i] && !(value[i] == '#' && after_blank); i++) {
		after_blank = strchr(BLANKS, value[i]);
		if (!after_blank)
			len = i + 1;
	}
	value[len] = '\0';
	return len;
}

/** Fill in @line from @copy, a copy of its text that is cut up in place. */
static int parse_line(char *copy, struct op_error *err, struct op_rc_line *line)
{
	char *key = copy + strspn(copy, BLANKS);

	if (!*key || *key == '#')
		return 0;
	key += op_skip_prefix(key, "export ") ? strlen("export ") : 0;
	char *equals = strchr(key, '=');

	if (!equals)
		return op_fail(err, EINVAL, "\"%.80s\" is not KEY=value", key);
	*equals = '\0';
	key = op_trim(key);
	for (char *at = key; *at; at++)
		*at = (char)toupper((unsigned char)*at);

	char *value = equals + 1 + strspn(equals + 1, BLANKS);
	bool quoted = *value == '"' || *value == '\'';
	size_t len = quoted ? unquote(value) : cut_bare(value, value > equals + 1);

	if (quoted && !len)
		return op_fail(err, EINVAL, "the value of %.80s has no closing quote", key);
	const char *rest = line->text + (value - copy) + len;

	rest += strspn(rest, BLANKS);
	if (*rest && *rest != '#')
		return op_fail(err, EINVAL, "\"%.80s\" follows the value of %.80s", rest, key);
	*line = (struct op_rc_line){ line->text, key, value, rest };
	return 0;
}

int op_rc_parse(const void *data, size_t len, struct op_error *err, struct op_rc *rc)
{
	char *text = op_arena_copy(&rc->arena, len ? data : "", len);

	if (!text)
		return op_fail_memory(err);
	const char *end = text + len;

	text += op_skip_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (text < end) {
		struct op_rc_line line = { .text = text, .comment = "" };
		char *stop = text + strcspn(text, "\r\n");

		if (stop < end && !*stop)
			return op_hint(err, op_fail(err, EINVAL, "there is a NUL byte"),
				       "Save the file as plain text in UTF-8, not UTF-16.");
		text = stop < end ? stop + (op_skip_prefix(stop, "\r\n") ? 2 : 1) : stop;
		*stop = '\0';
		char *copy = op_arena_strdup(&rc->arena, line.text);

		if (!copy)
			return op_fail_memory(err);
		OP_TRY(parse_line(copy, err, &line));
		if (!op_array_push(&rc->lines, line))
			return op_fail_memory(err);
	}
	return 0;
}

void op_rc_format(const char *key, const char *value, struct op_buffer *out)
{
	bool plain = true;

	for (const char *at = value; *at; at++)
		plain &= isalnum((unsigned char)*at) || strchr("/._-+,:@%", *at);
	op_buffer_printf(out, "%s=%s", key, plain ? value : "\"");
	if (plain)
		return;
	for (const unsigned char *at = (const unsigned char *)value; *at; at++) {
		if (*at < ' ' || *at == 0x7f)
			op_buffer_printf(out, "\\x%02x", *at);
		else
			op_buffer_printf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
	}
	op_buffer_printf(out, "\"");
}
