// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Uploads inputs to a fleet; fleet.h declares op_fleet_send(). Every attempt has a new upload
 * number, and its rows count only once that number is in the table of uploads. A retry therefore
 * never doubles a row that counts, and the server can sum without looking for repeats.
 */
#include <sys/random.h>

#include "libformat/codec/fields.h"
#include "libformat/spec/extract.h"
#include "libread/fleet/fleet.h"
#include "libread/fleet/marks.h"
#include "libread/fleet/tables.h"
#include "libread/import.h"
#include "libutil/hash.h"

enum { BATCH_BYTES = 8 << 20, SECONDS_PER_DAY = 86400 };

struct run {
	uint64_t number, settings_hash;
	struct op_label separate;
	const char *host;
	struct op_cursor record;
};

struct window {
	const struct run *run;
	struct op_range range;
	uint64_t id, total;
	int64_t start, end;
	struct op_cursor record;
};

struct writer {
	struct op_sink sink;
	struct op_fleet *fleet; /* NULL in the pass that only takes the digest */
	uint64_t upload, bytes, samples;
	struct op_digest digest;
	struct op_buffer rows[OP_FLEET_TABLES], scratch;
	struct op_packer packer;
	struct op_dict runs, windows, image_kinds, series;
	struct op_arena arena;
};

static struct writer *writer_of(struct op_sink *sink)
{
	struct writer *w = OP_CONTAINER_OF(sink, struct writer, sink);

	w->scratch.len = 0;
	return w;
}

static void writer_deinit(struct writer *w)
{
	for (int table = 0; table < OP_FLEET_TABLES; table++)
		op_buffer_deinit(&w->rows[table]);
	op_buffer_deinit(&w->scratch);
	op_packer_deinit(&w->packer);
	op_dict_deinit(&w->runs);
	op_dict_deinit(&w->windows);
	op_dict_deinit(&w->image_kinds);
	op_dict_deinit(&w->series);
	op_arena_deinit(&w->arena);
}

/* Send the pending rows of each table that has at least @min_bytes of them. */
static int flush(struct writer *w, size_t min_bytes, struct op_error *err)
{
	for (int table = 0; table < OP_FLEET_TABLES; table++) {
		struct op_buffer *rows = &w->rows[table];

		if (rows->failed || w->scratch.failed)
			return op_fail_memory(err);
		if (rows->len < min_bytes)
			continue;
		if (w->fleet)
			OP_TRY(op_fleet_insert(w->fleet, table, rows, err));
		else
			op_digest_add(&w->digest, rows->data, rows->len);
		w->bytes += rows->len;
		rows->len = 0;
	}
	return 0;
}

static bool keep_scratch(struct writer *w, struct op_cursor *ret)
{
	const void *copy = op_arena_copy(&w->arena, w->scratch.data, w->scratch.len);

	*ret = op_cursor_over(copy, w->scratch.len);
	return copy;
}

static int take_run(struct op_sink *sink, const struct op_run *given, struct op_error *err)
{
	struct writer *w = writer_of(sink);
	struct run *run = op_dict_add(&w->runs, &given->id, sizeof(given->id), NULL);
	const char *separate = op_labels_get(given->labels, OP_RUN_SEPARATE) ?: "";

	OP_TRY(op_encode_run(&w->packer, given, err, &w->scratch));
	if (!run || !keep_scratch(w, &run->record))
		return op_fail_memory(err);
	run->number = op_fleet_hash(&given->id, sizeof(given->id));
	run->settings_hash = op_fleet_settings_hash(given);
	run->separate = (struct op_label){ OP_RUN_SEPARATE, op_arena_strdup(&w->arena, separate) };
	run->host = op_arena_strdup(&w->arena, op_labels_get(given->labels, OP_RUN_HOST) ?: "");
	return run->host && run->separate.value ? 0 : op_fail_memory(err);
}

