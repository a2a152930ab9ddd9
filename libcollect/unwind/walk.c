// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/walk.h"

#include "libutil/hash.h"

enum {
	MAX_INSTRUCTIONS = 16384,
	MAX_BLOCK_READS = 128,
	MAX_BRANCHES = 512,
	MAX_PENDING = 64,
	MAX_LOOP_BYTES = 256,
	MAX_OFFSET = 1 << 30,
	CALL_ALIGNMENT = 16,
};

static const struct op_value unknown = { .base = OP_OTHER };

/** One way through the code. Values are in terms of the registers at the start of the walk. */
struct path {
	uint64_t address;
	uint64_t forked_at; /* the branch that left this path pending */
	struct op_value values[OP_OTHER];
	/* Where the first values of the frame pointer and the link register were stored. */
	struct op_value saved_at[OP_OTHER];
	struct op_value last_store; /* the address that was last written to */
	/* Bit n is set if a call was made with the stack pointer n bytes past an alignment. */
	uint16_t call_phases;
	uint16_t call_count;
};

struct walk {
	struct op_code_reader *reader;
	struct path path;
	struct op_decoded instruction; /* the one at the path's address */
	struct path pending[MAX_PENDING];
	size_t pending_count, instruction_count, branch_count, block_reads;
	uint64_t branches[2 * MAX_BRANCHES]; /* a hash set of the addresses of those passed */
	bool gave_up; /* some code was left out, for lack of room or time */
};

static void read_block(struct op_code_reader *reader, uint64_t address)
{
	reader->start = address;
	reader->len = 0;
	if (reader->fill) {
		reader->fill(reader);
		return;
	}
	const ssize_t got = op_elf_read_loaded(reader->elf, address, PF_X, sizeof(reader->block),
					       reader->block);

	reader->len = got < 0 ? 0 : (size_t)got;
	reader->failed |= got < 0;
}

struct op_cursor op_code_at(struct op_code_reader *reader, uint64_t address)
{
	const uint64_t offset = address - reader->start;

	/* A block that is not full ends where its segment does. */
	if (offset >= reader->len || (reader->len == sizeof(reader->block) &&
				      reader->len - offset < OP_MAX_INSTRUCTION_BYTES))
		read_block(reader, address);
	const size_t skipped = (size_t)(address - reader->start);

	return op_cursor_over(reader->block + skipped,
			      OP_MIN(reader->len - skipped, (size_t)OP_MAX_INSTRUCTION_BYTES));
}

static struct op_value plus(struct op_value value, int64_t offset)
{
	offset += value.offset;
	if (value.base == OP_OTHER || value.is_loaded || offset < -MAX_OFFSET ||
	    offset > MAX_OFFSET)
		return unknown;
	return op_value_of(value.base, (int32_t)offset);
}

static struct op_value load(const struct path *path, enum op_role reg, struct op_value address)
{
	if (address.base == OP_OTHER)
		return unknown;
	if (op_same_value(address, path->saved_at[reg]))
		return op_value_of(reg, 0);
	/* What lies below the first stack pointer was put there during the walk. */
	if (address.base == OP_SP && address.offset < 0)
		return unknown;
	return op_value_at(address.base, address.offset);
}

static void apply_effect(struct path *path, const struct op_effect *effect)
{
	const enum op_role reg = effect->reg;
	const struct op_value sum = effect->base == OP_OTHER ?
					    unknown :
					    plus(path->values[effect->base], effect->offset);

	if (effect->kind == OP_EFFECT_STORE && sum.base != OP_OTHER)
		path->last_store = sum;
	if (reg == OP_OTHER)
		return;
	if (effect->kind == OP_EFFECT_SET)
		path->values[reg] = sum;
	else if (effect->kind == OP_EFFECT_LOAD)
		path->values[reg] = reg == OP_SP ? unknown : load(path, reg, sum);
	else if (op_same_value(path->values[reg], op_value_of(reg, 0)) &&
		 path->saved_at[reg].base == OP_OTHER)
		path->saved_at[reg] = sum;
}

