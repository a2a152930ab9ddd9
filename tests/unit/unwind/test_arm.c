// SPDX-License-Identifier: GPL-2.0-or-later
/* 32-bit ARM's tables and instructions, in the shapes that the saved stacks do not have. */
#include "libcollect/perf/decode.h"
#include "libcollect/unwind/arm/walk.h"
#include "libimage/elf/arm_index.h"
#include "tests/unit/image/inputs.h"

/* The file is mapped whole at BASE. Its one entry in .ARM.exidx covers the code. */
enum { BASE = 0x1000, CODE = 0x40, CODE_END = 0x100, EXTAB = 0x180, EXIDX = 0x200, SIZE = 0x210 };
enum { NO_TABLE = 1, IN_EXTAB = (EXTAB - EXIDX - 4) & INT32_MAX, POP_R4_LR = 0x00a8b0b0 };
enum { SP = 13 };

#define INLINE_RULE(opcodes) (UINT32_C(0x80000000) | (opcodes))
#define HALFWORDS(...) \
	(const uint16_t[]){ __VA_ARGS__ }, sizeof((uint16_t[]){ __VA_ARGS__ }) / sizeof(uint16_t)
#define BL 0xf000, 0xf880

struct program {
	uint8_t bytes[SIZE];
	GElf_Phdr segments[2];
	struct op_elf elf;
};

static void make_program(struct program *program, uint32_t rule, const uint16_t *code, size_t len)
{
	*program = (struct program){
		.segments = { { .p_type = PT_LOAD,
				.p_flags = PF_X,
				.p_vaddr = BASE,
				.p_filesz = SIZE },
			      { .p_type = PT_ARM_EXIDX,
				.p_offset = EXIDX,
				.p_vaddr = BASE + EXIDX,
				.p_filesz = SIZE - EXIDX } },
		.elf = { .memory = program->bytes,
			 .size = SIZE,
			 .header.e_machine = EM_ARM,
			 .segments = { .items = program->segments, .len = 2 } },
	};
	/* The code lies among traps, which are Thumb's udf. */
	memset(program->bytes, 0xde, CODE_END);
	for (size_t i = 0; i < len; i++)
		op_store_le(program->bytes + CODE + 2 * i, code[i], 2);
	op_store_le(program->bytes + EXIDX, (CODE - EXIDX) & INT32_MAX, 4);
	op_store_le(program->bytes + EXIDX + 4, rule, 4);
	op_store_le(program->bytes + EXIDX + 8, (CODE_END - EXIDX - 8) & INT32_MAX, 4);
	op_store_le(program->bytes + EXIDX + 12, NO_TABLE, 4);
}

/* The size of the frame at @offset in the code, or -1. An odd offset is a Thumb return address. */
static int frame_size_in(const struct program *program, uint32_t offset)
{
	struct op_code_reader reader = { .arch = &op_arch_arm, .elf = &program->elf };
	const struct op_arm_layout layout =
		op_arm_find_layout(&reader, BASE + CODE + offset, offset & 1);

	if (layout.kind != OP_ARM_LAYOUT_CERTAIN && layout.kind != OP_ARM_LAYOUT_PAST_CALL)
		return -1;
	assert_int_equal(layout.stack_pointer.base, SP);
	return layout.stack_pointer.offset;
}

static int frame_size(uint32_t rule, const uint16_t *code, size_t len, uint32_t offset)
{
	struct program program;

	make_program(&program, rule, code, len);
	return frame_size_in(&program, offset);
}

static int size_by_extab(uint32_t first, uint32_t second, uint32_t third)
{
	struct program program;

	make_program(&program, IN_EXTAB, HALFWORDS(BL));
	op_store_le(program.bytes + EXTAB, first, 4);
	op_store_le(program.bytes + EXTAB + 4, second, 4);
	op_store_le(program.bytes + EXTAB + 8, third, 4);
	return frame_size_in(&program, 5);
}

