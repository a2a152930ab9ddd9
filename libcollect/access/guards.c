// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/guards.h"

#include "libcollect/access/entries.h"
#include "libcollect/access/functions.h"
#include "libutil/dict.h"

/* A relative jump reaches no further, so no real image's code is spread wider. */
#define WIDEST_CODE (UINT64_C(1) << 31)

enum { LOCK_PREFIX = 0xf0 };

enum function_state {
	FUNCTION_UNDECODABLE, /* it holds data, or an instruction that Zydis does not know */
	FUNCTION_COMPUTES_JUMPS, /* it may jump to any of its instructions */
	FUNCTION_DECODED,
};

struct op_guarded_code {
	bool is_searched;
	struct op_function_ranges functions;
	struct op_dict states; /* the enum function_state of each decoded function, by its start */
	struct op_address_set instructions; /* where those of the decoded functions start */
	struct op_address_set joins; /* where control may arrive other than by falling through */
	struct op_image_window window;
};

/* ---- Decoding a function ---- */

/** What a function's instructions, in the order that they lie in, say of its indirect jumps. */
struct jump_evidence {
	uint16_t sums; /* a bit for each register that holds the result of an addition */
	bool jumps_to_sum, has_jump_table, takes_own_label;
};

static bool is_jump_table(struct op_guarded_code *code, uint64_t address)
{
	struct op_image_window window = { .elf = code->window.elf };
	struct op_code_range function;

	return op_function_ranges_find(&code->functions, window.elf,
				       op_jump_table_target(&window, address, 0), &function);
}

static void weigh(struct op_guarded_code *code, struct op_code_range function,
		  const struct op_x86_instruction *instruction, struct jump_evidence *evidence)
{
	const bool makes_sum =
		instruction->result == OP_X86_SUM ||
		(instruction->result == OP_X86_COPY && evidence->sums >> instruction->source & 1);

	if (instruction->jump_register >= 0)
		evidence->jumps_to_sum |= evidence->sums >> instruction->jump_register & 1;
	evidence->sums &= instruction->falls_through ? (uint16_t)~instruction->written : 0;
	evidence->sums |= makes_sum ? instruction->written : 0;
	if (instruction->result != OP_X86_ADDRESS || instruction->constant == function.start)
		return;
	if (op_range_holds(function, instruction->constant))
		evidence->takes_own_label = true;
	else if (!evidence->has_jump_table)
		evidence->has_jump_table = is_jump_table(code, instruction->constant);
}

static bool decode_at(struct op_guarded_code *code, uint64_t address,
		      struct op_x86_instruction *ret)
{
	return op_x86_decode(op_image_window_at(&code->window, address), address, ret);
}

/*
 * A jump into an instruction starts another reading of the same bytes. The one harmless case skips
 * a lock prefix, as the C library does while there is a single thread.
 */
static bool lands_on_instruction(struct op_guarded_code *code, uint64_t target)
{
	struct op_cursor before = op_image_window_at(&code->window, target - 1);

	return op_address_set_has(&code->instructions, target) ||
	       (op_address_set_has(&code->instructions, target - 1) &&
		op_cursor_u8(&before) == LOCK_PREFIX);
}

static enum function_state decode_function(struct op_guarded_code *code,
					   struct op_code_range function)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(uint64_t) own_targets = { 0 };
	const bool has_fixed_addresses = code->window.elf->header.e_type == ET_EXEC;
	struct jump_evidence evidence = { 0 };
	struct op_x86_instruction instruction;

	op_address_set_add(&code->joins, function.start);
	for (uint64_t address = function.start; address < function.end;
	     address += instruction.len) {
		if (!decode_at(code, address, &instruction) ||
		    instruction.len > function.end - address)
			return FUNCTION_UNDECODABLE;
		op_address_set_add(&code->instructions, address);
		if (instruction.has_target)
			op_address_set_add(&code->joins, instruction.target);
		if (instruction.result == OP_X86_IMMEDIATE && has_fixed_addresses &&
		    op_range_holds(function, instruction.constant))
			op_address_set_add(&code->joins, instruction.constant);
		if (instruction.has_target && op_range_holds(function, instruction.target) &&
		    !op_array_push(&own_targets, instruction.target))
			return FUNCTION_UNDECODABLE;
		weigh(code, function, &instruction, &evidence);
	}
	for (size_t i = 0; i < own_targets.len; i++) {
		if (!lands_on_instruction(code, own_targets.items[i]))
			return FUNCTION_UNDECODABLE;
	}
	/* A switch jumps to a sum too: that of its table and an entry, and those are all known. */
	return evidence.jumps_to_sum && (evidence.takes_own_label || !evidence.has_jump_table) ?
		       FUNCTION_COMPUTES_JUMPS :
		       FUNCTION_DECODED;
}

/* Decode the function that holds @address, unless that has been done. */
static enum function_state decode_around(struct op_guarded_code *code, uint64_t address,
					 struct op_code_range *function)
{
	bool is_new;

