// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/context.h"

#include "libcollect/unwind/bit_fields.h"

static struct op_cursor code_at(struct op_code_reader *reader, uint32_t address)
{
	return op_code_at(reader, address & ~(uint32_t)OP_ARM_THUMB_BIT);
}

static uint32_t word_at(struct op_code_reader *reader, uint32_t address)
{
	struct op_cursor code = code_at(reader, address);

	return op_cursor_u32(&code);
}

/* The reader reads forwards, so this saves a read for each step backwards from @address. */
static void read_around(struct op_code_reader *reader, uint32_t address)
{
	code_at(reader, address - (uint32_t)sizeof(reader->block) / 4);
}

void op_arm_fetch(struct op_code_reader *reader, uint32_t address, struct op_arm_instruction *ret)
{
	op_arm_decode(code_at(reader, address), address, ret);
}

/* ---- The instruction set ---- */

/* These are sums of the words' weights. */
enum { ENOUGH = 6, DECISIVE = 12 };

static bool is_thumb_return(uint32_t half)
{
	return half == 0x4770 || half >> 8 == 0xbd;
}

/*
 * How much @word speaks for ARM, or if negative for Thumb. Most ARM instructions start with the
 * condition "always", which in Thumb starts only a short jump and some rare wide instructions.
 */
static int weight_of(uint32_t word, const struct op_arm_instruction *as_arm)
{
	const uint32_t top = word >> 24, condition = word >> 28;
	const bool is_near = op_bits(word, 16, 8) == 0 || op_bits(word, 16, 8) == 0xff;

	if (word == 0xe12fff1e) /* bx lr */
		return DECISIVE;
	if (top == 0xe1 || top == 0xe2 || top == 0xe3 || top == 0xe5)
		return 3;
	if (as_arm->flow == OP_ARM_JUMP && is_near)
		return 1;
	if (condition == OP_ARM_ALWAYS)
		return top < 0xea;
	/* These may be data among ARM code, or its vector instructions. */
	if (top == 0 || top == 0xff || (top >= 0xf2 && top <= 0xf5))
		return 0;
	/* Compilers seldom make anything but a branch depend on the sign or on an overflow. */
	if (as_arm->flow == OP_ARM_STOP || (condition >= 4 && condition <= 7) ||
	    condition > OP_ARM_ALWAYS || op_bits(word, 26, 2) == 3)
		return -4;
	return -1;
}

enum { MAX_WEIGHED_WORDS = 24 };

/* Weighs the words from @address on, for as long as they are sure to be code in either reading. */
static int weigh_forwards(struct op_code_reader *reader, uint32_t address)
{
	struct op_arm_instruction as_arm;
	int sum = 0;

	for (int i = 0; i < MAX_WEIGHED_WORDS && abs(sum) < DECISIVE; i++) {
		const uint32_t word = word_at(reader, address);
		const bool always = word >> 28 == OP_ARM_ALWAYS;

		if (!always && (is_thumb_return(word >> 16) || is_thumb_return(word & 0xffff)))
			return sum - ENOUGH;
		op_arm_fetch(reader, address, &as_arm);
		sum += weight_of(word, &as_arm);
		if (always && as_arm.flow != OP_ARM_NEXT)
			break;
		address += OP_ARM_WORD_BYTES;
	}
	return sum;
}

/* The words before @pc may be data or another function, so they cannot overrule those after it. */
bool op_arm_find_instruction_set(struct op_code_reader *reader, uint32_t *pc)
{
	struct op_arm_instruction as_arm;
	uint32_t address = *pc;

	read_around(reader, *pc);
	const int ahead = *pc % OP_ARM_WORD_BYTES ? -DECISIVE : weigh_forwards(reader, *pc);
	int sum = ahead;

	for (int i = 0; i < MAX_WEIGHED_WORDS && abs(sum) < DECISIVE; i++) {
		address -= OP_ARM_WORD_BYTES;
		op_arm_fetch(reader, address, &as_arm);
		sum += weight_of(word_at(reader, address), &as_arm);
	}
	*pc |= sum < 0;
	return abs(sum) >= ENOUGH && (sum < 0 ? ahead < ENOUGH : ahead > -ENOUGH);
}

