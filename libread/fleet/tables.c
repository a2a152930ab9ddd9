// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/fleet/tables.h"

#include <time.h>

#include "libread/fleet/fleet.h"
#include "libread/fleet/marks.h"
#include "libutil/hash.h"

enum { ATTEMPTS = 3, FIRST_PAUSE_MS = 500 };

/*
 * ReplacingMergeTree only saves space here: no query relies on duplicates having been merged away.
 */
static const struct table {
	const char *name, *columns, *engine, *sharding_key;
} tables[OP_FLEET_TABLES] = {
	{ "marks", "set_id UInt64, mark UInt64", "MergeTree() ORDER BY (set_id, mark)", "mark" },
	{ "images", "image String, record String", "ReplacingMergeTree() ORDER BY (image, record)",
	  "cityHash64(image)" },
	{ "names", "image String, address UInt64, size UInt64, name String",
	  "ReplacingMergeTree() ORDER BY (image, address, size, name)", "cityHash64(image)" },
	{ "series",
	  "series UInt64, kind UInt8, event String, app String, image String, path String, "
	  "record String",
	  "ReplacingMergeTree() ORDER BY series", "series" },
	{ "samples",
	  "day Date, run UInt64, window_id UInt64, series UInt64, address UInt64, callers String, "
	  "samples UInt64, weight UInt64",
	  "MergeTree() PARTITION BY toYYYYMM(day) ORDER BY (window_id, series, address, callers)",
	  "run" },
	{ "windows",
	  "day Date, run UInt64, window_id UInt64, upload UInt64, host String, first_flush UInt64, "
	  "last_flush UInt64, start_ns Int64, end_ns Int64, total UInt64, run_record String, "
	  "record String",
	  "MergeTree() PARTITION BY toYYYYMM(day) ORDER BY (end_ns, run)", "run" },
	{ "uploads", "upload UInt64, digest FixedString(16)", "MergeTree() ORDER BY digest",
	  "upload" },
};

bool op_fleet_should_retry(int result, int attempt)
{
	int milliseconds = FIRST_PAUSE_MS << attempt;

	if (result != -EAGAIN || attempt + 1 == ATTEMPTS)
		return false;
	nanosleep(&(struct timespec){ milliseconds / 1000, milliseconds % 1000 * OP_NS_PER_MS },
		  NULL);
	return true;
}

int op_fleet_query(struct op_fleet *fleet, const char *sql, const struct op_fleet_list *lists,
		   struct op_error *err, struct op_buffer *answer)
{
	int result, attempt = 0;

	do
		result = op_fleet_request(fleet, sql, NULL, lists, err, answer);
	while (op_fleet_should_retry(result, attempt++));
	return result == -EAGAIN ? -EIO : result;
}

int op_fleet_insert(struct op_fleet *fleet, enum op_fleet_table table, const struct op_buffer *rows,
		    struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	char sql[64];

	snprintf(sql, sizeof(sql), "INSERT INTO opsample_%s FORMAT RowBinary", tables[table].name);
	OP_TRY(op_fleet_request(fleet, sql, rows, NULL, err, &answer));
	return answer.len ? op_fleet_fail_answer(err) : 0;
}

static int create_table(struct op_fleet *fleet, const struct table *table, const char *cluster,
			struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	char sql[1024];

	snprintf(sql, sizeof(sql), "CREATE TABLE IF NOT EXISTS opsample_%s%s (%s) ENGINE = %s",
		 table->name, cluster ? "_local" : "", table->columns, table->engine);
	OP_TRY(op_fleet_query(fleet, sql, NULL, err, &answer));
	if (!cluster)
		return 0;
	snprintf(sql, sizeof(sql),
		 "CREATE TABLE IF NOT EXISTS opsample_%s (%s) "
		 "ENGINE = Distributed('%s', currentDatabase(), 'opsample_%s_local', %s)",
		 table->name, table->columns, cluster, table->name, table->sharding_key);
	return op_fleet_query(fleet, sql, NULL, err, &answer);
}

/*
 * Create only the tables that are missing, so that a user with no right to create tables can still
 * send.
 */
static int create_tables(const char *url, const char *cluster, struct op_error *err, bool *created)
{
	OP_AUTO(op_fleet_disconnect_at) struct op_fleet *fleet = NULL;
	OP_AUTO(op_buffer_deinit) struct op_buffer known = { 0 };
	char name[64];

	OP_TRY(op_fleet_connect(url, err, &fleet));
	OP_TRY(op_fleet_query(fleet,
			      "SELECT name, engine FROM system.tables WHERE database = "
			      "currentDatabase() AND name LIKE 'opsample%' FORMAT TabSeparated",
			      NULL, err, &known));
	for (const struct table *table = tables; table < tables + OP_FLEET_TABLES; table++) {
		size_t len = (size_t)snprintf(name, sizeof(name), "opsample_%s\t", table->name);
		const char *found = strstr(op_buffer_text(&known), name);

		*created |= !found;
		if (!found)
			OP_TRY(create_table(fleet, table, cluster, err));
		else if (cluster && !op_skip_prefix(found + len, "Distributed"))
			return op_hint(
				err,
				op_fail(err, EEXIST, "%s has tables that are not sharded", url),
				"Leave out --cluster, or use another database with ?database=NAME.");
	}
	return 0;
}

