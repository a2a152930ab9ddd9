// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/sums.h"

#define CHOSEN \
	"window_id GLOBAL IN chosen AND " \
	"(window_id GLOBAL IN whole OR (window_id, series) GLOBAL IN units)"

void op_fleet_sums_deinit(struct op_fleet_sums *sums)
{
	op_buffer_deinit(&sums->ids);
	op_buffer_deinit(&sums->answer);
	op_buffer_deinit(&sums->series_rows);
	op_buffer_deinit(&sums->sample_rows);
	op_arena_deinit(&sums->fields.arena);
	op_dict_deinit(&sums->series);
	op_array_deinit(&sums->rows);
}

/* Run @sql with the temporary tables that CHOSEN refers to, and with `ids` as the table "asked". */
static int query_samples(struct op_fleet_sums *sums, const char *sql, struct op_error *err,
			 struct op_buffer *answer)
{
	const struct op_fleet_choice *choice = &sums->from->choice;
	const struct op_fleet_list lists[] = {
		{ "chosen", "id UInt64", &choice->windows },
		{ "whole", "id UInt64", &choice->whole_windows },
		{ "units", "id UInt64, unit UInt64", &choice->units },
		{ "asked", "id UInt64", &sums->ids },
		{ 0 },
	};

	return op_fleet_query(sums->from->fleet, sql, lists, err, answer);
}

static struct op_fleet_series *take_series(struct op_fleet_sums *sums, struct op_cursor *in)
{
	uint64_t id = op_cursor_u64(in);

	return op_dict_find(&sums->series, &id, sizeof(id));
}

static int list_series(struct op_fleet_sums *sums, struct op_error *err)
{
	OP_TRY(query_samples(sums,
			     "SELECT series, sum(samples) FROM opsample_samples WHERE " CHOSEN
			     " GROUP BY series ORDER BY series FORMAT RowBinary",
			     err, &sums->answer));

	struct op_cursor in = op_cursor_over(sums->answer.data, sums->answer.len);

	while (op_cursor_left(&in)) {
		uint64_t id = op_cursor_u64(&in);
		struct op_fleet_series *series = op_dict_add(&sums->series, &id, sizeof(id), NULL);

		if (!series)
			return op_fail_memory(err);
		series->total = op_cursor_u64(&in);
		op_row_add_number(&sums->ids, id);
	}
	return in.failed ? op_fleet_fail_answer(err) : 0;
}

static int describe(struct op_fleet_sums *sums, struct op_fleet_series *series,
		    struct op_error *err)
{
	const struct op_spec *spec = sums->from->spec;
	struct op_cursor *in = &sums->fields.in;
	uint64_t settings_hash = op_cursor_u64(in), kind = op_cursor_varint(in);

	series->kind = (enum op_block_kind)kind;
	series->image = op_take_id(&sums->fields);
	series->leaf.id = op_take_id(&sums->fields);
	series->leaf.path = op_cursor_string(in);
	series->labels = op_take_labels(&sums->fields);
	series->sum_window = op_dict_find(&sums->from->choice.sum_windows, &settings_hash,
					  sizeof(settings_hash));

	const char *charged = op_cursor_string(in);

	if (op_fields_result(&sums->fields) || !series->sum_window || kind > OP_BLOCK_ARC_CALLS)
		return op_fleet_fail_answer(err);
	series->taken = op_spec_takes_labels(spec, series->labels) &&
			op_spec_takes_image(spec, charged, series->leaf.path) &&
			(sums->from->with_callers || kind <= OP_BLOCK_STACKS);
	return 0;
}

/*
 * Fetch the labels of the series in `ids`, and keep in `ids` only those that the specification
 * selects.
 */
static int describe_series(struct op_fleet_sums *sums, struct op_error *err)
{
	const struct op_fleet_list lists[] = { { "asked", "id UInt64", &sums->ids }, { 0 } };

	OP_TRY(op_fleet_query(sums->from->fleet,
			      "SELECT series, min(record) FROM opsample_series "
			      "WHERE series GLOBAL IN asked GROUP BY series FORMAT RowBinary",
			      lists, err, &sums->series_rows));
	sums->ids.len = 0;
	for (struct op_cursor in = op_cursor_over(sums->series_rows.data, sums->series_rows.len);
	     op_cursor_left(&in);) {
		uint64_t id = op_cursor_u64(&in);
		struct op_fleet_series *series = op_dict_find(&sums->series, &id, sizeof(id));

		sums->fields.in = op_row_take_bytes(&in);
		OP_TRY(series ? describe(sums, series, err) : op_fleet_fail_answer(err));
		if (series->taken)
			op_row_add_number(&sums->ids, id);
	}
	return 0;
}

static int fetch_samples(struct op_fleet_sums *sums, struct op_error *err)
{
	const struct op_fleet_selection *from = sums->from;
	char columns[64], sql[512];

	snprintf(columns, sizeof(columns), "series, %saddress%s",
		 from->by_window ? "window_id, " : "", from->with_callers ? ", callers" : "");
	snprintf(sql, sizeof(sql),
		 "SELECT %s, sum(samples), sum(weight) FROM opsample_samples WHERE " CHOSEN
		 " AND series GLOBAL IN asked GROUP BY %s ORDER BY %s FORMAT RowBinary",
		 columns, columns, columns);
	OP_TRY(query_samples(sums, sql, err, &sums->sample_rows));
	for (struct op_cursor in = op_cursor_over(sums->sample_rows.data, sums->sample_rows.len);
	     op_cursor_left(&in);) {
		struct op_fleet_row row = { .series = take_series(sums, &in) };

		if (from->by_window)
			row.range = op_fleet_window_range(&from->choice, op_cursor_u64(&in));
		else if (row.series)
			row.range = row.series->sum_window;
		row.entry.key = op_cursor_u64(&in);
		row.callers = from->with_callers ? op_row_take_bytes(&in) : op_cursor_over(NULL, 0);
		row.entry.count = op_cursor_u64(&in);
		row.entry.weight = op_cursor_u64(&in);
		if (in.failed || !row.series || !row.series->taken || !row.range)
			return op_fleet_fail_answer(err);
		row.series->found += row.entry.count;
		if (!op_array_push(&sums->rows, row))
			return op_fail_memory(err);
	}
	return 0;
}

int op_fleet_fetch_sums(const struct op_fleet_selection *selection, struct op_error *err,
			struct op_fleet_sums *sums)
{
	sums->from = selection;
	sums->fields.err = err;
	sums->series.value_size = sizeof(struct op_fleet_series);
	OP_TRY(list_series(sums, err));
	OP_TRY(describe_series(sums, err));
	OP_TRY(fetch_samples(sums, err));
	for (size_t i = 0; i < op_dict_len(&sums->series); i++) {
		const struct op_fleet_series *series = op_dict_at(&sums->series, i);

		if (!series->sum_window || (series->taken && series->found != series->total))
			return op_fleet_fail_answer(err);
	}
	return 0;
}
