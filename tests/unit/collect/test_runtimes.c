// SPDX-License-Identifier: GPL-2.0-or-later
/* The collector's side of runtime.h, with a made-up runtime that lives in a real library. */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "libcollect/runtimes/process_memory.h"
#include "tests/unit/collect/replay.h"
#include "tests/unit/image/inputs.h"

/* No real process has this pid. */
enum { PID = 5000000, BASE = 0x100000, JIT = 0x900000, STACK = 0x7000 };

static struct {
	int builds, attached, rounds, refusal;
	struct op_runtime_process *process;
	void (*finish)(struct op_runtime_stack *stack);
	struct op_buffer notices;
} seen;

static bool is_named(const char *base_name)
{
	return op_skip_prefix(base_name, "libtoy");
}

static int open_build(OP_UNUSED struct op_runtime_context *context,
		      const struct op_runtime_file *file, struct op_error *err,
		      OP_UNUSED void **ret)
{
	struct op_runtime_symbol symbols[] = { { .name = "absent" },
					       { .name = "inner" },
					       { .name = "shown" } };

	OP_TRY(op_runtime_find_symbols(file, symbols, OP_COUNT_OF(symbols), err));
	assert_true(!symbols[0].address && symbols[1].address && symbols[2].size);
	seen.builds++;
	return seen.refusal ? op_fail(err, seen.refusal, "toy 9 is not known") : 0;
}

static int attach(struct op_runtime_process *process, OP_UNUSED struct op_error *err)
{
	seen.attached++;
	seen.process = process;
	return 0;
}

static void detach(OP_UNUSED struct op_runtime_process *process)
{
	seen.attached--;
}

static void begin_round(OP_UNUSED struct op_runtime_process *process, OP_UNUSED uint64_t now)
{
	seen.rounds++;
}

static bool add(struct op_runtime_stack *stack, size_t host, const char *name, uint32_t line)
{
	return op_runtime_add_frame(stack, host, &(struct op_runtime_function){ name, "t.py", 1 },
				    line);
}

/* A frame of generated code takes 32 bytes, and is called from 16 bytes further on. */
static bool step(OP_UNUSED struct op_runtime_process *process,
		 OP_UNUSED struct op_runtime_stack *stack, struct op_unwind_cursor *cursor,
		 enum op_step *ret)
{
	if (!cursor->mapping->anonymous)
		return false;
	*op_frame_sp(&cursor->frame) += 32;
	cursor->frame.registers.pc += 16;
	*ret = stack->native_count < 4 ? OP_STEP_CALLER : OP_STEP_END;
	return true;
}

static void finish(OP_UNUSED struct op_runtime_process *process, struct op_runtime_stack *stack)
{
	seen.finish(stack);
}

static struct op_runtime toy = { OP_RUNTIME_PYTHON,	     "shown",	       .is_named = is_named,
				 .open_build = open_build,   .attach = attach, .detach = detach,
				 .begin_round = begin_round, .step = step,     .finish = finish };

static void post(OP_UNUSED void *context, const struct op_error *notice)
{
	op_buffer_printf(&seen.notices, "%s\n%s\n", notice->message, notice->hint);
}

static void start(struct op_collector *collector, uint32_t pid)
{
	start_program(collector, pid, "/none/app");
	map_file(collector, pid, BASE, "libtoy.so");
	apply(collector, map_change(pid, JIT, JIT + 0x1000, 0, ""));
}

static void add_nothing(OP_UNUSED struct op_runtime_stack *stack)
{
}

static struct op_collector *toy_collector(bool awaits_samples, uint32_t depth)
{
	static const struct op_runtime *const known[] = { &toy, NULL };
	static const struct op_notices notices = { .post = post };

	if (!op_can_unwind())
		skip();
	op_buffer_deinit(&seen.notices);
	memset(&seen, 0, sizeof(seen));
	seen.finish = add_nothing;
	toy.elf_machines[0] = op_host_arch()->elf_machine;
	build_library("libtoy.so", 1, "");
	return new_collector((struct op_collector_options){
		.stack_depth = depth,
		.runtimes = { known, ~0U, awaits_samples, .notices = &notices } });
}

