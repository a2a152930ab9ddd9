// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select_units.h"

#include "libutil/cleanup.h"

struct unit_key {
	uint64_t series, first, last;
};

struct unit {
	struct op_claim claim; /* the fullest copy so far */
	/* An input may hold a unit in several blocks, whose samples are all different ones. */
	uint32_t latest_input;
	uint64_t latest_count;
};

void op_units_deinit(struct op_units *units)
{
	op_dict_deinit(&units->series);
	op_dict_deinit(&units->units);
	op_buffer_deinit(&units->key);
}

uint64_t op_series_total(const struct op_series *series)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < series->len; i++)
		sum = op_add_saturating(sum, series->entries[i].count);
	return sum;
}

static bool make_key(struct op_units *units, const struct op_block *block,
		     const struct op_series *series, struct unit_key *ret)
{
	struct op_buffer *key = &units->key;

	key->len = 0;
	op_buffer_add(key, &block->range.run, sizeof(block->range.run));
	op_buffer_add(key, &block->image, sizeof(block->image));
	op_buffer_add_varint(key, block->kind);
	for (size_t i = 0; i < series->labels.len; i++) {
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

int op_units_add(struct op_units *units, const struct op_block *block, uint32_t input,
		 struct op_error *err)
{
	units->units.value_size = sizeof(struct unit);
	for (size_t i = 0; i < block->series_count; i++) {
		struct unit_key key;

		if (!make_key(units, block, &block->series[i], &key))
			return op_fail_memory(err);
		struct unit *unit = op_dict_add(&units->units, &key, sizeof(key), NULL);

		if (!unit)
			return op_fail_memory(err);
		uint64_t earlier = unit->latest_input == input ? unit->latest_count : 0;

		unit->latest_input = input;
		unit->latest_count = op_add_saturating(earlier, op_series_total(&block->series[i]));
		if (unit->latest_count >= unit->claim.amount) {
			unit->claim = (struct op_claim){
				.first = key.first,
				.last = key.last,
				.amount = unit->latest_count,
				.group = (uint32_t)key.series,
				.input = input,
			};
		}
	}
	return 0;
}

int op_units_settle(struct op_units *units, struct op_input *const *inputs, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) op_claims claims = { 0 };

	for (size_t i = 0; i < op_dict_len(&units->units); i++) {
		struct unit *unit = op_dict_at(&units->units, i);

		if (!op_array_push(&claims, &unit->claim))
			return op_fail_memory(err);
	}
	return op_claims_settle(&claims, inputs, err);
}

int op_units_choice(struct op_units *units, const struct op_block *block,
		    const struct op_series *series, uint32_t input)
{
	struct unit_key key;

	if (!make_key(units, block, series, &key))
		return -ENOMEM;
	const struct unit *unit = op_dict_find(&units->units, &key, sizeof(key));

	if (!unit)
		return -ENOENT;
	return unit->claim.chosen && unit->claim.input == input;
}
