// SPDX-License-Identifier: GPL-2.0-or-later
/* Compares what the walk makes of the C library's instructions with the library's own rules. */
#include <dlfcn.h>
#include <fcntl.h>

#include "libcollect/unwind/cfi.h"
#include "libcollect/unwind/walk.h"
#include "libimage/elf/unwind_index.h"
#include "tests/unit/image/inputs.h"

struct tally {
	size_t asked, found, compared, wrong;
};

static void compare_at(struct op_code_reader *reader, struct op_cfi *cfi, uint64_t pc,
		       bool after_call, struct tally *tally)
{
	const struct op_arch *arch = reader->arch;
	const struct op_unwind_rule *rule = op_cfi_find(cfi, NULL, arch, pc - after_call);

	if (rule->kind != OP_RULE_FRAME || rule->cfa.kind != OP_VALUE_REGISTER)
		return;
	const struct op_layout layout = op_walk_to_return(reader, pc, after_call);

	tally->asked++;
	if (layout.kind != OP_LAYOUT_CERTAIN && layout.kind != OP_LAYOUT_PAST_CALL)
		return;
	tally->found++;
	if (rule->cfa.source !=
	    (layout.stack_pointer.base == OP_SP ? arch->stack_pointer : arch->frame_pointer))
		return;
	tally->compared++;
	tally->wrong += layout.stack_pointer.offset != rule->cfa.offset;
}

/* Only branches and return addresses are compared, since other instructions may be padding. */
static void compare_function(struct op_code_reader *reader, struct op_cfi *cfi, uint64_t start,
			     uint64_t end, struct tally *tally)
{
	struct op_decoded decoded;

	for (uint64_t pc = start; pc < end; pc += decoded.length) {
		reader->arch->decode(op_code_at(reader, pc), &decoded);
		if (decoded.flow == OP_FLOW_STOP)
			return;
		if (decoded.flow == OP_FLOW_BRANCH)
			compare_at(reader, cfi, pc, false, tally);
		if (decoded.flow == OP_FLOW_CALL)
			compare_at(reader, cfi, pc + decoded.length, true, tally);
	}
}

/* The unwinder checks the call before a return address too, which catches most wrong layouts. */
TEST(the_c_librarys_instructions_agree_with_its_rules)
{
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct op_code_reader reader = { .arch = op_host_arch(), .elf = &elf };
	struct tally tally = { 0 };
	Dl_info library = { .dli_fname = "" };

	if (!reader.arch || !dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &library)) {
		skip_because("needs a shared glibc, on an architecture that can be unwound");
		return;
	}
	OP_AUTO_CLOSE int fd = open(library.dli_fname, O_RDONLY | O_CLOEXEC);

	assert_int_equal(op_elf_init_fd(&elf, fd, library.dli_fname, NULL), 0);
	const struct op_unwind_index index = op_unwind_index_of(&elf);
	struct op_cfi *cfi = op_cfi_create(fd, NULL, 0);

	for (uint64_t i = 0; i + 1 < index.count; i += 5)
		compare_function(&reader, cfi, op_unwind_index_start(&index, i),
				 op_unwind_index_start(&index, i + 1), &tally);
	op_cfi_destroy(cfi);
	assert_in_range(tally.found, tally.asked * 3 / 4, tally.asked);
	assert_in_range(tally.compared, 1000, tally.found);
	assert_in_range(tally.wrong, 0, tally.compared / 200);
}

static struct op_layout walk_x86_64(const char *code, size_t len)
{
	enum { ADDRESS = 0x1000 };
	GElf_Phdr segment = {
		.p_type = PT_LOAD, .p_flags = PF_X, .p_vaddr = ADDRESS, .p_filesz = len
	};
	const struct op_elf elf = { .memory = (uint8_t *)code,
				    .size = len,
				    .segments = { .items = &segment, .len = 1 } };
	struct op_code_reader reader = { .arch = &op_arch_x86_64, .elf = &elf };

	return op_walk_to_return(&reader, ADDRESS, false);
}

#define WALK(code) walk_x86_64(code, sizeof(code) - 1)

TEST(the_return_of_the_next_function_is_not_trusted)
{
	/* call abort; then the next function's push %rbx; pop %rbx; ret */
	assert_int_equal(WALK("\xe8\x00\x10\x00\x00\x53\x5b\xc3").kind, OP_LAYOUT_DOUBTFUL);
	/* call f; pop %rbx; ret */
	assert_int_equal(WALK("\xe8\x00\x10\x00\x00\x5b\xc3").kind, OP_LAYOUT_PAST_CALL);
}

TEST(a_way_out_that_makes_no_call_is_preferred)
{
	/* je 1f; call abort; pop %rbx; ret; 1: add $24, %rsp; ret */
	const struct op_layout layout =
		WALK("\x74\x07\xe8\x00\x10\x00\x00\x5b\xc3\x48\x83\xc4\x18\xc3");

	assert_int_equal(layout.kind, OP_LAYOUT_CERTAIN);
	assert_true(op_same_value(layout.return_address, op_value_at(OP_SP, 24)));
}

TEST(a_return_address_that_cannot_be_located_gives_no_layout)
{
	/* 1: push %rax; dec %ecx; jnz 1b; add $64, %rsp; ret */
	assert_int_equal(WALK("\x50\xff\xc9\x75\xfb\x48\x83\xc4\x40\xc3").kind, OP_LAYOUT_UNKNOWN);
	/* mov %rax, (%rsp); ret */
	assert_int_equal(WALK("\x48\x89\x04\x24\xc3").kind, OP_LAYOUT_UNKNOWN);
	/* mov %r11, %rsp; ret */
	assert_int_equal(WALK("\x4c\x89\xdc\xc3").kind, OP_LAYOUT_UNKNOWN);
	/* add $8, %rsp, cut short by the end of the code */
	assert_int_equal(WALK("\x48\x83\xc4").kind, OP_LAYOUT_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_c_librarys_instructions_agree_with_its_rules),
		cmocka_unit_test(the_return_of_the_next_function_is_not_trusted),
		cmocka_unit_test(a_way_out_that_makes_no_call_is_preferred),
		cmocka_unit_test(a_return_address_that_cannot_be_located_gives_no_layout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