/* ---- The instructions just before ---- */

static bool is_call_of_length(struct op_code_reader *reader, uint32_t end, uint32_t length)
{
	struct op_arm_instruction call;

	op_arm_fetch(reader, end - length, &call);
	return call.flow == OP_ARM_CALL && call.length == length;
}

bool op_arm_follows_call(struct op_code_reader *reader, uint32_t address)
{
	/* Before ARMv5, a call through a pointer is this and a jump. */
	const uint32_t move_pc_to_lr = 0xe1a0e00f;

	if (address & OP_ARM_THUMB_BIT)
		return is_call_of_length(reader, address, 4) ||
		       is_call_of_length(reader, address, 2);
	return address % OP_ARM_WORD_BYTES == 0 && (word_at(reader, address - 8) == move_pc_to_lr ||
						    is_call_of_length(reader, address, 4));
}

bool op_arm_follows_thread_pointer_call(struct op_code_reader *reader, uint32_t address)
{
	/* The first instructions of glibc's two forms of the function, and of musl's. */
	static const uint32_t starts[][2] = { { 0xe3e00a0f, 0xe240f01f },
					      { 0xee1d0f70, 0xe12fff1e },
					      { 0xe59f0008, 0xe080000f } };
	struct op_arm_instruction call;

	if (address & OP_ARM_THUMB_BIT)
		return false;
	op_arm_fetch(reader, address - OP_ARM_WORD_BYTES, &call);
	for (size_t i = 0; i < OP_COUNT_OF(starts); i++) {
		if (word_at(reader, call.target) == starts[i][0] &&
		    word_at(reader, call.target + OP_ARM_WORD_BYTES) == starts[i][1])
			return true;
	}
	return false;
}

/* Does the IT instruction at @address cover @pc, and a change of the stack pointer before it? */
static bool block_moves_sp_before(struct op_code_reader *reader, uint32_t address, uint32_t pc)
{
	struct op_arm_instruction instruction;
	bool moves_sp = false;

	op_arm_fetch(reader, address, &instruction);
	for (uint32_t mask = instruction.if_then & 0xf; mask; mask = mask << 1 & 0xf) {
		address += instruction.length;
		if (address == pc)
			return moves_sp;
		op_arm_fetch(reader, address, &instruction);
		moves_sp |= op_arm_changes_sp(&instruction.operation);
	}
	return false;
}

bool op_arm_is_in_conditional_epilogue(struct op_code_reader *reader, uint32_t pc)
{
	enum { MOST_BEFORE = 3 * OP_ARM_WORD_BYTES };
	struct op_arm_instruction instruction;

	if (pc & OP_ARM_THUMB_BIT) {
		for (uint32_t back = MOST_BEFORE + 2; back > 2; back -= 2) {
			if (block_moves_sp_before(reader, pc - back, pc))
				return true;
		}
		return false;
	}
	for (uint32_t back = 0; back <= MOST_BEFORE; back += OP_ARM_WORD_BYTES) {
		op_arm_fetch(reader, pc - back, &instruction);
		if (instruction.condition == OP_ARM_ALWAYS ||
		    (back && instruction.flow != OP_ARM_NEXT))
			break;
		if (back && op_arm_changes_sp(&instruction.operation))
			return true;
	}
	return false;
}

bool op_arm_is_computed_goto(struct op_code_reader *reader, uint32_t address, uint32_t reg)
{
	enum { MOST_BEFORE = 24 };

	/* A tail call has restored r4 to r11, so its target is in none of them. */
	if (reg >= 4 && reg <= OP_ARM_FP)
		return true;
	/* A label's address has no Thumb bit, so GCC adds one with orr REG, ..., #1. */
	for (uint32_t back = MOST_BEFORE; address & OP_ARM_THUMB_BIT && back >= 4; back -= 2) {
		if ((word_at(reader, address - back) & 0xfffffff0) == (reg << 24 | 0x0001f040))
			return true;
	}
	return false;
}

