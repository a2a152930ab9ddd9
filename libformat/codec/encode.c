// SPDX-License-Identifier: GPL-2.0-or-later
/* Encodes records as chunks. codec.h declares these functions. */
#include "libformat/check.h"
#include "libformat/codec/codec.h"
#include "libformat/codec/fields.h"
#include "libformat/codec/tree.h"
#include "libformat/limits.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"

/* Names are split at about this size, which bounds the memory that a long list takes. */
enum { NAMES_CHUNK_TEXT = 512 * 1024 };

int op_encode_run(struct op_packer *packer, const struct op_run *run, struct op_error *err,
		  struct op_buffer *out)
{
	struct op_buffer *payload = &packer->payload;

	OP_TRY(op_check_run(run, err));
	op_buffer_add(payload, run->id.bytes, sizeof(run->id.bytes));
	op_add_labels(payload, run->labels);
	op_buffer_add_varint(payload, run->event_count);
	for (size_t i = 0; i < run->event_count; i++) {
		const struct op_event *event = &run->events[i];

		op_buffer_add_string(payload, event->key);
		op_buffer_add_string(payload, event->name);
		op_buffer_add_string(payload, event->description);
		op_buffer_add_string(payload, event->unit);
		op_buffer_add_varint(payload, event->count);
		op_buffer_add_varint(payload, event->unit_mask);
		op_buffer_add_varint(payload, (event->kernel ? OP_EVENT_KERNEL : 0) |
						      (event->user ? OP_EVENT_USER : 0));
	}
	return op_pack_chunk(packer, OP_CHUNK_RUN, OP_CHUNK_REQUIRED, err, out);
}

int op_encode_window(struct op_packer *packer, const struct op_window *window, struct op_error *err,
		     struct op_buffer *out)
{
	struct op_buffer *payload = &packer->payload;

	OP_TRY(op_check_window(window, err));
	op_add_range(payload, &window->range);
	op_buffer_add_zigzag(payload, window->start);
	op_buffer_add_zigzag(payload, window->end);
	op_buffer_add_zigzag(payload, window->utc_offset);
	op_buffer_add_varint(payload, window->counter_count);
	for (size_t i = 0; i < window->counter_count; i++) {
		op_buffer_add_string(payload, window->counters[i].event);
		op_buffer_add_string(payload, window->counters[i].name);
		op_buffer_add_varint(payload, window->counters[i].value);
	}
	return op_pack_chunk(packer, OP_CHUNK_WINDOW, OP_CHUNK_REQUIRED, err, out);
}

int op_encode_image(struct op_packer *packer, const struct op_image *image, struct op_error *err,
		    struct op_buffer *out)
{
	struct op_buffer *payload = &packer->payload;
	const bool has_former = image->kind == OP_IMAGE_FILE && image->former.len;

	OP_TRY(op_check_image(image, err));
	op_add_id(payload, &image->id);
	op_buffer_add_le(payload, image->kind, 1);
	op_buffer_add_string(payload, image->name);
	op_buffer_add_le(payload, image->machine, 2);
	op_buffer_add_le(payload, image->word_size, 1);
	op_buffer_add_varint(payload, (image->big_endian ? OP_IMAGE_BIG_ENDIAN : 0) |
					      (has_former ? OP_IMAGE_HAS_FORMER : 0));
	op_buffer_add_varint(payload, image->mtime);
	op_buffer_add_varint(payload, image->segment_count);
	for (size_t i = 0; i < image->segment_count; i++) {
		op_buffer_add_varint(payload, image->segments[i].offset);
		op_buffer_add_varint(payload, image->segments[i].size);
		op_buffer_add_varint(payload, image->segments[i].address);
	}
	if (image->kind == OP_IMAGE_ANON) {
		op_buffer_add_varint(payload, image->start);
		op_buffer_add_varint(payload, image->end);
		op_add_id(payload, &image->owner);
	}
	if (has_former)
		op_add_id(payload, &image->former);
	return op_pack_chunk(packer,
			     image->kind > OP_IMAGE_ANON ? OP_CHUNK_NEWER_IMAGE : OP_CHUNK_IMAGE,
			     OP_CHUNK_REQUIRED, err, out);
}

/* How many of the @len names go in the next chunk: at least one. */
static size_t names_that_fit(const struct op_name *items, size_t len)
{
	size_t count = 1, text = strlen(items[0].name);

	for (; count < OP_MIN(len, (size_t)OP_LIMIT_NAMES); count++) {
		text += strlen(items[count].name);
		if (text > NAMES_CHUNK_TEXT)
			break;
	}
	return count;
}

