// SPDX-License-Identifier: GPL-2.0-or-later
/* Names from real files, most of which are written over as soon as their processes end. */
#include "tests/unit/collect/replay.h"
#include "tests/unit/image/inputs.h"

/* No real process has these pids. Together the crowd's files are twice what is kept of copies. */
enum { PID = 5000000, CROWD = 20, BASE = 0x100000 };

static void start(struct op_collector *collector, uint32_t pid, const char *name)
{
	apply(collector, task_change(OP_CHANGE_EXEC, pid, pid, 0));
	map_file(collector, pid, BASE, name);
}

static void finish(struct op_collector *collector, uint32_t pid)
{
	apply(collector, task_change(OP_CHANGE_EXIT, pid, pid, 1));
	op_collector_reap(collector, later());
}

static void run_crowd(struct op_collector *collector)
{
	build_library("other", 2, "");
	for (uint32_t i = 1; i <= CROWD; i++) {
		char name[16];

		snprintf(name, sizeof(name), "other%" PRIu32, i);
		shell("cp other %s && truncate -s 200K %s", name, name);
		start(collector, PID + i, name);
		finish(collector, PID + i);
		assert_in_range(collector->maps.files.copied_bytes, 0, 2 << 20);
	}
}

static void run_and_overwrite(struct op_collector *collector, bool crowded)
{
	start(collector, PID, "program");
	hit(collector, PID, BASE + key_of("program", "shown"));
	if (crowded)
		run_crowd(collector);
	shell("cat other >program");
	finish(collector, PID);
}

static void assert_named(struct op_collector *collector, const char *line)
{
	struct transcript transcript = { .sink = { .names = write_names, .block = write_block } };
	const struct op_run run = replay_run();
	struct op_error err;

	assert_ok(
		op_collector_emit(collector, &run, (struct op_range){ 0 }, &transcript.sink, &err));
	assert_non_null(strstr(op_buffer_text(&transcript.text), line));
	op_buffer_deinit(&transcript.text);
}

TEST(programs_that_have_ended_do_not_crowd_out_one_that_runs)
{
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });

	build_library("program", 1, "");
	run_and_overwrite(collector, true);
	assert_named(collector, "name shown ");
	op_collector_destroy(collector);
}

TEST(a_program_that_gave_up_its_copy_gets_another_when_it_runs_again)
{
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });

	build_library("program", 1, "");
	start(collector, PID, "program");
	hit(collector, PID, BASE + key_of("program", "inner"));
	finish(collector, PID);
	run_crowd(collector);
	run_and_overwrite(collector, false);
	assert_named(collector, "name inner ");
	assert_named(collector, "name shown ");
	op_collector_destroy(collector);
}

/* There are enough keys for several batches, and the names reach across the file's blocks. */
TEST(each_of_many_functions_is_named_once)
{
	enum { FUNCTIONS = 700, SIZE = 58 };
	struct op_collector *collector = new_collector((struct op_collector_options){ 0 });
	OP_AUTO(op_buffer_deinit) struct op_buffer source = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer expected = { 0 };

	op_buffer_printf(&source,
			 ".macro fn name\n .type \\name, %%function\n .size \\name, %d\n"
			 "\\name: .skip %d\n.endm\n.text\n.globl f0\n",
			 SIZE, SIZE);
	for (int i = 0; i < FUNCTIONS; i++)
		op_buffer_printf(&source, "fn f%0*d\n", i, i);
	write_text("many.s", op_buffer_text(&source));
	shell("cc -nostdlib -static -Wl,-e,f0,-z,noexecstack many.s -o many");
	const uint64_t first = key_of("many", "f0");

	start(collector, PID, "many");
	for (uint64_t at = 0; at < FUNCTIONS * SIZE; at++)
		hit(collector, PID, BASE + first + at);
	for (int i = 0; i < FUNCTIONS; i++)
		op_buffer_printf(&expected, "name f%0*d %" PRIx64 "+%x\n", i, i,
				 first + (uint64_t)i * SIZE, SIZE);
	assert_named(collector, op_buffer_text(&expected));
	op_collector_destroy(collector);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(programs_that_have_ended_do_not_crowd_out_one_that_runs),
		cmocka_unit_test(a_program_that_gave_up_its_copy_gets_another_when_it_runs_again),
		cmocka_unit_test(each_of_many_functions_is_named_once),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
