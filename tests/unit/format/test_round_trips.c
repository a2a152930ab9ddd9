// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the records of version 2 through sessions, compactions and archives. */
#include "libformat/archive/archive.h"
#include "libformat/process_totals.h"
#include "libformat/runtime_frames.h"
#include "libformat/spec/extract.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

/* Six hours, of which a compaction joins the first four. */
enum { WINDOWS = 36, WINDOW_SECONDS = 600, JOINED_HOURS = 4 };
/* A window has the server, short-lived processes with one sample each, and a rest. */
enum { SERVER_SAMPLES = 50, PASSERS = 100, REST = 7, SAMPLES = SERVER_SAMPLES + PASSERS + REST };
enum { PERIOD = 1000, LINE = 42 };

static const struct op_image program = { .id = { OP_ID_BUILD_ID, 4, "prog" },
					 .kind = OP_IMAGE_FILE,
					 .name = "/bin/server" };
static const struct op_runtime_function total = { "Cart.total", "shop.py", 40 };

static void put_processes(struct op_sink *sink, struct op_range range)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	const struct op_entry totals[] = { { 0, SERVER_SAMPLES, (uint64_t)SERVER_SAMPLES * PERIOD },
					   { 0, 1, PERIOD },
					   { 0, REST, (uint64_t)REST * PERIOD } };
	struct op_label labels[1 + PASSERS][4];
	struct op_series series[2 + PASSERS];
	struct op_error err;

	for (size_t i = 0; i <= PASSERS; i++) {
		const char *started =
			op_arena_strdup(&arena, op_format_count(i ? range.first : 0).text);

		labels[i][0] = (struct op_label){ OP_LABEL_EVENT, "TIMER" };
		labels[i][1] = (struct op_label){ OP_LABEL_PROCESS, i ? "cc" : "server" };
		labels[i][2] = (struct op_label){ OP_LABEL_STARTED, started };
		labels[i][3] =
			(struct op_label){ OP_LABEL_TGID,
					   op_arena_strdup(&arena, op_format_count(i).text) };
		series[i] = (struct op_series){ { labels[i], 4 }, &totals[i > 0], 1 };
	}
	series[1 + PASSERS] = (struct op_series){ { labels[0], 1 }, &totals[2], 1 };
	const struct op_block block = { OP_BLOCK_PROCESSES, range, OP_PROCESSES_ID, series,
					.series_count = OP_COUNT_OF(series) };

	assert_ok(op_sink_put(sink, block, &block, &err));
}

static void put_code(struct op_sink *sink, struct op_range range, const struct op_image *image,
		     struct op_name function, struct op_entry entry)
{
	const struct op_label labels[] = { { OP_LABEL_APP, program.name },
					   { OP_LABEL_EVENT, "TIMER" },
					   { OP_LABEL_PATH, image->name } };
	const struct op_series series = { { labels, OP_COUNT_OF(labels) }, &entry, 1 };
	const struct op_block block = { OP_BLOCK_FLAT, range, image->id, &series,
					.series_count = 1 };
	const struct op_names names = { image->id, &function, 1 };
	struct op_error err;

	assert_ok(op_sink_put(sink, image, image, &err));
	assert_ok(op_sink_put(sink, names, &names, &err));
	assert_ok(op_sink_put(sink, block, &block, &err));
}

/* One window in the middle knows a name for the first of two unnamed functions. */
static void put_window(struct op_sink *sink, uint64_t flush)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	const struct op_event event = { "TIMER", "TIMER", "", "nanoseconds", .count = PERIOD };
	const struct op_run run = { { "a run" }, .events = &event, .event_count = 1 };
	const struct op_counter stored = { "TIMER", OP_COUNTER_STORED, SAMPLES };
	const int64_t length = WINDOW_SECONDS * OP_NS_PER_SECOND, start = (int64_t)flush * length;
	const struct op_range range = { run.id, flush, flush };
	const struct op_window window = { range, start, start + length, 0, &stored, 1 };
	const struct op_image python = op_runtime_image("[python]");
	const uint64_t key = flush % 2 ? 0x2000 : 0x1000;
	struct op_name function, unused;
	struct op_error err;

	assert_true(op_runtime_name(&total, &arena, &function));
	assert_true(op_runtime_name(&(struct op_runtime_function){ "unused", "shop.py", 1 }, &arena,
				    &unused));
	assert_ok(op_sink_put(sink, run, &run, &err));
	assert_ok(op_sink_put(sink, window, &window, &err));
	put_code(sink, range, &program, (struct op_name){ key, 64, flush == 10 ? "found" : "" },
		 (struct op_entry){ key, 1, PERIOD });
	put_code(sink, range, &python, function,
		 (struct op_entry){ op_runtime_key(&function, LINE), SAMPLES - 1, 0 });
	assert_ok(op_sink_put(sink, names, (&(struct op_names){ python.id, &unused, 1 }), &err));
	put_processes(sink, range);
}