TEST(each_form_of_table_gives_its_frame)
{
	assert_int_equal(frame_size(INLINE_RULE(0x03abb0), HALFWORDS(BL), 5), 16 + 20);
	assert_int_equal(frame_size(INLINE_RULE(0xd1a8b0), HALFWORDS(BL), 5), 16 + 8);
	/* A long step, vpush {d8-d9}, and push {r3, lr}. */
	assert_int_equal(size_by_extab(0x8102b281, 0x01c981b1, 0x088400b0),
			 0x204 + 4 * 0x81 + 16 + 8);
	/* C++ has the address of its personality routine first. */
	assert_int_equal(size_by_extab(0x7fffff00, 0x0101b380, 0xa8b0b0b0), 8 + 12 + 8);
}

TEST(a_table_that_refuses_or_is_damaged_gives_no_frame)
{
	assert_int_equal(frame_size(INLINE_RULE(0x8000b0), HALFWORDS(BL), 5), -1);
	assert_int_equal(frame_size(INLINE_RULE(0xffa8b0), HALFWORDS(BL), 5), -1);
	assert_int_equal(frame_size(INLINE_RULE(0xa80184), HALFWORDS(BL), 5), -1);
	/* The call has overwritten the link register, which this rule does not restore. */
	assert_int_equal(frame_size(INLINE_RULE(0x01b0b0), HALFWORDS(BL), 5), -1);
	assert_int_equal(size_by_extab(0x81ffa8b0, 0, 0), -1);
}

TEST(the_table_is_not_applied_to_a_frame_that_is_not_whole)
{
	/* cbz r0, 1f; push {r4, lr}; bl; pop.w {r4, lr}; 1: movs r0, #0; bx lr */
	static const uint16_t code[] = { 0xb120, 0xb510, BL, 0xe8bd, 0x4010, 0x2000, 0x4770 };
	static const int sizes[][2] = {
		{ 0, 0 }, { 2, 0 }, { 4, 8 }, { 8, 8 }, { 12, 0 }, { 14, 0 }
	};

	for (size_t i = 0; i < OP_COUNT_OF(sizes); i++)
		assert_int_equal(frame_size(INLINE_RULE(POP_R4_LR), code, OP_COUNT_OF(code),
					    (uint32_t)sizes[i][0]),
				 sizes[i][1]);
	/* pop.w {r4, lr}; bx r3, which from the second instruction could as well be a goto */
	assert_int_equal(frame_size(INLINE_RULE(POP_R4_LR), HALFWORDS(0xe8bd, 0x4010, 0x4718), 0),
			 8);
	assert_int_equal(frame_size(INLINE_RULE(POP_R4_LR), HALFWORDS(0xe8bd, 0x4010, 0x4718), 4),
			 -1);
	/* orr r3, r3, #1; bx r3, which is a goto */
	assert_int_equal(frame_size(INLINE_RULE(POP_R4_LR), HALFWORDS(0xf043, 0x0301, 0x4718), 4),
			 8);
	/* nop; 1: adds r0, #1; b 1b */
	assert_int_equal(frame_size(INLINE_RULE(POP_R4_LR), HALFWORDS(0xbf00, 0x3001, 0xe7fd), 2),
			 8);
}

TEST(a_conditional_epilogue_is_followed_whole_or_not_at_all)
{
	/* nop; itt eq; addeq sp, #8; popeq {r4, pc}; add sp, #8; pop {r4, pc} */
	static const uint16_t code[] = { 0xbf00, 0xbf04, 0xb002, 0xbd10, 0xb002, 0xbd10 };

	assert_int_equal(frame_size(NO_TABLE, code, OP_COUNT_OF(code), 2), 16);
	assert_int_equal(frame_size(NO_TABLE, code, OP_COUNT_OF(code), 6), -1);
	assert_int_equal(frame_size(NO_TABLE, code, OP_COUNT_OF(code), 10), 8);
}

TEST(a_switch_is_left_by_any_of_its_cases)
{
	/* nop; 1: cmp r0, #1; bhi 1b; tbb [pc, r0]; .byte 1, 2; b 1b; pop {r4, pc} */
	assert_int_equal(frame_size(NO_TABLE,
				    HALFWORDS(0xbf00, 0x2801, 0xd8fd, 0xe8df, 0xf000, 0x0201,
					      0xe7f9, 0xbd10),
				    2),
			 8);
}