/* A server that had no tables may be a new shard, which no earlier marks cover. */
static int mark_shards(const char *url, bool created, struct op_error *err)
{
	OP_AUTO(op_fleet_disconnect_at) struct op_fleet *fleet = NULL;
	enum op_fleet_marks marks = OP_MARKS_NONE;

	OP_TRY(op_fleet_connect(url, err, &fleet));
	if (!created)
		OP_TRY(op_fleet_count_marks(fleet, err, &marks));
	return marks == OP_MARKS_NONE ? op_fleet_put_marks(fleet, err) : 0;
}

static bool is_plain_name(const char *name)
{
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

	return *name && strlen(name) <= 200 && !name[strspn(name, allowed)];
}

/* The server would accept tables for a cluster that it lacks, and fail on each use of them. */
static int check_cluster(const char *url, const char *cluster, struct op_error *err)
{
	OP_AUTO(op_fleet_disconnect_at) struct op_fleet *fleet = NULL;
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	char sql[320];

	if (!is_plain_name(cluster))
		return op_fail(err, EINVAL, "a cluster's name must be letters, digits, _ and -");
	snprintf(sql, sizeof(sql),
		 "SELECT cluster FROM system.clusters WHERE cluster = '%s' FORMAT RowBinary",
		 cluster);
	OP_TRY(op_fleet_connect(url, err, &fleet));
	OP_TRY(op_fleet_query(fleet, sql, NULL, err, &answer));
	if (answer.len)
		return 0;
	return op_hint(
		err, op_fail(err, ENOENT, "%s has no cluster called %s", url, cluster),
		"Define it in the server's remote_servers, or choose one from system.clusters.");
}

int op_fleet_prepare(const struct op_fleet_target *target, struct op_error *err)
{
	bool created = false;

	for (size_t i = 0; target->cluster && i < target->urls.len; i++)
		OP_TRY(check_cluster(target->urls.items[i], target->cluster, err));
	for (size_t i = 0; i < target->urls.len; i++)
		OP_TRY(create_tables(target->urls.items[i], target->cluster, err, &created));
	return mark_shards(target->urls.items[0], created, err);
}

static uint64_t finish_hash(struct op_digest *digest)
{
	uint8_t bytes[OP_DIGEST_SIZE];

	op_digest_finish(digest, bytes);
	return op_load_le64(bytes);
}

uint64_t op_fleet_hash(const void *data, size_t len)
{
	struct op_digest digest;

	op_digest_init(&digest);
	op_digest_add(&digest, data, len);
	return finish_hash(&digest);
}

uint64_t op_fleet_settings_hash(const struct op_run *run)
{
	static const char *const keys[] = { OP_RUN_SEPARATE, OP_RUN_BACKEND, OP_RUN_VMLINUX };
	struct op_digest digest;

	op_digest_init(&digest);
	for (size_t i = 0; i < OP_COUNT_OF(keys); i++) {
		const char *value = op_labels_get(run->labels, keys[i]) ?: "";

		op_digest_add(&digest, value, strlen(value) + 1);
	}
	for (size_t i = 0; i < run->event_count; i++) {
		const struct op_event *event = &run->events[i];

		op_digest_add(&digest, event->key, strlen(event->key) + 1);
		op_digest_add(&digest, event->name, strlen(event->name) + 1);
		op_digest_add(&digest, event->unit, strlen(event->unit) + 1);
		op_digest_add_u64(&digest, event->count);
		op_digest_add_u64(&digest, event->unit_mask);
	}
	return finish_hash(&digest);
}

void op_row_add_number(struct op_buffer *row, uint64_t value)
{
	op_buffer_add_le(row, value, sizeof(value));
}

void op_row_add_bytes(struct op_buffer *row, const void *data, size_t len)
{
	op_buffer_add_varint(row, len);
	if (len)
		op_buffer_add(row, data, len);
}

void op_row_add_text(struct op_buffer *row, const char *text)
{
	op_row_add_bytes(row, text, strlen(text));
}

struct op_cursor op_row_take_bytes(struct op_cursor *row)
{
	uint64_t len = op_cursor_varint(row);
	const uint8_t *bytes = op_cursor_bytes(row, len);

	return op_cursor_over(bytes, bytes ? (size_t)len : 0);
}

int op_fleet_decode(struct op_unpacker *unpacker, struct op_cursor column, struct op_sink *sink,
		    struct op_error *err)
{
	struct op_chunk chunk;
	int result = op_read_chunk(&column, "the fleet", err, &chunk) ?:
			     op_decode_chunk(unpacker, &chunk, sink, err);

	return result == OP_DAMAGED ? op_fleet_fail_answer(err) : result;
}

int op_fleet_fail_answer(struct op_error *err)
{
	return op_hint(err, op_fail(err, EBADMSG, "the fleet's answer is cut short or damaged"),
		       "Check that the URL is ClickHouse's, and look for an error in its log.");
}
