// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/near_names.h"

#include <ctype.h>
#include <string.h>

enum {
	MAX_EDITS = 3,
	CHARACTERS_PER_EDIT = 3,
	MIN_PART_LEN = 4, /* shorter text is part of too many names */
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/*
 * Do at most @edits insertions, deletions, replacements and swaps of neighbours turn @a into @b?
 * The recursion is no deeper than @edits.
 */
static bool is_within(const char *a, const char *b, size_t edits)
{
	for (; *a && same_letter(*a, *b); a++)
		b++;
	if (!*a || !*b)
		return strnlen(*a ? a : b, edits + 1) <= edits;
	if (!edits)
		return false;
	const bool swapped = same_letter(a[0], b[1]) && same_letter(a[1], b[0]);

	return is_within(a + 1, b + 1, edits - 1) || is_within(a + 1, b, edits - 1) ||
	       is_within(a, b + 1, edits - 1) || (swapped && is_within(a + 2, b + 2, edits - 1));
}

static const char *unqualified(const char *name)
{
	for (const char *colons; (colons = strstr(name, "::"));)
		name = colons + 2;
	return name;
}

/* Returns SIZE_MAX if @name is not near. Misspellings come before names that contain @typed. */
static size_t distance_to(const char *typed, const char *name)
{
	const size_t len = strlen(typed);
	const size_t allowed = OP_MIN(len / CHARACTERS_PER_EDIT, (size_t)MAX_EDITS);

	for (size_t edits = 0; edits <= allowed; edits++) {
		if (is_within(typed, name, edits) || is_within(typed, unqualified(name), edits))
			return edits;
	}
	if (len >= MIN_PART_LEN && strcasestr(name, typed))
		return MAX_EDITS + strlen(name) - len;
	return SIZE_MAX;
}

static int compare_near_names(struct op_near_name a, struct op_near_name b)
{
	return OP_COMPARE(a.distance, b.distance) ?: strcmp(a.name, b.name);
}

void op_near_names_consider(struct op_near_names *nearest, const char *typed, const char *name)
{
	const struct op_near_name found = { name, distance_to(typed, name) };
	size_t at = 0;

	if (found.distance == SIZE_MAX)
		return;
	while (at < nearest->len && compare_near_names(nearest->items[at], found) < 0)
		at++;
	if (at == OP_MAX_NEAR_NAMES ||
	    (at < nearest->len && !compare_near_names(nearest->items[at], found)))
		return;
	nearest->len = OP_MIN(nearest->len + 1, (size_t)OP_MAX_NEAR_NAMES);
	for (size_t i = nearest->len - 1; i > at; i--)
		nearest->items[i] = nearest->items[i - 1];
	nearest->items[at] = found;
}

void op_near_names_suggest(const struct op_near_names *nearest, struct op_buffer *text)
{
	for (size_t i = 0; i < nearest->len; i++) {
		const bool last = i + 1 == nearest->len;
		const char *separator = last ? " or " : ", ";

		op_buffer_printf(text, "%s%s%s", i ? separator : "Did you mean ",
				 nearest->items[i].name, last ? "?" : "");
	}
}
