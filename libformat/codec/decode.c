// SPDX-License-Identifier: GPL-2.0-or-later
/* Decodes chunks into records. codec.h declares these functions. */
#include "libformat/check.h"
#include "libformat/codec/codec.h"
#include "libformat/codec/fields.h"
#include "libformat/codec/skim.h"
#include "libformat/codec/tree.h"
#include "libformat/limits.h"

static void take_run(struct op_fields *fields, struct op_run *run)
{
	struct op_cursor *in = &fields->in;

	op_cursor_copy(in, run->id.bytes, sizeof(run->id.bytes));
	run->labels = op_take_labels(fields);

	struct op_event *events = op_take_array(fields, OP_LIMIT_EVENTS, "events", sizeof(*events),
						&run->event_count);

	for (size_t i = 0; i < run->event_count; i++) {
		events[i].key = op_cursor_string(in);
		events[i].name = op_cursor_string(in);
		events[i].description = op_cursor_string(in);
		events[i].unit = op_cursor_string(in);
		events[i].count = op_cursor_varint(in);
		events[i].unit_mask = op_cursor_varint(in);
		uint64_t flags = op_cursor_varint(in);

		events[i].kernel = flags & OP_EVENT_KERNEL;
		events[i].user = flags & OP_EVENT_USER;
	}
	run->events = events;
}

static void take_window(struct op_fields *fields, struct op_window *window)
{
	struct op_cursor *in = &fields->in;

	window->range = op_take_range(fields);
	window->start = op_cursor_zigzag(in);
	window->end = op_cursor_zigzag(in);
	window->utc_offset = op_cursor_zigzag(in);

	struct op_counter *counters = op_take_array(fields, OP_LIMIT_COUNTERS, "counters",
						    sizeof(*counters), &window->counter_count);

	for (size_t i = 0; i < window->counter_count; i++) {
		counters[i].event = op_cursor_string(in);
		counters[i].name = op_cursor_string(in);
		counters[i].value = op_cursor_varint(in);
	}
	window->counters = counters;
}

static void take_image(struct op_fields *fields, struct op_image *image)
{
	struct op_cursor *in = &fields->in;

	image->id = op_take_id(fields);
	image->kind = op_cursor_u8(in);
	image->name = op_cursor_string(in);
	image->machine = op_cursor_u16(in);
	image->word_size = op_cursor_u8(in);

	const uint64_t flags = op_cursor_varint(in);

	image->big_endian = flags & OP_IMAGE_BIG_ENDIAN;
	image->mtime = op_cursor_varint(in);

	struct op_segment *segments = op_take_array(fields, OP_LIMIT_SEGMENTS, "segments",
						    sizeof(*segments), &image->segment_count);

	for (size_t i = 0; i < image->segment_count; i++) {
		segments[i].offset = op_cursor_varint(in);
		segments[i].size = op_cursor_varint(in);
		segments[i].address = op_cursor_varint(in);
	}
	image->segments = segments;
	if (image->kind == OP_IMAGE_ANON) {
		image->start = op_cursor_varint(in);
		image->end = op_cursor_varint(in);
		image->owner = op_take_id(fields);
	}
	if (image->kind == OP_IMAGE_FILE && flags & OP_IMAGE_HAS_FORMER)
		image->former = op_take_id(fields);
}

static void take_names(struct op_fields *fields, struct op_names *names)
{
	names->image = op_take_id(fields);

	struct op_name *items =
		op_take_array(fields, OP_LIMIT_NAMES, "names", sizeof(*items), &names->len);
	uint64_t previous_end = 0;

	for (size_t i = 0; i < names->len; i++)
		items[i].size = op_cursor_varint(&fields->in);
	for (size_t i = 0; i < names->len; i++) {
		items[i].start = previous_end + (uint64_t)op_cursor_zigzag(&fields->in);
		previous_end = items[i].start + items[i].size;
	}
	for (size_t i = 0; i < names->len; i++)
		items[i].name = op_cursor_string(&fields->in);
	names->items = items;
}

