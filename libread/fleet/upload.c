// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/upload.h"

struct op_fleet_copy *op_fleet_find_copy(const struct op_fleet_choice *choice, uint64_t id)
{
	return op_dict_find(&choice->copies, &id, sizeof(id));
}

static int read_windows(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct op_fleet_upload *upload = OP_CONTAINER_OF(input, struct op_fleet_upload, input);
	struct op_unpacker *unpacker = &upload->choice->unpacker;

	for (size_t i = 0; i < upload->copies.len; i++) {
		const struct op_fleet_copy *copy = upload->copies.items[i];

		if (!i || copy->run != upload->copies.items[i - 1]->run)
			OP_TRY(op_fleet_decode(unpacker, copy->run->record, sink, err));
		OP_TRY(op_fleet_decode(unpacker, copy->record, sink, err));
	}
	return 0;
}

/*
 * Yield a placeholder block. It carries the series' id in its image id and the window's id in its
 * weight, from where note_chosen() in choice.c reads them back.
 */
static int yield_unit(const struct op_fleet_copy *copy, const struct op_fleet_unit *unit,
		      struct op_sink *sink, struct op_error *err)
{
	const struct op_label event = { OP_LABEL_EVENT, unit->event };
	const struct op_entry entry = { .count = unit->count, .weight = copy->id };
	const struct op_series series = { { &event, unit->event != NULL }, &entry, 1 };
	const struct op_block block = {
		.range = copy->range,
		.image = op_id_make(OP_ID_SYNTHETIC, &unit->series, sizeof(unit->series)),
		.series = &series,
		.series_count = 1,
	};

	return op_sink_put(sink, block, &block, err);
}

static int read_units(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct op_fleet_upload *upload = OP_CONTAINER_OF(input, struct op_fleet_upload, input);

	for (size_t i = 0; i < upload->copies.len; i++) {
		const struct op_fleet_copy *copy = upload->copies.items[i];

		if (copy->wanted && !copy->shared)
			OP_TRY(yield_unit(copy, &(struct op_fleet_unit){ .count = 1 }, sink, err));
		for (size_t j = 0; j < copy->units.len; j++)
			OP_TRY(yield_unit(copy, &copy->units.items[j], sink, err));
	}
	return 0;
}

struct op_input op_fleet_upload_input(void)
{
	return (struct op_input){ .name = "an upload to the fleet",
				  .read_index = read_windows,
				  .read_data = read_units };
}
