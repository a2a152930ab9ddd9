// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests the encoding and decoding of chunks and records, in memory. */
#include "libformat/key_counts.h"
#include "libformat/session/journal.h"
#include "libutil/cleanup.h"
#include "libutil/hash.h"
#include "tests/unit/format/example.h"
#include "tests/unit/unit.h"

/* A sink that encodes into one file's worth of bytes. */
struct encoder {
	struct op_sink sink;
	struct op_packer packer;
	struct op_buffer out;
};

#define DEFINE_ENCODE(what) \
	static int encode_##what(struct op_sink *sink, const struct op_##what *record, \
				 struct op_error *err) \
	{ \
		struct encoder *encoder = OP_CONTAINER_OF(sink, struct encoder, sink); \
		return op_encode_##what(&encoder->packer, record, err, &encoder->out); \
	}

DEFINE_ENCODE(run)
DEFINE_ENCODE(window)
DEFINE_ENCODE(image)
DEFINE_ENCODE(names)
DEFINE_ENCODE(block)

static struct encoder new_encoder(void)
{
	struct encoder encoder = { .sink = { .run = encode_run,
					     .window = encode_window,
					     .image = encode_image,
					     .names = encode_names,
					     .block = encode_block } };

	op_add_file_header(&encoder.out, OP_FILE_SAMPLES);
	return encoder;
}

static void encoder_deinit(struct encoder *encoder)
{
	op_packer_deinit(&encoder->packer);
	op_buffer_deinit(&encoder->out);
}

static int decode(const struct op_buffer *file, struct op_sink *sink, struct op_error *err)
{
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };

	return op_read_records(file->data, file->len, OP_FILE_SAMPLES, "the-file", &unpacker, sink,
			       err);
}

/*
 * Decode into an encoder, which checks every rule of the format and so catches any invalid record.
 */
static int decode_strictly(const struct op_buffer *file, struct op_error *err)
{
	OP_AUTO(encoder_deinit) struct encoder again = new_encoder();

	return decode(file, &again.sink, err);
}

static struct encoder encoded_example(void)
{
	struct encoder encoder = new_encoder();
	struct op_error err;

	for (uint64_t i = 0; i < EXAMPLE_FLUSHES; i++)
		assert_ok(put_example(&encoder.sink, i, &err));
	return encoder;
}

TEST(every_kind_of_record_survives_a_round_trip)
{
	OP_AUTO(encoder_deinit) struct encoder encoder = encoded_example();
	OP_AUTO(transcript_deinit) struct transcript transcript;
	struct op_error err;

	transcript_init(&transcript);
	assert_int_equal(decode(&encoder.out, &transcript.sink, &err), 0);
	assert_true(is_example(transcript_text(&transcript), 0, EXAMPLE_FLUSHES));
}