TEST(what_follows_a_call_that_never_returns_gives_no_frame)
{
	/* nop; nop; bl; pop {r4, pc} */
	assert_int_equal(frame_size(NO_TABLE, HALFWORDS(0xbf00, 0xbf00, BL, 0xbd10), 9), 8);
	/* The same bytes are data, since the first instruction now loads them. */
	assert_int_equal(frame_size(NO_TABLE, HALFWORDS(0x4801, 0xbf00, BL, 0xbd10), 9), -1);
	/* The next function follows, with and without a frame. */
	assert_int_equal(frame_size(NO_TABLE, HALFWORDS(BL, 0xb510, 0xbd10), 5), -1);
	assert_int_equal(frame_size(NO_TABLE, HALFWORDS(BL, 0x2000, 0x4770), 5), -1);
}

static bool is_one_function(uint32_t rule, const uint16_t *code, size_t len)
{
	struct op_arm_index_entry entry;
	struct program program;

	make_program(&program, rule, code, len);
	assert_true(op_arm_index_find(&program.elf, BASE + CODE + 2, &entry));
	assert_int_equal(entry.start, BASE + CODE);
	assert_int_equal(entry.end, BASE + CODE_END);
	return op_arm_index_is_one_function(&program.elf, entry);
}

TEST(an_entry_that_may_be_merged_is_not_taken_for_a_function)
{
	assert_true(is_one_function(INLINE_RULE(POP_R4_LR), HALFWORDS(0xb510, BL, 0xbd10)));
	assert_true(is_one_function(IN_EXTAB, HALFWORDS(0x4770)));
	assert_false(is_one_function(INLINE_RULE(POP_R4_LR),
				     HALFWORDS(0xb510, 0xbd10, 0x4010, 0xe92d, 0x8010, 0xe8bd)));
	assert_false(is_one_function(INLINE_RULE(0xb0b0b0), HALFWORDS(0x4770, 0x4770)));
	assert_false(is_one_function(NO_TABLE, HALFWORDS(0xb510, 0xbd10)));
}

TEST(the_kernels_callers_in_a_program_can_be_left_out)
{
	static struct op_perf_stack stack;
	const struct {
		struct op_perf_plain_record plain;
		uint64_t count, chain[6];
	} record = { { .header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, sizeof(record) } },
		     6,
		     { PERF_CONTEXT_KERNEL, 0xc0001000, 0xc0002000, PERF_CONTEXT_USER, 0x10400,
		       0x10300 } };
	struct op_perf_layout layout = { .sample_type =
						 OP_PERF_PLAIN_FIELDS | PERF_SAMPLE_CALLCHAIN,
					 .max_depth = 32 };
	struct op_sample sample = { 0 };

	assert_true(op_perf_decode_sample(&layout, &record.plain.header, &stack, &sample));
	assert_int_equal(sample.depth, 4);
	layout.only_user_pc = true;
	assert_true(op_perf_decode_sample(&layout, &record.plain.header, &stack, &sample));
	assert_int_equal(sample.depth, 3);
	assert_int_equal(sample.frames[2], 0x10400);
	assert_true(sample.stack_cut);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_form_of_table_gives_its_frame),
		cmocka_unit_test(a_table_that_refuses_or_is_damaged_gives_no_frame),
		cmocka_unit_test(the_table_is_not_applied_to_a_frame_that_is_not_whole),
		cmocka_unit_test(a_conditional_epilogue_is_followed_whole_or_not_at_all),
		cmocka_unit_test(a_switch_is_left_by_any_of_its_cases),
		cmocka_unit_test(what_follows_a_call_that_never_returns_gives_no_frame),
		cmocka_unit_test(an_entry_that_may_be_merged_is_not_taken_for_a_function),
		cmocka_unit_test(the_kernels_callers_in_a_program_can_be_left_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
