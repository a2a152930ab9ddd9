// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/unwind.h"

#include <elf.h>

#include "libcollect/unwind/cfi.h"

enum step { STEP_FAILED, STEP_CALLER, STEP_INTERRUPTED, STEP_END };

struct walk {
	const struct op_user_state *state;
	const struct op_abi *abi;
	struct op_registers registers;
	bool interrupted; /* the pc is exact and every register holds; else it is a return address
			   */
	bool by_frame_pointer; /* this frame was reached so */
	bool lost_stack_pointer; /* it is only known to be no lower than it says */
};

bool op_can_unwind(void)
{
	return op_perf_register_mask() != 0;
}

static struct op_unwind_table *table_of(const struct op_mapping *mapping)
{
	const struct op_file *file = mapping->backing.file;
	struct op_live_image *image = mapping->backing.site->image;
	size_t len;

	if (image->unwind_table)
		return image->unwind_table;
	image->destroy_unwind_table = op_unwind_table_destroy;
	if (image->in_memory) {
		const void *memory = op_binary_memory(image->in_memory, &len);

		image->unwind_table = op_unwind_table_create(-1, memory, len);
	} else if (file && file->is_elf) {
		/* Another build's rules would give plausible frames, so then there are none. */
		OP_AUTO(op_binary_close_at) struct op_binary *same = op_file_read(file);

		image->unwind_table = op_unwind_table_create(same ? file->fd : -1, NULL, 0);
	}
	return image->unwind_table;
}

static const struct op_unwind_rule *rule_at(const struct walk *walk,
					    const struct op_mapping *mapping, uint64_t address)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };
	struct op_unwind_table *table = mapping->anonymous ? NULL : table_of(mapping);
	const uint64_t key = address - mapping->start + mapping->offset;

	if (!table)
		return &none;
	return op_unwind_table_find(table, walk->abi,
				    op_image_address(&mapping->backing.site->image->info, key));
}

static uint64_t *stack_pointer(struct walk *walk)
{
	return &walk->registers.values[walk->abi->stack_pointer];
}

static uint64_t *frame_pointer(struct walk *walk)
{
	return &walk->registers.values[walk->abi->frame_pointer];
}

static bool find_cfa(struct walk *walk, const struct op_unwind_rule *rule, uint64_t *ret)
{
	if (!walk->lost_stack_pointer ||
	    (rule->cfa.kind == OP_RECIPE_REGISTER && rule->cfa.source != walk->abi->stack_pointer))
		return op_recipe_apply(&rule->cfa, walk->state, &walk->registers, 0, ret);

	/* On arm64 a frame pointer points at the saved one, whose distance from the CFA is known.
	 */
	for (size_t i = 0; i < rule->count; i++) {
		const struct op_recipe *saved = &rule->registers[i];

		if (saved->target == walk->abi->frame_pointer && saved->kind == OP_RECIPE_SAVED) {
			*ret = *frame_pointer(walk) - (uint64_t)(int64_t)saved->offset;
			return true;
		}
	}
	return false;
}

static enum step step_by_rule(struct walk *walk, const struct op_unwind_rule *rule)
{
	uint64_t restored[OP_REGISTER_COUNT];
	uint64_t cfa;
	uint64_t pc;

	/* Only a function that has called nothing can have no frame at all. */
	if (!find_cfa(walk, rule, &cfa) || cfa < *stack_pointer(walk) + !walk->interrupted ||
	    !op_recipe_apply(&rule->return_address, walk->state, &walk->registers, cfa, &pc))
		return STEP_FAILED;
	/* A slot below the copy is one that an epilogue has popped back into its register already.
	 */
	for (size_t i = 0; i < rule->count; i++) {
		if (!op_recipe_apply(&rule->registers[i], walk->state, &walk->registers, cfa,
				     &restored[i]))
			restored[i] = walk->registers.values[rule->registers[i].target];
	}
	*stack_pointer(walk) = cfa;
	for (size_t i = 0; i < rule->count; i++)
		walk->registers.values[rule->registers[i].target] = restored[i];
	walk->registers.pc = pc;
	walk->lost_stack_pointer = walk->by_frame_pointer = false;
	/* A signal may have interrupted a call to address 0, which ends no stack. */
	if (rule->kind == OP_RULE_SIGNAL_FRAME)
		return STEP_INTERRUPTED;
	return pc ? STEP_CALLER : STEP_END;
}

/* A frame record is the caller's frame pointer, then the return address. */
static bool read_frame_record(struct walk *walk, uint64_t record[2])
{
	const uint64_t at = *frame_pointer(walk);

	return at >= *stack_pointer(walk) && at % walk->abi->word_size == 0 &&
	       op_user_state_read(walk->state, at, &record[0]) &&
	       op_user_state_read(walk->state, at + walk->abi->word_size, &record[1]);
}

static enum step step_by_frame_pointer(struct walk *walk)
{
	uint64_t record[2];

	if (!*frame_pointer(walk) && walk->by_frame_pointer)
		return STEP_END;
	if (!read_frame_record(walk, record))
		return STEP_FAILED;
	*stack_pointer(walk) = *frame_pointer(walk) + 2 * (uint64_t)walk->abi->word_size;
	*frame_pointer(walk) = record[0];
	walk->registers.pc = record[1];
	walk->by_frame_pointer = true;
	/* x86 has the record at the top of a frame, and arm64 anywhere in it. */
	walk->lost_stack_pointer = walk->abi->link != OP_NO_REGISTER;
	return STEP_CALLER;
}

