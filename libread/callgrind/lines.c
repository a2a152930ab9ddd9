// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/lines.h"

#include <inttypes.h>
#include <stdarg.h>

#include "libutil/text.h"

enum { MAX_LINE = 4 << 20 };

void op_callgrind_lines_deinit(struct op_callgrind_lines *lines)
{
	free(lines->buffer);
}

int op_callgrind_fail(const struct op_callgrind_lines *lines, const char *format, ...)
{
	char problem[300];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(problem, sizeof(problem), format, arguments);
	va_end(arguments);
	return op_hint(lines->err,
		       op_fail(lines->err, EBADMSG, "%s, line %" PRIu64 ": %s%s", lines->name,
			       lines->number, lines->is_unfinished ? "the file is cut short: " : "",
			       problem),
		       "Copy the file again, or let the program that writes it run to its end.");
}

int op_callgrind_next_line(struct op_callgrind_lines *lines, char **ret)
{
	const ssize_t len = getline(&lines->buffer, &lines->capacity, lines->stream);
	char *line = lines->buffer;

	*ret = NULL;
	if (len <= 0)
		return feof(lines->stream) ?
			       0 :
			       op_fail_errno(lines->err, "cannot read %s", lines->name);
	lines->number++;
	lines->is_unfinished = line[len - 1] != '\n';
	if (len > MAX_LINE)
		return op_callgrind_fail(lines, "the line has more than %d bytes", MAX_LINE);
	if (memchr(line, '\0', (size_t)len))
		return op_callgrind_fail(lines, "the line has a zero byte");
	if (lines->number == 1 && op_skip_prefix(line, "\xef\xbb\xbf"))
		line += 3;
	*ret = op_trim(line);
	return 0;
}

char *op_callgrind_next_word(char **rest)
{
	char *word = *rest + strspn(*rest, " \t"), *end = word + strcspn(word, " \t");

	*rest = end + (*end != '\0');
	*end = '\0';
	return *word ? word : NULL;
}

int op_callgrind_read_counts(const struct op_callgrind_lines *lines, char *text, size_t count,
			     uint64_t *ret)
{
	size_t given = 0;

	memset(ret, 0, count * sizeof(*ret));
	for (const char *word; (word = op_callgrind_next_word(&text)); given++) {
		uint64_t size;

		if (given == count)
			return op_callgrind_fail(lines, "there are more counts than the %zu events",
						 count);
		/* Cachegrind's format allows a dot for zero. */
		if (!strcmp(word, ".") || op_parse_u64(word, 0, &ret[given]))
			continue;
		if (*word == '-' && op_parse_u64(word + 1, 10, &size))
			return op_hint(
				lines->err,
				op_callgrind_fail(lines, "the count %.30s is negative", word),
				"If cg_diff wrote this, import its two inputs into two sessions, and compare those.");
		return op_callgrind_fail(lines, "\"%.30s\" is not a count", word);
	}
	return 0;
}
