// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/key_sort.h"

#include <stdlib.h>
#include <string.h>

#include "libutil/cleanup.h"

enum { KEY_BYTES = 8, GROUP_BYTES = 4 };

static uint8_t digit(const struct op_sort_key *item, int place)
{
	return (uint8_t)(place < KEY_BYTES ? item->key >> 8 * place :
					     item->group >> 8 * (place - KEY_BYTES));
}

static void deal(const struct op_sort_key *from, size_t count, int place, struct op_sort_key *to)
{
	size_t next[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[digit(&from[i], place) + 1]++;
	for (size_t value = 0; value < UINT8_MAX; value++)
		next[value + 1] += next[value];
	for (size_t i = 0; i < count; i++)
		to[next[digit(&from[i], place)]++] = from[i];
}

/* A radix sort, on only those bytes in which any two differ. */
bool op_sort_keys(struct op_sort_key *keys, size_t count)
{
	OP_AUTO_FREE struct op_sort_key *spare = reallocarray(NULL, count + 1, sizeof(*spare));
	struct op_sort_key varying = { 0 }, *sorted = keys;

	if (!spare)
		return false;
	for (size_t i = 1; i < count; i++) {
		varying.key |= keys[i].key ^ keys[0].key;
		varying.group |= keys[i].group ^ keys[0].group;
	}
	for (int place = 0; place < KEY_BYTES + GROUP_BYTES; place++) {
		struct op_sort_key *other = sorted == keys ? spare : keys;

		if (!digit(&varying, place))
			continue;
		deal(sorted, count, place, other);
		sorted = other;
	}
	if (sorted != keys)
		memcpy(keys, sorted, count * sizeof(*keys));
	return true;
}
