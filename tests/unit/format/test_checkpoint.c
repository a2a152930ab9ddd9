// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading only the latest part of a session, from a checkpoint. */
#include "libformat/session/checkpoint.h"
#include "libutil/cleanup.h"
#include "tests/unit/format/example.h"
#include "tests/unit/scratch.h"

#define CURRENT "/samples/current"

enum { WHOLE = -1 };

/* The span that begins a moment after the example's window @flush does. */
static struct op_span after_start_of(int64_t flush)
{
	const int64_t start = INT64_C(1700000000123456789) + flush * 30 * OP_NS_PER_SECOND;

	return (struct op_span){ .since = start + 1, .until = INT64_MAX };
}

/* Read the part for @span. False if there is none; otherwise set whether it is damaged. */
static bool read_recent(const char *path, struct op_span span, struct transcript *transcript,
			bool *damaged)
{
	struct op_input *input = op_session_open_recent(path, span, NULL);
	struct op_error err;

	if (!input)
		return false;
	assert_ok(input->read_index(input, &transcript->sink, &err));
	assert_ok(input->read_data(input, &transcript->sink, &err));
	*damaged = op_input_status(input)->damaged;
	op_input_close(input);
	return true;
}

/* For @span, exactly @count flushes from @first on must be read, or else the WHOLE session. */
static void check(const char *path, struct op_span span, int first, uint64_t count)
{
	OP_AUTO(transcript_deinit) struct transcript transcript;
	bool damaged = false;

	transcript_init(&transcript);
	assert_int_equal(read_recent(path, span, &transcript, &damaged), first != WHOLE);
	assert_false(damaged);
	assert_true(first == WHOLE ||
		    is_example(transcript_text(&transcript), (uint64_t)first, count));
}

/* Write flushes 0 to 8, with checkpoints before 3 and 6. */
static struct op_store *write_session(const char *session_dir)
{
	struct op_store *store = open_store(session_dir);
	struct op_error err;

	for (uint64_t flush = 0; flush < 9; flush++) {
		if (flush == 3 || flush == 6)
			assert_ok(op_store_checkpoint(store, &err));
		commit_example(store, flush);
	}
	return store;
}

TEST(reading_begins_at_the_last_checkpoint_before_the_span)
{
	op_store_close(write_session("a"));
	assert_session_holds("a" CURRENT, 0, 9);
	check("a" CURRENT, after_start_of(7), 6, 3);
	check("a" CURRENT, after_start_of(6), 6, 3);
	/* Window 5 is not in this span, but a report must tell that it straddles the start. */
	check("a" CURRENT, after_start_of(5), 3, 6);
	check("a" CURRENT, after_start_of(2), WHOLE, 0);
	check("a" CURRENT, after_start_of(8), WHOLE, 0);
}

TEST(a_checkpoint_is_found_far_from_the_end)
{
	struct op_store *store = write_session("far");
	struct op_error err;

	for (uint64_t flush = 9; flush < 400; flush++)
		assert_ok(put_example(op_store_sink(store), flush, &err));
	assert_ok(op_store_commit(store, &err));
	op_store_close(store);
	check("far" CURRENT, after_start_of(4), 3, 397);
}

TEST(a_run_that_a_later_writer_continues_needs_an_earlier_checkpoint)
{
	struct op_store *store = write_session("later");
	struct op_error err;

	assert_ok(op_store_checkpoint(store, &err));
	op_store_close(store);
	store = open_store("later");
	commit_example(store, 9);
	commit_example(store, 10);
	op_store_close(store);
	assert_session_holds("later" CURRENT, 0, 11);
	/* This writer knew the run already, so only an earlier checkpoint has it. */
	check("later" CURRENT, after_start_of(9), WHOLE, 0);
	check("later" CURRENT, after_start_of(8), 6, 5);
}

TEST(a_window_from_before_the_clock_was_set_back_is_not_missed)
{
	struct op_store *store = open_store("clock");
	struct op_error err;

	commit_example(store, 50);
	commit_example(store, 1);
	assert_ok(op_store_checkpoint(store, &err));
	commit_example(store, 2);
	commit_example(store, 3);
	op_store_close(store);
	check("clock" CURRENT, after_start_of(2), WHOLE, 0);
}

TEST(after_a_compaction_the_whole_session_is_read)
{
	struct op_store *store = write_session("compacted");

	compact_store(store, UINT64_C(1) << 30);
	op_store_close(store);
	check("compacted" CURRENT, after_start_of(7), WHOLE, 0);
}

TEST(no_fault_in_the_journal_loses_a_window_unnoticed)
{
	op_store_close(write_session("bad"));
	OP_AUTO(op_buffer_deinit) struct op_buffer journal = load_file("bad" CURRENT "/journal");
	size_t served = 0;

	for (size_t at = 0; at < journal.len; at += 7) {
		OP_AUTO(transcript_deinit) struct transcript transcript;
		bool damaged = false;

		journal.data[at] ^= 1;
		save_file("bad" CURRENT "/journal", journal.data, journal.len);
		journal.data[at] ^= 1;
		transcript_init(&transcript);
		if (!read_recent("bad" CURRENT, after_start_of(7), &transcript, &damaged))
			continue;
		assert_false(damaged);
		assert_true(is_example(transcript_text(&transcript), 6, 3));
		served++;
	}
	/* Faults before the checkpoint do not matter. */
	assert_true(served > journal.len / 7 / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reading_begins_at_the_last_checkpoint_before_the_span),
		cmocka_unit_test(a_checkpoint_is_found_far_from_the_end),
		cmocka_unit_test(a_run_that_a_later_writer_continues_needs_an_earlier_checkpoint),
		cmocka_unit_test(a_window_from_before_the_clock_was_set_back_is_not_missed),
		cmocka_unit_test(after_a_compaction_the_whole_session_is_read),
		cmocka_unit_test(no_fault_in_the_journal_loses_a_window_unnoticed),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
