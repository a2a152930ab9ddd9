// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reads a fleet as an input: turns the server's sums into records, with their images and names.
 * fleet.h declares op_fleet_open().
 */
#include "libformat/limits.h"
#include "libread/fleet/fleet.h"
#include "libread/fleet/marks.h"
#include "libread/fleet/sums.h"

struct fleet_input {
	struct op_input input;
	struct op_fleet_selection selection;
};

/* The state of one call of read_data(). */
struct reader {
	struct op_fleet_selection *from;
	struct op_sink *sink;
	struct op_fleet_sums sums;
	struct op_buffer ids, answer;
	struct op_fields fields;
	struct op_dict images;
	OP_ARRAY(struct op_entry) entries;
	OP_ARRAY(struct op_name) names;
	OP_ARRAY(struct op_node) nodes;
	OP_ARRAY(struct op_frame_image) frame_images;
};

static void reader_deinit(struct reader *r)
{
	op_buffer_deinit(&r->ids);
	op_buffer_deinit(&r->answer);
	op_fleet_sums_deinit(&r->sums);
	op_arena_deinit(&r->fields.arena);
	op_dict_deinit(&r->images);
	op_array_deinit(&r->entries);
	op_array_deinit(&r->names);
	op_array_deinit(&r->nodes);
	op_array_deinit(&r->frame_images);
}

/*
 * Decode the row's call stack into `nodes`, as a chain from the outermost caller to the sampled
 * frame.
 */
static int read_stack(struct reader *r, const struct op_fleet_row *row, struct op_error *err)
{
	struct op_frame_image image = row->series->leaf;
	struct op_cursor *in = &r->fields.in;
	uint64_t key = row->entry.key;
	bool new_image = true;

	*in = row->callers;
	r->nodes.len = r->frame_images.len = 0;
	for (;;) {
		if ((new_image && !op_array_push(&r->frame_images, image)) ||
		    !op_array_push(&r->nodes,
				   (struct op_node){ 0, (uint32_t)r->frame_images.len - 1, key }))
			return op_fail_memory(err);
		if (!op_cursor_left(in))
			break;
		new_image = op_cursor_varint(in);
		if (new_image) {
			image.id = op_take_id(&r->fields);
			image.path = op_cursor_string(in);
		}
		key = op_cursor_varint(in);
	}
	if (op_fields_result(&r->fields) || r->nodes.len > OP_LIMIT_TREE_DEPTH)
		return op_fleet_fail_answer(err);
	for (size_t i = 0, j = r->nodes.len - 1; i < j; i++, j--) {
		struct op_node outer = r->nodes.items[j];

		r->nodes.items[j] = r->nodes.items[i];
		r->nodes.items[i] = outer;
	}
	for (uint32_t i = 0; i < r->nodes.len; i++)
		r->nodes.items[i].parent = i ? i - 1 : OP_NO_PARENT;
	return 0;
}

static bool want_image(struct reader *r, const struct op_id *id)
{
	bool added;

	if (!op_dict_add(&r->images, id, sizeof(*id), &added))
		return false;
	if (added)
		op_row_add_text(&r->ids, op_id_text(id).text);
	return true;
}

/* Put in `ids` every image that the rows or their callers refer to. */
static int list_images(struct reader *r, struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&r->sums.series); i++) {
		const struct op_fleet_series *series = op_dict_at(&r->sums.series, i);

		if (!want_image(r, &series->image))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < r->sums.rows.len; i++) {
		OP_TRY(read_stack(r, &r->sums.rows.items[i], err));
		for (size_t j = 0; j < r->frame_images.len; j++) {
			if (!want_image(r, &r->frame_images.items[j].id))
				return op_fail_memory(err);
		}
	}
	return 0;
}

static int query_images(struct reader *r, const char *sql, struct op_error *err,
			struct op_cursor *ret)
{
	const struct op_fleet_list lists[] = { { "asked", "id String", &r->ids }, { 0 } };

	OP_TRY(op_fleet_query(r->from->fleet, sql, lists, err, &r->answer));
	*ret = op_cursor_over(r->answer.data, r->answer.len);
	return 0;
}

static int yield_images(struct reader *r, struct op_error *err)
{
	struct op_cursor in;

	OP_TRY(query_images(r,
			    "SELECT DISTINCT record FROM opsample_images "
			    "WHERE image GLOBAL IN asked ORDER BY record FORMAT RowBinary",
			    err, &in));
	while (op_cursor_left(&in))
		OP_TRY(op_fleet_decode(&r->from->choice.unpacker, op_row_take_bytes(&in), r->sink,
				       err));
	return 0;
}

static const char *take_text(struct reader *r, struct op_cursor *in)
{
	struct op_cursor text = op_row_take_bytes(in);

	return op_arena_copy(&r->fields.arena, text.data, text.len);
}

