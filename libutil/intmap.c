// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/intmap.h"

#include <stdlib.h>

void op_intmap_deinit(struct op_intmap *map)
{
	free(map->slots);
	*map = (struct op_intmap){ 0 };
}

static bool grow(struct op_intmap *map)
{
	struct op_intmap grown = { .slot_count = map->slots ? map->slot_count * 2 : 16 };

	grown.slots = calloc(grown.slot_count, sizeof(*grown.slots));
	if (!grown.slots)
		return false;
	for (size_t i = 0; map->slots && i < map->slot_count; i++) {
		if (map->slots[i].value)
			*op_intmap_probe(&grown, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	map->slots = grown.slots;
	map->slot_count = grown.slot_count;
	return true;
}

bool op_intmap_put(struct op_intmap *map, uint64_t key, void *value)
{
	if (map->len >= map->slot_count / 2 && !grow(map))
		return false;
	struct op_intmap_slot *slot = op_intmap_probe(map, key);

	map->len += !slot->value;
	*slot = (struct op_intmap_slot){ .key = key, .value = value };
	return true;
}

/* Move later entries back into the hole, so that no probe stops short of its entry. */
static void remove_slot(struct op_intmap *map, size_t hole)
{
	size_t mask = map->slot_count - 1;

	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		size_t home = (size_t)op_hash_u64(map->slots[at].key);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->len--;
}

void *op_intmap_remove(struct op_intmap *map, uint64_t key)
{
	void *value = op_intmap_get(map, key);

	if (value)
		remove_slot(map, (size_t)(op_intmap_probe(map, key) - map->slots));
	return value;
}

void op_intmap_remove_if(struct op_intmap *map, bool (*drop)(void *value, void *context),
			 void *context)
{
	for (size_t i = 0; i < map->slot_count; i++) {
		while (map->slots[i].value && drop(map->slots[i].value, context))
			remove_slot(map, i);
	}
}
