// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A hash table from bytes to a fixed-size value. Entries are never removed, never move, and are
 * numbered in the order they came, so walking a dictionary is the same on every machine.
 */
#pragma once

#include <stdbool.h>

#include "libutil/arena.h"
#include "libutil/array.h"

struct op_dict_entry {
	const char *key; /* a copy with a NUL after it, 8-byte aligned */
	uint32_t key_len;
	uint32_t index;
	_Alignas(8) unsigned char value[];
};

/** `{ .value_size = sizeof(struct thing) }` is an empty dictionary; a size of 0 makes a set. */
struct op_dict {
	size_t value_size;
	OP_ARRAY(struct op_dict_entry *) entries;
	struct op_dict_slot *slots;
	size_t slot_count;
	struct op_arena arena; /* the owner may put what the values point to here */
};

/** Free everything. The dictionary is empty again, with the same value size. */
void op_dict_deinit(struct op_dict *dict);

/** The value for a key, or NULL. Zero a struct's padding before using it as a key. */
void *op_dict_find(const struct op_dict *dict, const void *key, size_t len);

/** The value for a key, zeroed if it is new; NULL when memory runs out. @added may be NULL. */
void *op_dict_add(struct op_dict *dict, const void *key, size_t len, bool *added);

/** The dictionary's one copy of @text, so that equal strings get equal pointers; or NULL. */
const char *op_dict_intern(struct op_dict *dict, const char *text);

/** Replace the borrowed *@text with the dictionary's copy. False when memory runs out. */
static inline bool op_dict_adopt(struct op_dict *dict, const char **text)
{
	*text = op_dict_intern(dict, *text);
	return *text != NULL;
}

static inline size_t op_dict_len(const struct op_dict *dict)
{
	return dict->entries.len;
}

static inline void *op_dict_at(const struct op_dict *dict, size_t index)
{
	return dict->entries.items[index]->value;
}

/** The key and number that go with a value. */
static inline const struct op_dict_entry *op_dict_entry_of(const void *value)
{
	return (const void *)((const char *)value - offsetof(struct op_dict_entry, value));
}