static void take_entries(struct op_fields *fields, size_t limit, struct op_series *series)
{
	struct op_entry *entries =
		op_take_array(fields, limit, "entries", sizeof(*entries), &series->len);
	/* A local cursor can stay in registers, since no store to an entry can change it. */
	struct op_cursor local = fields->in, *in = &local;
	uint64_t key = 0;

	for (size_t i = 0; i < series->len; i++) {
		key += op_cursor_varint(in);
		entries[i].key = key;
	}
	for (size_t i = 0; i < series->len; i++)
		entries[i].count = op_cursor_varint(in);

	uint64_t period = op_cursor_varint(in);
	uint8_t coding = op_cursor_u8(in);

	for (size_t i = 0; i < series->len; i++) {
		entries[i].weight = entries[i].count * period;
		if (coding == OP_WEIGHTS_RESIDUALS)
			entries[i].weight += (uint64_t)op_cursor_zigzag(in);
	}
	series->entries = entries;
	fields->in = local;
	if (coding > OP_WEIGHTS_RESIDUALS)
		op_fields_reject(fields, "weights are coded in an unknown way");
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static uint64_t sum_of_bytes(uint64_t word)
{
	const uint64_t low = UINT64_C(0x00ff00ff00ff00ff);

	return ((word & low) + (word >> 8 & low)) * UINT64_C(0x0001000100010001) >> 48;
}

/*
 * Add up the varints that lie whole in the next eight bytes, and subtract their number from
 * *@count. Nearly all have one or two bytes; this takes none if one is longer, or has a byte of 0.
 */
static uint64_t add_up_word(struct op_cursor *in, uint64_t *count)
{
	uint64_t word = op_load_le64(in->data + in->pos);
	const uint64_t goes_on = word >> 7 & EACH_BYTE(1), is_cut = goes_on >> 56;
	const uint64_t second_bytes = (goes_on << 8) * 0xff;
	const bool has_zero = (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);

	if (has_zero || goes_on & second_bytes)
		return 0;
	in->pos += 8 - is_cut;
	*count -= 8 - sum_of_bytes(goes_on);
	word &= EACH_BYTE(0x7f) >> 8 * is_cut;
	return sum_of_bytes(word & ~second_bytes) + (sum_of_bytes(word & second_bytes) << 7);
}

/* Add @count varints to *@sum. False if one is 0, or if the sum overflows. */
static bool add_up_varints(struct op_cursor *in, uint64_t count, uint64_t *sum)
{
	while (count) {
		uint64_t more = count >= 8 && op_cursor_left(in) >= 8 ? add_up_word(in, &count) : 0;

		if (!more) {
			more = op_cursor_varint(in);
			count--;
		}
		if (!more || __builtin_add_overflow(*sum, more, sum))
			return false;
	}
	return true;
}

/*
 * Add up a flat series' entries without storing them, and return their number. If anything about
 * them is out of the ordinary, return 0 with the cursor unmoved, and leave them to take_entries().
 */
static size_t take_total(struct op_fields *fields, size_t limit, struct op_series *series)
{
	struct op_cursor in = fields->in;
	const uint64_t len = op_cursor_varint(&in);
	struct op_entry total = { 0 };
	uint64_t key = op_cursor_varint(&in);

	if (!len || len > limit || !add_up_varints(&in, len - 1, &key) ||
	    !add_up_varints(&in, len, &total.count))
		return 0;
	const uint64_t period = op_cursor_varint(&in);
	const uint8_t coding = op_cursor_u8(&in);

	if (coding > OP_WEIGHTS_RESIDUALS ||
	    __builtin_mul_overflow(total.count, period, &total.weight))
		return 0;
	for (uint64_t i = 0; coding == OP_WEIGHTS_RESIDUALS && i < len && !in.failed; i++) {
		if (__builtin_add_overflow(total.weight, op_cursor_zigzag(&in), &total.weight))
			return 0;
	}
	struct op_entry *entry = in.failed ? NULL : op_fields_alloc(fields, 1, sizeof(*entry));

	if (!entry)
		return 0;
	*entry = total;
	series->entries = entry;
	series->len = 1;
	fields->in = in;
	return (size_t)len;
}

/* Read what follows the block's image and range. */
static void take_block(struct op_fields *fields, struct op_block *block, bool only_totals)
{
	size_t entries = 0, labels = 0;

	if (op_block_kind_has_tree(block->kind))
		op_take_tree(fields, block);

	struct op_series *series = op_take_array(fields, OP_LIMIT_SERIES, "series", sizeof(*series),
						 &block->series_count);

	for (size_t i = 0; i < block->series_count && !fields->in.failed; i++) {
		series[i].labels = op_take_labels(fields);
		const size_t left = OP_LIMIT_ENTRIES - entries;
		const size_t summed = only_totals ? take_total(fields, left, &series[i]) : 0;

		if (!summed)
			take_entries(fields, left, &series[i]);
		entries += summed ?: series[i].len;
		labels += series[i].labels.len;
		if (labels > OP_LIMIT_BLOCK_LABELS)
			op_fields_reject(fields, "its labels are over the limit");
	}
	block->series = series;
}

static int decode_block(struct op_fields *fields, enum op_block_kind kind, struct op_sink *sink)
{
	struct op_block block = { .kind = kind };

	block.image = op_take_id(fields);
	block.range = op_take_range(fields);
	if (!fields->in.failed && sink->wants_blocks_of &&
	    !sink->wants_blocks_of(sink, &block.range))
		return 0;
	take_block(fields, &block, sink->wants_only_totals && kind == OP_BLOCK_FLAT);
	if (!op_fields_result(fields))
		fields->result = op_check_block(&block, fields->err);
	return fields->result ? fields->result : sink->block(sink, &block, fields->err);
}

/* Decode a struct op_@what, check it, and pass it to the sink's function of the same name. */
#define DECODE(what, ...) \
	({ \
		struct op_##what record = { __VA_ARGS__ }; \
		take_##what(fields, &record); \
		if (!op_fields_result(fields)) \
			fields->result = op_check_##what(&record, fields->err); \
		fields->result ? fields->result : sink->what(sink, &record, fields->err); \
	})

static int decode_record(struct op_fields *fields, uint8_t kind, struct op_sink *sink)
{
	switch (kind) {
	case OP_CHUNK_RUN:
		return DECODE(run, .event_count = 0);
	case OP_CHUNK_WINDOW:
		return DECODE(window, .counter_count = 0);
	case OP_CHUNK_IMAGE:
	case OP_CHUNK_NEWER_IMAGE:
		return DECODE(image, .segment_count = 0);
	case OP_CHUNK_NAMES:
		return DECODE(names, .len = 0);
	default:
		return decode_block(fields, op_block_kind_of(kind), sink);
	}
}

static bool is_wanted(uint8_t kind, const struct op_sink *sink)
{
	switch (kind) {
	case OP_CHUNK_RUN:
		return sink->run;
	case OP_CHUNK_WINDOW:
		return sink->window;
	case OP_CHUNK_IMAGE:
	case OP_CHUNK_NEWER_IMAGE:
		return sink->image;
	case OP_CHUNK_NAMES:
		return sink->names;
	default:
		return op_chunk_is_block(kind) && sink->block;
	}
}

int op_decode_chunk(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_sink *sink, struct op_error *err)
{
	struct op_fields fields = { .err = err };

	if (!is_wanted(chunk->kind, sink))
		return 0;
	int result = op_unpack_chunk(unpacker, chunk, err, &fields.in);

	if (result)
		return result;
	result = decode_record(&fields, chunk->kind, sink);
	op_arena_deinit(&fields.arena);
	if (fields.result && fields.result != -ENOMEM)
		return op_damaged(err, "in the chunk at byte %zu, %s", chunk->offset,
				  err ? err->message : "");
	return OP_MIN(result, 0);
}

int op_decode_outline(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		      struct op_sink *sink, struct op_error *err)
{
	struct op_block block;

	if (!op_chunk_is_block(chunk->kind) || !sink->block)
		return op_decode_chunk(unpacker, chunk, sink, err);
	return op_skim_outline(unpacker, chunk, err, &block) ?: sink->block(sink, &block, err);
}
