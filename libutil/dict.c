// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/dict.h"

#include "libutil/hash.h"

struct op_dict_slot {
	uint32_t hash;
	uint32_t number; /* the entry's index plus one; 0 when free */
};

void op_dict_deinit(struct op_dict *dict)
{
	op_array_deinit(&dict->entries);
	op_arena_deinit(&dict->arena);
	free(dict->slots);
	dict->slots = NULL;
	dict->slot_count = 0;
}

static struct op_dict_slot *probe(const struct op_dict *dict, uint32_t hash, const void *key,
				  size_t len)
{
	for (size_t at = hash;; at++) {
		struct op_dict_slot *slot = &dict->slots[at & (dict->slot_count - 1)];

		if (!slot->number)
			return slot;
		if (slot->hash != hash)
			continue;
		const struct op_dict_entry *entry = dict->entries.items[slot->number - 1];

		if (entry->key_len == len && (!len || !memcmp(entry->key, key, len)))
			return slot;
	}
}

static bool grow(struct op_dict *dict)
{
	size_t count = dict->slot_count ? dict->slot_count * 2 : 16;
	struct op_dict_slot *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < dict->slot_count; i++) {
		size_t at = dict->slots[i].hash;

		if (!dict->slots[i].number)
			continue;
		while (slots[at & (count - 1)].number)
			at++;
		slots[at & (count - 1)] = dict->slots[i];
	}
	free(dict->slots);
	dict->slots = slots;
	dict->slot_count = count;
	return true;
}

void *op_dict_find(const struct op_dict *dict, const void *key, size_t len)
{
	if (!dict->slots)
		return NULL;
	uint32_t number = probe(dict, (uint32_t)op_hash_bytes(key, len), key, len)->number;

	return number ? op_dict_at(dict, number - 1) : NULL;
}

void *op_dict_add(struct op_dict *dict, const void *key, size_t len, bool *added)
{
	if (len > INT32_MAX || dict->entries.len >= INT32_MAX)
		return NULL;
	if (dict->entries.len >= dict->slot_count / 4 * 3 && !grow(dict))
		return NULL;

	uint32_t hash = (uint32_t)op_hash_bytes(key, len);
	struct op_dict_slot *slot = probe(dict, hash, key, len);

	if (added)
		*added = !slot->number;
	if (slot->number)
		return op_dict_at(dict, slot->number - 1);

	struct op_dict_entry *entry =
		op_arena_alloc(&dict->arena, 1, sizeof(*entry) + dict->value_size);

	if (!entry)
		return NULL;
	entry->key = op_arena_copy(&dict->arena, key, len);
	entry->key_len = (uint32_t)len;
	entry->index = (uint32_t)dict->entries.len;
	if (!entry->key || !op_array_push(&dict->entries, entry))
		return NULL;
	*slot = (struct op_dict_slot){ .hash = hash, .number = entry->index + 1 };
	return entry->value;
}

const char *op_dict_intern(struct op_dict *dict, const char *text)
{
	const void *value = op_dict_add(dict, text, strlen(text), NULL);

	return value ? op_dict_entry_of(value)->key : NULL;
}