static int yield_names(struct reader *r, struct op_error *err)
{
	struct op_cursor in;

	OP_TRY(query_images(
		r,
		"SELECT image, arraySort(groupUniqArray((address, size, name))) FROM "
		"opsample_names WHERE image GLOBAL IN (SELECT arrayJoin([id, concat('" OP_FLEET_UNNAMED
		"', id)]) FROM asked) GROUP BY image FORMAT RowBinary",
		err, &in));
	while (op_cursor_left(&in)) {
		const char *image = take_text(r, &in) ?: "";
		struct op_names names = { 0 };

		if (!op_id_parse(op_skip_prefix(image, OP_FLEET_UNNAMED) ?: image, &names.image))
			return op_fleet_fail_answer(err);
		r->names.len = 0;
		for (uint64_t left = op_cursor_varint(&in); left && !in.failed; left--) {
			struct op_name name = { .start = op_cursor_u64(&in) };

			name.size = op_cursor_u64(&in);
			name.name = take_text(r, &in);
			if (!name.name || !op_array_push(&r->names, name))
				return op_fail_memory(err);
		}
		names.items = r->names.items;
		names.len = r->names.len;
		OP_TRY(in.failed ? op_fleet_fail_answer(err) :
				   r->sink->names(r->sink, &names, err));
	}
	return 0;
}

/* Pass `entries` to the sink as one block. Blocks of stacks and arcs also take `nodes`. */
static int yield_block(struct reader *r, const struct op_fleet_series *of,
		       const struct op_range *range, struct op_error *err)
{
	const struct op_series series = { of->labels, r->entries.items, r->entries.len };
	struct op_block block = { of->kind, *range, of->image, &series, .series_count = 1 };

	if (of->kind != OP_BLOCK_FLAT) {
		block.images = r->frame_images.items;
		block.image_count = r->frame_images.len;
		block.nodes = r->nodes.items;
		block.node_count = r->nodes.len;
	}
	r->entries.len = 0;
	return op_sink_put(r->sink, block, &block, err);
}

static int yield_blocks(struct reader *r, struct op_error *err)
{
	/*
	 * Series that the specification rejects are yielded as empty blocks, so that a report that
	 * matches nothing can still say which labels were recorded.
	 */
	for (size_t i = 0; i < op_dict_len(&r->sums.series); i++) {
		const struct op_fleet_series *series = op_dict_at(&r->sums.series, i);

		if (!op_spec_takes_labels(r->from->spec, series->labels))
			OP_TRY(yield_block(r, series, series->sum_window, err));
	}
	for (size_t i = 0; i < r->sums.rows.len; i++) {
		const struct op_fleet_row *row = &r->sums.rows.items[i];
		struct op_entry entry = row->entry;
		bool flat = row->series->kind == OP_BLOCK_FLAT;

		if (!flat) {
			OP_TRY(read_stack(r, row, err));
			entry.key = r->nodes.len - 1;
		}
		if (!op_array_push(&r->entries, entry))
			return op_fail_memory(err);
		if (!flat || i + 1 == r->sums.rows.len || row[1].series != row->series ||
		    row[1].range != row->range)
			OP_TRY(yield_block(r, row->series, row->range, err));
	}
	return 0;
}

static struct op_fleet_selection *selection_of(struct op_input *input)
{
	return &OP_CONTAINER_OF(input, struct fleet_input, input)->selection;
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(reader_deinit)
	struct reader r = { .from = selection_of(input), .sink = sink, .fields.err = err };

	if (!r.from->choice.windows.len)
		return 0;
	OP_TRY(op_fleet_fetch_sums(r.from, err, &r.sums));
	OP_TRY(list_images(&r, err));
	OP_TRY(yield_images(&r, err));
	if (sink->names)
		OP_TRY(yield_names(&r, err));
	return yield_blocks(&r, err);
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return op_fleet_yield_index(&selection_of(input)->choice, sink, err);
}

static void close_input(struct op_input *input)
{
	struct fleet_input *from = OP_CONTAINER_OF(input, struct fleet_input, input);

	op_fleet_choice_deinit(&from->selection.choice);
	op_fleet_disconnect(from->selection.fleet);
	free(from);
}

int op_fleet_open(const struct op_spec *spec, const struct op_open_options *options,
		  struct op_error *err, op_inputs *inputs)
{
	if (spec->fleets.len > 1 || spec->archives.len)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"fleet: cannot be merged with archive: or another fleet:"),
			"Their samples could count twice. Send the archives with opimport --fleet.");

	struct fleet_input *from = calloc(1, sizeof(*from));

	if (!from)
		return op_fail_memory(err);
	from->input = (struct op_input){ spec->fleets.items[0], read_index, read_data,
					 .close = close_input, .own_status.may_be_cut = true };
	from->selection.spec = spec;
	from->selection.with_callers = !options->without_callers;
	from->selection.by_window = options->by_window;
	OP_TRY(op_inputs_add(inputs, &from->input, err));
	OP_TRY(op_fleet_connect(from->input.name, err, &from->selection.fleet));
	OP_TRY(op_fleet_check_marks(from->selection.fleet, err));
	OP_TRY(op_fleet_choose(from->selection.fleet, spec, err, &from->selection.choice));
	for (size_t i = 0; i < from->selection.choice.inputs.len; i++)
		op_input_status(&from->input)->lost_samples |=
			op_input_status(from->selection.choice.inputs.items[i])->lost_samples;
	return 0;
}
