// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/settings.h"

#include "libutil/text.h"

static const struct setting {
	const char *name, *value;
	bool only_for_inserts;
} pinned[] = {
	/* An insert is answered only once every shard has stored its rows. */
	{ "insert_distributed_sync", "1", true },
	{ "wait_for_async_insert", "1", true },

	/* A query sees every shard, and no stale replica or cached result. */
	{ "skip_unavailable_shards", "0", false },
	{ "select_sequential_consistency", "1", false },
	{ "use_query_cache", "0", false },

	/* A query that reaches a limit fails, where it could otherwise return a part. */
	{ "distinct_overflow_mode", "throw", false },
	{ "group_by_overflow_mode", "throw", false },
	{ "limit", "0", false },
	{ "read_overflow_mode", "throw", false },
	{ "read_overflow_mode_leaf", "throw", false },
	{ "result_overflow_mode", "throw", false },
	{ "set_overflow_mode", "throw", false },
	{ "sort_overflow_mode", "throw", false },
	{ "timeout_overflow_mode", "throw", false },
	{ "timeout_overflow_mode_leaf", "throw", false },
	{ "transfer_overflow_mode", "throw", false },
};

/*
 * The settings are not pinned yet, so the answer is a single row, which no limit on results can
 * shorten. It has a digit for each setting: 1 if the server has it.
 */
void op_fleet_settings_add_query(struct op_buffer *sql)
{
	op_buffer_printf(sql, "SELECT concat(");
	for (size_t i = 0; i < OP_COUNT_OF(pinned); i++)
		op_buffer_printf(sql, "%stoString(max(name = '%s'))", i ? ", " : "",
				 pinned[i].name);
	op_buffer_printf(sql, ") FROM system.settings FORMAT TabSeparated");
}

bool op_fleet_settings_avoid_cache(const char *refusal, struct op_fleet_settings *settings)
{
	if (!strstr(refusal, "(QUERY_CACHE_USED_WITH_"))
		return false;
	for (size_t i = 0; i < OP_COUNT_OF(pinned); i++)
		settings->known |= (uint32_t)(strcmp(pinned[i].name, "use_query_cache") == 0) << i;
	return true;
}

bool op_fleet_settings_parse(const char *answer, struct op_fleet_settings *ret)
{
	const size_t count = OP_COUNT_OF(pinned);
	uint32_t known = 0;

	_Static_assert(OP_COUNT_OF(pinned) <= 32, "each setting needs a bit");
	if (strspn(answer, "01") != count || strcmp(answer + count, "\n") != 0)
		return false;
	for (size_t i = 0; i < count; i++)
		known |= (uint32_t)(answer[i] == '1') << i;
	*ret = (struct op_fleet_settings){ .answered = known != 0, .known = known };
	return ret->answered;
}

void op_fleet_settings_add_to_url(const struct op_fleet_settings *settings, const char *sql,
				  struct op_buffer *url)
{
	const bool inserts = op_skip_prefix(sql, "INSERT") != NULL;

	for (size_t i = 0; i < OP_COUNT_OF(pinned); i++)
		if (settings->known >> i & 1 && (inserts || !pinned[i].only_for_inserts))
			op_buffer_printf(url, "&%s=%s", pinned[i].name, pinned[i].value);
}