	if (!op_function_ranges_find(&code->functions, code->window.elf, address, function))
		return FUNCTION_UNDECODABLE;
	enum function_state *state =
		op_dict_add(&code->states, &function->start, sizeof(function->start), &is_new);

	if (state && is_new)
		*state = decode_function(code, *function);
	return state ? *state : FUNCTION_UNDECODABLE;
}

/* ---- The guards ---- */

/* The search of the image left out near jumps, and those may come from a neighbouring function. */
static bool is_join(struct op_guarded_code *code, uint64_t pc)
{
	const uint64_t last = op_add_saturating(pc, OP_NEAR_JUMP_REACH);

	for (uint64_t address = pc - OP_MIN(pc, (uint64_t)OP_NEAR_JUMP_REACH), target;
	     address <= last && address < code->joins.range.end;) {
		struct op_code_range function;

		if (decode_around(code, address, &function) != FUNCTION_UNDECODABLE) {
			address = OP_MAX(function.end, address + 1);
			continue;
		}
		if (op_match_jump(op_image_window_at(&code->window, address), address, &target) &&
		    target == pc)
			return true;
		address++;
	}
	return op_address_set_has(&code->joins, pc);
}

static struct op_access_rule without_address(enum op_access reason)
{
	return (struct op_access_rule){ .access = reason };
}

static struct op_access_rule find_rule(struct op_guarded_code *code, uint64_t pc)
{
	struct op_x86_instruction sampled, previous;
	struct op_code_range function;
	const enum function_state state = decode_around(code, pc, &function);
	uint64_t address = pc - 1;

	if (state == FUNCTION_UNDECODABLE || !decode_at(code, pc, &sampled))
		return without_address(OP_ACCESS_UNKNOWN_CODE);
	if (sampled.is_interruptible)
		return without_address(OP_ACCESS_MANY_ADDRESSES);
	if (sampled.is_branch_target || pc == function.start || is_join(code, pc))
		return without_address(OP_ACCESS_JOIN);
	while (address > function.start && !op_address_set_has(&code->instructions, address))
		address--;
	if (!decode_at(code, address, &previous) || address + previous.len != pc)
		return without_address(OP_ACCESS_UNKNOWN_CODE);
	if (!previous.falls_through)
		return without_address(OP_ACCESS_JOIN);
	return state == FUNCTION_COMPUTES_JUMPS ? without_address(OP_ACCESS_COMPUTED_JUMP) :
						  previous.rule;
}

struct op_access_rule op_access_rule_before(struct op_guarded_code *code, const struct op_elf *elf,
					    uint64_t pc)
{
	if (!code->is_searched || !op_range_holds(code->joins.range, pc))
		return without_address(OP_ACCESS_UNKNOWN_CODE);
	code->window.elf = elf;
	code->window.failed = false;
	const struct op_access_rule rule = find_rule(code, pc);

	return code->window.failed ? without_address(OP_ACCESS_UNKNOWN_CODE) : rule;
}

/* ---- Searching an image ---- */

/* False if @elf has no code that could be real. */
static bool find_code(const struct op_elf *elf, struct op_code_range *ret)
{
	struct op_code_range range = { UINT64_MAX, 0 };
	uint64_t loaded = 0;

	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type != PT_LOAD)
			continue;
		op_increase(&loaded, segment->p_filesz);
		if (!(segment->p_flags & PF_X))
			continue;
		range.start = OP_MIN(range.start, segment->p_vaddr);
		range.end =
			OP_MAX(range.end, op_add_saturating(segment->p_vaddr, segment->p_filesz));
	}
	*ret = range;
	/* Segments that load the same bytes many times over would make the search endless. */
	return range.start < range.end && range.end - range.start <= WIDEST_CODE &&
	       range.end < UINT64_MAX && loaded / 2 <= elf->size;
}

struct op_guarded_code *op_guarded_code_create(const struct op_elf *elf)
{
	OP_AUTO(op_guarded_code_destroy_at) struct op_guarded_code *code = calloc(1, sizeof(*code));
	struct op_code_range range;

	if (!code || elf->header.e_machine != EM_X86_64 || !elf->is_64 || !find_code(elf, &range))
		return OP_TAKE(code);
	code->states.value_size = sizeof(enum function_state);
	if (!op_address_set_init(&code->instructions, range) ||
	    !op_address_set_init(&code->joins, range) ||
	    !op_function_ranges_init(&code->functions, elf))
		return NULL;
	for (size_t i = 0; i < code->functions.starts.len; i++)
		op_address_set_add(&code->joins, code->functions.starts.items[i]);
	op_array_deinit(&code->functions.starts);
	code->is_searched = op_find_far_entries(elf, &code->joins);
	return OP_TAKE(code);
}

void op_guarded_code_destroy(struct op_guarded_code *code)
{
	if (!code)
		return;
	op_function_ranges_deinit(&code->functions);
	op_dict_deinit(&code->states);
	op_address_set_deinit(&code->instructions);
	op_address_set_deinit(&code->joins);
	free(code);
}
