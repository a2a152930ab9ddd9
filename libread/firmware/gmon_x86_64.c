// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The code is not decoded from a known start, so bytes that only look like a call are taken for
 * one. That can make a wrong build pass, but cannot make the right one fail.
 */
#include "libread/firmware/gmon_x86_64.h"

#include "libimage/elf/unwind_index.h"
#include "libutil/cursor.h"

enum {
	CALLER_ROUNDING = 16, /* glibc rounds a return address down by less than this */
	LONGEST_INDIRECT_CALL = 7,
	DIRECT_CALL = 5,
	GOT_CALL = 6,
	LONGEST_PROLOGUE = 32,
	MAX_CHECKED_ARCS = 1000,
};

static bool read_code(const struct op_elf *elf, uint64_t address, size_t len, uint8_t *ret)
{
	uint64_t offset;

	return op_elf_address_offset(elf, address, &offset) &&
	       op_elf_read(elf, offset, len, NULL, ret) == 0;
}

/* The function or GOT slot named by the call that ends at @end, whose address is @address; or 0. */
static uint64_t target_of(const uint8_t *end, uint64_t address)
{
	struct op_cursor operand = op_cursor_over(end - 4, 4);

	if (end[-DIRECT_CALL] != 0xe8 && (end[-GOT_CALL] != 0xff || end[1 - GOT_CALL] != 0x15))
		return 0;
	return address + (uint64_t)(int32_t)op_cursor_u32(&operand);
}

static bool is_callee(const struct op_gmon_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->arcs.len; i++)
		if (file->arcs.items[i].to == address)
			return true;
	return false;
}

/*
 * Could the function at @entry have run? Not if it calls @mcount and yet has no arc. One that does
 * not call it may have jumped on to the arc's callee.
 */
static bool may_have_run(const struct op_gmon_file *file, const struct op_elf *elf, uint64_t entry,
			 uint64_t mcount)
{
	uint8_t code[1 + LONGEST_PROLOGUE];

	if (!read_code(elf, entry - 1, sizeof(code), code))
		return false;
	for (size_t end = GOT_CALL; end <= sizeof(code); end++) {
		const uint8_t opcode = code[end - DIRECT_CALL];

		if (target_of(code + end, entry - 1 + end) == mcount)
			return is_callee(file, entry - 1 + end);
		/* After a jump or a return, the bytes may be those of the next function. */
		if (opcode == 0xe9 || opcode == 0xeb || opcode == 0xc3 ||
		    (opcode == 0xff && (code[end - DIRECT_CALL + 1] & 0x38) == 0x20))
			break;
	}
	return true;
}

static bool caller_fits(const struct op_gmon_file *file, const struct op_elf *elf,
			const struct op_pc_arc *arc)
{
	uint8_t callee[GOT_CALL], code[LONGEST_INDIRECT_CALL + CALLER_ROUNDING + GOT_CALL];
	const uint64_t start = arc->from - LONGEST_INDIRECT_CALL;

	if (!read_code(elf, arc->to - sizeof(callee), sizeof(callee), callee) ||
	    !read_code(elf, start, sizeof(code), code))
		return true;
	const struct op_unwind_index index = op_unwind_index_of(elf);
	const uint64_t mcount = target_of(callee + sizeof(callee), arc->to);

	/* gprof's sums have arcs between the entries of functions, which may follow a call by
	 * chance. */
	if (!mcount || !index.count || op_unwind_index_next(&index, arc->to - 1) == arc->to)
		return true;
	for (size_t at = 1; at < LONGEST_INDIRECT_CALL + CALLER_ROUNDING; at++) {
		const uint8_t *call = code + at - 1;

		if (call[0] == 0xff && (call[1] & 0x38) == 0x10 &&
		    target_of(call + GOT_CALL, start + at - 1 + GOT_CALL) != mcount)
			return true;
		if (code[at] != 0xe8)
			continue;
		const uint64_t target =
			target_of(code + at + DIRECT_CALL, start + at + DIRECT_CALL);

		if (target != mcount && may_have_run(file, elf, target, mcount))
			return true;
	}
	return false;
}

bool op_gmon_x86_64_callers_fit(const struct op_gmon_file *file, const struct op_elf *elf)
{
	const size_t count = OP_MIN(file->arcs.len, (size_t)MAX_CHECKED_ARCS);
	size_t misfits = 0;

	for (size_t i = 0; i < count; i++)
		misfits += !caller_fits(file, elf, &file->arcs.items[i]);
	return !misfits || misfits * 4 < count;
}
