// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/file.h"
#include "libcollect/jit/hits.h"
#include "libcollect/jit/jit.h"
#include "libimage/symbols/names.h"
#include "libopagent/jitdump.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "tests/unit/unit.h"

enum { PID = 77, CODE = 0x10000, SLOT = 16, SLOTS = 6 };

static void assert_line(const char *line, const char *name)
{
	const struct op_jit_event event = op_jit_parse_map_line(line, strlen(line));

	assert_int_equal(event.kind, name ? OP_JIT_LOAD : OP_JIT_NOTHING);
	if (!name)
		return;
	assert_int_equal(event.start, 0xabc);
	assert_int_equal(event.size, 0x10);
	assert_int_equal(event.name_len, strlen(name));
	assert_memory_equal(event.name, name, event.name_len);
}

TEST(test_map_lines)
{
	static const char *const bad[] = { "",
					   "abc",
					   "abc 10",
					   "abc 10 \r",
					   "abc 0 f",
					   "abc 10f",
					   "abg 10 f",
					   "0x 10 f",
					   "-1 10 f",
					   "abc 100000000 f",
					   "ffffffffffffffff 2 f",
					   "10000000000000abc 10 f" };

	assert_line("abc 10 f", "f");
	assert_line("\xef\xbb\xbf 0xABC\t0X0010  int A.b(int, long) \r", "int A.b(int, long)");
	for (size_t i = 0; i < OP_COUNT_OF(bad); i++)
		assert_line(bad[i], NULL);
	assert_int_equal(op_jit_parse_map_line("abc 10 f\0g", 10).kind, OP_JIT_NOTHING);
}

/* A runtime's jitdump, and the collector's side of it. */
struct world {
	struct op_buffer dump;
	size_t written;
	bool big_endian;
	struct op_jit_file file;
	struct op_jit_loads loads;
	struct op_jit_hits hits;
	struct op_images images;
	struct op_image_path *image_path;
};

static void put(struct world *world, uint64_t value, size_t width)
{
	for (size_t i = 0; i < width; i++)
		op_buffer_add_le(&world->dump, value >> 8 * (world->big_endian ? width - 1 - i : i),
				 1);
}

static void world_init(struct world *world, bool big_endian, uint64_t flags)
{
	const uint32_t header[] = { JITDUMP_MAGIC, 1, JITDUMP_HEADER_SIZE, 0, 0, PID, 0, 0 };
	const struct op_image image = {
		.kind = OP_IMAGE_ANON, .name = "", .start = CODE, .end = CODE + SLOT * SLOTS
	};

	*world = (struct world){ .big_endian = big_endian,
				 .file = { .fd = op_open_scratch(), .is_dump = true } };
	world->image_path =
		op_images_add_path(&world->images, op_images_add(&world->images, &image), "");
	for (size_t i = 0; i < OP_COUNT_OF(header); i++)
		put(world, header[i], 4);
	put(world, flags, 8);
}

static void world_deinit(struct world *world)
{
	op_buffer_deinit(&world->dump);
	op_close_at(&world->file.fd);
	op_jit_loads_deinit(&world->loads);
	op_jit_hits_deinit(&world->hits);
	op_images_deinit(&world->images);
}

static void put_record(struct world *world, uint32_t kind, uint64_t time, size_t body_size)
{
	put(world, kind, 4);
	put(world, JITDUMP_PREFIX_SIZE + body_size, 4);
	put(world, time, 8);
}

static void put_code(struct world *world, uint32_t kind, uint64_t time, const uint64_t *words,
		     size_t count, const char *name)
{
	put_record(world, kind, time, 8 + 8 * count + (name ? strlen(name) + 1 : 0));
	put(world, PID, 4);
	put(world, PID, 4);
	for (size_t i = 0; i < count; i++)
		put(world, words[i], 8);
	if (name)
		op_buffer_add_string(&world->dump, name);
}

