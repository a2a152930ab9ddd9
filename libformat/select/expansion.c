// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * No fixed total suits both a gigabyte of real samples and a few kilobytes of compressed padding.
 * So each input has an allowance in proportion to its stored size, which no other input can use.
 * The limit bounds what the inputs need beyond their allowances, all together.
 */
#include "libformat/select/expansion.h"

#include <inttypes.h>

#include "libutil/cleanup.h"
#include "libutil/intmap.h"
#include "libutil/text.h"

#define LIMIT_VARIABLE "OPSAMPLE_MAX_EXPANSION"
#define DEFAULT_LIMIT (UINT64_C(256) << 20)

enum {
	/* An input's allowance is this many times its stored size. */
	ALLOWED_RATIO = 1024,
	/* Records that are compressed no more than this are not worth decoding to weigh them. */
	ORDINARY_RATIO = 16,
};

/* Roughly the bytes of memory that the hungriest command takes for each thing. */
enum {
	COST_OF_BYTE = 4, /* of a payload: text is copied several times on its way */
	COST_OF_COMMIT_BYTE = 32, /* a few bytes name a file, which then needs some hundreds */
	COST_OF_LABEL = 32,
	COST_OF_EVENT = 512,
	COST_OF_COUNTER = 32,
	COST_OF_SEGMENT = 48,
	COST_OF_NAME = 128,
	COST_OF_ENTRY = 128,
	COST_OF_NODE = 256,
	COST_OF_FRAME_IMAGE = 512,
	COST_OF_BUCKET = 512, /* the samples of one series in one image */
};

/* A sink that adds up the cost of an input's records, and fails once it is over `most`. */
struct scales {
	struct op_sink sink;
	uint64_t cost, most;
	/* A hash of each different stack so far. The values are unused. */
	struct op_intmap stacks;
};

static void scales_deinit(struct scales *scales)
{
	op_intmap_deinit(&scales->stacks);
}

static struct scales *scales_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct scales, sink);
}

static int charge(struct op_sink *sink, uint64_t count, uint64_t cost)
{
	struct scales *scales = scales_of(sink);

	op_increase(&scales->cost, count * cost);
	return scales->cost > scales->most ? -EFBIG : 0;
}

static int weigh_run(struct op_sink *sink, const struct op_run *run, OP_UNUSED struct op_error *err)
{
	OP_TRY(charge(sink, run->labels.len, COST_OF_LABEL));
	return charge(sink, run->event_count, COST_OF_EVENT);
}

static int weigh_window(struct op_sink *sink, const struct op_window *window,
			OP_UNUSED struct op_error *err)
{
	return charge(sink, window->counter_count, COST_OF_COUNTER);
}

static int weigh_image(struct op_sink *sink, const struct op_image *image,
		       OP_UNUSED struct op_error *err)
{
	return charge(sink, image->segment_count, COST_OF_SEGMENT);
}

static int weigh_names(struct op_sink *sink, const struct op_names *names,
		       OP_UNUSED struct op_error *err)
{
	return charge(sink, names->len, COST_OF_NAME);
}

/*
 * Real recursion compresses as well as padding does, and comes again in every window. Readers keep
 * each stack only once, so a node is charged only when its stack is new.
 */
static int weigh_tree(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct scales *scales = scales_of(sink);

	/* The nodes of one block all differ, so a tree that is too large needs no search. */
	if ((uint64_t)block->node_count * COST_OF_NODE > scales->most)
		return charge(sink, block->node_count, COST_OF_NODE);
	OP_AUTO_FREE uint64_t *hashes = calloc(block->node_count + 1, sizeof(*hashes));

	if (!hashes)
		return op_fail_memory(err);
	for (size_t i = 0; i < block->node_count; i++) {
		const struct op_node *node = &block->nodes[i];
		const struct op_id *image = &block->images[node->image].id;
		const uint64_t caller = node->parent == OP_NO_PARENT ? 0 : hashes[node->parent];

		hashes[i] = op_hash_u64(caller ^ op_hash_bytes(image, sizeof(*image))) + node->key;
		if (op_intmap_get(&scales->stacks, hashes[i]))
			continue;
		OP_TRY(charge(sink, 1, COST_OF_NODE));
		if (!op_intmap_put(&scales->stacks, hashes[i], scales))
			return op_fail_memory(err);
	}
	return 0;
}

