// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/marks.h"

#include <inttypes.h>
#include <sys/random.h>

#include "libread/fleet/tables.h"

/* Every shard gets a mark as long as the shards' weights add up to no more than this number. */
enum { MARKS = 1024 };

/*
 * A set of marks is written in two inserts. A mark from the second proves that the first finished,
 * so an interrupted write is not mistaken for lost data.
 */
int op_fleet_put_marks(struct op_fleet *fleet, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	uint64_t set;
	char sql[200];

	if (getrandom(&set, sizeof(set), 0) < 0)
		return op_fail_errno(err, "cannot choose a number for the shards' marks");
	for (int half = 0; half < 2; half++) {
		snprintf(sql, sizeof(sql),
			 "INSERT INTO opsample_marks SELECT toUInt64(%" PRIu64
			 "), number + %d FROM numbers(%d)",
			 set, half * MARKS, MARKS);
		OP_TRY(op_fleet_query(fleet, sql, NULL, err, &answer));
	}
	return 0;
}

int op_fleet_count_marks(struct op_fleet *fleet, struct op_error *err, enum op_fleet_marks *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	char sql[200];

	snprintf(sql, sizeof(sql),
		 "SELECT uniqExactIf(mark, mark < %d) AS found FROM opsample_marks GROUP BY set_id "
		 "HAVING max(mark) >= %d ORDER BY found LIMIT 1 FORMAT RowBinary",
		 MARKS, MARKS);
	OP_TRY(op_fleet_query(fleet, sql, NULL, err, &answer));
	if (answer.len && answer.len != sizeof(uint64_t))
		return op_fleet_fail_answer(err);
	if (!answer.len)
		*ret = OP_MARKS_NONE;
	else
		*ret = op_load_le64(answer.data) == MARKS ? OP_MARKS_WHOLE : OP_MARKS_LOST;
	return 0;
}

int op_fleet_check_marks(struct op_fleet *fleet, struct op_error *err)
{
	enum op_fleet_marks marks = OP_MARKS_NONE;

	OP_TRY(op_fleet_count_marks(fleet, err, &marks));
	if (marks != OP_MARKS_LOST)
		return 0;
	return op_hint(
		err,
		op_fail(err, EBADMSG,
			"a shard of the fleet has lost its data or left the cluster, so totals would be partial"),
		"Restore it. Or send the archives again, then run TRUNCATE TABLE opsample_marks_local on every server.");
}
