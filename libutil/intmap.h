// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash table from a number to a non-NULL pointer, with removal. A zeroed one is empty. */
#pragma once

#include <stdbool.h>

#include "libutil/hash.h"

struct op_intmap_slot {
	uint64_t key;
	void *value; /* NULL when free; walk `slots` to visit every entry */
};

struct op_intmap {
	struct op_intmap_slot *slots;
	size_t slot_count, len;
};

/** Free the table. The values are not freed: they belong to the caller. */
void op_intmap_deinit(struct op_intmap *map);

/** Add or replace. False when memory runs out. */
bool op_intmap_put(struct op_intmap *map, uint64_t key, void *value);

/** Remove @key. Returns the value that it had, or NULL. */
void *op_intmap_remove(struct op_intmap *map, uint64_t key);

/** Remove each entry for which @drop returns true. It may see a kept entry twice. */
void op_intmap_remove_if(struct op_intmap *map, bool (*drop)(void *value, void *context),
			 void *context);

static inline struct op_intmap_slot *op_intmap_probe(const struct op_intmap *map, uint64_t key)
{
	for (size_t at = (size_t)op_hash_u64(key);; at++) {
		struct op_intmap_slot *slot = &map->slots[at & (map->slot_count - 1)];

		if (!slot->value || slot->key == key)
			return slot;
	}
}

static inline void *op_intmap_get(const struct op_intmap *map, uint64_t key)
{
	return map->slots ? op_intmap_probe(map, key)->value : NULL;
}
