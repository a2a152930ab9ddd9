// SPDX-License-Identifier: GPL-2.0-or-later
/* Made-up recordings, in the form that perf writes to a pipe. */
#include <zstd.h>

#include "libcollect/perfdata/deferred.h"
#include "libcollect/perfdata/perf_data.h"
#include "libcollect/perfdata/simpleperf.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "tests/unit/unit.h"

#define BUFFER OP_AUTO(op_buffer_deinit) struct op_buffer
#define KERNEL_TEXT UINT64_C(0xffffffff9a000000)
#define MODULE_TEXT UINT64_C(0xffffffffc0100000)
/* The pid and tid are the same, so their order in a word does not matter. */
#define TASK UINT64_C(0x700000007)
#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })

enum { USER = PERF_RECORD_MISC_USER, KERNEL = PERF_RECORD_MISC_KERNEL };

static void add_record(struct op_buffer *out, uint32_t type, uint16_t misc, const void *body,
		       size_t len)
{
	struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + len) };

	op_buffer_add(out, &header, sizeof(header));
	op_buffer_add(out, body, len);
}

static void add_header(struct op_buffer *out)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
	};

	op_buffer_add(out, WORDS(UINT64_C(0x32454c4946524550), 16));
	add_record(out, OP_PERF_RECORD_ATTR, 0, &attr, sizeof(attr));
}

static void add_map(struct op_buffer *out, uint16_t mode, uint64_t time, uint64_t start,
		    const char *path)
{
	struct {
		uint64_t task, start, len, offset;
		char path[48];
		uint64_t task_again, time;
	} body = { TASK, start, 0x1000, mode == KERNEL ? start : 0, .time = time };

	snprintf(body.path, sizeof(body.path), "%s", path);
	add_record(out, PERF_RECORD_MMAP, mode, &body, sizeof(body));
}

static void add_sample(struct op_buffer *out, uint16_t mode, uint64_t time, uint64_t address,
		       uint64_t weight)
{
	add_record(out, PERF_RECORD_SAMPLE, mode,
		   WORDS(address, TASK, time, weight, 2,
			 mode == USER ? PERF_CONTEXT_USER : PERF_CONTEXT_KERNEL, address));
}

static void add_story(struct op_buffer *out)
{
	add_map(out, KERNEL, 0, KERNEL_TEXT, "[kernel.kallsyms]_stext");
	add_map(out, KERNEL, 0, MODULE_TEXT, "/lib/modules/9/snd-hda.ko.xz");
	add_map(out, USER, 0, 0x4000, "/absent/first");
	add_sample(out, USER, 100, 0x4010, 5);
	/* Its mapping is in a ring that is read only in the next round. */
	add_sample(out, USER, 300, 0x4020, 7);
	add_record(out, OP_PERF_RECORD_FINISHED_ROUND, 0, "", 0);
	add_map(out, USER, 200, 0x4000, "/absent/second");
	add_sample(out, KERNEL, 400, KERNEL_TEXT + 0x30, 11);
	add_sample(out, KERNEL, 410, MODULE_TEXT + 0x40, 13);
	add_sample(out, USER, 420, 0x9000, 1);
	add_record(out, PERF_RECORD_LOST, 0, WORDS(0, 4, TASK, 430));
	add_record(out, PERF_RECORD_THROTTLE, 0, WORDS(440, 0, 0, TASK, 440));
	add_record(out, OP_PERF_RECORD_FINISHED_ROUND, 0, "", 0);
	add_record(out, PERF_RECORD_LOST_SAMPLES, 0, WORDS(6, 0, 0));
}

static const char story[] = "100-440 taken=5 stored=4 dropped.no_mapping=1 lost=6 throttled=1 "
			    "vmlinux+30*11 snd_hda+40*13 /absent/first+10*5 /absent/second+20*7 ";

struct summary {
	struct op_sink sink;
	struct op_buffer *text;
};

static int sum_window(struct op_sink *sink, const struct op_window *window,
		      OP_UNUSED struct op_error *err)
{
	struct op_buffer *text = OP_CONTAINER_OF(sink, struct summary, sink)->text;

	op_buffer_printf(text, "%d-%d ", (int)window->start, (int)window->end);
	for (size_t i = 0; i < window->counter_count; i++)
		op_buffer_printf(text, "%s=%d ", window->counters[i].name,
				 (int)window->counters[i].value);
	return 0;
}

