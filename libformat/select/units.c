// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/units.h"

#include "libutil/cleanup.h"

struct unit_key {
	uint64_t series, first, last;
};

struct unit {
	/* The copy of the unit with the most samples so far. */
	struct op_range_candidate candidate;
	/*
	 * An input may split a unit over several blocks. These fields add up the blocks of the
	 * input being read.
	 */
	uint32_t latest_input;
	uint64_t latest_count;
};

void op_units_deinit(struct op_units *units)
{
	op_dict_deinit(&units->series);
	op_dict_deinit(&units->units);
	op_buffer_deinit(&units->key);
	op_array_deinit(&units->sums);
	op_array_deinit(&units->parts);
}

uint64_t op_series_total(const struct op_series *series)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < series->len; i++)
		sum = op_add_saturating(sum, series->entries[i].count);
	return sum;
}

static uint32_t part_of(const struct op_block *block, const struct op_entry *entry)
{
	return op_block_kind_has_tree(block->kind) ? block->nodes[entry->key].image : 0;
}

static bool sum_by_leaf_image(struct op_units *units, const struct op_block *block,
			      const struct op_series *series)
{
	while (units->parts.len)
		units->sums.items[units->parts.items[--units->parts.len]] = 0;
	while (units->sums.len <= block->image_count) {
		if (!op_array_push(&units->sums, 0))
			return false;
	}
	for (size_t i = 0; i < series->len; i++) {
		uint32_t part = part_of(block, &series->entries[i]);
		uint64_t *sum = &units->sums.items[part];

		if (!*sum && !op_array_push(&units->parts, part))
			return false;
		*sum = op_add_saturating(*sum, series->entries[i].count);
	}
	return true;
}

static bool make_key(struct op_units *units, const struct op_block *block,
		     const struct op_series *series, uint32_t part, struct unit_key *ret)
{
	struct op_buffer *key = &units->key;

	key->len = 0;
	op_buffer_add(key, &block->range.run, sizeof(block->range.run));
	op_buffer_add(key, &block->image, sizeof(block->image));
	op_buffer_add_varint(key, block->kind);
	if (op_block_kind_has_tree(block->kind)) {
		op_buffer_add(key, &block->images[part].id, sizeof(struct op_id));
		op_buffer_add_string(key, block->images[part].path);
	}
	for (size_t i = 0; i < series->labels.len; i++) {
		if (block->kind == OP_BLOCK_PROCESSES &&
		    strcmp(series->labels.items[i].key, OP_LABEL_EVENT) != 0)
			continue;
		op_buffer_add_string(key, series->labels.items[i].key);
		op_buffer_add_string(key, series->labels.items[i].value);
	}
	const void *known =
		key->failed ? NULL : op_dict_add(&units->series, key->data, key->len, NULL);

	if (!known)
		return false;
	*ret = (struct unit_key){ op_dict_entry_of(known)->index, block->range.first,
				  block->range.last };
	return true;
}

static bool add_unit(struct op_units *units, const struct unit_key *key, uint64_t count,
		     uint32_t input)
{
	struct unit *unit = op_dict_add(&units->units, key, sizeof(*key), NULL);

	if (!unit)
		return false;
	uint64_t earlier = unit->latest_input == input ? unit->latest_count : 0;

	unit->latest_input = input;
	unit->latest_count = op_add_saturating(earlier, count);
	if (unit->latest_count >= unit->candidate.amount) {
		unit->candidate = (struct op_range_candidate){
			.first = key->first,
			.last = key->last,
			.amount = unit->latest_count,
			.scope = (uint32_t)key->series,
			.input = input,
		};
	}
	return true;
}

int op_units_add(struct op_units *units, const struct op_block *block, uint32_t input,
		 struct op_error *err)
{
	units->units.value_size = sizeof(struct unit);
	for (size_t i = 0; i < block->series_count; i++) {
		if (!sum_by_leaf_image(units, block, &block->series[i]))
			return op_fail_memory(err);
		for (size_t j = 0; j < units->parts.len; j++) {
			uint32_t part = units->parts.items[j];
			struct unit_key key;

			if (!make_key(units, block, &block->series[i], part, &key) ||
			    !add_unit(units, &key, units->sums.items[part], input))
				return op_fail_memory(err);
		}
	}
	return 0;
}

int op_units_choose(struct op_units *units, struct op_input *const *inputs, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_range_candidates candidates = { 0 };

	for (size_t i = 0; i < op_dict_len(&units->units); i++) {
		struct unit *unit = op_dict_at(&units->units, i);

		if (!op_array_push(&candidates, &unit->candidate))
			return op_fail_memory(err);
	}
	return op_range_candidates_choose(&candidates, inputs, err);
}

int op_units_keep_chosen(struct op_units *units, const struct op_block *block, uint32_t input,
			 struct op_arena *arena, struct op_series *series)
{
	size_t chosen = 0, len = 0;

	if (!sum_by_leaf_image(units, block, series))
		return -ENOMEM;
	for (size_t i = 0; i < units->parts.len; i++) {
		uint32_t part = units->parts.items[i];
		struct unit_key key;

		if (!make_key(units, block, series, part, &key))
			return -ENOMEM;
		const struct unit *unit = op_dict_find(&units->units, &key, sizeof(key));

		if (!unit)
			return -ENOENT;
		if (unit->candidate.chosen && unit->candidate.input == input)
			chosen++;
		else
			units->sums.items[part] = 0;
	}
	if (!chosen)
		series->len = 0;
	if (!chosen || chosen == units->parts.len)
		return 0;

	struct op_entry *kept = op_arena_alloc(arena, series->len, sizeof(*kept));

	if (!kept)
		return -ENOMEM;
	for (size_t i = 0; i < series->len; i++) {
		if (units->sums.items[part_of(block, &series->entries[i])])
			kept[len++] = series->entries[i];
	}
	series->entries = kept;
	series->len = len;
	return 0;
}
