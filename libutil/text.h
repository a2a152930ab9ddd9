// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers and lists as people type and read them. */
#pragma once

#include <stdbool.h>

#include "libutil/arena.h"
#include "libutil/array.h"

typedef OP_ARRAY(const char *) op_strings;

/** Orders the items of an op_strings as strcmp() does. */
int op_compare_strings(const void *a, const void *b);

/** The whole of @text as a number with no sign or spaces. @base 0 is decimal, or hex after 0x. */
bool op_parse_u64(const char *text, int base, uint64_t *ret);

/**
 * Parse a size such as 4096, 64K, 1.5MB or 2GiB, in any case. Units are powers of 1024. A number
 * with a unit may have two decimals, and is rounded down to whole bytes.
 */
bool op_parse_size(const char *text, uint64_t *ret);

/**
 * Append the items of a comma-separated list, copied into @arena. `\,` is a comma inside an
 * item. Empty items are kept, for the caller to judge. False when memory runs out.
 */
bool op_split_list(const char *list, struct op_arena *arena, op_strings *items);

/** Drop the empty item that a comma after the last one leaves in @items. */
static inline void op_drop_trailing_comma(op_strings *items)
{
	if (items->len > 1 && !*items->items[items->len - 1])
		items->len--;
}

/** Cut the next line out of the text at *@rest, in place, without its LF or CRLF; or NULL. */
char *op_next_line(char **rest);

/** Drop white space from both ends, in place. */
char *op_trim(char *text);

/** What follows @prefix in @text, or NULL if it does not start so. */
const char *op_skip_prefix(const char *text, const char *prefix);
bool op_has_suffix(const char *text, const char *suffix);
const char *op_base_name(const char *path);

/** Returned by value, so that `op_format_count(n).text` can be an argument to printf. */
struct op_short_text {
	char text[32];
};

struct op_short_text op_format_count(uint64_t count); /* 1,240 */
/** Nanoseconds since 1970, in local time: 2025-03-01 03:00:00 +0100. */
struct op_short_text op_format_time(int64_t time);
struct op_short_text op_format_size(uint64_t bytes); /* 1.5 MB */

/** The value of the hexadecimal digit @c, or -1. */
static inline int op_hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/** Write @len bytes as lower-case hex and a NUL. */
void op_format_hex(const uint8_t *bytes, size_t len, char *ret);
