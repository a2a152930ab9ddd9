// SPDX-License-Identifier: GPL-2.0-or-later
/* Any mix of coarse, fine, filtered and cut copies of one run imports each sample once. */
#include <fcntl.h>

#include "libformat/archive/archive.h"
#include "libformat/session/session.h"
#include "libformat/session/store.h"
#include "libformat/spec/extract.h"
#include "libread/import.h"
#include "libutil/hash.h"
#include "tests/unit/format/memory_input.h"
#include "tests/unit/scratch.h"

enum { FLUSHES = 8, COPIES = 4, ROUNDS = 60, ALL_PARTS = (1 << PARTS) - 1 };

/* The linker puts it in place of fsync() and fdatasync(), which would take most of the time. */
int skip_sync(int fd);

int skip_sync(OP_UNUSED int fd)
{
	return 0;
}

/* Each sample count is a bit of its own, so a total says just which are in it, and how often. */
static uint64_t truth(uint64_t flush, int part)
{
	return UINT64_C(1) << (flush * PARTS + (uint64_t)part);
}

#define EVERYTHING ((UINT64_C(1) << FLUSHES * PARTS) - 1)

static uint64_t draw(uint64_t *seed, uint64_t below)
{
	return op_hash_u64(++*seed) % below;
}

/* Returns the samples that it added. */
static uint64_t add_window(struct memory *copy, uint64_t first, uint64_t count, uint64_t parts)
{
	struct memory_window window = { .range = { .first = first, .last = first + count - 1 } };
	struct memory_block blocks[2] = { { window.range, 0, { 0 } }, { window.range, 1, { 0 } } };
	uint64_t added = 0;

	for (uint64_t flush = first; flush < first + count; flush++) {
		for (int part = 0; part < PARTS; part++) {
			uint64_t taken = parts >> part & 1 ? truth(flush, part) : 0;

			window.stored += truth(flush, part);
			blocks[part / 2].counts[part % 2] += taken;
			added += taken;
		}
	}
	assert_true(op_array_push(&copy->windows, window));
	assert_true(op_array_push(&copy->blocks, blocks[0]));
	assert_true(op_array_push(&copy->blocks, blocks[1]));
	return added;
}

static uint64_t make_copy(struct memory *copy, uint64_t *seed)
{
	uint64_t size = UINT64_C(1) << draw(seed, 4), parts = 1 + draw(seed, ALL_PARTS), held = 0;

	*copy = memory_make();
	for (uint64_t first = 0; first < FLUSHES; first += size) {
		if (draw(seed, 4) || (!held && first + size == FLUSHES))
			held += add_window(copy, first, size, parts);
	}
	return held;
}

static struct op_import_summary import(struct op_input *input)
{
	op_inputs inputs = { &input, 1, 1 };
	struct op_import_summary summary;
	struct op_error err;

	assert_ok(op_import(&inputs, "data", "current", NULL, &err, &summary));
	return summary;
}

static struct op_input *open_imported(void)
{
	struct op_input *session = NULL;
	struct op_error err;

	assert_ok(op_session_open("data/samples/current", NULL, &err, &session));
	return session;
}

/* As a report would read them. It closes the inputs. */
static void assert_selection(struct op_input **inputs, size_t count, uint64_t expected)
{
	OP_AUTO(memory_deinit) struct memory seen = memory_make();
	uint64_t samples = 0, stored = 0;
	struct op_error err;

	assert_ok(op_select(inputs, count, OP_ALL_TIME, &seen.sink, &err));
	for (size_t i = 0; i < seen.blocks.len; i++)
		samples += seen.blocks.items[i].counts[0] + seen.blocks.items[i].counts[1];
	for (size_t i = 0; i < seen.windows.len; i++)
		stored += seen.windows.items[i].stored;
	assert_int_equal(samples, expected);
	assert_int_equal(stored & samples, samples);
	for (size_t i = 0; i < count; i++) {
		assert_false(op_input_status(inputs[i])->damaged);
		op_input_close(inputs[i]);
	}
}

static struct op_input *archive_imported(int64_t since, int64_t until)
{
	struct op_spec spec = { .span = { since, until, false } };
	struct op_input *session = open_imported(), *archive = NULL;
	struct op_extraction extraction = { .inputs = &session,
					    .input_count = 1,
					    .filter = &(struct op_filter_options){ &spec, false } };
	OP_AUTO_CLOSE int fd = open(".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	OP_AUTO(op_archive_writer_deinit) struct op_archive_writer writer;
	struct op_error err;

	op_archive_writer_init(&writer, fd, "cut");
	assert_ok(op_extract(&extraction, &writer.sink, &err));
	assert_ok(op_archive_finish(&writer, &err));
	assert_ok(op_archive_open(fd, "cut", true, NULL, &err, &archive));
	op_input_close(session);
	return archive;
}

static void play_round(uint64_t *seed)
{
	uint64_t held = 0;
	struct op_error err;

	assert_ok(op_store_remove_at(-1, "data", "current", &err));
	for (int i = 0; i < COPIES; i++) {
		OP_AUTO(memory_deinit) struct memory copy;
		uint64_t offered = make_copy(&copy, seed);
		struct op_import_summary summary = import(&copy.input);

		assert_int_equal(summary.offered, offered);
		assert_int_equal(summary.added, offered & ~held);
		held |= offered;
		assert_selection((struct op_input *[]){ open_imported() }, 1, held);
		assert_int_equal(import(&copy.input).added, 0);
	}
	/* Neighbouring archives of that session, wherever they cut it, add up to it. */
	int64_t cut = 1000 + 10 * (int64_t)draw(seed, FLUSHES);
	struct op_input *halves[] = { archive_imported(0, cut), archive_imported(cut, INT64_MAX) };

	assert_ok(op_store_remove_at(-1, "data", "current", &err));
	assert_int_equal(import(halves[1]).added + import(halves[0]).added, held);
	assert_selection(halves, 2, held);

	OP_AUTO(memory_deinit) struct memory whole = memory_make();

	for (uint64_t flush = 0; flush < FLUSHES; flush++)
		add_window(&whole, flush, 1, ALL_PARTS);
	assert_int_equal(import(&whole.input).added, EVERYTHING - held);
	assert_selection((struct op_input *[]){ open_imported() }, 1, EVERYTHING);
}

TEST(any_overlapping_mix_imports_each_sample_once)
{
	uint64_t seed = 0;

	for (int round = 0; round < ROUNDS; round++)
		play_round(&seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_overlapping_mix_imports_each_sample_once),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
