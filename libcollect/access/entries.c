// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/entries.h"

#include "libimage/elf/frame_ranges.h"

/* Opcodes. The low four bits of a conditional jump's are its condition. */
enum {
	CALL = 0xe8,
	LONG_JUMP = 0xe9,
	ESCAPE = 0x0f,
	LONG_CONDITIONAL_JUMPS = 0x80, /* after ESCAPE */
	SHORT_JUMP = 0xeb,
	SHORT_CONDITIONAL_JUMPS = 0x70,
	LOOPS = 0xe0,
	LEA = 0x8d,
};

struct entry_search {
	struct op_image_window window;
	struct op_address_set *entries;
	OP_ARRAY(uint64_t) referenced; /* the addresses that the code takes with lea */
	uint64_t call_sites_left; /* this bounds the work that a hostile file can cause */
};

static void entry_search_deinit(struct entry_search *search)
{
	op_array_deinit(&search->referenced);
}

bool op_address_set_init(struct op_address_set *set, struct op_code_range range)
{
	*set = (struct op_address_set){ range, calloc((range.end - range.start) / 8 + 1, 1) };
	return set->bits;
}

void op_address_set_deinit(struct op_address_set *set)
{
	free(set->bits);
	*set = (struct op_address_set){ 0 };
}

/* ---- In the code ---- */

/* Read the 32-bit distance that ends an instruction, and add the address that follows it. */
static uint64_t read_relative(struct op_cursor *code, uint64_t address)
{
	const int32_t distance = (int32_t)op_cursor_u32(code);

	return address + code->pos + (uint64_t)distance;
}

static bool match_long_jump(struct op_cursor code, uint64_t address, uint64_t *ret)
{
	const uint8_t opcode = op_cursor_u8(&code);

	if (opcode != CALL && opcode != LONG_JUMP &&
	    (opcode != ESCAPE || (op_cursor_u8(&code) & 0xf0) != LONG_CONDITIONAL_JUMPS))
		return false;
	*ret = read_relative(&code, address);
	return !code.failed;
}

bool op_match_jump(struct op_cursor code, uint64_t address, uint64_t *ret)
{
	if (match_long_jump(code, address, ret))
		return true;
	const uint8_t opcode = op_cursor_u8(&code);
	const int8_t distance = (int8_t)op_cursor_u8(&code);

	*ret = address + code.pos + (uint64_t)distance;
	return !code.failed &&
	       (opcode == SHORT_JUMP || (opcode & 0xf0) == SHORT_CONDITIONAL_JUMPS ||
		(opcode & 0xfc) == LOOPS);
}

/* Match `lea distance(%rip), %register`, for a register of 64 bits. */
static bool match_lea(struct op_cursor code, uint64_t address, uint64_t *ret)
{
	enum { REX_W = 0x48, WITHOUT_REGISTER = 0xc7, RELATIVE_TO_PC = 0x05 };

	if ((op_cursor_u8(&code) & 0xf8) != REX_W || op_cursor_u8(&code) != LEA ||
	    (op_cursor_u8(&code) & WITHOUT_REGISTER) != RELATIVE_TO_PC)
		return false;
	*ret = read_relative(&code, address);
	return !code.failed;
}

/* Samples pile up during the search, so most bytes are passed over by this cheaper test. */
static bool may_start_pattern(uint8_t first, uint8_t second)
{
	return (first == CALL) | (first == LONG_JUMP) | (second == LEA) |
	       ((first == ESCAPE) & ((second & 0xf0) == LONG_CONDITIONAL_JUMPS));
}

static bool match_patterns(struct entry_search *search, const uint8_t *bytes, size_t len,
			   uint64_t address)
{
	const struct op_cursor code = op_cursor_over(bytes, len);
	uint64_t target;

	/* Most false matches are near: 0xe8 before a constant of 0. */
	if (match_long_jump(code, address, &target) &&
	    target - address + OP_NEAR_JUMP_REACH > 2 * (uint64_t)OP_NEAR_JUMP_REACH)
		op_address_set_add(search->entries, target);
	return !match_lea(code, address, &target) || op_array_push(&search->referenced, target);
}