static struct op_input *open_session(void)
{
	struct op_input *input;
	struct op_error err;

	assert_ok(op_session_open("s/samples/current", NULL, &err, &input));
	return input;
}

/* Copy @input to an archive, cut by @word unless that is NULL, and open the archive instead. */
static struct op_input *archive(struct op_input *input, const char *word)
{
	OP_AUTO(op_archive_writer_deinit) struct op_archive_writer writer;
	OP_AUTO(op_specs_deinit) struct op_specs specs = { 0 };
	const struct op_filter_options filter = { .spec = specs.sides };
	struct op_extraction extraction = { .inputs = &input, .input_count = 1 };
	OP_AUTO_CLOSE int fd = op_open_scratch();
	struct op_error err;

	if (word) {
		assert_ok(op_specs_parse(&word, 1, &err, &specs));
		extraction.filter = &filter;
	}
	op_archive_writer_init(&writer, fd, "archive");
	assert_ok(op_extract(&extraction, &writer.sink, &err));
	assert_ok(op_archive_finish(&writer, &err));
	op_input_close(input);
	assert_ok(op_archive_open(fd, "archive", true, NULL, &err, &input));
	return input;
}

struct seen {
	struct op_sink sink;
	uint64_t samples, weight, server, processes, at_line;
	struct op_buffer names;
};

static int see_names(struct op_sink *sink, const struct op_names *names,
		     OP_UNUSED struct op_error *err)
{
	struct seen *seen = OP_CONTAINER_OF(sink, struct seen, sink);

	for (size_t i = 0; i < names->len; i++) {
		const struct op_name *name = &names->items[i];

		op_buffer_printf(&seen->names, "<%s@%x>", name->name,
				 (unsigned int)op_runtime_line(name->start));
	}
	return 0;
}

static int see_block(struct op_sink *sink, const struct op_block *block,
		     OP_UNUSED struct op_error *err)
{
	struct seen *seen = OP_CONTAINER_OF(sink, struct seen, sink);

	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_entry *entry = block->series[i].entries;
		const char *name = op_labels_get(block->series[i].labels, OP_LABEL_PROCESS);

		if (block->kind != OP_BLOCK_PROCESSES) {
			seen->at_line += op_runtime_line(entry->key) == LINE ? entry->count : 0;
			continue;
		}
		seen->samples += entry->count;
		seen->weight += entry->weight;
		seen->processes += name != NULL;
		seen->server += name && !strcmp(name, "server") ? entry->count : 0;
	}
	return 0;
}

static void seen_deinit(struct seen *seen)
{
	op_buffer_deinit(&seen->names);
}

/* Read @first and, unless it is NULL, @second as one. Both are closed. */
static struct seen see(struct op_input *first, struct op_input *second)
{
	struct seen seen = { .sink = { .names = see_names, .block = see_block } };
	struct op_input *inputs[] = { first, second };
	struct op_error err;

	assert_ok(op_select(inputs, second ? 2 : 1, OP_ALL_TIME, &seen.sink, &err));
	op_input_close(first);
	op_input_close(second);
	return seen;
}

static bool has_name(struct seen *seen, const char *text)
{
	return strstr(op_buffer_text(&seen->names), text);
}

static void assert_whole(struct op_input *first, struct op_input *second, uint64_t processes)
{
	OP_AUTO(seen_deinit) struct seen seen = see(first, second);

	assert_int_equal(seen.samples, WINDOWS * SAMPLES);
	assert_int_equal(seen.weight, WINDOWS * SAMPLES * PERIOD);
	assert_int_equal(seen.server, WINDOWS * SERVER_SAMPLES);
	assert_int_equal(seen.processes, processes);
	assert_int_equal(seen.at_line, WINDOWS * (SAMPLES - 1));
	assert_true(has_name(&seen, "<found@1000>") && has_name(&seen, "<@2000>"));
	assert_true(has_name(&seen, "<Cart.total\t40\tshop.py@0>"));
}

