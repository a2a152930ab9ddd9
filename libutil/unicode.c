// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/unicode.h"

#include <stdbool.h>

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

static bool is_surrogate(uint32_t unit, uint32_t half)
{
	return (unit & ~0x3ffU) == half;
}

uint32_t op_join_surrogates(uint32_t high, uint32_t low)
{
	if (!is_surrogate(high, HIGH_SURROGATE) || !is_surrogate(low, LOW_SURROGATE))
		return 0;
	return 0x10000 + ((high - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

char *op_put_utf8(char *out, uint32_t character)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };

	if (!character || character > 0x10ffff || is_surrogate(character, HIGH_SURROGATE) ||
	    is_surrogate(character, LOW_SURROGATE))
		character = REPLACEMENT;
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*out++ = (char)(leads[more] | character >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return out;
}