static int fail_orphan(struct op_error *err)
{
	return op_fail(err, EBADMSG, "cannot send samples that belong to no run or window");
}

static int take_window(struct op_sink *sink, const struct op_window *given, struct op_error *err)
{
	struct writer *w = writer_of(sink);
	struct window *window = op_dict_add(&w->windows, &given->range, sizeof(given->range), NULL);

	OP_TRY(op_encode_window(&w->packer, given, err, &w->scratch));
	if (!window || !keep_scratch(w, &window->record))
		return op_fail_memory(err);
	window->run = op_dict_find(&w->runs, &given->range.run, sizeof(given->range.run));
	window->range = given->range;
	/*
	 * Windows get consecutive ids, so that those close in time are close in the table's index.
	 */
	window->id = w->upload + op_dict_entry_of(window)->index;
	window->start = (int64_t)((uint64_t)given->start + (uint64_t)given->utc_offset);
	window->end = (int64_t)((uint64_t)given->end + (uint64_t)given->utc_offset);
	return window->run ? 0 : fail_orphan(err);
}

static int take_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct writer *w = writer_of(sink);
	enum op_image_kind *kind =
		op_dict_add(&w->image_kinds, &image->id, sizeof(image->id), NULL);

	if (!kind)
		return op_fail_memory(err);
	*kind = image->kind;
	OP_TRY(op_encode_image(&w->packer, image, err, &w->scratch));
	op_row_add_text(&w->rows[OP_FLEET_IMAGES], op_id_text(&image->id).text);
	op_row_add_bytes(&w->rows[OP_FLEET_IMAGES], w->scratch.data, w->scratch.len);
	return flush(w, BATCH_BYTES, err);
}

static int take_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	struct writer *w = writer_of(sink);
	struct op_buffer *row = &w->rows[OP_FLEET_NAMES];
	const struct op_id_text image = op_id_text(&names->image);
	char unnamed[sizeof(OP_FLEET_UNNAMED) + sizeof(image.text)];

	snprintf(unnamed, sizeof(unnamed), OP_FLEET_UNNAMED "%s", image.text);
	for (size_t i = 0; i < names->len; i++) {
		op_row_add_text(row, op_is_unnamed(&names->items[i]) ? unnamed : image.text);
		op_row_add_number(row, names->items[i].start);
		op_row_add_number(row, names->items[i].size);
		op_row_add_text(row, names->items[i].name);
	}
	return flush(w, BATCH_BYTES, err);
}

/*
 * Set *@ret to the series' id, and add its row if it is new. A fleet's series is what op_select()
 * calls a unit, without the run and the window.
 */
static bool add_series(struct writer *w, const struct run *run, const struct op_block *block,
		       struct op_labels labels, const struct op_frame_image *leaf, uint64_t *ret)
{
	const enum op_image_kind *kind = op_dict_find(&w->image_kinds, &leaf->id, sizeof(leaf->id));
	const char *app = op_labels_get(labels, OP_LABEL_APP) ?: "";
	struct op_buffer *record = &w->scratch, *row = &w->rows[OP_FLEET_SERIES];
	bool added;

	record->len = 0;
	op_row_add_number(record, run->settings_hash);
	op_buffer_add_varint(record, block->kind);
	op_add_id(record, &block->image);
	op_add_id(record, &leaf->id);
	op_buffer_add_string(record, leaf->path);
	op_add_labels(record, labels);
	*ret = op_fleet_hash(record->data, record->len);
	if (!op_dict_add(&w->series, ret, sizeof(*ret), &added))
		return false;
	if (!added)
		return true;
	op_buffer_add_string(record, op_charged_app((struct op_labels){ &run->separate, 1 },
						    kind ? *kind : OP_IMAGE_FILE, app, leaf->path));
	op_row_add_number(row, *ret);
	op_buffer_add_le(row, block->kind, 1);
	op_row_add_text(row, op_labels_get(labels, OP_LABEL_EVENT) ?: "");
	op_row_add_text(row, app);
	op_row_add_text(row, op_id_text(&leaf->id).text);
	op_row_add_text(row, leaf->path);
	op_row_add_bytes(row, record->data, record->len);
	return true;
}

