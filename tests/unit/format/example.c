// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/format/example.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libformat/compact/compact.h"
#include "libformat/process_totals.h"
#include "libformat/runtime_frames.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "tests/unit/unit.h"

#define LIST(array) array, OP_COUNT_OF(array)
#define APP "/usr/bin/server"
#define ODD "/opt/\xff\x1b[1m/-caf\xc3\xa9 \"x\"\n.so"
#define ANON "anon (tgid:7 range:0x7f0000000000-0x7f0000004000)"
#define PERIOD UINT64_C(2004008)

/* ---- The recording ---- */

enum example_contents example_contents = EXAMPLE_WITH_LARGE_IMAGE;

static const struct op_segment segments[] = { { 0, 0x1000, 0x400000 },
					      { 0x1000, 0x8000, UINT64_C(0xffff800000001000) } };

enum { SERVER, LIBRARY, KERNEL, JIT };

static const struct op_image *const images[] = {
	[SERVER] = &(const struct op_image){ .id = { OP_ID_BUILD_ID, 20,
						     "\x9a\x1c\x07\xe2 sixteen more..." },
					     .kind = OP_IMAGE_FILE,
					     .name = APP,
					     .machine = 62,
					     .word_size = 8,
					     .segments = segments,
					     .segment_count = 2 },
	[LIBRARY] = &(const struct op_image){ .id = { OP_ID_CONTENT, 16, "\0\1\2\3 and twelve" },
					      .kind = OP_IMAGE_FILE,
					      .name = ODD,
					      .machine = 0x9026,
					      .word_size = 4,
					      .big_endian = true,
					      .mtime = 1190000000 },
	[KERNEL] = &(const struct op_image){ .id = { OP_ID_BUILD_ID, 2, "\xbe\xef" },
					     .kind = OP_IMAGE_KERNEL,
					     .name = "vmlinux" },
	[JIT] =
		&(const struct op_image){
			.id = { OP_ID_SYNTHETIC, 32, "the longest identity there is.." },
			.kind = OP_IMAGE_ANON,
			.name = ANON,
			.start = UINT64_C(0x7f0000000000),
			.end = UINT64_C(0x7f0000004000),
			.owner = { OP_ID_BUILD_ID, 20, "\x9a\x1c\x07\xe2 sixteen more..." } },
};

static int put_index(struct op_sink *sink, struct op_range range, struct op_error *err)
{
	const struct op_label labels[] = { { "arch", "x86_64" }, { "host", "d\xe9vice" } };
	const struct op_event events[] = {
		{ "TIMER", "TIMER", "CPU time", "nanoseconds", PERIOD, 0, true, true },
		{ "TIMER:2", "TIMER", "", "events", UINT64_MAX, 0x41, false, true },
	};
	const struct op_counter counters[] = { { "TIMER", "taken", UINT64_MAX - range.first },
					       { "TIMER", "dropped.no_mapping", 2 },
					       { "", "idle-ns", 0 } };
	struct op_run run = { range.run, { LIST(labels) }, LIST(events) };
	int64_t start = (int64_t)range.first * 30 * OP_NS_PER_SECOND;
	struct op_window window = { range, start, start + 30 * OP_NS_PER_SECOND,
				    range.first ? INT64_C(1700000000123456789) : -5,
				    LIST(counters) };

	OP_TRY(op_sink_put(sink, run, &run, err));
	return op_sink_put(sink, window, &window, err);
}

static int put_flat(struct op_sink *sink, struct op_range range, int image, struct op_error *err)
{
	const struct op_label labels[][4] = {
		{ { "app", APP }, { "event", "TIMER" }, { "path", images[image]->name } },
		{ { "app", ODD }, { "event", "TIMER:2" }, { "new label", "" }, { "path", "" } },
	};
	const struct op_entry extreme[] = { { 0, 1, 0 },
					    { UINT64_C(3) << 40, UINT64_C(1) << 33, 5 },
					    { UINT64_MAX, UINT64_MAX, UINT64_MAX - 1 } };
	struct op_entry even[40];

	for (uint64_t i = 0; i < OP_COUNT_OF(even); i++)
		even[i] = (struct op_entry){ 0x1000 + 4 * i, 1 + i / 16, (1 + i / 16) * PERIOD };
	struct op_series series[] = { { { labels[0], 3 }, even, image == SERVER ? 40 : 2 },
				      { { labels[1], 4 }, LIST(extreme) } };

	return op_sink_put(sink, block,
			   (&(struct op_block){ .kind = OP_BLOCK_FLAT,
						.range = range,
						.image = images[image]->id,
						.series = series,
						.series_count = 2 }),
			   err);
}