static void add_name_columns(struct op_buffer *payload, const struct op_name *items, size_t len)
{
	op_buffer_add_varint(payload, len);
	for (size_t i = 0; i < len; i++)
		op_buffer_add_varint(payload, items[i].size);
	for (size_t i = 0; i < len; i++) {
		uint64_t previous_end = i ? items[i - 1].start + items[i - 1].size : 0;

		op_buffer_add_zigzag(payload, (int64_t)(items[i].start - previous_end));
	}
	for (size_t i = 0; i < len; i++)
		op_buffer_add_string(payload, items[i].name);
}

int op_encode_names(struct op_packer *packer, const struct op_names *names, struct op_error *err,
		    struct op_buffer *out)
{
	OP_TRY(op_check_names(names, err));
	for (size_t done = 0; done < names->len;) {
		size_t count = names_that_fit(names->items + done, names->len - done);

		op_add_id(&packer->payload, &names->image);
		add_name_columns(&packer->payload, names->items + done, count);
		OP_TRY(op_pack_chunk(packer, OP_CHUNK_NAMES, OP_CHUNK_REQUIRED, err, out));
		done += count;
	}
	return 0;
}

static uint64_t residual(const struct op_entry *entry, uint64_t period)
{
	return entry->weight - entry->count * period;
}

/*
 * Guess the sampling period, as weight / count, by a majority vote. If no period fits most entries,
 * the result is one entry's period, which only makes the encoding longer.
 */
static uint64_t usual_period(const struct op_entry *entries, size_t len)
{
	uint64_t period = 0;
	size_t lead = 0;

	for (size_t i = 0; i < len; i++) {
		if (!lead)
			period = entries[i].weight / entries[i].count;
		if (!lead || !residual(&entries[i], period))
			lead++;
		else
			lead--;
	}
	return period;
}

static void add_entry_columns(struct op_buffer *payload, const struct op_entry *entries, size_t len)
{
	uint64_t period = usual_period(entries, len);
	bool exact = true;

	op_buffer_add_varint(payload, len);
	for (size_t i = 0; i < len; i++)
		op_buffer_add_varint(payload, entries[i].key - (i ? entries[i - 1].key : 0));
	for (size_t i = 0; i < len; i++) {
		op_buffer_add_varint(payload, entries[i].count);
		exact = exact && !residual(&entries[i], period);
	}
	op_buffer_add_varint(payload, period);
	op_buffer_add_le(payload, exact ? OP_WEIGHTS_EXACT : OP_WEIGHTS_RESIDUALS, 1);
	for (size_t i = 0; !exact && i < len; i++)
		op_buffer_add_zigzag(payload, (int64_t)residual(&entries[i], period));
}

static void add_renumbered_entries(struct op_buffer *payload, const struct op_series *series,
				   const uint32_t *stored_index)
{
	OP_AUTO_FREE struct op_entry *entries = calloc(series->len + 1, sizeof(*entries));

	if (!entries) {
		payload->failed = true;
		return;
	}
	for (size_t i = 0; i < series->len; i++) {
		entries[i] = series->entries[i];
		entries[i].key = stored_index[entries[i].key];
	}
	op_sort_by_u64(entries, series->len, sizeof(*entries));
	add_entry_columns(payload, entries, series->len);
}

static uint8_t chunk_kind_of(enum op_block_kind kind)
{
	return kind == OP_BLOCK_PROCESSES ? OP_CHUNK_PROCESSES : (uint8_t)(OP_CHUNK_FLAT + kind);
}

int op_encode_block(struct op_packer *packer, const struct op_block *block, struct op_error *err,
		    struct op_buffer *out)
{
	struct op_buffer *payload = &packer->payload;

	OP_TRY(op_check_block(block, err));
	op_add_id(payload, &block->image);
	op_add_range(payload, &block->range);

	OP_AUTO_FREE uint32_t *stored_index =
		op_block_kind_has_tree(block->kind) ? op_add_tree(payload, block) : NULL;

	op_buffer_add_varint(payload, block->series_count);
	for (size_t i = 0; i < block->series_count && !payload->failed; i++) {
		const struct op_series *series = &block->series[i];

		op_add_labels(payload, series->labels);
		if (stored_index)
			add_renumbered_entries(payload, series, stored_index);
		else
			add_entry_columns(payload, series->entries, series->len);
	}
	return op_pack_chunk(packer, chunk_kind_of(block->kind), OP_CHUNK_REQUIRED, err, out);
}