static uint16_t phase_of(struct op_value address)
{
	return (uint16_t)(1 << (uint32_t)address.offset % CALL_ALIGNMENT);
}

static void pass_call(struct path *path)
{
	path->values[OP_LINK] = unknown;
	path->call_count++;
	if (path->values[OP_SP].base == OP_SP)
		path->call_phases |= phase_of(path->values[OP_SP]);
}

/* Returns false if the walk has been at this branch before, or can remember no more. */
static bool enter_branch(struct walk *walk)
{
	const struct path *path = &walk->path;
	size_t at = (size_t)op_hash_u64(path->address) % OP_COUNT_OF(walk->branches);

	while (walk->branches[at] && walk->branches[at] != path->address)
		at = (at + 1) % OP_COUNT_OF(walk->branches);
	if (walk->branches[at]) {
		/* A loop that moves the stack pointer leaves it unknown. */
		for (size_t i = 0; i < walk->pending_count; i++) {
			struct path *way_out = &walk->pending[i];

			if (way_out->forked_at == path->address &&
			    !op_same_value(way_out->values[OP_SP], path->values[OP_SP]))
				way_out->values[OP_SP] = unknown;
		}
		return false;
	}
	if (walk->branch_count == MAX_BRANCHES) {
		walk->gave_up = true;
		return false;
	}
	walk->branches[at] = path->address;
	walk->branch_count++;
	return true;
}

static void leave_pending(struct walk *walk, uint64_t address)
{
	if (walk->pending_count == MAX_PENDING) {
		walk->gave_up = true;
		return;
	}
	struct path *other = &walk->pending[walk->pending_count++];

	*other = walk->path;
	other->forked_at = walk->path.address;
	other->address = address;
}

/* Any call might never return, so the path that has passed the fewest is the one to trust. */
static void prefer_fewer_calls(struct walk *walk)
{
	struct path *best = &walk->path;

	for (size_t i = walk->pending_count; i--;) {
		if (walk->pending[i].call_count < best->call_count)
			best = &walk->pending[i];
	}
	const struct path chosen = *best;

	walk->path.forked_at = 0;
	*best = walk->path;
	walk->path = chosen;
}

/* Moves the path past its instruction. Returns false if the path ends there. */
static bool execute(struct walk *walk)
{
	const struct op_decoded *instruction = &walk->instruction;
	struct path *path = &walk->path;
	const uint64_t target = path->address + (uint64_t)instruction->target;
	uint64_t next = path->address + instruction->length;

	switch (instruction->flow) {
	case OP_FLOW_NEXT:
		for (size_t i = 0; i < instruction->effect_count; i++)
			apply_effect(path, &instruction->effects[i]);
		break;
	case OP_FLOW_CALL:
	case OP_FLOW_INDIRECT_CALL:
		pass_call(path);
		path->address = next;
		prefer_fewer_calls(walk);
		return true;
	case OP_FLOW_JUMP:
		if (!enter_branch(walk))
			return false;
		next = target;
		break;
	case OP_FLOW_BRANCH:
		if (!enter_branch(walk))
			return false;
		/*
		 * A loop is gone round before it is left, to see what it does to the stack. A
		 * branch that goes far back more likely leads to the handling of an error.
		 */
		if (path->address - target < MAX_LOOP_BYTES) {
			leave_pending(walk, next);
			next = target;
		} else {
			leave_pending(walk, target);
		}
		break;
	default:
		return false;
	}
	path->address = next;
	return true;
}

static void fetch(struct walk *walk)
{
	const uint64_t block = walk->reader->start;

	walk->reader->arch->decode(op_code_at(walk->reader, walk->path.address),
				   &walk->instruction);
	walk->block_reads += walk->reader->start != block;
	walk->instruction_count++;
}

