// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/firmware/typed_number.h"

#include <ctype.h>
#include <string.h>

#include "libutil/text.h"

#define DIGITS "0123456789"

static bool add_digits(const char *text, size_t len, unsigned base, uint64_t *value)
{
	for (size_t i = 0; i < len; i++) {
		int c = tolower((unsigned char)text[i]);

		if (!isxdigit(c) || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, isdigit(c) ? c - '0' : c - 'a' + 10, value))
			return false;
	}
	return true;
}

/*
 * The length of the digit group after the separator at @text, or 0 if there is no group. A group
 * has three digits, or two in the Indian style (12,34,567).
 */
static size_t group_length(const char *text)
{
	size_t len = strspn(text + 1, DIGITS);

	return len == 3 || (len == 2 && text[0] == ',' && text[3] == ',') ? len : 0;
}

/*
 * Parse a count such as 1.234E+03; @exponent points to the E. The + is required, because a bare E
 * could be a hex digit.
 */
static struct op_typed_count parse_scientific(const char *text, const char *exponent)
{
	struct op_typed_count count = { .plain = true };
	const char *fraction = text + 1 + (text[1] == '.' || text[1] == ',');
	uint64_t power;

	if (fraction > exponent || !op_parse_u64(exponent + 2, 10, &power) || power > 19 ||
	    !isdigit((unsigned char)*text) || fraction + strspn(fraction, DIGITS) != exponent)
		return count;
	count.valid = add_digits(text, 1, 10, &count.value);
	for (; power; power--) {
		count.rounded = fraction == exponent;
		count.valid &= add_digits(count.rounded ? "0" : fraction++, 1, 10, &count.value);
	}
	count.valid &= fraction + strspn(fraction, "0") == exponent;
	return count;
}

struct op_typed_count op_typed_count(const char *text)
{
	struct op_typed_count count = { .plain = true };

	count.times = *text == 'x';
	text += *text == '+' || count.times;
	const char *exponent = strcasestr(text, "e+");

	if (exponent)
		return parse_scientific(text, exponent);
	size_t len = strspn(text, DIGITS), groups = 0;
	const char mark = text[len];
	bool may_group = len <= 3 && *text != '0' && mark && strchr(",. '_", mark);

	if (!len || !add_digits(text, len, 10, &count.value))
		return count;
	for (text += len; may_group && *text == mark && (len = group_length(text));
	     text += len + 1, groups++) {
		if (!add_digits(text + 1, len, 10, &count.value))
			return count;
	}
	if ((*text == '.' || *text == ',') && text[1] == '0' && !(groups && *text == mark)) {
		text += 1 + strspn(text + 1, "0");
		count.plain = groups > 0;
	} else if (groups == 1 && (mark == '.' || mark == ',')) {
		count.ambiguous_separator = mark;
		count.plain = false;
	}
	count.times |= *text == 'x';
	count.valid = !text[*text == 'x' && count.value];
	return count;
}

static bool parse_hex(const char *text, size_t len, uint64_t *value)
{
	for (size_t i = 0; i < len; i++) {
		bool spacer = i && i + 1 < len && strchr("_`", text[i]);

		if (!spacer && !add_digits(text + i, 1, 16, value))
			return false;
	}
	return len > 0;
}

struct op_typed_address op_typed_address(const char *text)
{
	struct op_typed_count count = op_typed_count(text);
	struct op_typed_address address = { .can_be_decimal =
						    count.valid && !count.rounded && !count.times,
					    .decimal = count.value };
	size_t len = strlen(text), prefix = text[0] == '$';

	if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
		prefix = 2;
	bool suffix = !prefix && len && tolower((unsigned char)text[len - 1]) == 'h';

	address.marked = prefix || suffix;
	address.zero_padded = text[0] == '0' && len > 1;
	address.can_be_hex = parse_hex(text + prefix, len - prefix - suffix, &address.hex);
	address.valid = address.can_be_hex || address.can_be_decimal;
	return address;
}

bool op_looks_numeric(const char *text)
{
	if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
		return true;
	text += strspn(text, "+-(");
	if (!isdigit((unsigned char)*text))
		return false;
	return !text[strspn(text, strpbrk(text, "eE") ? DIGITS ".,eE+-" : DIGITS ".,'_ )kKM")];
}
