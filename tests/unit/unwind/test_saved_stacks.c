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
	/* A 64-bit ARM kernel has a 32-bit task's pc in its own place. */
	if (host == &op_arch_arm64 && word_size == 4)
		registers.items[host->perf_pc_index] = registers.items[op_arch_arm.perf_pc_index];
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

static void check_build(const char *build, const struct op_arch *host, size_t word_size)
{
	OP_AUTO(process_deinit) struct process process = { 0 };

	write_program(build, build);
	run_program(&process, build);
	check_stacks(&process, build, host, word_size);
}

static void check_builds(const char *name, const struct op_arch *host, size_t word_size)
{
	static const char *const kinds[] = { "eh_frame", "debug_frame", "frame_pointer" };

	for (size_t i = 0; i < OP_COUNT_OF(kinds); i++) {
		char build[32];

		snprintf(build, sizeof(build), "%s-%s", name, kinds[i]);
		check_build(build, host, word_size);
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

/* The signatures were made for 48-bit addresses. This gives them the bits down to 39 as well. */
static uint64_t with_longer_signature(uint64_t word)
{
	return word >> 48 ? word | UINT64_C(0x1a5) << 39 : word;
}

TEST(arm64_signatures_are_stripped_by_the_size_of_an_address)
{
	OP_AUTO(process_deinit) struct process process = { 0 };
	FILE *file = open_stacks("arm64-eh_frame");
	struct saved_stack saved;
	size_t cut_at_48_bits = 0;

	write_program("arm64-eh_frame", "signed");
	run_program(&process, "signed");
	while (read_stack(file, &op_arch_arm64, 8, &saved)) {
		uint64_t *link = &saved.state.registers.values[op_arch_arm64.link_register];

		/* The stack's own addresses do not fit in 39 bits, but none is a return address. */
		for (size_t i = 0; i < saved.state.stack_len / 8; i++)
			saved.stack.wide[i] = with_longer_signature(saved.stack.wide[i]);
		*link = with_longer_signature(*link);
		cut_at_48_bits += !unwinds_whole(&process, &saved, MAX_WORDS);
		saved.state.address_mask = (UINT64_C(1) << 39) - 1;
		assert_true(unwinds_whole(&process, &saved, MAX_WORDS));
	}
	fclose(file);
	assert_in_range(cut_at_48_bits, 10, SIZE_MAX);
}

TEST(arm_and_thumb_stacks_unwind_at_every_instruction_on_either_kind_of_host)
{
	static const char *const builds[] = { "arm-exidx", "arm-debug_frame", "arm-apcs",
					      "thumb-exidx", "thumb-debug_frame" };

	for (size_t i = 0; i < OP_COUNT_OF(builds); i++) {
		check_build(builds[i], &op_arch_arm, 4);
		check_build(builds[i], &op_arch_arm64, 4);
	}
}

TEST(riscv64_stacks_unwind_to_their_true_chains)
{
	check_build("riscv64-eh_frame", &op_arch_riscv64, 8);
	check_build("riscv64-debug_frame", &op_arch_riscv64, 8);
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
	assert_int_equal(check_without_rules("riscv64-debug_frame", &op_arch_riscv64), 100);
}

/* No instruction leads out of never_returns(), so only the entry point's own stack is whole. */
TEST(arm_stacks_without_tables_are_cut_where_a_table_is_needed)
{
	static const char *const builds[] = { "arm-debug_frame", "arm-apcs", "thumb-debug_frame" };

	for (size_t i = 0; i < OP_COUNT_OF(builds); i++) {
		OP_AUTO(process_deinit) struct process process = { 0 };
		FILE *file = open_stacks(builds[i]);
		struct saved_stack saved;
		uint32_t count = 0;

		write_program(builds[i], builds[i]);
		shell("LC_ALL=C sed -i s/debug_frame/other_bytes/g %s", builds[i]);
		run_program(&process, builds[i]);
		while (read_stack(file, &op_arch_arm, 4, &saved)) {
			assert_int_equal(unwinds_whole(&process, &saved, MAX_WORDS),
					 saved.chain.len == 1);
			count += saved.chain.len > 1;
		}
		fclose(file);
		const struct op_mapping *code =
			op_address_space_find(&process.space, PROGRAM_START);

		/* Two stacks are cut sooner, at the push of an APCS prologue. */
		assert_int_equal(code->mapped.image_path->image->cuts_for_lack_of_table,
				 count - (strstr(builds[i], "apcs") ? 2 : 0));
	}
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
		cmocka_unit_test(arm64_signatures_are_stripped_by_the_size_of_an_address),
		cmocka_unit_test(
			arm_and_thumb_stacks_unwind_at_every_instruction_on_either_kind_of_host),
		cmocka_unit_test(riscv64_stacks_unwind_to_their_true_chains),
		cmocka_unit_test(code_without_rules_or_frame_pointers_gets_no_false_frame),
		cmocka_unit_test(arm_stacks_without_tables_are_cut_where_a_table_is_needed),
		cmocka_unit_test(an_overwritten_program_is_unwound_by_the_rules_of_its_copy),
		cmocka_unit_test(an_intact_file_gives_the_rules_that_an_overwritten_one_could_not),
		cmocka_unit_test(rules_without_a_section_are_read_unless_the_file_is_huge),
	};

	if (asprintf(&saved_directory, "%s/tests/unit/unwind/saved",
		     getenv("OPSAMPLE_SOURCE_DIR") ?: ".") < 0)
		return 1;
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