static void start(struct walk *walk, struct op_code_reader *reader, uint64_t address)
{
	memset(walk, 0, sizeof(*walk));
	walk->reader = reader;
	walk->path.address = address;
	walk->path.last_store = unknown;
	for (enum op_role reg = OP_SP; reg < OP_OTHER; reg++) {
		walk->path.values[reg] = op_value_of(reg, 0);
		walk->path.saved_at[reg] = unknown;
	}
	fetch(walk);
}

/* Moves to the next instruction, on this path or another. Returns false when none is left. */
static bool advance(struct walk *walk)
{
	if (walk->instruction_count == MAX_INSTRUCTIONS || walk->block_reads == MAX_BLOCK_READS) {
		walk->gave_up = true;
		return false;
	}
	if (!execute(walk)) {
		if (!walk->pending_count)
			return false;
		walk->path = walk->pending[--walk->pending_count];
		prefer_fewer_calls(walk);
	}
	fetch(walk);
	return true;
}

/* The layout that holds if the function returns where @path stands. */
static struct op_layout layout_at_return(const struct op_arch *arch, const struct path *path)
{
	const struct op_value top = path->values[OP_SP];
	struct op_layout layout = { .kind = path->call_count ? OP_LAYOUT_PAST_CALL :
							       OP_LAYOUT_CERTAIN,
				    .stack_pointer = top,
				    .frame_pointer = path->values[OP_FP],
				    .return_address = path->values[OP_LINK] };

	if (!arch->link_register) {
		layout.stack_pointer = plus(top, arch->word_size);
		/* A word that the code has just written is not the one that the sample holds. */
		layout.return_address = op_same_value(top, path->last_store) ?
						unknown :
						op_value_at(top.base, top.offset);
	}
	if (layout.stack_pointer.base > OP_FP || layout.return_address.base == OP_OTHER ||
	    (top.base == OP_SP && top.offset < 0))
		return (struct op_layout){ .kind = OP_LAYOUT_UNKNOWN };
	/*
	 * A call that never returns is often followed by the next function, whose return would be
	 * taken for this one's. The stack would then not have been aligned at the call.
	 */
	if (top.base == OP_SP && path->call_phases & ~phase_of(layout.stack_pointer))
		layout.kind = OP_LAYOUT_DOUBTFUL;
	return layout;
}

struct op_layout op_walk_to_return(struct op_code_reader *reader, uint64_t pc, bool after_call)
{
	const struct op_arch *arch = reader->arch;
	const struct op_value in_record =
		op_value_at(OP_FP, arch->frame_record.frame_pointer_offset);
	struct op_layout doubtful = { 0 }, dispatch = { 0 };
	bool takes_down_record = false;
	struct walk walk;

	start(&walk, reader, pc);
	if (after_call)
		pass_call(&walk.path);
	do {
		const enum op_flow flow = walk.instruction.flow;

		takes_down_record |= op_same_value(walk.path.values[OP_FP], in_record);
		if (flow == OP_FLOW_RETURN || flow == OP_FLOW_TAIL_CALL) {
			const struct op_layout layout = layout_at_return(arch, &walk.path);

			if (layout.kind == OP_LAYOUT_CERTAIN || layout.kind == OP_LAYOUT_PAST_CALL)
				return layout;
			if (!doubtful.kind)
				doubtful = layout;
		} else if (flow == OP_FLOW_INDIRECT_JUMP && !dispatch.kind) {
			dispatch = layout_at_return(arch, &walk.path);
		}
	} while (advance(&walk));

	if (takes_down_record)
		return (struct op_layout){ .kind = OP_LAYOUT_RECORD };
	/* A link register may be left over from a call that the function made itself. */
	if (doubtful.kind || !dispatch.kind || walk.gave_up || arch->link_register)
		return doubtful;
	dispatch.kind = OP_LAYOUT_DISPATCH;
	return dispatch;
}