static int put_tree(struct op_sink *sink, struct op_range range, enum op_block_kind kind,
		    struct op_error *err)
{
	const struct op_label labels[] = { { "app", APP }, { "event", "TIMER" }, { "path", APP } };
	const struct op_frame_image table[] = { { images[KERNEL]->id, "vmlinux" },
						{ images[SERVER]->id, APP },
						{ images[LIBRARY]->id, "/never/on/a/stack" },
						{ images[JIT]->id, ANON } };
	/* Depth first, with siblings out of order, and with frames that recur. */
	const struct op_node nodes[] = {
		{ OP_NO_PARENT, 1, 0x1900 },
		{ 0, 1, 0x1500 },
		{ 1, 3, UINT64_C(1) << 40 },
		{ 2, 1, 0x1500 },
		{ 3, 0, UINT64_MAX },
		{ 0, 1, 0x1100 },
		{ 0, 0, 0x20 },
		{ OP_NO_PARENT, 0, 0x10 },
		{ 7, 0, 0x20 },
	};
	const struct op_entry entries[] = { { 1, 3, 3 * PERIOD },
					    { 4, 1, PERIOD + 9 },
					    { 5, 2, 2 * PERIOD },
					    { 6, 1, PERIOD - 9 },
					    { 8, 1 + range.first, (1 + range.first) * PERIOD } };
	struct op_series series = { { LIST(labels) }, LIST(entries) };
	struct op_block block = { kind, range,	     images[SERVER]->id, &series,
				  1,	LIST(table), LIST(nodes) };

	return op_sink_put(sink, block, &block, err);
}

static int put_names(struct op_sink *sink, int image, struct op_error *err)
{
	const struct op_name items[] = { { 0x1000, 0x800, "_ZN6server4mainEv" },
					 { 0x1100, 0x10, "nested\t\xfe\\" },
					 { 0x1100, 0x10, "alias" },
					 { UINT64_C(3) << 40, 1, "LazyCompile:*f a.js:1" } };
	struct op_names names = { images[image]->id, LIST(items) };

	return op_sink_put(sink, names, &names, err);
}

static int put_processes(struct op_sink *sink, struct op_range range, struct op_error *err)
{
	const struct op_label labels[] = { { "event", "TIMER" },
					   { "process", "s\xe9rver" },
					   { "started", "1250" },
					   { "tgid", "7" } };
	const struct op_entry totals[] = { { 0, 70, 70 * PERIOD + 1 }, { 0, 2, 2 * PERIOD } };
	const struct op_series series[] = { { { LIST(labels) }, &totals[0], 1 },
					    { { labels, 1 }, &totals[1], 1 } };
	const struct op_block block = { OP_BLOCK_PROCESSES, range, OP_PROCESSES_ID, series,
					.series_count = 2 };

	return op_sink_put(sink, block, &block, err);
}

/* A runtime's function calls code of a kind that no release knows, which calls an unnamed one. */
static int put_newer_code(struct op_sink *sink, struct op_range range, struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	const struct op_image python = op_runtime_image("[python]");
	const struct op_image future = { .id = { OP_ID_BUILD_ID, 6, "future" },
					 .kind = (enum op_image_kind)200,
					 .name = "[future]" };
	const struct op_runtime_function source = { "Cart.total", "/srv/shop.py", 40 };
	const struct op_name unnamed = { 0x2000 + 0x100 * range.first, 0x40, "" };
	struct op_name function;

	assert_true(op_runtime_name(&source, &arena, &function));
	const struct op_names names[] = { { images[SERVER]->id, &unnamed, 1 },
					  { python.id, &function, range.first == 0 } };
	const struct op_label labels[] = { { "app", APP }, { "event", "TIMER" }, { "path", APP } };
	const struct op_frame_image table[] = { { python.id, python.name },
						{ future.id, future.name },
						{ images[SERVER]->id, APP } };
	const struct op_node nodes[] = { { OP_NO_PARENT, 0, op_runtime_key(&function, 42) },
					 { 0, 1, 5 },
					 { 1, 2, unnamed.start + 8 } };
	const struct op_series series = { { LIST(labels) }, &(struct op_entry){ 2, 1, PERIOD }, 1 };
	const struct op_block block = { OP_BLOCK_STACKS, range,	     images[SERVER]->id, &series, 1,
					LIST(table),	 LIST(nodes) };

	OP_TRY(op_sink_put(sink, image, &python, err));
	OP_TRY(op_sink_put(sink, image, &future, err));
	for (size_t i = 0; i < OP_COUNT_OF(names); i++)
		OP_TRY(op_sink_put(sink, names, &names[i], err));
	return op_sink_put(sink, block, &block, err);
}