/* A sample in generated code, with a copy of the stack. */
static struct op_sample jit_sample(bool with_stack)
{
	static struct op_user_state state;
	static const uint64_t no_frames[1];
	struct op_sample sample = sample_at(PID, JIT + 1);

	state = (struct op_user_state){ op_host_arch(), .address_mask = UINT64_MAX,
					.registers.pc = JIT + 1 };
	state.registers.values[state.arch->stack_pointer] = STACK;
	sample.user = &state;
	sample.frames = with_stack ? no_frames : NULL;
	return sample;
}

static void take(struct op_collector *collector, struct op_sample sample)
{
	op_collector_sample(collector, &sample);
}

struct rendering {
	struct transcript transcript;
	struct op_dict names; /* a function's first letter, by its first key */
};

static int learn_names(struct op_sink *sink, const struct op_names *names,
		       OP_UNUSED struct op_error *err)
{
	struct rendering *to = OP_CONTAINER_OF(sink, struct rendering, transcript.sink);

	for (size_t i = 0; i < names->len; i++)
		*(char *)op_dict_add(&to->names, &names->items[i].start, sizeof(uint64_t), NULL) =
			names->items[i].name[0];
	return 0;
}

/* A runtime's frame is its letter, or '?' if this flush gave no name, and its line. */
static int write_stacks(struct op_sink *sink, const struct op_block *block,
			OP_UNUSED struct op_error *err)
{
	struct rendering *to = OP_CONTAINER_OF(sink, struct rendering, transcript.sink);
	struct op_buffer *text = &to->transcript.text;

	for (size_t i = 0; block->kind == OP_BLOCK_STACKS && i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];

		for (uint32_t at = (uint32_t)series->entries[0].key; at != OP_NO_PARENT;
		     at = block->nodes[at].parent) {
			const uint64_t key = block->nodes[at].key,
				       start = key - op_runtime_line(key);
			const char *letter = op_dict_find(&to->names, &start, sizeof(start));

			if (strcmp(block->images[block->nodes[at].image].path, "[python]") != 0)
				op_buffer_printf(text, "%" PRIx64 " ", key);
			else
				op_buffer_printf(text, "%c:%" PRIu32 " ", letter ? *letter : '?',
						 op_runtime_line(key));
		}
		op_buffer_printf(text, "%s",
				 op_labels_get(series->labels, OP_LABEL_STACK) ?: "whole");
	}
	return 0;
}

static void assert_stack(struct op_collector *collector, const char *expected)
{
	struct rendering to = { .transcript.sink = { .names = learn_names, .block = write_stacks },
				.names.value_size = 1 };
	const struct op_run run = replay_run();
	struct op_error err;

	assert_ok(op_collector_emit(collector, &run, (struct op_range){ 0 }, &to.transcript.sink,
				    &err));
	assert_string_equal(op_buffer_text(&to.transcript.text), expected);
	op_buffer_deinit(&to.transcript.text);
	op_dict_deinit(&to.names);
	op_collector_clear(collector);
}

TEST(a_runtime_is_followed_through_fork_exec_and_exit)
{
	struct op_collector *collector = toy_collector(false, 0);

	start(collector, PID);
	assert_int_equal(seen.process->bias, BASE);
	apply(collector, task_change(OP_CHANGE_FORK, PID + 1, PID + 1, PID));
	assert_int_equal(seen.attached, 2);
	op_collector_begin_round(collector, 1);
	assert_int_equal(seen.rounds, 2);
	start_program(collector, PID + 1, "/none/ls");
	assert_int_equal(seen.attached, 1);
	apply(collector, task_change(OP_CHANGE_EXIT, PID, PID, 1));
	op_collector_reap(collector, 100 * OP_NS_PER_SECOND);
	assert_int_equal(seen.attached, 0);
	start(collector, PID);
	assert_int_equal(seen.builds, 1);
	op_collector_destroy(collector);
	assert_int_equal(seen.attached, 0);
}

TEST(a_system_wide_recording_touches_only_what_it_samples)
{
	struct op_collector *collector = toy_collector(true, 0);

	start(collector, PID);
	start(collector, PID + 1);
	op_collector_begin_round(collector, 1);
	assert_int_equal(seen.builds + seen.rounds, 0);
	hit(collector, PID, 0x1010);
	assert_int_equal(seen.attached, 1);
	op_collector_destroy(collector);
}

