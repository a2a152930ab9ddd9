// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

#include "libutil/macros.h"

bool op_parse_u64(const char *text, int base, uint64_t *ret)
{
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	if (!base) /* a leading zero does not mean octal to most people */
		base = strncasecmp(text, "0x", 2) ? 10 : 16;
	errno = 0;
	uint64_t value = strtoull(text, &end, base);

	if (errno || *end)
		return false;
	*ret = value;
	return true;
}

/* Take up to two decimals. A third is left, since some countries write 1.500 for 1,500. */
static uint64_t take_hundredths(char **rest)
{
	uint64_t hundredths = 0;

	if (**rest != '.' || !isdigit((unsigned char)(*rest)[1]))
		return 0;
	++*rest;
	for (uint64_t place = 10; place && isdigit((unsigned char)**rest); place /= 10)
		hundredths += place * (uint64_t)(*(*rest)++ - '0');
	return hundredths;
}

bool op_parse_size(const char *text, uint64_t *ret)
{
	static const char units[] = "KMG";
	char *rest;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	const uint64_t number = strtoull(text, &rest, 10);
	const bool has_point = *rest == '.';
	const uint64_t hundredths = take_hundredths(&rest);
	const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
	const int shift = unit ? 10 * (int)(unit - units + 1) : 0;

	if (errno || number > UINT64_MAX >> shift || (has_point && !unit))
		return false;
	if (unit)
		rest += strcasecmp(rest + 1, "iB") ? 1 : 2;
	if (*rest && strcasecmp(rest, "B") != 0)
		return false;
	*ret = (number << shift) + (hundredths << shift) / 100;
	return true;
}

bool op_split_list(const char *list, struct op_arena *arena, op_strings *items)
{
	char *out = op_arena_strdup(arena, list);

	if (!out || !op_array_push(items, out))
		return false;
	for (; *list; list++) {
		if (list[0] == '\\' && list[1] == ',') {
			*out++ = *++list;
		} else if (*list == ',') {
			*out++ = '\0';
			if (!op_array_push(items, out))
				return false;
		} else {
			*out++ = *list;
		}
	}
	*out = '\0';
	return true;
}

char *op_next_line(char **rest)
{
	char *line = *rest;

	if (!*line)
		return NULL;
	char *end = strchrnul(line, '\n');

	*rest = *end ? end + 1 : end;
	if (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	return line;
}

char *op_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	size_t len = strlen(text);

	while (len && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	return text;
}

const char *op_skip_prefix(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

bool op_has_suffix(const char *text, const char *suffix)
{
	size_t len = strlen(text);
	size_t suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
}

const char *op_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

struct op_short_text op_format_count(uint64_t count)
{
	struct op_short_text result = { 0 };
	char digits[24];
	int len = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *out = result.text;

	for (int i = 0; i < len; i++) {
		if (i && (len - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct op_short_text op_format_size(uint64_t bytes)
{
	struct op_short_text result;
	double value = (double)bytes / 1024;
	const char *unit = "KMGTPE";

	for (; value >= 1023.95; unit++) /* 1023.95 would print as 1024.0 */
		value /= 1024;
	if (bytes < 1024)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 " bytes", bytes);
	else
		snprintf(result.text, sizeof(result.text), "%.1f %cB", value, *unit);
	return result;
}

struct op_short_text op_format_time(int64_t time)
{
	struct op_short_text result = { "?" };
	time_t seconds = (time_t)(time / OP_NS_PER_SECOND);
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(result.text, sizeof(result.text), "%Y-%m-%d %H:%M:%S %z", &local);
	return result;
}

void op_format_hex(const uint8_t *bytes, size_t len, char *ret)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < len; i++) {
		*ret++ = digits[bytes[i] >> 4];
		*ret++ = digits[bytes[i] & 0xf];
	}
	*ret = '\0';
}

int op_compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}