/* The name is random, so that it stays larger than a block when it is compressed. */
static int put_long_name(struct op_sink *sink, struct op_error *err)
{
	char text[6000] = "";
	const struct op_names names = { images[KERNEL]->id, &(struct op_name){ 0x10, 8, text }, 1 };
	uint32_t state = 1;

	for (size_t i = 0; i + 1 < sizeof(text); i++) {
		state = state * 1664525 + 1013904223;
		text[i] = (char)('#' + (state >> 16) % 57);
	}
	return op_sink_put(sink, names, &names, err);
}

int put_example(struct op_sink *sink, uint64_t flush, struct op_error *err)
{
	struct op_range range = { { "a made-up run.." }, flush, flush };
	bool odd = flush % 2;

	OP_TRY(put_index(sink, range, err));
	for (size_t i = 0; i < OP_COUNT_OF(images); i++)
		OP_TRY(op_sink_put(sink, image, images[i], err));
	if (example_contents >= EXAMPLE_VERSION_2) {
		OP_TRY(put_newer_code(sink, range, err));
		OP_TRY(put_processes(sink, range, err));
	}
	if (example_contents == EXAMPLE_WITH_LARGE_IMAGE && !odd)
		OP_TRY(put_long_name(sink, err));
	OP_TRY(put_names(sink, odd ? JIT : SERVER, err));
	OP_TRY(put_flat(sink, range, odd ? JIT : SERVER, err));
	OP_TRY(put_flat(sink, range, odd ? KERNEL : LIBRARY, err));
	OP_TRY(put_tree(sink, range, OP_BLOCK_STACKS, err));
	return put_tree(sink, range, odd ? OP_BLOCK_ARC_CALLS : OP_BLOCK_ARC_SAMPLES, err);
}

/* ---- Transcripts ---- */

static struct transcript *start_line(struct op_sink *sink, const char *word)
{
	struct transcript *transcript = OP_CONTAINER_OF(sink, struct transcript, sink);

	transcript->text.len = 0;
	op_buffer_printf(&transcript->text, "%s", word);
	return transcript;
}

static void say_text(struct transcript *transcript, const char *text)
{
	op_buffer_printf(&transcript->text, " \"");
	for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
		bool plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '\\';

		op_buffer_printf(&transcript->text, plain ? "%c" : "\\x%02x", *at);
	}
	op_buffer_printf(&transcript->text, "\"");
}

static void say_number(struct transcript *transcript, uint64_t number)
{
	op_buffer_printf(&transcript->text, " %" PRIu64, number);
}

static void say_labels(struct transcript *transcript, struct op_labels labels)
{
	for (size_t i = 0; i < labels.len; i++) {
		say_text(transcript, labels.items[i].key);
		say_text(transcript, labels.items[i].value);
	}
}

static void say_id(struct transcript *transcript, const struct op_id *id)
{
	if (!transcript->images_may_be_lost && !op_id_equal(id, &OP_PROCESSES_ID))
		assert_non_null(op_dict_find(&transcript->seen, id, sizeof(*id)));
	op_buffer_printf(&transcript->text, " %s", op_id_text(id).text);
}

static void say_run_id(struct transcript *transcript, const struct op_run_id *id)
{
	char hex[2 * sizeof(*id) + 1];

	assert_non_null(op_dict_find(&transcript->seen, id, sizeof(*id)));
	op_format_hex(id->bytes, sizeof(*id), hex);
	op_buffer_printf(&transcript->text, " %s", hex);
}

static void say_range(struct transcript *transcript, const struct op_range *range)
{
	assert_non_null(op_dict_find(&transcript->seen, range, sizeof(*range)));
	say_run_id(transcript, &range->run);
	say_number(transcript, range->first);
	say_number(transcript, range->last);
}

static int end_line(struct transcript *transcript)
{
	const char *line =
		op_arena_strdup(&transcript->seen.arena, op_buffer_text(&transcript->text));

	assert_true(line && op_array_push(&transcript->lines, line));
	return 0;
}