/* The value that @reg had at the function's entry, given where the stack pointer then was. */
static struct op_value first_value(const struct path *path, enum op_role reg,
				   struct op_value entry_sp)
{
	if (op_same_value(path->values[reg], op_value_of(reg, 0)))
		return path->values[reg];
	if (path->saved_at[reg].base != OP_SP)
		return unknown;
	const struct op_value slot = plus(entry_sp, path->saved_at[reg].offset);

	return op_value_at(slot.base, slot.offset);
}

static struct op_layout layout_since_entry(const struct op_arch *arch, const struct path *path)
{
	const enum op_role base =
		path->values[OP_FP].base == OP_SP && !path->values[OP_FP].is_loaded &&
				op_same_value(path->values[OP_FP], path->saved_at[OP_FP]) ?
			OP_FP :
			OP_SP;
	const struct op_value entry_sp = op_value_of(base, -path->values[base].offset);
	const struct op_layout layout = {
		.kind = OP_LAYOUT_CERTAIN,
		.stack_pointer = plus(entry_sp, arch->link_register ? 0 : arch->word_size),
		.frame_pointer = first_value(path, OP_FP, entry_sp),
		.return_address = arch->link_register ? first_value(path, OP_LINK, entry_sp) :
							op_value_at(base, entry_sp.offset),
	};

	if (path->values[base].base != OP_SP || layout.return_address.base == OP_OTHER)
		return (struct op_layout){ .kind = OP_LAYOUT_UNKNOWN };
	return layout;
}

static bool is_indirect_jump(enum op_flow flow)
{
	return flow == OP_FLOW_INDIRECT_JUMP || flow == OP_FLOW_TAIL_CALL;
}

struct op_layout op_walk_from_entry(struct op_code_reader *reader, uint64_t entry, uint64_t pc)
{
	bool jumps_away = false;
	struct walk walk;

	start(&walk, reader, entry);
	do {
		if (walk.path.address == pc)
			return layout_since_entry(reader->arch, &walk.path);
		jumps_away |= is_indirect_jump(walk.instruction.flow);
	} while (advance(&walk));
	return (struct op_layout){ .kind = jumps_away || walk.gave_up ? OP_LAYOUT_UNKNOWN :
									OP_LAYOUT_UNREACHABLE };
}

bool op_walk_may_jump_away(struct op_code_reader *reader, uint64_t entry)
{
	struct walk walk;

	start(&walk, reader, entry);
	do {
		if (is_indirect_jump(walk.instruction.flow) &&
		    op_same_value(walk.path.values[OP_SP], op_value_of(OP_SP, 0)))
			return true;
	} while (advance(&walk));
	return false;
}

enum op_flow op_find_call_before(struct op_code_reader *reader, uint64_t address, uint64_t *target)
{
	enum { LONGEST_CALL = 7 }; /* prefixes aside, without which the rest is still a call */
	const struct op_arch *arch = reader->arch;
	enum op_flow found = OP_FLOW_STOP;
	struct op_decoded call;

	for (size_t length = LONGEST_CALL; length; length--) {
		arch->decode(op_code_at(reader, address - length), &call);
		if (call.length != length)
			continue;
		*target = address - length + (uint64_t)call.target;
		/* Other instructions' bytes can look like a call, but seldom like one into code. */
		if (call.flow == OP_FLOW_CALL && op_code_at(reader, *target).len)
			return OP_FLOW_CALL;
		if (call.flow == OP_FLOW_INDIRECT_CALL)
			found = call.flow;
	}
	return found;
}

size_t op_count_calls(struct op_code_reader *reader, uint64_t start, uint64_t end, uint64_t callee,
		      uint64_t *last)
{
	struct op_decoded instruction;
	size_t count = 0;

	for (size_t i = 0; i < MAX_INSTRUCTIONS && start < end; i++, start += instruction.length) {
		reader->arch->decode(op_code_at(reader, start), &instruction);
		if (instruction.flow == OP_FLOW_CALL &&
		    start + (uint64_t)instruction.target == callee) {
			*last = start + instruction.length;
			count++;
		}
	}
	return count;
}