TEST(every_bit_flip_is_noticed)
{
	OP_AUTO(encoder_deinit) struct encoder encoder = encoded_example();
	struct op_error err;

	for (size_t bit = 0; bit < 8 * encoder.out.len; bit++) {
		encoder.out.data[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(decode(&encoder.out, &(struct op_sink){ 0 }, &err), OP_DAMAGED);
		encoder.out.data[bit / 8] ^= 1 << bit % 8;
	}
}

struct adder {
	struct op_sink sink;
	uint64_t count;
	size_t entries;
};

static int add_up(struct op_sink *sink, const struct op_block *block,
		  OP_UNUSED struct op_error *err)
{
	struct adder *adder = OP_CONTAINER_OF(sink, struct adder, sink);

	for (size_t i = 0; i < block->series_count; i++) {
		op_increase(&adder->count,
			    op_entries_tally(block->series[i].entries, block->series[i].len).count);
		adder->entries += block->series[i].len;
	}
	return 0;
}

/* A sink that wants only totals must be told of the same samples, and of the same damage. */
static void compare_totals(struct op_unpacker *unpacker, const struct op_chunk *chunk)
{
	struct adder whole = { .sink.block = add_up };
	struct adder totals = { .sink = { .block = add_up, .wants_only_totals = true } };
	struct op_error err;

	assert_int_equal(op_decode_chunk(unpacker, chunk, &totals.sink, &err),
			 op_decode_chunk(unpacker, chunk, &whole.sink, &err));
	assert_int_equal(totals.count, whole.count);
	assert_true(totals.entries <= whole.entries);
}

/* Decode @len bytes as a payload with good checksums, as a faulty writer would leave it. */
static int decode_payload(uint8_t kind, const uint8_t *payload, size_t len, struct op_error *err)
{
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	OP_AUTO(encoder_deinit) struct encoder again = new_encoder();
	OP_AUTO_FREE uint8_t *exact = malloc(len + !len);
	struct op_chunk chunk = { 0, kind, 0, exact, (uint32_t)len, (uint32_t)len };

	memcpy(exact, payload, len);
	compare_totals(&unpacker, &chunk);
	return op_decode_chunk(&unpacker, &chunk, &again.sink, err);
}

static void cut_and_alter(uint8_t kind, struct op_cursor raw)
{
	uint8_t payload[1024] = { 0 };
	struct op_error err;

	assert_in_range(raw.len, 1, sizeof(payload) - 3);
	memcpy(payload, raw.data, raw.len);
	assert_int_equal(decode_payload(kind, payload, raw.len + 3, &err), 0);
	for (size_t len = 0; len < raw.len; len++)
		assert_int_equal(decode_payload(kind, payload, len, &err), OP_DAMAGED);
	for (size_t bit = 0; bit < 8 * raw.len; bit++) {
		payload[bit / 8] ^= 1 << bit % 8;
		assert_ok(decode_payload(kind, payload, raw.len, &err));
		payload[bit / 8] ^= 1 << bit % 8;
	}
}

TEST(payloads_cut_or_altered_give_damage_or_a_valid_record)
{
	OP_AUTO(encoder_deinit) struct encoder encoder = new_encoder();
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	struct op_error err;

	assert_ok(put_example(&encoder.sink, 0, &err));
	struct op_cursor file = op_cursor_over(encoder.out.data, encoder.out.len);

	for (file.pos = OP_FILE_HEADER_SIZE; op_cursor_left(&file);) {
		struct op_chunk chunk;
		struct op_cursor raw;

		assert_int_equal(op_read_chunk(&file, "", &err, &chunk), 0);
		assert_int_equal(op_unpack_chunk(&unpacker, &chunk, &err, &raw), 0);
		cut_and_alter(chunk.kind, raw);
	}
}

TEST(totals_are_right_wherever_a_long_number_lies_among_short_ones)
{
	const uint64_t numbers[] = { 1, 127, 128, 129, 16383, 16384, UINT64_C(1) << 40 };
	const struct op_label labels[] = { { "app", "" }, { "event", "" }, { "path", "" } };
	struct op_entry entries[20];
	const struct op_series series = { { labels, 3 }, entries, OP_COUNT_OF(entries) };
	const struct op_block block = { .kind = OP_BLOCK_FLAT,
					.image = op_id_make(OP_ID_BUILD_ID, "x", 1),
					.series = &series,
					.series_count = 1 };
	struct op_error err;

	for (size_t round = 0; round < 300; round++) {
		OP_AUTO(encoder_deinit) struct encoder encoder = new_encoder();
		OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
		struct adder totals = { .sink = { .block = add_up, .wants_only_totals = true } };
		uint64_t key = 0, expected = 0;
		struct op_chunk chunk;
		struct op_cursor raw;

		for (size_t i = 0; i < OP_COUNT_OF(entries); i++) {
			const uint64_t dice = op_hash_u64(round << 8 | i);
			/* The longest two are rare, so that many words hold neither. */
			const uint64_t number = numbers[dice % (dice >> 61 ? 5 : 7)];

			entries[i] = (struct op_entry){ key += number, number, number };
			expected += number;
		}
		assert_ok(encode_block(&encoder.sink, &block, &err));
		struct op_cursor file = op_cursor_over(encoder.out.data, encoder.out.len);

		file.pos = OP_FILE_HEADER_SIZE;
		assert_int_equal(op_read_chunk(&file, "", &err, &chunk), 0);
		assert_int_equal(op_decode_chunk(&unpacker, &chunk, &totals.sink, &err), 0);
		assert_int_equal(totals.count, expected);
		assert_int_equal(totals.entries, 1);
		assert_int_equal(op_unpack_chunk(&unpacker, &chunk, &err, &raw), 0);
		if (round < 10)
			cut_and_alter(chunk.kind, raw);
	}
}

TEST(a_count_past_its_limit_is_refused_by_name)
{
	const uint8_t names[] = { OP_ID_BUILD_ID, 1, 7, 0xff, 0xff, 0xff, 0xff, 0xff, 0x7f };
	struct op_chunk bomb = { .flags = OP_CHUNK_ZSTD, .raw_len = OP_LIMIT_PAYLOAD + 1 };
	struct op_unpacker unpacker = { 0 };
	struct op_cursor raw;
	struct op_error err;

	assert_int_equal(decode_payload(OP_CHUNK_NAMES, names, sizeof(names), &err), OP_DAMAGED);
	assert_non_null(strstr(err.message, "names are over the limit of 65536"));
	assert_int_equal(op_unpack_chunk(&unpacker, &bomb, &err, &raw), OP_DAMAGED);
	assert_null(unpacker.raw.data);
}

TEST(unknown_chunks_are_skipped_unless_required)
{
	OP_AUTO(encoder_deinit) struct encoder encoder = encoded_example();
	struct op_error err;

	assert_ok(op_pack_chunk(&encoder.packer, 200, 0, &err, &encoder.out));
	assert_int_equal(decode_strictly(&encoder.out, &err), 0);
	assert_ok(op_pack_chunk(&encoder.packer, 200, OP_CHUNK_REQUIRED, &err, &encoder.out));
	assert_int_equal(decode_strictly(&encoder.out, &err), -EPROTONOSUPPORT);
	assert_non_null(strstr(err.message, "the-file is in a newer format"));
}

TEST(the_writer_refuses_what_the_reader_would)
{
	OP_AUTO(encoder_deinit) struct encoder encoder = new_encoder();
	static struct op_node chain[OP_LIMIT_TREE_DEPTH + 1];
	const struct op_label labels[] = { { "app", "" }, { "event", "" }, { "path", "" } };
	struct op_entry entries[] = { { 0, 1, 1 }, { 1, 1, 1 } };
	struct op_series series[] = { { { labels, 3 }, entries, 2 },
				      { { labels, 3 }, entries, 1 } };
	struct op_frame_image image = { op_id_make(OP_ID_BUILD_ID, "x", 1), "" };
	struct op_block block = { .kind = OP_BLOCK_STACKS,
				  .image = image.id,
				  .series = series,
				  .series_count = 1,
				  .images = &image,
				  .image_count = 1,
				  .nodes = chain,
				  .node_count = OP_LIMIT_TREE_DEPTH };
	struct op_error err;

	for (uint32_t i = 0; i < OP_COUNT_OF(chain); i++)
		chain[i] = (struct op_node){ i ? i - 1 : OP_NO_PARENT, 0, i };

#define ASSERT_REFUSED(field, value, code) \
	do { \
		__typeof__(field) good = (field); \
		(field) = (value); \
		assert_int_equal(encode_block(&encoder.sink, &block, &err), -(code)); \
		(field) = good; \
	} while (0)

	ASSERT_REFUSED(block.node_count, OP_LIMIT_TREE_DEPTH + 1, E2BIG);
	ASSERT_REFUSED(block.series_count, 2, EINVAL);
	ASSERT_REFUSED(block.kind, OP_BLOCK_ARC_CALLS, EINVAL);
	ASSERT_REFUSED(block.range.first, 1, EINVAL);
	ASSERT_REFUSED(series[0].labels.len, 2, EINVAL);
	ASSERT_REFUSED(entries[1].key, 0, EINVAL);
	ASSERT_REFUSED(entries[1].key, OP_LIMIT_TREE_DEPTH, EINVAL);
	ASSERT_REFUSED(entries[1].count, 0, EINVAL);
	ASSERT_REFUSED(chain[1].parent, 1, EINVAL);
	ASSERT_REFUSED(chain[1].image, 1, EINVAL);
	assert_int_equal(encoder.out.len, OP_FILE_HEADER_SIZE);
	assert_ok(encode_block(&encoder.sink, &block, &err));
	assert_int_equal(decode_strictly(&encoder.out, &err), 0);
}

TEST(long_name_lists_and_random_trees_come_back_the_same)
{
	static struct op_name items[OP_LIMIT_NAMES + 10];
	static struct op_node nodes[3000];
	static struct op_entry entries[OP_COUNT_OF(nodes)];
	const struct op_label labels[] = { { "app", "" }, { "event", "" }, { "path", "" } };
	struct op_id id = op_id_make(OP_ID_BUILD_ID, "x", 1);
	struct op_frame_image table[] = { { id, "a" }, { id, "b" } };
	struct op_series series = { { labels, 3 }, entries, OP_COUNT_OF(entries) };
	struct op_block block = { OP_BLOCK_STACKS, { .last = 9 },     id, &series, 1, table, 2,
				  nodes,	   OP_COUNT_OF(nodes) };
	OP_AUTO(encoder_deinit) struct encoder encoder = new_encoder();
	OP_AUTO(transcript_deinit) struct transcript truth;
	OP_AUTO(transcript_deinit) struct transcript found;
	struct op_sink *sinks[] = { &encoder.sink, &truth.sink };
	struct op_error err;
	uint64_t seed = 1;

	transcript_init(&truth);
	transcript_init(&found);
	for (size_t i = 0; i < OP_COUNT_OF(items); i++)
		items[i] = (struct op_name){ 16 * i, next_random(&seed) % 40, "f" };
	for (uint32_t i = 0; i < OP_COUNT_OF(nodes); i++) {
		nodes[i].parent = i % 500 ? (uint32_t)(next_random(&seed) % i) : OP_NO_PARENT;
		nodes[i].image = next_random(&seed) % 2;
		nodes[i].key = next_random(&seed) % 30;
		entries[i] = (struct op_entry){ i, i + 1, next_random(&seed) };
	}
	for (size_t i = 0; i < OP_COUNT_OF(sinks); i++) {
		struct op_sink *sink = sinks[i];

		assert_ok(sink->run(sink, &(struct op_run){ 0 }, &err));
		assert_ok(sink->window(sink, &(struct op_window){ .range = block.range }, &err));
		assert_ok(sink->image(
			sink, &(struct op_image){ .id = id, .kind = OP_IMAGE_FILE, .name = "" },
			&err));
		assert_ok(sink->names(sink, &(struct op_names){ id, items, OP_COUNT_OF(items) },
				      &err));
		assert_ok(sink->block(sink, &block, &err));
	}
	assert_int_equal(decode(&encoder.out, &found.sink, &err), 0);
	assert_int_equal(strcmp(transcript_text(&found), transcript_text(&truth)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_record_survives_a_round_trip),
		cmocka_unit_test(every_bit_flip_is_noticed),
		cmocka_unit_test(payloads_cut_or_altered_give_damage_or_a_valid_record),
		cmocka_unit_test(totals_are_right_wherever_a_long_number_lies_among_short_ones),
		cmocka_unit_test(a_count_past_its_limit_is_refused_by_name),
		cmocka_unit_test(unknown_chunks_are_skipped_unless_required),
		cmocka_unit_test(the_writer_refuses_what_the_reader_would),
		cmocka_unit_test(long_name_lists_and_random_trees_come_back_the_same),
	};

	example_contents = EXAMPLE_VERSION_2;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