static void load(struct world *world, uint64_t time, uint64_t slot, const char *name)
{
	const uint64_t words[] = { 0, CODE + slot * SLOT, SLOT, 0 };

	put_code(world, JITDUMP_LOAD, time, words, OP_COUNT_OF(words), name);
}

static void move(struct world *world, uint64_t time, uint64_t from, uint64_t to)
{
	const uint64_t words[] = { 0, CODE + from * SLOT, CODE + to * SLOT, SLOT, 0 };

	put_code(world, JITDUMP_MOVE, time, words, OP_COUNT_OF(words), NULL);
}

static void unload(struct world *world, uint64_t time, uint64_t slot)
{
	put_record(world, JITDUMP_UNLOAD, time, 8);
	put(world, CODE + slot * SLOT, 8);
}

/* Let the runtime's buffer reach the file, but for its last @held bytes. */
static enum op_jit_progress deliver(struct world *world, size_t held)
{
	const struct op_jit_owner owner = { .until = INT64_MAX };
	const size_t waiting = world->dump.len - world->written;
	const size_t len = waiting - OP_MIN(held, waiting);

	assert_int_equal(op_write_all(world->file.fd, world->dump.data + world->written, len), 0);
	world->written += len;
	return op_jit_file_read(&world->file, &owner, &world->loads);
}

static uint64_t sample(struct world *world, uint64_t time, uint64_t offset)
{
	return op_jit_hits_add(&world->hits, world->image_path, offset,
			       op_jit_loads_number(&world->loads, CODE + offset, time), time);
}

static void flush(struct world *world)
{
	assert_true(op_jit_hits_name(&world->hits, &world->loads, world->file.fd) >= 0);
}

/* As a report shows it: "" for no name, and "?" for several. */
static const char *name_of(const struct world *world, uint64_t key)
{
	const struct op_name_list *list = &world->image_path->image->unsaved_names;
	const char *found = "";

	for (size_t i = 0; i < list->names.len; i++) {
		const struct op_name *name = &list->names.items[i];

		if (key - name->start < name->size)
			found = *found && strcmp(found, name->name) != 0 ? "?" : name->name;
	}
	return found;
}

TEST(test_times_decide_in_either_byte_order)
{
	static const struct {
		uint64_t time, slot;
		const char *name;
	} truth[] = { { 5, 0, "" },  { 15, 0, "a" }, { 25, 0, "b" }, { 35, 0, "" },
		      { 25, 1, "" }, { 35, 1, "b" }, { 45, 1, "" } };
	uint64_t keys[OP_COUNT_OF(truth)];

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		OP_AUTO(world_deinit) struct world world;

		world_init(&world, big_endian, 0);
		load(&world, 10, 0, "a");
		put_record(&world, 99, 11, 0);
		load(&world, 20, 0, "b");
		move(&world, 30, 0, 1);
		put_record(&world, JITDUMP_CLOSE, 40, 0);
		assert_int_equal(deliver(&world, 0), OP_JIT_UP_TO_DATE);
		for (size_t i = 0; i < OP_COUNT_OF(truth); i++)
			keys[i] = sample(&world, truth[i].time, truth[i].slot * SLOT);
		flush(&world);
		for (size_t i = 0; i < OP_COUNT_OF(truth); i++)
			assert_string_equal(name_of(&world, keys[i]), truth[i].name);
	}
}

TEST(test_a_late_load_names_earlier_samples_and_keeps_their_key)
{
	OP_AUTO(world_deinit) struct world world;

	world_init(&world, false, 0);
	load(&world, 10, 0, "gone");
	load(&world, 20, 0, "late");
	load(&world, 20, 1, "other");
	const uint64_t key = sample(&world, 30, 0);
	const uint64_t other_key = sample(&world, 30, SLOT);

	flush(&world);
	deliver(&world, 0);
	assert_int_equal(sample(&world, 40, SLOT), other_key);
	flush(&world);
	assert_string_equal(name_of(&world, key), "late");
	assert_string_equal(name_of(&world, other_key), "other");
}