/*
 * Go changes stacks without saying so in its rules, so its frame pointers lead. A rule serves where
 * the nearest frame record is not this function's: it is a leaf, or in its prologue or epilogue.
 */
static enum step step_out_of_go(struct walk *walk, const struct op_unwind_rule *rule)
{
	uint64_t record[2];
	uint64_t cfa;

	if (read_frame_record(walk, record) && find_cfa(walk, rule, &cfa) &&
	    *frame_pointer(walk) >= cfa)
		return step_by_rule(walk, rule);
	return step_by_frame_pointer(walk);
}

static enum step step_out_of_stub(struct walk *walk)
{
	if (!walk->interrupted)
		return STEP_FAILED;
	if (walk->abi->link != OP_NO_REGISTER) {
		walk->registers.pc = walk->registers.values[walk->abi->link];
		return STEP_CALLER;
	}
	if (!op_user_state_read(walk->state, *stack_pointer(walk), &walk->registers.pc))
		return STEP_FAILED;
	*stack_pointer(walk) += walk->abi->word_size;
	return STEP_CALLER;
}

/*
 * A handler returns to arm64's vdso with a struct rt_sigframe on the stack. The kernel also makes
 * a frame record from the registers that it saves there, which proves the reading right.
 */
static enum step step_out_of_arm64_signal(struct walk *walk)
{
	enum { SAVED_REGISTERS_OFFSET = 312 };
	const uint64_t at = *stack_pointer(walk) + SAVED_REGISTERS_OFFSET;
	struct op_registers saved;
	uint64_t record[2];

	for (size_t i = 0; i <= OP_REGISTER_COUNT; i++) {
		if (!op_user_state_read(walk->state, at + i * sizeof(uint64_t),
					i < OP_REGISTER_COUNT ? &saved.values[i] : &saved.pc))
			return STEP_FAILED;
	}
	if (!read_frame_record(walk, record) ||
	    record[0] != saved.values[walk->abi->frame_pointer] ||
	    record[1] != saved.values[walk->abi->link])
		return STEP_FAILED;
	walk->registers = saved;
	walk->lost_stack_pointer = walk->by_frame_pointer = false;
	return STEP_INTERRUPTED;
}

static enum step step_out_of_arm64_vdso(struct walk *walk, const struct op_mapping *vdso)
{
	const uint64_t link = walk->registers.values[walk->abi->link] & walk->abi->address_mask;
	uint64_t record[2];

	if (step_out_of_arm64_signal(walk) == STEP_INTERRUPTED)
		return STEP_INTERRUPTED;
	/* The function has a frame record if it has made a call, or has saved its link there. */
	if (!walk->interrupted || (link >= vdso->start && link < vdso->end) ||
	    (read_frame_record(walk, record) && (record[1] & walk->abi->address_mask) == link))
		return step_by_frame_pointer(walk);
	walk->registers.pc = link;
	walk->lost_stack_pointer = true;
	return STEP_CALLER;
}

/*
 * The rule for the frame at *@address. A handler returns to the first byte of its trampoline, which
 * follows no call, so there *@address moves on to that byte.
 */
static const struct op_unwind_rule *find_rule(const struct walk *walk,
					      const struct op_mapping *mapping, uint64_t *address)
{
	const struct op_unwind_rule *rule = rule_at(walk, mapping, *address);

	if (walk->interrupted || rule->kind == OP_RULE_FRAME)
		return rule;
	*address += rule_at(walk, mapping, *address + 1)->kind == OP_RULE_SIGNAL_FRAME;
	/* Each look-up may empty the cache that the one before pointed into. */
	return rule_at(walk, mapping, *address);
}

static enum step step(struct walk *walk, const struct op_mapping *mapping, uint64_t *address)
{
	const struct op_unwind_rule *rule = find_rule(walk, mapping, address);

	switch (rule->kind) {
	case OP_RULE_FRAME:
	case OP_RULE_SIGNAL_FRAME:
		return step_by_rule(walk, rule);
	case OP_RULE_GO_FRAME:
		return step_out_of_go(walk, rule);
	case OP_RULE_OUTERMOST:
		return STEP_END;
	case OP_RULE_STUB:
		return step_out_of_stub(walk);
	case OP_RULE_VDSO:
		return walk->abi->machine == EM_AARCH64 ? step_out_of_arm64_vdso(walk, mapping) :
							  step_by_frame_pointer(walk);
	default:
		return step_by_frame_pointer(walk);
	}
}

bool op_unwind(const struct op_address_space *space, const struct op_user_state *state,
	       uint64_t *frames, uint32_t limit, uint32_t *depth)
{
	struct walk walk = { state, state->abi, state->registers, .interrupted = true };

	for (bool innermost = true; *depth < limit; innermost = false) {
		uint64_t address = walk.registers.pc - !walk.interrupted;
		const struct op_mapping *mapping = op_address_space_find(space, address);

		if (!mapping)
			return false;
		const enum step next = walk.abi ? step(&walk, mapping, &address) : STEP_FAILED;

		frames[(*depth)++] = innermost ? address : address + 1;
		if (next == STEP_END || next == STEP_FAILED)
			return next == STEP_END;
		walk.interrupted = next == STEP_INTERRUPTED;
		walk.registers.pc &= walk.abi->address_mask;
	}
	return false;
}
