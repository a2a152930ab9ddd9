// SPDX-License-Identifier: GPL-2.0-or-later
/* Unwinds the stacks in saved/, whose true call chains are known. save_stacks.py made them. */
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>

#include "tests/unit/image/inputs.h"
#include "tests/unit/unwind/one_program.h"

enum { MAX_WORDS = 128 };

struct words {
	uint64_t items[MAX_WORDS];
	uint32_t len;
};

struct saved_stack {
	struct op_user_state state;
	union {
		uint64_t wide[MAX_WORDS];
		uint32_t narrow[MAX_WORDS];
	} stack;
	struct words chain;
};

static char *saved_directory;

static bool read_words(FILE *file, struct words *words)
{
	char line[MAX_WORDS * 17];
	char *rest = line;

	if (!fgets(line, sizeof(line), file))
		return false;
	for (words->len = 0; *rest != '\n'; words->len++) {
		assert_in_range(words->len, 0, MAX_WORDS - 1);
		words->items[words->len] = strtoull(rest, &rest, 16);
	}
	return true;
}

static bool read_stack(FILE *file, const struct op_arch *host, size_t word_size,
		       struct saved_stack *ret)
{
	struct words registers, stack;

	if (!read_words(file, &registers) || !read_words(file, &stack) ||
	    !read_words(file, &ret->chain))
		return false;
	for (size_t i = 0; i < stack.len; i++) {
		if (word_size == 8)
			ret->stack.wide[i] = stack.items[i];
		else
			ret->stack.narrow[i] = (uint32_t)stack.items[i];
	}
	ret->state = (struct op_user_state){ .stack = (const uint8_t *)&ret->stack,
					     .stack_len = stack.len * word_size };
	op_user_state_from_perf(&ret->state, host,
				word_size == 8 ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_32,
				registers.items);
	return true;
}

static FILE *open_stacks(const char *build)
{
	OP_AUTO_FREE char *path = NULL;

	assert_true(asprintf(&path, "%s/%s.stacks", saved_directory, build) > 0);
	FILE *file = fopen(path, "re");

	assert_non_null(file);
	return file;
}

/* An existing file is overwritten in place, and keeps its inode. */
static void write_program(const char *build, const char *name)
{
	shell("cat '%s/%s.elf' >%s", saved_directory, build, name);
}

static void run_program(struct process *process, const char *name)
{
	OP_AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);

	assert_true(map_program(process, fd));
}

/* Checks that every frame found is true, and that only a whole chain is called complete. */
static bool unwinds_whole(const struct process *process, const struct saved_stack *saved,
			  uint32_t limit)
{
	uint64_t frames[MAX_WORDS];
	uint32_t depth = 0;
	uint64_t needed_up_to;
	const bool complete = op_unwind(&process->space, &saved->state, NULL, frames, limit, &depth,
					&needed_up_to);

	assert_in_range(depth, 1, OP_MIN(limit, saved->chain.len));
	for (size_t i = 0; i < depth; i++)
		assert_int_equal(frames[i], saved->chain.items[i]);
	assert_int_equal(complete, depth == saved->chain.len);
	return complete;
}

/* Gives @saved the chain of return addresses that the kernel would find by its frame pointer. */
static void follow_frame_pointers(struct saved_stack *saved, struct words *chain)
{
	struct op_user_state *state = &saved->state;
	uint64_t record = state->registers.values[state->arch->frame_pointer];

	*chain = (struct words){ { state->registers.pc }, 1 };
	while (chain->len < MAX_WORDS &&
	       op_user_state_read(state, record + state->arch->word_size,
				  &chain->items[chain->len]) &&
	       op_user_state_read(state, record, &record))
		chain->len++;
	state->chain = (const uint8_t *)chain->items;
	state->chain_len = chain->len;
}

static void check_stacks(const struct process *process, const char *build,
			 const struct op_arch *host, size_t word_size)
{
	FILE *file = open_stacks(build);
	struct saved_stack saved;
	struct words by_kernel;
	uint32_t deepest = 0;

	while (read_stack(file, host, word_size, &saved)) {
		if (!unwinds_whole(process, &saved, MAX_WORDS))
			fail_msg("%s: the stack at %#" PRIx64 " is cut", build,
				 saved.chain.items[0]);
		if (saved.chain.len > 1)
			assert_false(unwinds_whole(process, &saved, saved.chain.len - 1));
		/* A shorter copy may cut the chain, unless it has frame pointers. No frame is
		 * false. */
		follow_frame_pointers(&saved, &by_kernel);
		while (saved.state.stack_len--) {
			if (!unwinds_whole(process, &saved, MAX_WORDS) &&
			    strstr(build, "frame_pointer"))
				fail_msg("%s: the frame pointers are not followed", build);
		}
		deepest = OP_MAX(deepest, saved.chain.len);
	}
	fclose(file);
	assert_int_equal(deepest, 5);
}