/* A switch starts with cmp INDEX, #LAST and then bhi, in its short or its wide form. */
uint32_t op_arm_count_cases(struct op_code_reader *reader, uint32_t table)
{
	enum { JUMP_BYTES = 4, HIGHER = 8, COMPARE = 0x28 };
	const uint32_t jump = table - JUMP_BYTES, index = op_bits(word_at(reader, jump), 16, 4);
	struct op_arm_instruction branch;

	for (uint32_t length = 2; length <= 4 && index < 8; length += 2) {
		const uint32_t comparison = word_at(reader, jump - length - 2) & 0xffff;

		op_arm_fetch(reader, jump - length, &branch);
		if (branch.length == length && branch.condition == HIGHER &&
		    comparison >> 8 == (COMPARE | index))
			return op_bits(comparison, 0, 8) + 1;
	}
	return 1;
}

/* ---- Data among the code ---- */

enum { LITERAL_REACH = 4096 + 8 };

static bool is_data(const struct op_arm_literals *literals, uint32_t address)
{
	const uint32_t word = (address - literals->start) / OP_ARM_WORD_BYTES;

	return word / 8 < sizeof(literals->is_data) &&
	       op_bits(literals->is_data[word / 8], word % 8, 1);
}

/* Thumb's instructions differ in length, but a reading that starts amid one soon falls in step. */
static void search_up_to(struct op_code_reader *reader, struct op_arm_literals *literals,
			 uint32_t end)
{
	struct op_arm_instruction instruction;

	while (literals->searched_to < end) {
		if (is_data(literals, literals->searched_to)) {
			literals->searched_to += end & OP_ARM_THUMB_BIT ? 2 : OP_ARM_WORD_BYTES;
			continue;
		}
		op_arm_fetch(reader, literals->searched_to, &instruction);
		const uint32_t word = (instruction.literal - literals->start) / OP_ARM_WORD_BYTES;

		if (instruction.literal && word / 8 < sizeof(literals->is_data))
			literals->is_data[word / 8] |= (uint8_t)(1 << word % 8);
		literals->searched_to += instruction.length;
	}
}

static uint32_t segment_start(const struct op_elf *elf, uint32_t address)
{
	uint32_t start = address;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
			start = (uint32_t)segment->p_vaddr;
	}
	return start;
}

bool op_arm_starts_literals(struct op_code_reader *reader, struct op_arm_literals *literals,
			    uint32_t address)
{
	const uint32_t span = sizeof(literals->is_data) * 8 * OP_ARM_WORD_BYTES;
	const uint32_t thumb_bit = address & OP_ARM_THUMB_BIT;
	const uint32_t aligned = (address + 2) & ~3U;

	if (aligned < address - thumb_bit)
		return true;
	const uint32_t before = address - segment_start(reader->elf, address);
	const uint32_t start = (address - OP_MIN(before, (uint32_t)LITERAL_REACH)) & ~3U;

	if (!literals->searched_to || (literals->searched_to & OP_ARM_THUMB_BIT) != thumb_bit ||
	    start < literals->start || aligned - literals->start >= span - OP_ARM_WORD_BYTES)
		*literals = (struct op_arm_literals){ .start = start,
						      .searched_to = start | thumb_bit };
	search_up_to(reader, literals, address);
	const uint32_t word = word_at(reader, aligned);
	/* Data of 8 bytes is aligned by a word of padding: zeros, or one of the forms of nop. */
	const bool is_padding = !word || word == 0x8000f3af || word == 0xbf00bf00 ||
				word == 0xe320f000 || word == 0xe1a00000;

	return is_data(literals, aligned) ||
	       (is_padding && is_data(literals, aligned + OP_ARM_WORD_BYTES));
}