static bool is_first(struct transcript *transcript, const void *key, size_t len)
{
	bool added = false;

	assert_non_null(op_dict_add(&transcript->seen, key, len, &added));
	return added;
}

static int take_run(struct op_sink *sink, const struct op_run *run, OP_UNUSED struct op_error *err)
{
	struct transcript *transcript = start_line(sink, "run");

	if (!is_first(transcript, &run->id, sizeof(run->id)))
		return 0;
	say_run_id(transcript, &run->id);
	say_labels(transcript, run->labels);
	for (size_t i = 0; i < run->event_count; i++) {
		const struct op_event *event = &run->events[i];

		say_text(transcript, event->key);
		say_text(transcript, event->name);
		say_text(transcript, event->description);
		say_text(transcript, event->unit);
		say_number(transcript, event->count);
		say_number(transcript, event->unit_mask);
		say_number(transcript, event->kernel);
		say_number(transcript, event->user);
	}
	return end_line(transcript);
}

static int take_window(struct op_sink *sink, const struct op_window *window,
		       OP_UNUSED struct op_error *err)
{
	struct transcript *transcript = start_line(sink, "window");

	is_first(transcript, &window->range, sizeof(window->range));
	say_range(transcript, &window->range);
	op_buffer_printf(&transcript->text, " %" PRId64 " %" PRId64 " %" PRId64, window->start,
			 window->end, window->utc_offset);
	for (size_t i = 0; i < window->counter_count; i++) {
		say_text(transcript, window->counters[i].event);
		say_text(transcript, window->counters[i].name);
		say_number(transcript, window->counters[i].value);
	}
	return end_line(transcript);
}

static int take_image(struct op_sink *sink, const struct op_image *image,
		      OP_UNUSED struct op_error *err)
{
	struct transcript *transcript = start_line(sink, "image");

	if (!is_first(transcript, &image->id, sizeof(image->id)))
		return 0;
	say_id(transcript, &image->id);
	say_number(transcript, image->kind);
	say_text(transcript, image->name);
	say_number(transcript, image->machine);
	say_number(transcript, image->word_size);
	say_number(transcript, image->big_endian);
	say_number(transcript, image->mtime);
	for (size_t i = 0; i < image->segment_count; i++) {
		say_number(transcript, image->segments[i].offset);
		say_number(transcript, image->segments[i].size);
		say_number(transcript, image->segments[i].address);
	}
	if (image->kind == OP_IMAGE_ANON) {
		say_number(transcript, image->start);
		say_number(transcript, image->end);
		say_id(transcript, &image->owner);
	}
	return end_line(transcript);
}

static int take_names(struct op_sink *sink, const struct op_names *names,
		      OP_UNUSED struct op_error *err)
{
	for (size_t i = 0; i < names->len; i++) {
		struct transcript *transcript = start_line(sink, "name");

		say_id(transcript, &names->image);
		say_number(transcript, names->items[i].start);
		say_number(transcript, names->items[i].size);
		say_text(transcript, names->items[i].name);
		end_line(transcript);
	}
	return 0;
}

static void say_key(struct transcript *transcript, const struct op_block *block, uint64_t key)
{
	if (!op_block_kind_has_tree(block->kind)) {
		say_number(transcript, key);
		return;
	}
	for (; key != OP_NO_PARENT; key = block->nodes[key].parent) {
		const struct op_frame_image *image = &block->images[block->nodes[key].image];

		say_id(transcript, &image->id);
		say_text(transcript, image->path);
		say_number(transcript, block->nodes[key].key);
	}
}

static int take_block(struct op_sink *sink, const struct op_block *block,
		      OP_UNUSED struct op_error *err)
{
	static const char *const words[] = { "flat", "stack", "arc-samples", "arc-calls",
					     "process" };

	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];

		for (size_t j = 0; j < series->len; j++) {
			struct transcript *transcript = start_line(sink, words[block->kind]);

			say_id(transcript, &block->image);
			say_range(transcript, &block->range);
			say_labels(transcript, series->labels);
			say_key(transcript, block, series->entries[j].key);
			say_number(transcript, series->entries[j].count);
			say_number(transcript, series->entries[j].weight);
			end_line(transcript);
		}
	}
	return 0;
}

void transcript_init(struct transcript *transcript)
{
	*transcript = (struct transcript){ .sink = { .run = take_run,
						     .window = take_window,
						     .image = take_image,
						     .names = take_names,
						     .block = take_block } };
}