/*
 * Encode the callers of @node, innermost first. A caller's image is written only if it differs from
 * its callee's.
 */
static void encode_callers(const struct op_block *block, const struct op_node *node,
			   struct op_buffer *out)
{
	while (node->parent != OP_NO_PARENT) {
		const struct op_node *caller = &block->nodes[node->parent];

		op_buffer_add_varint(out, caller->image != node->image);
		if (caller->image != node->image) {
			op_add_id(out, &block->images[caller->image].id);
			op_buffer_add_string(out, block->images[caller->image].path);
		}
		op_buffer_add_varint(out, caller->key);
		node = caller;
	}
}

/* Write the columns that rows of the samples and windows tables both begin with. */
static void begin_row(struct op_buffer *row, const struct window *window)
{
	int64_t day = window->start / OP_NS_PER_SECOND / SECONDS_PER_DAY;

	op_buffer_add_le(row, (uint64_t)OP_MIN(OP_MAX(day, 0), UINT16_MAX), 2);
	op_row_add_number(row, window->run->number);
	op_row_add_number(row, window->id);
}

static int add_samples(struct writer *w, struct window *window, const struct op_block *block,
		       const struct op_series *series, struct op_error *err)
{
	const struct op_frame_image whole = { block->image,
					      op_labels_get(series->labels, OP_LABEL_PATH) ?: "" };
	const struct op_frame_image *latest = &whole;
	struct op_buffer *row = &w->rows[OP_FLEET_SAMPLES];
	const bool flat = block->kind == OP_BLOCK_FLAT;
	uint64_t id = 0;

	for (size_t i = 0; i < series->len; i++) {
		const struct op_entry *entry = &series->entries[i];
		const struct op_node *node = flat ? NULL : &block->nodes[entry->key];
		const struct op_frame_image *leaf = flat ? &whole : &block->images[node->image];

		if ((!i || leaf != latest) &&
		    !add_series(w, window->run, block, series->labels, leaf, &id))
			return op_fail_memory(err);
		latest = leaf;
		w->scratch.len = 0;
		if (!flat)
			encode_callers(block, node, &w->scratch);
		begin_row(row, window);
		op_row_add_number(row, id);
		op_row_add_number(row, flat ? entry->key : node->key);
		op_row_add_bytes(row, w->scratch.data, w->scratch.len);
		op_row_add_number(row, entry->count);
		op_row_add_number(row, entry->weight);
		window->total = op_add_saturating(window->total, entry->count);
		OP_TRY(flush(w, BATCH_BYTES, err));
	}
	return 0;
}

static int take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct writer *w = writer_of(sink);
	struct window *window = op_dict_find(&w->windows, &block->range, sizeof(block->range));

	if (!window)
		return fail_orphan(err);
	if (block->kind == OP_BLOCK_PROCESSES)
		return 0;
	for (size_t i = 0; i < block->series_count; i++)
		OP_TRY(add_samples(w, window, block, &block->series[i], err));
	return 0;
}