static void check_builds(const char *name, const struct op_arch *host, size_t word_size)
{
	static const char *const kinds[] = { "eh_frame", "debug_frame", "frame_pointer" };

	for (size_t i = 0; i < OP_COUNT_OF(kinds); i++) {
		OP_AUTO(process_deinit) struct process process = { 0 };
		char build[32];

		snprintf(build, sizeof(build), "%s-%s", name, kinds[i]);
		write_program(build, build);
		run_program(&process, build);
		check_stacks(&process, build, host, word_size);
	}
}

/* The deepest stack of x86_64-eh_frame, whose realigned frame cannot be passed without rules. */
static void read_deepest_stack(struct saved_stack *saved)
{
	FILE *file = open_stacks("x86_64-eh_frame");

	*saved = (struct saved_stack){ 0 };
	while (saved->chain.len < 5)
		assert_true(read_stack(file, &op_arch_x86_64, 8, saved));
	fclose(file);
}

TEST(x86_64_stacks_unwind_to_their_true_chains)
{
	check_builds("x86_64", &op_arch_x86_64, 8);
}

TEST(i386_stacks_unwind_on_either_kind_of_host)
{
	check_builds("i386", &op_arch_i386, 4);
	check_builds("i386", &op_arch_x86_64, 4);
}

TEST(arm64_stacks_unwind_through_signed_return_addresses)
{
	check_builds("arm64", &op_arch_arm64, 8);
}

/* Returns how many of the stacks are whole, as a percentage. */
static size_t check_without_rules(const char *build, const struct op_arch *arch)
{
	OP_AUTO(process_deinit) struct process process = { 0 };
	FILE *file = open_stacks(build);
	struct saved_stack saved;
	size_t whole = 0, all = 0;

	write_program(build, build);
	shell("LC_ALL=C sed -i s/debug_frame/other_bytes/g %s", build);
	run_program(&process, build);
	for (; read_stack(file, arch, arch->word_size, &saved); all++) {
		whole += unwinds_whole(&process, &saved, MAX_WORDS);
		while (saved.state.stack_len--)
			unwinds_whole(&process, &saved, MAX_WORDS);
	}
	fclose(file);
	return 100 * whole / OP_MAX(all, (size_t)1);
}

/* On x86 the stacks that pass through realigned() are cut. */
TEST(code_without_rules_or_frame_pointers_gets_no_false_frame)
{
	assert_in_range(check_without_rules("x86_64-debug_frame", &op_arch_x86_64), 40, 99);
	assert_in_range(check_without_rules("i386-debug_frame", &op_arch_i386), 40, 99);
	assert_int_equal(check_without_rules("arm64-debug_frame", &op_arch_arm64), 100);
}

TEST(an_overwritten_program_is_unwound_by_the_rules_of_its_copy)
{
	OP_AUTO(process_deinit) struct process process = { 0 };

	write_program("x86_64-eh_frame", "small");
	run_program(&process, "small");
	write_program("x86_64-frame_pointer", "small");
	check_stacks(&process, "x86_64-eh_frame", &op_arch_x86_64, 8);
}

TEST(an_intact_file_gives_the_rules_that_an_overwritten_one_could_not)
{
	OP_AUTO(process_deinit) struct process process = { 0 };
	struct saved_stack saved;

	read_deepest_stack(&saved);
	/* The recorder keeps no copy of a file this large. */
	write_program("x86_64-eh_frame", "large");
	shell("truncate -s 1M large");
	run_program(&process, "large");
	write_program("x86_64-debug_frame", "large");
	assert_false(unwinds_whole(&process, &saved, MAX_WORDS));

	write_program("x86_64-eh_frame", "intact");
	run_program(&process, "intact");
	check_stacks(&process, "x86_64-eh_frame", &op_arch_x86_64, 8);
}

/* libdw reads all of such a file into memory. */
TEST(rules_without_a_section_are_read_unless_the_file_is_huge)
{
	OP_AUTO(process_deinit) struct process process = { 0 };
	OP_AUTO(process_deinit) struct process huge = { 0 };
	struct saved_stack saved;

	write_program("x86_64-eh_frame", "renamed");
	shell("LC_ALL=C sed -i s/eh_frame/no_frame/g renamed");
	run_program(&process, "renamed");
	check_stacks(&process, "x86_64-eh_frame", &op_arch_x86_64, 8);

	shell("cp renamed huge && truncate -s 257M huge");
	run_program(&huge, "huge");
	read_deepest_stack(&saved);
	assert_false(unwinds_whole(&huge, &saved, MAX_WORDS));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(x86_64_stacks_unwind_to_their_true_chains),
		cmocka_unit_test(i386_stacks_unwind_on_either_kind_of_host),
		cmocka_unit_test(arm64_stacks_unwind_through_signed_return_addresses),
		cmocka_unit_test(code_without_rules_or_frame_pointers_gets_no_false_frame),
		cmocka_unit_test(an_overwritten_program_is_unwound_by_the_rules_of_its_copy),
		cmocka_unit_test(an_intact_file_gives_the_rules_that_an_overwritten_one_could_not),
		cmocka_unit_test(rules_without_a_section_are_read_unless_the_file_is_huge),
	};

	if (asprintf(&saved_directory, "%s/tests/unit/unwind/saved",
		     getenv("OPSAMPLE_SOURCE_DIR") ?: ".") < 0)
		return 1;
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