TEST(test_a_function_that_comes_back_is_not_ambiguous)
{
	for (int late = 0; late < 2; late++) {
		OP_AUTO(world_deinit) struct world world;

		world_init(&world, false, 0);
		load(&world, 10, 0, "f");
		load(&world, 20, 0, "g");
		load(&world, 30, 0, "f");
		if (!late)
			deliver(&world, 0);
		const uint64_t key = sample(&world, 35, 0);

		deliver(&world, 0);
		flush(&world);
		assert_string_equal(name_of(&world, key), "f");
	}
}

TEST(test_no_number_of_later_unloads_hides_a_function)
{
	/* The last two begin in the page before the sample's, and further back. */
	static const uint64_t leads[] = { 0, SLOT, 0x3000 };

	for (size_t i = 0; i < OP_COUNT_OF(leads); i++) {
		OP_AUTO(world_deinit) struct world world;
		const uint64_t words[] = { 0, CODE - leads[i], leads[i] + SLOT, 0 };

		world_init(&world, false, 0);
		put_code(&world, JITDUMP_LOAD, 10, words, OP_COUNT_OF(words), "hot");
		for (uint64_t time = 20; time < 1020; time++)
			load(&world, time, 0, time % 2 ? "odd" : "even");
		deliver(&world, 0);
		op_jit_loads_prune(&world.loads, 15);
		const uint64_t key = sample(&world, 15, 0);

		flush(&world);
		assert_string_equal(name_of(&world, key), "hot");
	}
}

TEST(test_the_cpu_clock_decides_nothing)
{
	OP_AUTO(world_deinit) struct world world;

	world_init(&world, false, JITDUMP_FLAG_CPU_CLOCK);
	load(&world, 10, 0, "a");
	load(&world, 20, 0, "b");
	load(&world, 90, 1, "alone");
	deliver(&world, 0);
	const uint64_t reused = sample(&world, 30, 0);
	const uint64_t alone = sample(&world, 30, SLOT);

	flush(&world);
	assert_string_equal(name_of(&world, reused), "?");
	assert_string_equal(name_of(&world, alone), "alone");
}

enum { STEPS = 200 };

/* It refuses one request in `odds`, at random. */
struct fickle_allowance {
	struct op_allowance allowance;
	uint64_t seed, odds;
};

static bool refuse_some(struct op_allowance *allowance, OP_UNUSED enum op_memory_use use,
			OP_UNUSED size_t bytes)
{
	struct fickle_allowance *fickle =
		OP_CONTAINER_OF(allowance, struct fickle_allowance, allowance);

	return next_random(&fickle->seed) % fickle->odds != 0;
}

static void check_random_run(uint64_t seed, bool buffered, bool few_names, bool short_of_memory)
{
	struct fickle_allowance fickle = { .allowance.ask = refuse_some, seed, 3 };
	OP_AUTO(world_deinit) struct world world;
	char loaded[SLOTS][8] = { 0 };
	char truth[STEPS][8];
	uint64_t keys[STEPS];
	size_t count = 0;

	world_init(&world, seed & 1, 0);
	world.hits.allowance = short_of_memory ? &fickle.allowance : NULL;
	for (unsigned int time = 1; time <= STEPS; time++) {
		const uint64_t slot = next_random(&seed) % SLOTS;
		const uint64_t action = next_random(&seed) % 16;

		if (action < 2) {
			/* With few names, functions come back to where they were. */
			snprintf(loaded[slot], sizeof(loaded[slot]), "f%u",
				 few_names ? time % 3 : time);
			load(&world, time, slot, loaded[slot]);
		} else if (action == 2) {
			loaded[slot][0] = '\0';
			unload(&world, time, slot);
		} else if (action == 3 && slot) {
			memcpy(loaded[slot - 1], loaded[slot], sizeof(loaded[slot]));
			loaded[slot][0] = '\0';
			move(&world, time, slot, slot - 1);
		} else if (action == 4) {
			flush(&world);
			op_jit_loads_prune(&world.loads, time);
		} else if (action == 5 && short_of_memory) {
			assert_true(op_jit_hits_thin_loads(&world.hits, &world.loads));
		} else {
			memcpy(truth[count], loaded[slot], sizeof(loaded[slot]));
			keys[count++] = sample(&world, time, slot * SLOT + action % 3);
		}
		if (!buffered || next_random(&seed) % 20 == 0)
			deliver(&world, buffered ? next_random(&seed) % 100 : 0);
	}
	deliver(&world, 0);
	flush(&world);
	for (size_t i = 0; i < count; i++) {
		const char *name = name_of(&world, keys[i]);

		if ((!buffered && !short_of_memory) || (*name && *name != '?'))
			assert_string_equal(name, truth[i]);
	}
}

