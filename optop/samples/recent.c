// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/recent.h"

#include "libformat/codec/codec.h"

#define INPUT_NAME "the live recording"

enum { SPARE_CATALOG_BYTES = 2 << 20 };

static bool starts_in(const struct recent_flush *flush, struct op_span span)
{
	return flush->start >= span.since && flush->start < span.until;
}

static void flush_deinit(struct recent_flush *flush)
{
	op_buffer_deinit(&flush->windows);
	op_buffer_deinit(&flush->blocks);
	*flush = (struct recent_flush){ 0 };
}

static size_t find_event(const struct recent *recent, const char *key)
{
	size_t index = 0;

	while (index < recent->events.len && strcmp(recent->events.items[index], key) != 0)
		index++;
	return index;
}

/* ---- Reading ---- */

static int decode(struct recent *recent, const struct op_buffer *chunks, struct op_sink *sink,
		  struct op_error *err)
{
	struct op_cursor cursor = op_cursor_over(chunks->data, chunks->len);
	int result = 0;

	for (struct op_chunk chunk; !result && op_cursor_left(&cursor);) {
		result = op_read_chunk(&cursor, INPUT_NAME, err, &chunk);
		if (!result)
			result = op_decode_chunk(&recent->unpacker, &chunk, sink, err);
	}
	return result == OP_DAMAGED ? -EBADMSG : result;
}

/* This passes blocks on to `target`, and tells the catalog which names they use. */
struct block_reader {
	struct op_sink sink, *target;
	struct op_catalog *catalog;
};

static int pass_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct block_reader *reader = OP_CONTAINER_OF(sink, struct block_reader, sink);

	OP_TRY(op_catalog_add_block(reader->catalog, block, err));
	return op_sink_put(reader->target, block, block, err);
}

static int read_blocks(struct recent *recent, struct op_span span, struct op_sink *sink,
		       struct op_error *err)
{
	struct block_reader reader = { { .block = pass_block }, sink, &recent->catalog };

	for (size_t i = 0; i < recent->flushes.len; i++) {
		if (starts_in(&recent->flushes.items[i], span))
			OP_TRY(decode(recent, &recent->flushes.items[i].blocks, &reader.sink, err));
	}
	return 0;
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct recent_input *view = OP_CONTAINER_OF(input, struct recent_input, input);
	struct recent *recent = view->recent;

	OP_TRY(decode(recent, &recent->run, sink, err));
	for (size_t i = 0; i < recent->flushes.len; i++) {
		if (starts_in(&recent->flushes.items[i], view->span))
			OP_TRY(decode(recent, &recent->flushes.items[i].windows, sink, err));
	}
	return 0;
}

/* Names come last, so that only those of these blocks are passed on, and then indexed. */
static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct recent_input *view = OP_CONTAINER_OF(input, struct recent_input, input);

	OP_TRY(op_catalog_yield_every_image(&view->recent->catalog, sink, err));
	OP_TRY(read_blocks(view->recent, view->span, sink, err));
	return op_catalog_yield_used_names(&view->recent->catalog, sink, err);
}

struct recent_input recent_read(struct recent *recent, struct op_span span)
{
	return (struct recent_input){
		{ .name = INPUT_NAME, .read_index = read_index, .read_data = read_data },
		recent,
		span
	};
}

bool recent_list_intervals(const struct recent *recent, const char *event, intervals *list)
{
	const size_t index = find_event(recent, event);

	for (size_t i = 0; i < recent->flushes.len; i++) {
		const struct recent_flush *flush = &recent->flushes.items[i];
		struct interval interval = { flush->start, flush->end, 0 };

		if (index < recent->events.len && flush->end > flush->start)
			interval.load =
				(double)flush->weights[index] / (double)(flush->end - flush->start);
		if (!op_array_push(list, interval))
			return false;
	}
	return true;
}

/* ---- Taking records ---- */

static struct recent *recent_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct recent, sink);
}

static int take_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct recent *recent = recent_of(sink);

	for (size_t i = recent->events.len; i < OP_MIN(run->event_count, OP_MAX_EVENTS); i++) {
		const char *key = op_arena_strdup(&recent->arena, run->events[i].key);

		if (!key || !op_array_push(&recent->events, key))
			return op_fail_memory(err);
	}
	return recent->run.len ? 0 : op_encode_run(&recent->packer, run, err, &recent->run);
}

static int take_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct recent *recent = recent_of(sink);
	struct recent_flush *flush = &recent->pending;

	if (!flush->windows.len)
		flush->start = window->start + window->utc_offset;
	flush->end = window->end + window->utc_offset;
	return op_encode_window(&recent->packer, window, err, &flush->windows);
}