TEST(a_namesake_is_ignored_and_an_unknown_version_gets_one_notice)
{
	struct op_collector *collector = toy_collector(false, 0);

	build_library("libtoy2.so", 2, "-Dshown=other");
	map_file(collector, PID + 2, BASE, "libtoy2.so");
	assert_int_equal(seen.builds + (int)seen.notices.len, 0);
	seen.refusal = ENOTSUP;
	start(collector, PID);
	start(collector, PID + 1);
	for (uint32_t i = 0; i < 400; i++)
		hit(collector, PID + i % 2, 0x1010);
	assert_int_equal(collector->window.fates.left_native[OP_RUNTIME_PYTHON].unsupported, 400);
	assert_string_equal(
		op_buffer_text(&seen.notices),
		"Python functions are not shown: toy 9 is not known\n"
		"To name them, start Python 3.12 or later with -X perf, and record with -g.\n");
	assert_flush(collector, "app app+10 x400\n");
	op_collector_destroy(collector);
}

static void add_by_address(struct op_runtime_stack *stack)
{
	if (add(stack, op_runtime_find_host(stack, STACK + 31), "a", 5) &&
	    add(stack, op_runtime_find_host(stack, STACK + 64), "b", 6) &&
	    add(stack, op_runtime_find_host(stack, STACK + 95), "c", 7))
		add(stack, op_runtime_find_host(stack, STACK + 4096), "d", 8);
}

TEST(frames_go_inside_their_hosts_and_each_name_is_saved_once)
{
	struct op_collector *collector = toy_collector(false, 64);

	start(collector, PID);
	seen.finish = add_by_address;
	take(collector, jit_sample(true));
	assert_stack(collector, "a:5 1 10 b:6 c:7 20 30 whole");
	take(collector, jit_sample(true));
	assert_stack(collector, "?:5 1 10 ?:6 ?:7 20 30 whole");
	op_collector_forget_saved_names(collector);
	take(collector, jit_sample(true));
	assert_stack(collector, "a:5 1 10 b:6 c:7 20 30 whole");
	op_collector_destroy(collector);
}

TEST(frames_beyond_a_cut_are_kept_and_too_many_leave_a_mark)
{
	struct op_collector *collector = toy_collector(false, 3);

	start(collector, PID);
	seen.finish = add_by_address;
	take(collector, jit_sample(true));
	assert_stack(collector, "a:5 1 10 20 b:6 c:7 [:0 cut");
	op_collector_destroy(collector);
}

static void add_to_caller(struct op_runtime_stack *stack)
{
	add(stack, 2, "b", 6);
}

TEST(without_stacks_the_innermost_function_goes_beside_the_address)
{
	struct op_collector *collector = toy_collector(false, 0);

	start(collector, PID);
	seen.finish = add_by_address;
	take(collector, jit_sample(false));
	take(collector, jit_sample(false));
	assert_stack(collector, "a:5 1 none");
	seen.finish = add_to_caller;
	take(collector, jit_sample(false));
	assert_stack(collector, "1 b:6 none");
	op_collector_destroy(collector);
}

TEST(a_wait_keeps_its_names_until_it_is_counted)
{
	struct op_collector *collector = toy_collector(false, 64);
	struct op_sample stop = jit_sample(true);
	const uint64_t kernel[] = { KERNEL_TEXT + 0x70 };

	map_kernel(collector, OP_IMAGE_KERNEL, KERNEL_TEXT, 0x1000, OP_KERNEL_NAME);
	start(collector, PID);
	seen.finish = add_by_address;
	stop.kind = OP_SAMPLE_STOPPED;
	stop.address = kernel[0];
	stop.frames = kernel;
	stop.depth = stop.kernel_depth = 1;
	take(collector, stop);
	op_collector_count_ended_waits(collector);
	assert_stack(collector, "");
	op_collector_count_open_waits(collector, 5 * PERIOD);
	assert_stack(collector, "70 a:5 1 10 b:6 c:7 20 30 whole");
	op_collector_destroy(collector);
}