TEST(test_prompt_records_name_exactly_and_buffered_ones_never_wrongly)
{
	for (uint64_t seed = 0; seed < 800; seed++)
		check_random_run(seed, seed >= 100, seed & 2, false);
}

TEST(test_a_shortage_of_memory_makes_no_name_from_a_jitdump_wrong)
{
	for (uint64_t seed = 0; seed < 2000; seed++)
		check_random_run(seed, seed & 4, seed & 2, true);
}

/* This process's own perf map, in which most addresses are used once and some several times. */
static void check_perf_map(uint64_t seed, bool refuses)
{
	enum { FUNCTIONS = 3000, ROUNDS = 12, PER_ROUND = 300, SAMPLES_PER_ROUND = 60 };
	const struct op_image image = {
		.kind = OP_IMAGE_ANON, .name = "", .start = CODE, .end = CODE + SLOT * FUNCTIONS
	};
	const struct op_process process = { .pid = (uint32_t)getpid(), .found_running = true };
	struct fickle_allowance fickle = { .allowance.ask = refuse_some, seed, 2 };
	struct op_jits jits = { .enabled = true, .allowance = refuses ? &fickle.allowance : NULL };
	OP_AUTO(world_deinit) struct world world = { .file.fd = -1 };
	unsigned int loaded[FUNCTIONS] = { 0 }, truth[ROUNDS * SAMPLES_PER_ROUND];
	uint64_t keys[OP_COUNT_OF(truth)];
	size_t count = 0, named = 0;
	char text[32];

	snprintf(text, sizeof(text), "/tmp/perf-%d.map", (int)getpid());
	unlink(text);
	OP_AUTO(fclose_at) FILE *map = fopen(text, "wxe");

	assert_non_null(map);
	world.image_path =
		op_images_add_path(&world.images, op_images_add(&world.images, &image), "");
	for (unsigned int number = 1; number <= ROUNDS * PER_ROUND; number++) {
		const unsigned int slot = (unsigned int)(next_random(&seed) % FUNCTIONS);
		const uint64_t hit = next_random(&seed) % FUNCTIONS;
		const struct op_sample sample = { .tid = process.pid, .time = number };

		fprintf(map, "%x %x f%u\n", CODE + slot * SLOT, SLOT, loaded[slot] = number);
		if (number % (PER_ROUND / SAMPLES_PER_ROUND) == 0 && loaded[hit]) {
			truth[count] = loaded[hit];
			keys[count++] = op_jits_key(&jits, &process, &sample, world.image_path,
						    hit * SLOT + number % 3);
		}
		if (number % PER_ROUND == 0) {
			fflush(map);
			op_jits_find_names(&jits);
			op_jits_shed(&jits, OP_MEMORY_CACHES);
		}
	}
	unlink(text);
	op_jits_deinit(&jits);
	for (size_t i = 0; i < count; i++) {
		const char *name = name_of(&world, keys[i]);

		snprintf(text, sizeof(text), "f%u", truth[i]);
		if (*name != '?' && (*name || !refuses))
			assert_string_equal(name, text);
		named += *name == 'f';
	}
	assert_true(named > 0);
}