void transcript_deinit(struct transcript *transcript)
{
	op_dict_deinit(&transcript->seen);
	op_array_deinit(&transcript->lines);
	op_buffer_deinit(&transcript->text);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *transcript_text(struct transcript *transcript)
{
	op_array_sort(&transcript->lines, compare_lines);
	transcript->text.len = 0;
	for (size_t i = 0; i < transcript->lines.len; i++)
		op_buffer_printf(&transcript->text, "%s\n", transcript->lines.items[i]);
	return op_buffer_text(&transcript->text);
}

/* ---- Sessions ---- */

static void keep_notice(void *context, const struct op_error *notice)
{
	op_buffer_printf(context, "%s\n", notice->message);
}

void read_session(const char *path, struct reading *reading)
{
	struct op_notices notices = { keep_notice, &reading->notices };
	struct op_sink *sink = &reading->transcript.sink;
	struct op_input *input = NULL;

	*reading = (struct reading){ 0 };
	transcript_init(&reading->transcript);
	reading->transcript.images_may_be_lost = true;
	reading->result = op_session_open(path, &notices, &reading->err, &input);
	if (!reading->result)
		reading->result = input->read_index(input, sink, &reading->err);
	if (!reading->result)
		reading->result = input->read_data(input, sink, &reading->err);
	reading->damaged = input && op_input_status(input)->damaged;
	op_input_close(input);
}

void reading_deinit(struct reading *reading)
{
	op_buffer_deinit(&reading->notices);
	transcript_deinit(&reading->transcript);
}

bool is_example(const char *text, uint64_t first, uint64_t count)
{
	OP_AUTO(transcript_deinit) struct transcript truth;
	struct op_error err;

	transcript_init(&truth);
	for (uint64_t i = 0; i < count; i++)
		assert_ok(put_example(&truth.sink, first + i, &err));
	return !strcmp(text, transcript_text(&truth));
}

void assert_session_holds(const char *path, uint64_t first, uint64_t count)
{
	OP_AUTO(reading_deinit) struct reading reading;

	read_session(path, &reading);
	assert_int_equal(reading.result, count ? 0 : -ENODATA);
	assert_string_equal(op_buffer_text(&reading.notices), "");
	assert_false(reading.damaged);
	assert_true(is_example(transcript_text(&reading.transcript), first, count));
}

struct op_store *open_store(const char *session_dir)
{
	struct op_store *store;
	struct op_error err;

	assert_ok(op_store_open(session_dir, "current", &(struct op_store_access){ 0 }, &err,
				&store));
	return store;
}

void commit_example(struct op_store *store, uint64_t flush)
{
	struct op_error err;

	assert_ok(put_example(op_store_sink(store), flush, &err));
	assert_ok(op_store_commit(store, &err));
}

void write_example(const char *session_dir, uint64_t flushes)
{
	struct op_store *store = open_store(session_dir);

	for (uint64_t i = 0; i < flushes; i++)
		commit_example(store, i);
	op_store_close(store);
}

void compact_store(struct op_store *store, uint64_t max_size)
{
	struct op_compaction *compaction;
	struct op_error err;

	assert_ok(op_compaction_begin(store, max_size, &err, &compaction));
	for (int more = 1; more;)
		assert_ok(more = op_compaction_step(compaction, &err));
	op_compaction_end(compaction);
}

struct op_buffer load_file(const char *path)
{
	struct op_buffer content = { 0 };
	struct op_error err;

	assert_ok(op_read_file(AT_FDCWD, path, SIZE_MAX / 2, &err, &content));
	return content;
}

void save_file(const char *path, const void *data, size_t len)
{
	/* Not O_TRUNC, which makes some file systems wait for the disk. */
	OP_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);

	assert_int_equal(op_write_all(fd, data, len), 0);
	assert_int_equal(ftruncate(fd, (off_t)len), 0);
}

uint64_t directory_size(const char *path, size_t *count)
{
	OP_AUTO(globfree) glob_t found = { 0 };
	char pattern[PATH_MAX];
	uint64_t size = 0;

	snprintf(pattern, sizeof(pattern), "%s/*", path);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct stat status;

		assert_int_equal(lstat(found.gl_pathv[i], &status), 0);
		size += (uint64_t)status.st_size;
	}
	*count = found.gl_pathc;
	return size;
}