static int sum_block(struct op_sink *sink, const struct op_block *block,
		     OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; block->node_count && i < block->series_count; i++) {
		for (size_t k = 0; k < block->series[i].len; k++) {
			const struct op_entry *entry = &block->series[i].entries[k];
			const struct op_node *leaf = &block->nodes[entry->key];

			op_buffer_printf(OP_CONTAINER_OF(sink, struct summary, sink)->text,
					 "%s+%x*%d ", block->images[leaf->image].path,
					 (unsigned int)leaf->key, (int)entry->weight);
		}
	}
	return 0;
}

static int summarise(const uint8_t *bytes, size_t len, struct op_error *err, struct op_buffer *text)
{
	struct summary summary = { { .window = sum_window, .block = sum_block }, text };
	struct op_input *input;

	OP_TRY(op_perf_data_open(&(struct op_perf_data_content){ .bytes = bytes, .size = len },
				 &(struct op_perf_data_options){ .name = "made-up" }, err, &input));
	assert_int_equal(input->read_index(input, &summary.sink, err), 0);
	assert_int_equal(input->read_data(input, &summary.sink, err), 0);
	op_input_close(input);
	return 0;
}

/* In pieces so small that records and zstd's blocks span them. */
static void add_compressed(struct op_buffer *out, uint32_t type, const struct op_buffer *records)
{
	uint8_t packed[1024];
	size_t len = ZSTD_compress(packed, sizeof(packed), records->data, records->len, 1);

	assert_false(ZSTD_isError(len));
	for (size_t at = 0; at < len; at += 21) {
		struct {
			uint64_t len;
			uint8_t bytes[24];
		} piece = { .len = OP_MIN(len - at, 21) };

		memcpy(piece.bytes, packed + at, (size_t)piece.len);
		if (type == OP_PERF_RECORD_COMPRESSED2)
			add_record(out, type, 0, &piece, sizeof(piece));
		else
			add_record(out, type, 0, piece.bytes, (size_t)piece.len);
	}
}

static const uint32_t forms[] = { 0, OP_PERF_RECORD_COMPRESSED, OP_PERF_RECORD_COMPRESSED2 };

static void make_recording(uint32_t form, struct op_buffer *out)
{
	BUFFER records = { 0 };

	add_header(out);
	add_story(form ? &records : out);
	if (form)
		add_compressed(out, form, &records);
}

TEST(every_form_tells_the_same_story)
{
	for (size_t i = 0; i < OP_COUNT_OF(forms); i++) {
		BUFFER file = { 0 };
		BUFFER text = { 0 };
		struct op_error err;

		make_recording(forms[i], &file);
		assert_ok(summarise(file.data, file.len, &err, &text));
		assert_string_equal(op_buffer_text(&text), story);
	}
}

TEST(a_cut_inside_a_record_is_refused)
{
	BUFFER file = { 0 };
	BUFFER text = { 0 };
	struct op_error err;

	make_recording(0, &file);
	for (size_t len = 0; len < file.len; len++) {
		if (len % 8 == 0)
			continue;
		assert_int_equal(summarise(file.data, len, &err, &text), -EBADMSG);
		assert_non_null(strstr(err.message, "cut short"));
	}
}

TEST(damage_is_read_or_refused)
{
	uint64_t seed = 1;

	for (size_t round = 0; round < 3000; round++) {
		BUFFER file = { 0 };
		BUFFER text = { 0 };
		struct op_error err;

		make_recording(forms[round % OP_COUNT_OF(forms)], &file);
		for (int i = 0; i < 3; i++) {
			size_t at = (size_t)(next_random(&seed) % file.len);

			file.data[at] = (uint8_t)next_random(&seed);
		}
		int result = summarise(file.data, file.len, &err, &text);

		assert_true(result == 0 || result == -EBADMSG || result == -ENOTSUP);
	}
}

static int describe_stacks(struct op_sink *sink, const struct op_block *block,
			   OP_UNUSED struct op_error *err)
{
	struct op_buffer *text = OP_CONTAINER_OF(sink, struct summary, sink)->text;

	if (block->kind == OP_BLOCK_PROCESSES)
		return 0;
	for (const struct op_series *series = block->series;
	     series < block->series + block->series_count; series++) {
		for (size_t i = 0; i < series->len; i++) {
			op_buffer_printf(text, "%s:", op_labels_get(series->labels, OP_LABEL_APP));
			for (uint32_t at = (uint32_t)series->entries[i].key; at != OP_NO_PARENT;
			     at = block->nodes[at].parent)
				op_buffer_printf(text, " %x", (unsigned int)block->nodes[at].key);
			op_buffer_printf(text, " %s\n",
					 op_labels_get(series->labels, OP_LABEL_STACK) ?: "whole");
		}
	}
	return 0;
}

