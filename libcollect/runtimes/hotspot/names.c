// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/names.h"

#include <stdio.h>

#include "libutil/text.h"
#include "libutil/unicode.h"

/* The length of @text without a final @mark and the @digits after it. */
static size_t without_number(const char *text, size_t len, const char *mark, const char *digits)
{
	const size_t mark_len = strlen(mark);
	size_t end = len;

	while (end && strchr(digits, text[end - 1]))
		end--;
	if (end == len || end < mark_len || memcmp(text + end - mark_len, mark, mark_len) != 0)
		return len;
	return end - mark_len;
}

/* A hidden class has its address after its name. Java 17 also numbers the classes of lambdas. */
static size_t stable_length(const char *holder)
{
	static const char lambda[] = "$$Lambda";
	const size_t len = without_number(holder, strlen(holder), "+0x", "0123456789abcdef");
	const size_t outer_len = without_number(holder, len, "$$Lambda$", "0123456789");

	return outer_len < len ? outer_len + strlen(lambda) : len;
}

/* The surrogate whose three bytes start @text, or 0. */
static uint32_t surrogate_at(const char *text)
{
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] != 0xed || (bytes[1] & 0xe0) != 0xa0 || (bytes[2] & 0xc0) != 0x80)
		return 0;
	return 0xd000 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
}

/* Java writes a character beyond U+FFFF as two surrogates of three bytes each. */
static void join_surrogates(char *text)
{
	char *to = text;

	for (const char *from = text; *from;) {
		const uint32_t high = surrogate_at(from);
		const uint32_t joined = high ? op_join_surrogates(high, surrogate_at(from + 3)) : 0;

		if (joined) {
			to = op_put_utf8(to, joined);
			from += 6;
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

void op_jvm_make_names(const struct op_jvm_symbols *symbols, struct op_jvm_names *ret)
{
	const size_t holder_len = stable_length(symbols->holder);
	const char *slash = strrchr(symbols->holder, '/');
	const int package_len = slash && *symbols->file ? (int)(slash + 1 - symbols->holder) : 0;

	snprintf(ret->function, sizeof(ret->function), "%.*s.%s", (int)holder_len, symbols->holder,
		 symbols->method);
	for (size_t i = 0; i < holder_len; i++) {
		if (ret->function[i] == '/')
			ret->function[i] = '.';
	}
	snprintf(ret->file, sizeof(ret->file), "%.*s%s", package_len, symbols->holder,
		 symbols->file);
	join_surrogates(ret->function);
	join_surrogates(ret->file);
}