TEST(test_a_perf_map_that_is_shed_loses_no_name_and_refusals_make_none_wrong)
{
	for (uint64_t seed = 0; seed < 20; seed++)
		check_perf_map(seed, seed & 1);
}

static bool refuse_caches(OP_UNUSED struct op_allowance *allowance, enum op_memory_use use,
			  OP_UNUSED size_t bytes)
{
	return use != OP_MEMORY_CACHES;
}

/* A report that starts at a checkpoint has only the names that were saved after it. */
TEST(test_names_that_are_saved_again_keep_an_address_ambiguous)
{
	const struct op_image image = {
		.kind = OP_IMAGE_ANON, .name = "", .start = CODE, .end = CODE + 2 * SLOT
	};
	const struct op_process process = { .pid = (uint32_t)getpid(), .found_running = true };
	const struct op_sample sample = { .tid = process.pid, .time = 1 };
	struct op_allowance allowance = { .ask = refuse_caches };
	struct op_jits jits = { .enabled = true, .allowance = &allowance };
	OP_AUTO(world_deinit) struct world world = { .file.fd = -1 };
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", (int)getpid());
	unlink(path);
	OP_AUTO(fclose_at) FILE *map = fopen(path, "wxe");

	assert_non_null(map);
	/* So many functions at another sampled address make the reader forget the first line. */
	fprintf(map, "%x %x first\n", CODE, SLOT);
	for (int i = 0; i < 2000; i++)
		fprintf(map, "%x %x f%d\n", CODE + SLOT, SLOT, i);
	fprintf(map, "%x %x second\n", CODE, SLOT);
	fflush(map);
	world.image_path =
		op_images_add_path(&world.images, op_images_add(&world.images, &image), "");
	op_jits_key(&jits, &process, &sample, world.image_path, SLOT);
	unlink(path);
	for (int window = 0; window < 2; window++) {
		const uint64_t key = op_jits_key(&jits, &process, &sample, world.image_path, 0);

		op_jits_find_names(&jits);
		assert_string_equal(name_of(&world, key), "?");
		op_images_end_window(&world.images);
		op_jits_forget_saved_names(&jits);
	}
	op_jits_deinit(&jits);
}

TEST(test_any_bytes_are_read_safely)
{
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		OP_AUTO(world_deinit) struct world world;

		world_init(&world, false, 0);
		world.file.is_dump = round % 4;
		load(&world, 10, 0, "\n10000 10 a\n");
		move(&world, 20, 0, 1);
		unload(&world, 30, 1);
		for (int i = 0; i < 3; i++)
			world.dump.data[next_random(&seed) % world.dump.len] =
				(uint8_t)next_random(&seed);
		assert_int_not_equal(deliver(&world, next_random(&seed) % 40), OP_JIT_FULL);
		assert_true(world.file.position <= world.written);
		sample(&world, 15, 0);
		flush(&world);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_map_lines),
		cmocka_unit_test(test_times_decide_in_either_byte_order),
		cmocka_unit_test(test_a_late_load_names_earlier_samples_and_keeps_their_key),
		cmocka_unit_test(test_a_function_that_comes_back_is_not_ambiguous),
		cmocka_unit_test(test_no_number_of_later_unloads_hides_a_function),
		cmocka_unit_test(test_the_cpu_clock_decides_nothing),
		cmocka_unit_test(test_prompt_records_name_exactly_and_buffered_ones_never_wrongly),
		cmocka_unit_test(test_a_shortage_of_memory_makes_no_name_from_a_jitdump_wrong),
		cmocka_unit_test(
			test_a_perf_map_that_is_shed_loses_no_name_and_refusals_make_none_wrong),
		cmocka_unit_test(test_names_that_are_saved_again_keep_an_address_ambiguous),
		cmocka_unit_test(test_any_bytes_are_read_safely),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
