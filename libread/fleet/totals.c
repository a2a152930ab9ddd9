// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/totals.h"

#include <inttypes.h>

#include "libread/fleet/upload.h"

/*
 * Fetch the event of each series that has samples. op_select() needs it to correct the count of
 * expired samples.
 */
static int fetch_events(struct op_fleet *fleet, struct op_fleet_choice *choice,
			const struct op_fleet_list *lists, struct op_error *err,
			struct op_dict *events)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };

	OP_TRY(op_fleet_query(fleet,
			      "SELECT DISTINCT series, event FROM opsample_series WHERE kind < 2 "
			      "AND series GLOBAL IN (SELECT DISTINCT series FROM opsample_samples "
			      "WHERE window_id GLOBAL IN asked) FORMAT RowBinary",
			      lists, err, &answer));

	struct op_cursor in = op_cursor_over(answer.data, answer.len);

	while (op_cursor_left(&in)) {
		uint64_t series = op_cursor_u64(&in);
		struct op_cursor text = op_row_take_bytes(&in);
		const char **event = op_dict_add(events, &series, sizeof(series), NULL);

		if (!event || !(*event = op_arena_copy(&choice->copies.arena, text.data, text.len)))
			return op_fail_memory(err);
	}
	return in.failed ? op_fleet_fail_answer(err) : 0;
}

/*
 * Overlapping (@shared) windows are summed by series, to choose among them. Other windows are
 * summed whole, only to check that no rows are missing.
 */
static int fetch_totals(struct op_fleet *fleet, struct op_fleet_choice *choice,
			const struct op_buffer *ids, bool shared, struct op_error *err)
{
	const struct op_fleet_list lists[] = { { "asked", "id UInt64", ids }, { 0 } };
	OP_AUTO(op_dict_deinit) struct op_dict events = { .value_size = sizeof(const char *) };
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	const char *columns = shared ? "window_id, series" : "window_id";
	char sql[200];

	if (!ids->len && !ids->failed)
		return 0;
	if (shared)
		OP_TRY(fetch_events(fleet, choice, lists, err, &events));
	snprintf(sql, sizeof(sql),
		 "SELECT %s, sum(samples) FROM opsample_samples WHERE window_id GLOBAL IN asked "
		 "GROUP BY %s FORMAT RowBinary",
		 columns, columns);
	OP_TRY(op_fleet_query(fleet, sql, lists, err, &answer));
	for (struct op_cursor in = op_cursor_over(answer.data, answer.len); op_cursor_left(&in);) {
		struct op_fleet_copy *copy = op_fleet_find_copy(choice, op_cursor_u64(&in));
		uint64_t series = shared ? op_cursor_u64(&in) : 0, count = op_cursor_u64(&in);
		const char **event = op_dict_find(&events, &series, sizeof(series));

		if (!copy || in.failed)
			return op_fleet_fail_answer(err);
		copy->found = op_add_saturating(copy->found, count);
		if (shared &&
		    !op_array_push(&copy->units,
				   (struct op_fleet_unit){ series, count, event ? *event : NULL }))
			return op_fail_memory(err);
	}
	return 0;
}

static int check_totals(const struct op_fleet_choice *choice, struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&choice->copies); i++) {
		const struct op_fleet_copy *copy = op_dict_at(&choice->copies, i);

		if (copy->wanted && copy->found != copy->total)
			return op_hint(
				err,
				op_fail(err, EBADMSG,
					"the fleet holds %s of the %s samples that were sent with window_id %" PRIu64,
					op_format_count(copy->found).text,
					op_format_count(copy->total).text, copy->id),
				"With replicas, one may be behind: try again. Otherwise restore opsample_samples, "
				"or delete that row of opsample_windows and send it again.");
	}
	return 0;
}

int op_fleet_fetch_totals(struct op_fleet *fleet, const struct op_buffer *alone,
			  const struct op_buffer *shared, struct op_error *err,
			  struct op_fleet_choice *choice)
{
	OP_TRY(fetch_totals(fleet, choice, alone, false, err));
	OP_TRY(fetch_totals(fleet, choice, shared, true, err));
	return check_totals(choice, err);
}