static bool search_code(struct entry_search *search, const GElf_Phdr *segment)
{
	for (uint64_t at = 0; at < segment->p_filesz;) {
		const struct op_cursor piece =
			op_image_window_at(&search->window, segment->p_vaddr + at);
		/* A pattern that starts near the end of a piece is matched in the next one. */
		const size_t len =
			piece.len >= OP_WINDOW_REACH ? piece.len - OP_WINDOW_REACH / 2 : piece.len;

		if (!len)
			return false;
		for (size_t i = 0; i < len && i + 1 < piece.len; i++) {
			if (may_start_pattern(piece.data[i], piece.data[i + 1]) &&
			    !match_patterns(search, piece.data + i, piece.len - i,
					    segment->p_vaddr + at + i))
				return false;
		}
		at += len;
	}
	return true;
}

/* ---- In the data ---- */

uint64_t op_jump_table_target(struct op_image_window *window, uint64_t table, uint64_t index)
{
	struct op_cursor entry = op_image_window_at(window, table + index * sizeof(int32_t));
	const int32_t distance = (int32_t)op_cursor_u32(&entry);

	return distance ? table + (uint64_t)distance : UINT64_MAX;
}

/*
 * An address that the code takes may be a label, or the jump table of a position-independent
 * switch. Such a table ends at the first entry that leads out of the code, or at the next address.
 */
static void follow_references(struct entry_search *search)
{
	uint64_t *referenced = search->referenced.items;
	const size_t count = op_sort_unique_u64(referenced, search->referenced.len);
	const struct op_code_range code = search->entries->range;

	for (size_t i = 0; referenced && i < count; i++) {
		const uint64_t table = referenced[i];
		const uint64_t room = (i + 1 < count ? referenced[i + 1] : UINT64_MAX) - table;

		op_address_set_add(search->entries, table);
		for (uint64_t index = 0; index < room / sizeof(int32_t); index++) {
			const uint64_t target = op_jump_table_target(&search->window, table, index);

			/* A case that cannot happen may lead to the very end of its function. */
			if (target < code.start || target > code.end)
				break;
			op_address_set_add(search->entries, target);
		}
	}
}

static void search_pointers(struct entry_search *search, uint64_t start, uint64_t size)
{
	for (uint64_t at = -start % sizeof(uint64_t); at < size; at += sizeof(uint64_t)) {
		struct op_cursor word = op_image_window_at(&search->window, start + at);
		const uint64_t pointer = op_cursor_u64(&word);

		if (word.failed)
			return;
		op_address_set_add(search->entries, pointer);
	}
}

/* A function's exception table (LSDA) lists its calls, each with the landing pad that it has. */
static void add_landing_pads(void *context, uint64_t function, uint64_t table)
{
	struct entry_search *search = context;
	const struct op_elf *elf = search->window.elf;
	struct op_cursor in = op_image_window_at(&search->window, table);
	const uint8_t base_encoding = op_cursor_u8(&in);
	const uint64_t base = base_encoding == OP_POINTER_OMITTED ?
				      function :
				      op_elf_read_pointer(elf, &in, base_encoding, table);

	if (op_cursor_u8(&in) != OP_POINTER_OMITTED)
		op_cursor_varint(&in); /* the distance to the types that are caught */
	const uint8_t encoding = op_cursor_u8(&in);
	const uint64_t size = op_cursor_varint(&in), first = table + in.pos;

	for (uint64_t at = 0; !in.failed && at < size && search->call_sites_left; at += in.pos) {
		search->call_sites_left--;
		in = op_image_window_at(&search->window, first + at);
		op_elf_read_pointer(elf, &in, encoding, 0); /* where the calls start */
		op_elf_read_pointer(elf, &in, encoding, 0); /* their length */
		const uint64_t pad = op_elf_read_pointer(elf, &in, encoding, 0);

		op_cursor_varint(&in); /* the action */
		if (pad)
			op_address_set_add(search->entries, base + pad);
	}
}

bool op_find_far_entries(const struct op_elf *elf, struct op_address_set *entries)
{
	OP_AUTO(entry_search_deinit) struct entry_search search = { .window.elf = elf,
								    .entries = entries,
								    .call_sites_left = elf->size };
	const bool is_relocated = elf->header.e_type != ET_EXEC;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type != PT_LOAD)
			continue;
		if (segment->p_flags & PF_X && !search_code(&search, segment))
			return false;
		/* Where the loader fills in the pointers, constant data has none. */
		if (!is_relocated || segment->p_flags & PF_W)
			search_pointers(&search, segment->p_vaddr, segment->p_filesz);
	}
	/* A pointer's value may be only in its relocation. */
	search_pointers(&search, op_elf_dynamic(elf, DT_RELA), op_elf_dynamic(elf, DT_RELASZ));
	follow_references(&search);
	op_elf_each_exception_table(elf, add_landing_pads, &search);
	return !search.window.failed && search.call_sites_left;
}