static void assert_stacks(const struct op_buffer *file, const char *expected)
{
	BUFFER text = { 0 };
	struct summary summary = { { .block = describe_stacks }, &text };
	const struct op_perf_data_content content = { .bytes = file->data, .size = file->len };
	struct op_input *input;
	struct op_error err;

	assert_ok(op_perf_data_open(&content, &(struct op_perf_data_options){ .name = "made-up" },
				    &err, &input));
	assert_ok(input->read_data(input, &summary.sink, &err));
	op_input_close(input);
	assert_string_equal(op_buffer_text(&text), expected);
}

static void add_name(struct op_buffer *out, const char *name)
{
	struct {
		uint64_t task;
		char name[16];
		uint64_t task_again, time;
	} body = { .task = TASK };

	snprintf(body.name, sizeof(body.name), "%s", name);
	add_record(out, PERF_RECORD_COMM, 0, &body, sizeof(body));
}

static void add_deferring_sample(struct op_buffer *out, uint64_t time, uint64_t key,
				 uint64_t cookie)
{
	add_record(out, PERF_RECORD_SAMPLE, KERNEL,
		   WORDS(KERNEL_TEXT + key, TASK, time, 1, 4, PERF_CONTEXT_KERNEL,
			 KERNEL_TEXT + key, OP_PERF_CONTEXT_USER_DEFERRED, cookie));
}

TEST(deferred_user_stacks_join_their_samples_wherever_they_lie)
{
	BUFFER file = { 0 };

	add_header(&file);
	add_map(&file, KERNEL, 0, KERNEL_TEXT, "[kernel.kallsyms]_stext");
	add_name(&file, "app");
	add_map(&file, USER, 0, 0x4000, "/absent/app");
	/* This stack was written on a CPU whose ring perf read first. */
	add_record(&file, OP_PERF_RECORD_CALLCHAIN_DEFERRED, USER,
		   WORDS(71, 2, 0x4010, 0x4101, TASK, 110));
	add_deferring_sample(&file, 100, 0xa, 71);
	add_deferring_sample(&file, 200, 0xb, 72);
	add_deferring_sample(&file, 300, 0xc, 73);
	for (uint64_t round = 0; round < 3; round++) {
		add_record(&file, PERF_RECORD_THROTTLE, 0, WORDS(0, 0, 0, TASK, 400 + round));
		add_record(&file, OP_PERF_RECORD_FINISHED_ROUND, 0, "", 0);
	}
	add_record(&file, OP_PERF_RECORD_CALLCHAIN_DEFERRED, USER,
		   WORDS(72, 2, 0x4020, 0x4201, TASK, 900));
	assert_stacks(&file, "/absent/app: a 10 100 cut\n"
			     "/absent/app: b 20 200 cut\n"
			     "/absent/app: c cut\n");
}

TEST(simpleperfs_order_and_sizes_are_understood)
{
	static const uint8_t rest_of_large_record[1 << 16];
	BUFFER file = { 0 };

	add_header(&file);
	add_record(&file, OP_PERF_RECORD_FEATURE, 0, WORDS(OP_SIMPLEPERF_FEATURE_FILES));
	add_record(&file, OP_PERF_RECORD_FEATURE, 0, WORDS(OP_PERF_FEATURE_CPU_NAME));
	add_record(&file, OP_PERF_RECORD_TRACING_DATA, 0, (const uint32_t[]){ 12, 1, 2, 3 }, 16);
	add_record(&file, OP_SIMPLEPERF_FIRST_RECORD + 1, 1, WORDS(0));
	op_buffer_add(&file, rest_of_large_record, sizeof(rest_of_large_record));
	add_map(&file, USER, 0, 0x4000, "/absent/library");
	add_map(&file, USER, 0, 0x8000, "/absent/server");
	add_name(&file, "server");
	add_sample(&file, USER, 100, 0x4010, 1);
	assert_stacks(&file, "/absent/server: 10 cut\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_tells_the_same_story),
		cmocka_unit_test(a_cut_inside_a_record_is_refused),
		cmocka_unit_test(damage_is_read_or_refused),
		cmocka_unit_test(deferred_user_stacks_join_their_samples_wherever_they_lie),
		cmocka_unit_test(simpleperfs_order_and_sizes_are_understood),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