static struct op_store *record(void)
{
	struct op_error err;

	assert_ok(op_store_remove_at(-1, "s", "current", &err));
	struct op_store *store = open_store("s");

	for (uint64_t flush = 0; flush < WINDOWS; flush++)
		put_window(op_store_sink(store), flush);
	assert_ok(op_store_commit(store, &err));
	return store;
}

TEST(totals_stay_whole_and_bounded_through_a_compaction_and_merges)
{
	const uint64_t all = (uint64_t)WINDOWS * (1 + PASSERS);
	const uint64_t bounded =
		JOINED_HOURS * OP_JOINED_PROCESSES + (WINDOWS - JOINED_HOURS * 6) * (1 + PASSERS);
	struct op_store *store = record();
	struct op_input *before = archive(open_session(), NULL);

	assert_whole(open_session(), NULL, all);
	compact_store(store, 64 << 20);
	op_store_close(store);
	assert_whole(open_session(), NULL, bounded);
	assert_whole(archive(open_session(), NULL), open_session(), bounded);
	assert_whole(before, open_session(), all);

	OP_AUTO(seen_deinit) struct seen seen = see(open_session(), NULL);

	assert_false(has_name(&seen, "unused"));
}

TEST(an_archive_drops_a_range_that_has_a_name)
{
	op_store_close(record());
	OP_AUTO(seen_deinit) struct seen stored = see(open_session(), NULL);
	OP_AUTO(seen_deinit) struct seen archived = see(archive(open_session(), NULL), NULL);

	assert_true(has_name(&stored, "<@1000>"));
	assert_false(has_name(&archived, "<@1000>"));
	assert_true(has_name(&archived, "<found@1000><@2000>"));
}

TEST(totals_pass_only_a_cut_that_leaves_their_events_whole)
{
	op_store_close(record());
	assert_whole(archive(open_session(), "event:TIMER"), NULL,
		     (uint64_t)WINDOWS * (1 + PASSERS));

	OP_AUTO(seen_deinit) struct seen seen =
		see(archive(open_session(), "lib-image:[python]"), NULL);

	assert_int_equal(seen.at_line, WINDOWS * (SAMPLES - 1));
	assert_int_equal(seen.samples, 0);
}

TEST(a_runtime_function_is_known_by_its_name_file_and_first_line)
{
	const struct op_runtime_function functions[] = { total,
							 { "Cart.total", "shop.py", 90 },
							 { "Cart.total", "a\tb.py", 40 },
							 { "", "", UINT32_MAX } };
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	struct op_runtime_function parsed;
	struct op_name first, name;

	assert_true(op_runtime_name(&total, &arena, &first));
	for (size_t i = 0; i < OP_COUNT_OF(functions); i++) {
		assert_true(op_runtime_name(&functions[i], &arena, &name));
		assert_int_equal(name.start == first.start, i == 0);
		assert_true(op_runtime_parse_name(name.name, &arena, &parsed));
		assert_string_equal(parsed.name, functions[i].name);
		assert_string_equal(parsed.file, functions[i].file);
		assert_int_equal(parsed.first_line, functions[i].first_line);
	}
	assert_int_equal(op_runtime_key(&first, first.size), first.start);
	assert_true(
		op_runtime_name(&(struct op_runtime_function){ "a\t1\tb", "c", 2 }, &arena, &name));
	assert_string_equal(name.name, "a 1 b\t2\tc");
	assert_true(op_runtime_parse_name("a\tb\tc", &arena, &parsed));
	assert_string_equal(parsed.name, "a\tb\tc");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(totals_stay_whole_and_bounded_through_a_compaction_and_merges),
		cmocka_unit_test(an_archive_drops_a_range_that_has_a_name),
		cmocka_unit_test(totals_pass_only_a_cut_that_leaves_their_events_whole),
		cmocka_unit_test(a_runtime_function_is_known_by_its_name_file_and_first_line),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