static int write_rows(struct writer *w, const op_inputs *inputs, struct op_error *err)
{
	struct op_extraction extraction = { .inputs = inputs->items, .input_count = inputs->len };
	struct op_buffer *row = &w->rows[OP_FLEET_WINDOWS];

	w->sink = (struct op_sink){ .run = take_run,
				    .window = take_window,
				    .image = take_image,
				    .names = take_names,
				    .block = take_block };
	w->runs.value_size = sizeof(struct run);
	w->windows.value_size = sizeof(struct window);
	w->image_kinds.value_size = sizeof(enum op_image_kind);
	OP_TRY(op_extract(&extraction, &w->sink, err));
	OP_TRY(op_import_refuse_loss(inputs->items, inputs->len, err));
	w->samples = extraction.samples;
	for (size_t i = 0; i < op_dict_len(&w->windows); i++) {
		const struct window *window = op_dict_at(&w->windows, i);

		begin_row(row, window);
		op_row_add_number(row, w->upload);
		op_row_add_text(row, window->run->host);
		op_row_add_number(row, window->range.first);
		op_row_add_number(row, window->range.last);
		op_row_add_number(row, (uint64_t)window->start);
		op_row_add_number(row, (uint64_t)window->end);
		op_row_add_number(row, window->total);
		op_row_add_bytes(row, window->run->record.data, window->run->record.len);
		op_row_add_bytes(row, window->record.data, window->record.len);
		OP_TRY(flush(w, BATCH_BYTES, err));
	}
	return flush(w, 1, err);
}

/*
 * Does the fleet already hold an upload with this digest? Its windows are counted too, because old
 * partitions may have been dropped since.
 */
static int is_known(struct op_fleet *fleet, const uint8_t *digest, size_t windows,
		    struct op_error *err, bool *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer answer = { 0 };
	char hex[2 * OP_DIGEST_SIZE + 1], sql[400];
	enum op_fleet_marks marks = OP_MARKS_NONE;

	OP_TRY(op_fleet_count_marks(fleet, err, &marks));
	/*
	 * After a shard has lost data, always send: an upload that has all its windows may still
	 * have lost names and series.
	 */
	*ret = false;
	if (marks == OP_MARKS_LOST)
		return 0;
	op_format_hex(digest, OP_DIGEST_SIZE, hex);
	snprintf(sql, sizeof(sql),
		 "SELECT upload FROM opsample_windows WHERE upload GLOBAL IN (SELECT upload FROM "
		 "opsample_uploads WHERE digest = toFixedString(unhex('%s'), 16)) GROUP BY upload "
		 "HAVING count() = %zu LIMIT 1 FORMAT RowBinary",
		 hex, windows);
	OP_TRY(op_fleet_query(fleet, sql, NULL, err, &answer));
	*ret = answer.len;
	return !answer.len || answer.len == sizeof(uint64_t) ? 0 : op_fleet_fail_answer(err);
}

static int upload(struct op_fleet *fleet, const op_inputs *inputs, const uint8_t *digest,
		  struct op_error *err)
{
	OP_AUTO(writer_deinit) struct writer w = { .fleet = fleet };

	if (getrandom(&w.upload, sizeof(w.upload), 0) < 0)
		return op_fail_errno(err, "cannot choose a number for the upload");
	OP_TRY(write_rows(&w, inputs, err));
	op_row_add_number(&w.rows[OP_FLEET_UPLOADS], w.upload);
	op_buffer_add(&w.rows[OP_FLEET_UPLOADS], digest, OP_DIGEST_SIZE);
	return flush(&w, 1, err);
}

int op_fleet_send(const char *url, const op_inputs *inputs, struct op_error *err,
		  struct op_fleet_summary *ret)
{
	OP_AUTO(op_fleet_disconnect_at) struct op_fleet *fleet = NULL;
	OP_AUTO(writer_deinit) struct writer trial = { 0 };
	uint8_t digest[OP_DIGEST_SIZE];
	int result, attempt = 0;
	bool known;

	OP_TRY(op_fleet_connect(url, err, &fleet));
	op_digest_init(&trial.digest);
	OP_TRY(write_rows(&trial, inputs, err));
	op_digest_finish(&trial.digest, digest);
	OP_TRY(is_known(fleet, digest, op_dict_len(&trial.windows), err, &known));
	do
		result = known ? 0 : upload(fleet, inputs, digest, err);
	while (op_fleet_should_retry(result, attempt++));
	OP_TRY(result);
	*ret = (struct op_fleet_summary){ trial.samples, trial.bytes, known };
	return 0;
}
