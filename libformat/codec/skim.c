// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/codec/skim.h"

#include <zstd.h>

#include "libformat/codec/codec.h"
#include "libformat/codec/fields.h"
#include "libformat/limits.h"
#include "libutil/array.h"
#include "libutil/cleanup.h"

/* A field must fit in LOOKAHEAD bytes, which is several times the longest path. */
enum { BUFFER_SIZE = 128 << 10, LOOKAHEAD = 16 << 10 };

struct payload {
	/* Its cursor covers the part of the payload that has been unpacked and not yet read. */
	struct op_fields fields;
	struct op_unpacker *unpacker;
	ZSTD_inBuffer packed;
	bool has_more;
};

static void refill(struct payload *payload)
{
	struct op_cursor *in = &payload->fields.in;
	ZSTD_outBuffer out = { payload->unpacker->raw.data, BUFFER_SIZE, op_cursor_left(in) };

	memmove(out.dst, in->data + in->pos, out.pos);
	const size_t result =
		ZSTD_decompressStream(payload->unpacker->zstd, &out, &payload->packed);

	*in = op_cursor_over(out.dst, out.pos);
	in->failed = ZSTD_isError(result);
	payload->has_more = result && out.pos == out.size;
}

/* The payload, ready for one more field to be read. Strings read earlier are no longer valid. */
static inline struct op_fields *next(struct payload *payload)
{
	const struct op_cursor *in = &payload->fields.in;

	if (payload->has_more && !in->failed && in->len - in->pos < LOOKAHEAD)
		refill(payload);
	return &payload->fields;
}

static inline uint64_t take_varint(struct payload *payload)
{
	return op_cursor_varint(&next(payload)->in);
}

static const char *take_string(struct payload *payload)
{
	return op_cursor_string(&next(payload)->in);
}

static void skip_varints(struct payload *payload, uint64_t count)
{
	for (; count && !payload->fields.in.failed; count--)
		take_varint(payload);
}

static int open_payload(struct op_unpacker *unpacker, const struct op_chunk *chunk,
			struct op_error *err, struct payload *ret)
{
	*ret = (struct payload){ .fields.err = err,
				 .unpacker = unpacker,
				 .packed = { chunk->stored, chunk->stored_len, 0 },
				 .has_more = chunk->flags & OP_CHUNK_ZSTD };
	ret->fields.in = op_cursor_over(chunk->stored, ret->has_more ? 0 : chunk->stored_len);
	if (!ret->has_more)
		return 0;
	if (!unpacker->zstd)
		unpacker->zstd = ZSTD_createDCtx();
	if (!unpacker->zstd || !op_buffer_reserve(&unpacker->raw, BUFFER_SIZE))
		return op_fail_memory(err);
	ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
	return 0;
}

static int result_of(const struct payload *payload, const struct op_chunk *chunk)
{
	if (!payload->fields.in.failed)
		return 0;
	return op_damaged(payload->fields.err, "the block at byte %zu is malformed", chunk->offset);
}

static struct op_block take_outline(struct payload *payload, const struct op_chunk *chunk)
{
	struct op_block block = { .kind = op_block_kind_of(chunk->kind) };

	block.image = op_take_id(next(payload));
	block.range = op_take_range(next(payload));
	return block;
}

int op_skim_outline(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		    struct op_error *err, struct op_block *ret)
{
	struct payload payload;

	OP_TRY(open_payload(unpacker, chunk, err, &payload));
	*ret = take_outline(&payload, chunk);
	return result_of(&payload, chunk);
}

/* Pass on a list of keys of @image, each stored as its difference from the one before. */
static uint64_t skim_keys(struct payload *payload, const struct op_id *image,
			  struct op_skimmer *skimmer)
{
	const uint64_t count = take_varint(payload);

	skimmer->image(skimmer, image);
	for (uint64_t i = 0, key = 0; i < count && !payload->fields.in.failed; i++) {
		key += take_varint(payload);
		skimmer->key(skimmer, key);
	}
	return count;
}

/* A tree lists its distinct frames first, so its nodes can be skipped. */
static int skim_tree(struct payload *payload, struct op_skimmer *skimmer)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct op_id) images = { 0 };
	const uint64_t image_count = take_varint(payload);

	payload->fields.in.failed |= image_count > OP_LIMIT_FRAME_IMAGES;
	while (images.len < image_count && !payload->fields.in.failed) {
		if (!op_array_push(&images, op_take_id(next(payload))))
			return op_fail_memory(payload->fields.err);
		take_string(payload);
	}
	skip_varints(payload, 1);
	for (size_t i = 0; i < images.len; i++)
		skim_keys(payload, &images.items[i], skimmer);
	const uint64_t node_count = take_varint(payload);

	skip_varints(payload, node_count + 1);
	skip_varints(payload, node_count);
	return 0;
}

static void skim_series(struct payload *payload, const struct op_block *block,
			struct op_skimmer *skimmer)
{
	uint64_t entries;

	for (uint64_t left = take_varint(payload); left && !payload->fields.in.failed; left--) {
		const bool is_app = !strcmp(take_string(payload), OP_LABEL_APP_ID);
		const char *value = take_string(payload);
		struct op_id app;

		if (is_app && op_id_parse(value, &app))
			skimmer->image(skimmer, &app);
	}
	if (block->kind == OP_BLOCK_FLAT) {
		entries = skim_keys(payload, &block->image, skimmer);
	} else {
		entries = take_varint(payload);
		skip_varints(payload, entries);
	}
	/* The counts, and the period. */
	skip_varints(payload, entries + 1);
	if (op_cursor_u8(&next(payload)->in) == OP_WEIGHTS_RESIDUALS)
		skip_varints(payload, entries);
}

int op_skim_block(struct op_unpacker *unpacker, const struct op_chunk *chunk,
		  struct op_skimmer *skimmer, struct op_error *err)
{
	struct payload payload;

	OP_TRY(open_payload(unpacker, chunk, err, &payload));
	const struct op_block block = take_outline(&payload, chunk);

	skimmer->image(skimmer, &block.image);
	if (op_block_kind_has_tree(block.kind))
		OP_TRY(skim_tree(&payload, skimmer));
	for (uint64_t left = take_varint(&payload); left && !payload.fields.in.failed; left--)
		skim_series(&payload, &block, skimmer);
	return result_of(&payload, chunk);
}
