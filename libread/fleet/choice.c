// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/choice.h"

#include <inttypes.h>

#include "libformat/select/window_plan.h"
#include "libread/fleet/totals.h"
#include "libread/fleet/upload.h"

#define COMMITTED "upload GLOBAL IN (SELECT upload FROM opsample_uploads)"
#define TOUCHING "end_ns >= %" PRId64 " AND start_ns <= %" PRId64

struct chooser {
	struct op_sink sink;
	struct op_fleet *fleet;
	const struct op_spec *spec;
	struct op_fleet_choice *choice;
	struct op_buffer runs;
	/* Runs dated by a file's time, whose copies may bear any date. */
	struct op_buffer file_dated_runs;
	/* The earliest start and latest end of the windows that touch the span. */
	int64_t since, until;
	/* These fields describe the record that was decoded last. */
	bool taken, file_dated;
	uint64_t settings_hash;
	struct op_range range;
};

static void chooser_deinit(struct chooser *c)
{
	op_buffer_deinit(&c->runs);
	op_buffer_deinit(&c->file_dated_runs);
}

void op_fleet_choice_deinit(struct op_fleet_choice *choice)
{
	for (size_t i = 0; i < op_dict_len(&choice->copies); i++)
		op_array_deinit(&((struct op_fleet_copy *)op_dict_at(&choice->copies, i))->units);
	for (size_t i = 0; i < op_dict_len(&choice->uploads); i++)
		op_array_deinit(
			&((struct op_fleet_upload *)op_dict_at(&choice->uploads, i))->copies);
	op_buffer_deinit(&choice->run_rows);
	op_buffer_deinit(&choice->window_rows);
	op_buffer_deinit(&choice->windows);
	op_buffer_deinit(&choice->whole_windows);
	op_buffer_deinit(&choice->units);
	op_unpacker_deinit(&choice->unpacker);
	op_dict_deinit(&choice->runs);
	op_dict_deinit(&choice->uploads);
	op_dict_deinit(&choice->copies);
	op_dict_deinit(&choice->sum_windows);
	op_array_deinit(&choice->inputs);
}

const struct op_range *op_fleet_window_range(const struct op_fleet_choice *choice, uint64_t id)
{
	const struct op_fleet_copy *copy = op_fleet_find_copy(choice, id);

	return copy && copy->chosen ? &copy->range : NULL;
}

/* ---- Fetching ---- */

static int see_run(struct op_sink *sink, const struct op_run *run, OP_UNUSED struct op_error *err)
{
	struct chooser *c = OP_CONTAINER_OF(sink, struct chooser, sink);
	const char *backend = op_labels_get(run->labels, OP_RUN_BACKEND) ?: "";

	c->taken = op_spec_takes_run(c->spec, run);
	c->file_dated = !strcmp(backend, OP_BACKEND_FIRMWARE) ||
			!strcmp(backend, OP_BACKEND_OPROFILE) ||
			!strcmp(backend, OP_BACKEND_CALLGRIND);
	c->settings_hash = op_fleet_settings_hash(run);
	return 0;
}

static int see_window(struct op_sink *sink, const struct op_window *window,
		      OP_UNUSED struct op_error *err)
{
	OP_CONTAINER_OF(sink, struct chooser, sink)->range = window->range;
	return 0;
}

static int fetch_runs(struct chooser *c, struct op_error *err)
{
	struct op_fleet_choice *choice = c->choice;
	char sql[400];

	snprintf(sql, sizeof(sql),
		 "SELECT run, min(start_ns), max(end_ns), min(run_record) FROM opsample_windows "
		 "WHERE " TOUCHING " AND " COMMITTED " GROUP BY run FORMAT RowBinary",
		 OP_MAX(choice->span.since, -INT64_MAX), choice->span.until);
	OP_TRY(op_fleet_query(c->fleet, sql, NULL, err, &choice->run_rows));

	struct op_cursor in = op_cursor_over(choice->run_rows.data, choice->run_rows.len);

	while (op_cursor_left(&in)) {
		uint64_t number = op_cursor_u64(&in);
		int64_t start = (int64_t)op_cursor_u64(&in), end = (int64_t)op_cursor_u64(&in);
		struct op_cursor record = op_row_take_bytes(&in);

		OP_TRY(op_fleet_decode(&choice->unpacker, record, &c->sink, err));
		if (!c->taken)
			continue;
		struct op_fleet_run *run =
			op_dict_add(&choice->runs, &number, sizeof(number), NULL);

		if (!run)
			return op_fail_memory(err);
		*run = (struct op_fleet_run){ record, c->settings_hash };
		op_row_add_number(&c->runs, number);
		if (c->file_dated)
			op_row_add_number(&c->file_dated_runs, number);
		c->since = OP_MIN(c->since, start);
		c->until = OP_MAX(c->until, end);
	}
	return 0;
}

static int add_copy(struct chooser *c, struct op_cursor *in, struct op_error *err)
{
	struct op_fleet_choice *choice = c->choice;
	uint64_t number = op_cursor_u64(in), run = op_cursor_u64(in), id = op_cursor_u64(in);
	bool new_upload, new_copy;
	struct op_fleet_upload *upload =
		op_dict_add(&choice->uploads, &number, sizeof(number), &new_upload);
	struct op_fleet_copy *copy = op_dict_add(&choice->copies, &id, sizeof(id), &new_copy);

	if (!upload || !copy || !op_array_push(&upload->copies, copy) ||
	    (new_upload && !op_array_push(&choice->inputs, &upload->input)))
		return op_fail_memory(err);
	upload->input = op_fleet_upload_input();
	upload->choice = choice;
	copy->id = id;
	copy->run = op_dict_find(&choice->runs, &run, sizeof(run));
	copy->total = op_cursor_u64(in);
	copy->record = op_row_take_bytes(in);
	if (!copy->run || !new_copy)
		return op_fleet_fail_answer(err);
	OP_TRY(op_fleet_decode(&choice->unpacker, copy->record, &c->sink, err));
	copy->range = c->range;
	return 0;
}