static int weigh_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	OP_TRY(charge(sink, block->image_count, COST_OF_FRAME_IMAGE));
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		const size_t images = OP_MIN(series->len, block->image_count);

		OP_TRY(charge(sink, series->labels.len, COST_OF_LABEL));
		OP_TRY(charge(sink, series->len, COST_OF_ENTRY));
		OP_TRY(charge(sink, OP_MAX(images, 1), COST_OF_BUCKET));
	}
	return weigh_tree(sink, block, err);
}

static uint64_t beyond(uint64_t cost, uint64_t allowance)
{
	return cost > allowance ? cost - allowance : 0;
}

/* Set *@ret to the cost of @input's records beyond its allowance. Weighing stops past @limit. */
static int weigh_records(struct op_input *input, uint64_t limit, struct op_error *err,
			 uint64_t *ret)
{
	const struct op_chunk_bytes *bytes = &op_input_status(input)->records;
	const uint64_t allowance = bytes->stored * ALLOWED_RATIO;
	OP_AUTO(scales_deinit)
	struct scales scales = { .sink = { .run = weigh_run,
					   .window = weigh_window,
					   .image = weigh_image,
					   .names = weigh_names,
					   .block = weigh_block },
				 .most = op_add_saturating(allowance, limit) };
	int result = 0;

	if (bytes->unpacked > bytes->stored * ORDINARY_RATIO) {
		result = charge(&scales.sink, bytes->unpacked, COST_OF_BYTE);
		result = result ?: input->read_index(input, &scales.sink, err);
		result = result ?: input->read_data(input, &scales.sink, err);
	}
	*ret = beyond(scales.cost, allowance);
	return scales.cost > scales.most ? 0 : result;
}

static int weigh(struct op_input *input, uint64_t limit, struct op_error *err)
{
	struct op_input_status *status = op_input_status(input);
	uint64_t excess;

	if (status->weighed)
		return 0;
	/* A wrapper would take this read for progress. */
	while (input->wrapped)
		input = input->wrapped;
	OP_TRY(weigh_records(input, limit, err, &excess));
	/* Binaries have an allowance of their own, or a large one would excuse any records. */
	status->excess = op_add_saturating(
		excess, beyond(status->binaries.unpacked, status->binaries.stored * ALLOWED_RATIO));
	status->weighed = true;
	return 0;
}

static int read_limit(struct op_error *err, uint64_t *ret)
{
	const char *text = secure_getenv(LIMIT_VARIABLE);

	*ret = DEFAULT_LIMIT;
	if (text && *text && !op_parse_size(text, ret))
		return op_hint(err, op_fail(err, EINVAL, LIMIT_VARIABLE " cannot be \"%s\"", text),
			       "Give a whole number with K, M or G after it.");
	return 0;
}

static int refuse(const char *name, uint64_t stored, bool alone, uint64_t limit,
		  struct op_error *err)
{
	const int result =
		op_fail(err, EFBIG, "%s is only %s, but%s it expands past the limit of %s", name,
			op_format_size(stored).text, alone ? "" : " with the other inputs",
			op_format_size(limit).text);

	return op_hint(
		err, result,
		"It could use up memory or disk. If you trust it, raise the limit, as with %s=%" PRIu64
		"G in the environment.",
		LIMIT_VARIABLE, ((limit >> 30) + 1) * 4);
}

static int refuse_input(struct op_input *input, uint64_t limit, struct op_error *err)
{
	const struct op_input_status *status = op_input_status(input);

	return refuse(input->name, status->records.stored + status->binaries.stored,
		      status->excess > limit, limit, err);
}

int op_check_expansion(struct op_input *const *inputs, size_t count, struct op_error *err)
{
	struct op_input *worst = NULL;
	uint64_t limit, total = 0;

	OP_TRY(read_limit(err, &limit));
	for (size_t i = 0; i < count; i++) {
		const struct op_input_status *status = op_input_status(inputs[i]);

		OP_TRY(weigh(inputs[i], limit, err));
		op_increase(&total, status->excess);
		if (!worst || status->excess > op_input_status(worst)->excess)
			worst = inputs[i];
		if (total > limit)
			return refuse_input(worst, limit, err);
	}
	return 0;
}

int op_check_commit_expansion(const char *name, uint64_t stored, uint64_t unpacked,
			      struct op_error *err)
{
	const uint64_t excess = beyond(unpacked * COST_OF_COMMIT_BYTE, stored * ALLOWED_RATIO);
	uint64_t limit = 0;

	if (excess)
		OP_TRY(read_limit(err, &limit));
	return excess > limit ? refuse(name, stored, true, limit, err) : 0;
}