TEST(only_mapped_memory_can_be_read)
{
	struct op_collector *collector = toy_collector(false, 0);
	static const char text[] = "known bytes";
	char copy[sizeof(text)];

	start(collector, (uint32_t)getpid());
	assert_true(op_runtime_read(seen.process, (uintptr_t)text, sizeof(copy), copy));
	assert_string_equal(copy, text);
	assert_false(op_runtime_read(seen.process, 8, sizeof(copy), copy));
	assert_false(op_runtime_read(seen.process, UINT64_MAX - 3, sizeof(copy), copy));
	start(collector, PID);
	assert_false(op_runtime_read(seen.process, (uintptr_t)text, sizeof(copy), copy));
	assert_int_equal(seen.notices.len, 0);
	op_collector_destroy(collector);
}

static bool finds_inner(const struct op_runtime_file *file)
{
	struct op_runtime_symbol symbol = { .name = "inner" };
	struct op_error err;

	assert_ok(op_runtime_find_symbols(file, &symbol, 1, &err));
	return symbol.address;
}

TEST(a_vast_table_of_symbols_or_names_is_not_searched)
{
	const uint64_t vast = 100 << 20;
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct op_error err;

	build_library("libvast.so", 1, "");
	assert_int_equal(truncate("libvast.so", (off_t)(2 * vast)), 0);
	OP_AUTO_CLOSE int fd = open("libvast.so", O_RDONLY | O_CLOEXEC);
	const struct op_runtime_file file = { "libvast.so", &elf, .fd = fd };

	assert_ok(op_elf_init_fd(&elf, fd, file.path, &err));
	const GElf_Shdr *symbols = op_elf_section_of_type(&elf, SHT_SYMTAB);
	const size_t tables[] = { (size_t)(symbols - elf.sections.items), symbols->sh_link };

	for (size_t i = 0; i < OP_COUNT_OF(tables); i++) {
		assert_true(finds_inner(&file));
		elf.sections.items[tables[i]].sh_size += vast;
		assert_false(finds_inner(&file));
		elf.sections.items[tables[i]].sh_size -= vast;
	}
}

/* In a chroot the mounts cannot be seen, so they count as remote. */
TEST(a_helper_takes_over_the_reading_once_a_process_may_have_remote_files)
{
	static const struct op_notices notices = { .post = post };
	static const char text[] = "known bytes";
	char copy[sizeof(text)];
	int status;
	const pid_t child = fork();

	assert_true(child >= 0);
	if (child == 0)
		_exit(raise(SIGSTOP) || chroot(".") || raise(SIGSTOP));
	struct op_helpers *helpers = op_helpers_create(&notices);
	struct op_process_memory memory = { helpers, (uint32_t)child, .fd = -1 };

	waitpid(child, &status, WUNTRACED);
	const bool began_directly =
		op_process_memory_read(&memory, (uintptr_t)text, sizeof(copy), copy) == 0 &&
		!op_helpers_were_used(helpers);

	kill(child, SIGCONT);
	waitpid(child, &status, WUNTRACED);
	if (WIFSTOPPED(status)) {
		usleep(1100000);
		op_process_memory_read(&memory, (uintptr_t)text, sizeof(copy), copy);
		kill(child, SIGKILL);
		waitpid(child, NULL, 0);
	}
	const bool used_helper = op_helpers_were_used(helpers);

	op_process_memory_deinit(&memory);
	op_helpers_destroy(helpers);
	if (!began_directly || !WIFSTOPPED(status))
		skip();
	assert_true(used_helper);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_runtime_is_followed_through_fork_exec_and_exit),
		cmocka_unit_test(a_system_wide_recording_touches_only_what_it_samples),
		cmocka_unit_test(a_namesake_is_ignored_and_an_unknown_version_gets_one_notice),
		cmocka_unit_test(frames_go_inside_their_hosts_and_each_name_is_saved_once),
		cmocka_unit_test(frames_beyond_a_cut_are_kept_and_too_many_leave_a_mark),
		cmocka_unit_test(without_stacks_the_innermost_function_goes_beside_the_address),
		cmocka_unit_test(a_wait_keeps_its_names_until_it_is_counted),
		cmocka_unit_test(only_mapped_memory_can_be_read),
		cmocka_unit_test(a_vast_table_of_symbols_or_names_is_not_searched),
		cmocka_unit_test(
			a_helper_takes_over_the_reading_once_a_process_may_have_remote_files),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