/*
 * Fetch the windows that can affect the choice. Those include neighbours outside the span that
 * share a coarser window, and copies of a file-dated run under another date. The time index cannot
 * find the latter, so the query asks for them only if there are such runs.
 */
static int fetch_windows(struct chooser *c, struct op_error *err)
{
	const struct op_fleet_list lists[] = { { "taken_runs", "id UInt64", &c->runs },
					       { "file_dated", "id UInt64", &c->file_dated_runs },
					       { 0 } };
	struct op_buffer *rows = &c->choice->window_rows;
	char sql[512];

	snprintf(sql, sizeof(sql),
		 "SELECT upload, run, window_id, total, record FROM opsample_windows "
		 "WHERE ((" TOUCHING ")%s) AND run GLOBAL IN taken_runs AND " COMMITTED
		 " ORDER BY run, first_flush, upload FORMAT RowBinary",
		 c->since, c->until, c->file_dated_runs.len ? " OR run GLOBAL IN file_dated" : "");
	OP_TRY(op_fleet_query(c->fleet, sql, lists, err, rows));
	for (struct op_cursor in = op_cursor_over(rows->data, rows->len); op_cursor_left(&in);)
		OP_TRY(add_copy(c, &in, err));
	return 0;
}

static int mark_copies(struct op_fleet_choice *choice, struct op_error *err,
		       struct op_buffer *wanted, struct op_buffer *shared)
{
	OP_AUTO(op_window_plan_deinit) struct op_window_plan plan = {
		.inputs = choice->inputs.items
	};

	OP_TRY(op_window_plan_read(&plan, choice->inputs.len, choice->span, err));
	for (uint32_t i = 0; i < choice->inputs.len; i++) {
		const struct op_fleet_upload *upload = op_dict_at(&choice->uploads, i);

		for (size_t j = 0; j < upload->copies.len; j++) {
			struct op_fleet_copy *copy = upload->copies.items[j];
			size_t begin, end;

			op_window_plan_touched(&plan, &copy->range, &begin, &end);
			copy->wanted = begin < end && plan.groups[begin].selected;
			copy->shared = op_window_plan_is_shared(&plan, &copy->range, i);
			if (copy->wanted)
				op_row_add_number(copy->shared ? shared : wanted, copy->id);
		}
	}
	return 0;
}

/* ---- Choosing ---- */

static int note_chosen(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_fleet_choice *choice = OP_CONTAINER_OF(sink, struct chooser, sink)->choice;
	struct op_fleet_copy *copy = op_fleet_find_copy(choice, block->series[0].entries[0].weight);
	struct op_range *sum_window = op_dict_add(&choice->sum_windows, &copy->run->settings_hash,
						  sizeof(copy->run->settings_hash), NULL);
	uint64_t series;

	if (!sum_window)
		return op_fail_memory(err);
	*sum_window = copy->range;
	if (!copy->chosen)
		op_row_add_number(&choice->windows, copy->id);
	copy->chosen = true;
	memcpy(&series, block->image.bytes, sizeof(series));
	op_row_add_number(copy->shared ? &choice->units : &choice->whole_windows, copy->id);
	if (copy->shared)
		op_row_add_number(&choice->units, series);
	return 0;
}

int op_fleet_choose(struct op_fleet *fleet, const struct op_spec *spec, struct op_error *err,
		    struct op_fleet_choice *choice)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer alone = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer shared = { 0 };
	OP_AUTO(chooser_deinit)
	struct chooser c = { .sink = { .run = see_run, .window = see_window },
			     .fleet = fleet,
			     .spec = spec,
			     .choice = choice,
			     .since = INT64_MAX,
			     .until = INT64_MIN };

	choice->runs.value_size = sizeof(struct op_fleet_run);
	choice->uploads.value_size = sizeof(struct op_fleet_upload);
	choice->copies.value_size = sizeof(struct op_fleet_copy);
	choice->sum_windows.value_size = sizeof(struct op_range);
	choice->span = spec->span;
	OP_TRY(fetch_runs(&c, err));
	if (!op_dict_len(&choice->runs))
		return 0;
	OP_TRY(fetch_windows(&c, err));
	OP_TRY(mark_copies(choice, err, &alone, &shared));
	OP_TRY(op_fleet_fetch_totals(fleet, &alone, &shared, err, choice));
	/*
	 * If no window is in the span, keep the windows around it, so that the report can explain
	 * why it is empty.
	 */
	if (!alone.len && !shared.len)
		choice->span = OP_ALL_TIME;
	c.sink = (struct op_sink){ .block = note_chosen };
	return op_select(choice->inputs.items, choice->inputs.len, spec->span, &c.sink, err);
}

struct relay {
	struct op_sink sink, *target;
};

static int relay_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	return op_sink_put(OP_CONTAINER_OF(sink, struct relay, sink)->target, run, run, err);
}

static int relay_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	return op_sink_put(OP_CONTAINER_OF(sink, struct relay, sink)->target, window, window, err);
}

int op_fleet_yield_index(struct op_fleet_choice *choice, struct op_sink *sink, struct op_error *err)
{
	/*
	 * Forward only runs and windows: the uploads' blocks are placeholders, which must not reach
	 * @sink.
	 */
	struct relay relay = { { .run = relay_run, .window = relay_window }, sink };

	return op_select(choice->inputs.items, choice->inputs.len, choice->span, &relay.sink, err);
}