static int take_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	return op_catalog_add_image(&recent_of(sink)->catalog, image, err);
}

static int take_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_catalog_add_names(&recent_of(sink)->catalog, names, false, err);
}

static int take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct recent *recent = recent_of(sink);

	for (size_t i = 0; block->kind != OP_BLOCK_PROCESSES && i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		const size_t event =
			find_event(recent, op_labels_get(series->labels, OP_LABEL_EVENT) ?: "");

		if (event < recent->events.len)
			op_increase(&recent->pending.weights[event],
				    op_entries_tally(series->entries, series->len).weight);
	}
	return op_encode_block(&recent->packer, block, err, &recent->pending.blocks);
}

/* ---- Staying within bounds ---- */

static bool is_too_large(const struct recent *recent)
{
	size_t bytes = 0;

	for (size_t i = 0; i < recent->flushes.len; i++)
		bytes += recent->flushes.items[i].windows.capacity +
			 recent->flushes.items[i].blocks.capacity;
	return recent->flushes.len > MAX_RECENT_WINDOWS || bytes > MAX_RECENT_BYTES;
}

/* The newest flush stays, and so do those that are held, which once fitted. */
static void forget_old_flushes(struct recent *recent)
{
	struct recent_flush *flushes = recent->flushes.items;

	for (size_t at = 0; at + 1 < recent->flushes.len && is_too_large(recent);) {
		if (starts_in(&flushes[at], recent->held)) {
			at++;
			continue;
		}
		flush_deinit(&flushes[at]);
		memmove(&flushes[at], &flushes[at + 1],
			(--recent->flushes.len - at) * sizeof(*flushes));
		recent->forgotten++;
	}
}

static void init_catalog(struct recent *recent)
{
	op_catalog_init(&recent->catalog);
	recent->catalog.only_used = true;
}

static size_t catalog_bytes(const struct op_catalog *catalog)
{
	return catalog->images.arena.total + catalog->names.arena.total;
}

/* A machine that keeps building programs, or generating code, has no end of images and names. */
static int renew_catalog(struct recent *recent, struct op_error *err)
{
	struct op_sink nowhere = { 0 };
	struct block_reader reader = { { .block = pass_block }, &nowhere, &recent->catalog };

	OP_TRY(read_blocks(recent, OP_ALL_TIME, &nowhere, err));
	OP_TRY(decode(recent, &recent->pending.blocks, &reader.sink, err));
	OP_AUTO(op_catalog_deinit) struct op_catalog old = recent->catalog;

	init_catalog(recent);
	recent->output.lost_names = true;
	OP_TRY(op_catalog_yield(&old, &recent->sink, err));
	recent->catalog_limit = 2 * catalog_bytes(&recent->catalog) + SPARE_CATALOG_BYTES;
	return 0;
}

static int commit(struct op_window_output *output, struct op_error *err)
{
	struct recent *recent = OP_CONTAINER_OF(output, struct recent, output);

	if (catalog_bytes(&recent->catalog) > recent->catalog_limit)
		OP_TRY(renew_catalog(recent, err));
	if (!op_array_push(&recent->flushes, recent->pending))
		return op_fail_memory(err);
	recent->pending = (struct recent_flush){ 0 };
	forget_old_flushes(recent);
	return 0;
}

static void abort_flush(struct op_window_output *output, OP_UNUSED int error)
{
	flush_deinit(&OP_CONTAINER_OF(output, struct recent, output)->pending);
	output->lost_names = true;
}

void recent_init(struct recent *recent)
{
	recent->sink = (struct op_sink){ .run = take_run,
					 .window = take_window,
					 .image = take_image,
					 .names = take_names,
					 .block = take_block };
	recent->output = (struct op_window_output){ .sink = &recent->sink,
						    .commit = commit,
						    .abort = abort_flush };
	recent->catalog_limit = SPARE_CATALOG_BYTES;
	init_catalog(recent);
}

void recent_deinit(struct recent *recent)
{
	for (size_t i = 0; i < recent->flushes.len; i++)
		flush_deinit(&recent->flushes.items[i]);
	op_array_deinit(&recent->flushes);
	flush_deinit(&recent->pending);
	op_buffer_deinit(&recent->run);
	op_array_deinit(&recent->events);
	op_catalog_deinit(&recent->catalog);
	op_packer_deinit(&recent->packer);
	op_unpacker_deinit(&recent->unpacker);
	op_arena_deinit(&recent->arena);
}
