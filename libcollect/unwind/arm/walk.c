// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/arm/walk.h"

#include "libcollect/unwind/arm/context.h"
#include "libcollect/unwind/arm/exidx.h"
#include "libcollect/unwind/arm/state.h"
#include "libutil/hash.h"

enum {
	MAX_INSTRUCTIONS = 16384,
	MAX_BLOCK_READS = 256,
	MAX_BRANCHES = 1024,
	MAX_PENDING = 48,
	MAX_CASES = 8,
	MAX_LOOP_BYTES = 256,
	/* The way with the least doubt is followed first. Any call might never return. */
	DOUBT_OF_CALL = 1,
	DOUBT_OF_DISPATCH = 2,
};

/** What must be settled before a pending path goes on. */
enum obstacle { NONE, CALL, DISPATCH };

/** One way through the code. */
struct path {
	struct op_arm_state state;
	uint32_t address;
	uint32_t forked_at; /* the branch that left this path pending */
	uint16_t doubt;
	enum obstacle obstacle; /* the instruction that ends at `address` */
	uint8_t if_then; /* Thumb's IT state: the next condition, and a mask for the rest */
	uint8_t assumed; /* the condition under which an epilogue is being followed */
};

struct walk {
	struct op_code_reader *reader;
	struct path pending[MAX_PENDING];
	size_t pending_count, instruction_count, branch_count, block_reads;
	uint32_t branches[2 * MAX_BRANCHES]; /* a hash set of the addresses of those passed */
	struct op_arm_literals literals;
	struct path in_loop; /* the first path that came round to a branch again */
	bool may_leave_loop;
	struct op_arm_layout layout; /* its kind is set once the walk has succeeded */
};

/* Ends the walk if a return from @state to the address in @reg makes sense. */
static bool try_return(struct walk *walk, const struct op_arm_state *state,
		       enum op_arm_register reg, uint16_t doubt)
{
	if (op_arm_return_to(state, reg, &walk->layout))
		walk->layout.kind = doubt ? OP_ARM_LAYOUT_PAST_CALL : OP_ARM_LAYOUT_CERTAIN;
	return walk->layout.kind;
}

/* Returns true if the tables have an entry for the instruction that ends where @path stands. */
static bool try_table(struct walk *walk, const struct path *path, uint16_t doubt)
{
	struct op_arm_state state = path->state;
	struct op_arm_epilogue epilogue;

	if (!op_arm_find_epilogue(walk->reader->elf, path->address - 2, &epilogue))
		return false;
	for (size_t i = 0; i < epilogue.count; i++)
		op_arm_apply(&state, &epilogue.operations[i]);
	try_return(walk, &state, OP_ARM_LR, doubt);
	return true;
}

/* When there is no room, the most doubtful path gives way. */
static void leave_pending(struct walk *walk, const struct path *path)
{
	struct path *place = walk->pending;

	if (walk->pending_count < MAX_PENDING) {
		walk->pending[walk->pending_count++] = *path;
		return;
	}
	for (size_t i = 1; i < MAX_PENDING; i++) {
		if (walk->pending[i].doubt > place->doubt)
			place = &walk->pending[i];
	}
	memmove(place, place + 1,
		(size_t)(&walk->pending[MAX_PENDING - 1] - place) * sizeof(*path));
	walk->pending[MAX_PENDING - 1] = *path;
	walk->may_leave_loop = true;
}

static struct path take_pending(struct walk *walk)
{
	size_t best = --walk->pending_count;

	for (size_t i = best; i--;) {
		if (walk->pending[i].doubt < walk->pending[best].doubt)
			best = i;
	}
	const struct path path = walk->pending[best];

	memmove(&walk->pending[best], &walk->pending[best + 1],
		(walk->pending_count - best) * sizeof(path));
	return path;
}

/* A loop that moves the stack pointer leaves it unknown on the way out. */
static void close_loop(struct walk *walk, const struct path *path, uint32_t branch)
{
	for (size_t i = 0; i < walk->pending_count; i++) {
		struct op_arm_value *sp = &walk->pending[i].state.registers[OP_ARM_SP];

		if (walk->pending[i].forked_at == branch && walk->pending[i].doubt == path->doubt &&
		    !op_arm_same_value(*sp, path->state.registers[OP_ARM_SP]))
			*sp = (struct op_arm_value){ 0 };
	}
	if (!walk->in_loop.address)
		walk->in_loop = *path;
}

/* Returns false if the walk has been at @branch before, or can remember no more. */
static bool enter_branch(struct walk *walk, const struct path *path, uint32_t branch)
{
	size_t at = (size_t)op_hash_u64(branch) % OP_COUNT_OF(walk->branches);

	while (walk->branches[at] && walk->branches[at] != branch)
		at = (at + 1) % OP_COUNT_OF(walk->branches);
	if (walk->branches[at]) {
		close_loop(walk, path, branch);
		return false;
	}
	if (walk->branch_count == MAX_BRANCHES) {
		walk->may_leave_loop = true;
		return false;
	}
	walk->branches[at] = branch;
	walk->branch_count++;
	return true;
}

static void wait_at(struct walk *walk, struct path *path, enum obstacle obstacle)
{
	path->obstacle = obstacle;
	path->doubt += obstacle == CALL ? DOUBT_OF_CALL : DOUBT_OF_DISPATCH;
	path->forked_at = 0;
	leave_pending(walk, path);
}

/* A table that has an entry for the call has the last word, even if the entry leads nowhere. */
static void reach_call(struct walk *walk, struct path *path)
{
	op_arm_pass_call(&path->state);
	if (!path->doubt && op_arm_follows_thread_pointer_call(walk->reader, path->address))
		leave_pending(walk, path);
	else if (path->doubt || !try_table(walk, path, 0))
		wait_at(walk, path, CALL);
}

/*
 * What follows a call that never returns, or a dispatch, is data, or more of the same function, or
 * else the next function. That one would return to the link register's value, which is therefore
 * made unknown.
 */
static bool pass_obstacle(struct walk *walk, struct path *path)
{
	const enum obstacle obstacle = path->obstacle;

	path->obstacle = NONE;
	if (obstacle == DISPATCH) {
		if (path->doubt == DOUBT_OF_DISPATCH && try_table(walk, path, path->doubt))
			return false;
		op_arm_pass_call(&path->state);
	}
	if (obstacle == NONE)
		return true;
	const uint32_t searched = walk->literals.start;
	const bool is_data = op_arm_starts_literals(walk->reader, &walk->literals, path->address);

	/* A search that starts afresh reads several blocks. */
	walk->block_reads += searched == walk->literals.start ? 0 : 8;
	return !is_data;
}

static void jump_indirectly(struct walk *walk, struct path *path,
			    const struct op_arm_instruction *instruction)
{
	const struct op_arm_operation *operation = &instruction->operation;

	if (op_arm_has_popped_link(&path->state))
		try_return(walk, &path->state, OP_ARM_LR, path->doubt);
	else if (instruction->flow == OP_ARM_DISPATCH ||
		 (operation->kind == OP_ARM_ADD &&
		  op_arm_is_computed_goto(walk->reader, path->address - instruction->length,
					  operation->base)))
		wait_at(walk, path, DISPATCH);
}

/* @path stands at the table of a switch. Any case that leads to a call or a return will do. */
static void follow_cases(struct walk *walk, struct path *path, enum op_arm_flow flow)
{
	const uint32_t table = path->address;
	const uint32_t count = OP_MIN(op_arm_count_cases(walk->reader, table), (uint32_t)MAX_CASES);
	const uint32_t width = flow == OP_ARM_BYTE_TABLE ? 1 : 2;

	for (uint32_t i = 0; i < count; i++) {
		struct op_cursor entry =
			op_code_at(walk->reader, table - OP_ARM_THUMB_BIT + i * width);

		path->address =
			table + 2U * (width == 1 ? op_cursor_u8(&entry) : op_cursor_u16(&entry));
		leave_pending(walk, path);
	}
}

/* @path already stands after @instruction. Returns false if it goes no further for now. */
static bool execute(struct walk *walk, struct path *path,
		    const struct op_arm_instruction *instruction)
{
	op_arm_apply(&path->state, &instruction->operation);
	switch (instruction->flow) {
	case OP_ARM_NEXT:
		return true;
	case OP_ARM_JUMP:
	case OP_ARM_BRANCH:
		path->address = instruction->target;
		return true;
	case OP_ARM_BYTE_TABLE:
	case OP_ARM_HALFWORD_TABLE:
		follow_cases(walk, path, instruction->flow);
		break;
	case OP_ARM_CALL:
		reach_call(walk, path);
		break;
	case OP_ARM_RETURN:
		try_return(walk, &path->state, OP_ARM_PC, path->doubt);
		break;
	case OP_ARM_TAIL_CALL:
		try_return(walk, &path->state, OP_ARM_LR, path->doubt);
		break;
	case OP_ARM_DISPATCH:
	case OP_ARM_INDIRECT_JUMP:
		jump_indirectly(walk, path, instruction);
		break;
	case OP_ARM_STOP:
		break;
	}
	walk->may_leave_loop = true;
	return false;
}

/* Leaves pending both the path on which @instruction runs and the one on which it does not. */
static void fork_at(struct walk *walk, struct path *path,
		    const struct op_arm_instruction *instruction, uint8_t condition)
{
	const uint32_t address = path->address - instruction->length;
	struct path skipping = *path;

	skipping.forked_at = path->forked_at = address;
	if (instruction->flow == OP_ARM_NEXT) {
		path->assumed = condition;
		skipping.assumed = condition ^ 1;
	}
	const bool goes_on = execute(walk, path, instruction);
	/* A loop is gone round before it is left, to see what it does to the stack. */
	const bool is_loop = address - path->address < MAX_LOOP_BYTES;

	if (goes_on && !is_loop)
		leave_pending(walk, path);
	leave_pending(walk, &skipping);
	if (goes_on && is_loop)
		leave_pending(walk, path);
}

static uint8_t take_condition(struct path *path, const struct op_arm_instruction *instruction)
{
	const uint8_t state = path->if_then;

	if (!state) {
		path->if_then = instruction->if_then;
		return instruction->condition;
	}
	path->if_then = state & 7 ? (uint8_t)((state & 0xe0) | (state << 1 & 0x1f)) : 0;
	return (uint8_t)OP_MIN(state >> 4, (int)OP_ARM_ALWAYS);
}

/* Moves @path past one instruction. Returns false if it goes no further for now. */
static bool advance(struct walk *walk, struct path *path)
{
	const uint64_t block = walk->reader->start;
	const uint32_t address = path->address;
	const uint8_t assumed = path->assumed;
	struct op_arm_instruction instruction;

	op_arm_fetch(walk->reader, address, &instruction);
	walk->block_reads += walk->reader->start != block;
	walk->instruction_count++;
	path->address += instruction.length;
	const uint8_t condition = take_condition(path, &instruction);
	const bool is_plain = instruction.flow == OP_ARM_NEXT;
	const bool is_certain = (condition == OP_ARM_ALWAYS || condition == assumed) &&
				instruction.flow != OP_ARM_BRANCH;

	if (!is_plain)
		path->assumed = OP_ARM_ALWAYS;
	if (condition == (assumed ^ 1))
		return true;
	if (is_plain && is_certain)
		return execute(walk, path, &instruction);
	if (is_plain && !op_arm_changes_sp(&instruction.operation)) {
		op_arm_apply_perhaps(&path->state, &instruction.operation);
		return true;
	}
	if (!enter_branch(walk, path, address))
		return false;
	if (is_certain)
		return execute(walk, path, &instruction);
	fork_at(walk, path, &instruction, condition);
	return false;
}

static bool is_exhausted(const struct walk *walk)
{
	return walk->instruction_count >= MAX_INSTRUCTIONS || walk->block_reads >= MAX_BLOCK_READS;
}

static struct op_arm_layout walk_from(struct op_code_reader *reader, uint32_t pc, bool after_call)
{
	struct walk walk = { .reader = reader };
	struct path path = { .state = op_arm_first_state(after_call),
			     .address = pc,
			     .assumed = OP_ARM_ALWAYS };

	if (after_call)
		reach_call(&walk, &path);
	else
		leave_pending(&walk, &path);
	while (!walk.layout.kind && walk.pending_count && !is_exhausted(&walk)) {
		path = take_pending(&walk);
		for (bool goes_on = pass_obstacle(&walk, &path); goes_on && !is_exhausted(&walk);)
			goes_on = advance(&walk, &path);
	}
	/* A loop that has no way out is neither a prologue nor an epilogue, so the tables hold. */
	if (!after_call && walk.in_loop.address && !walk.may_leave_loop && !is_exhausted(&walk))
		try_table(&walk, &walk.in_loop, DOUBT_OF_DISPATCH);
	walk.layout.kind = walk.layout.kind ?: OP_ARM_LAYOUT_UNKNOWN;
	return walk.layout;
}

/* The length of the code at @address if it is "mov r7, #NUMBER; svc #0", or else 0. */
static uint32_t system_call_at(struct op_code_reader *reader, uint32_t address, uint32_t number)
{
	const struct op_cursor start = op_code_at(reader, address);
	struct op_cursor arm = start, wide = start, narrow = start;

	if (op_cursor_u32(&arm) == (0xe3a07000 | number) && op_cursor_u32(&arm) == 0xef000000)
		return (uint32_t)arm.pos;
	if (op_cursor_u32(&wide) == (0x0700f04f | number << 16) && op_cursor_u16(&wide) == 0xdf00)
		return (uint32_t)wide.pos;
	return op_cursor_u32(&narrow) == (0xdf002700 | number) ? (uint32_t)narrow.pos : 0;
}

/* A handler returns to a trampoline's first instruction, but a sample may be at any. */
static bool find_signal_frame(struct op_code_reader *reader, uint32_t address, bool is_return,
			      struct op_arm_layout *ret)
{
	enum { SIGRETURN = 119, RT_SIGRETURN = 173, MOST_BEFORE = 4 };
	/* The registers are in a ucontext_t, which for rt_sigreturn follows a siginfo_t. */
	enum { REGISTERS_OFFSET = 32, SIGINFO_BYTES = 128 };

	for (uint32_t back = is_return ? 0 : MOST_BEFORE; back <= MOST_BEFORE; back -= 2) {
		const bool has_info = system_call_at(reader, address - back, RT_SIGRETURN) > back;

		if (has_info || system_call_at(reader, address - back, SIGRETURN) > back) {
			ret->kind = OP_ARM_LAYOUT_SIGNAL;
			ret->stack_pointer.offset = REGISTERS_OFFSET + has_info * SIGINFO_BYTES;
			return true;
		}
	}
	return false;
}

struct op_arm_layout op_arm_find_layout(struct op_code_reader *reader, uint32_t pc,
					bool is_return_address)
{
	enum { EXIT_THREAD = 1 };
	const uint32_t address = pc & ~(uint32_t)OP_ARM_THUMB_BIT;
	struct op_arm_layout layout = { .kind = OP_ARM_LAYOUT_UNKNOWN };
	struct op_arm_epilogue epilogue;

	if (find_signal_frame(reader, address, is_return_address, &layout))
		return layout;
	if (!is_return_address) {
		if (!op_arm_find_instruction_set(reader, &pc))
			layout.kind = OP_ARM_LAYOUT_UNKNOWN_SET;
		else if (!op_arm_is_in_conditional_epilogue(reader, pc))
			layout = walk_from(reader, pc, false);
	} else if (op_arm_follows_call(reader, pc)) {
		/* The C library's clone() ends a thread as soon as its function returns. */
		if (system_call_at(reader, address, EXIT_THREAD))
			layout.kind = OP_ARM_LAYOUT_OUTERMOST;
		else
			layout = walk_from(reader, pc, true);
		layout.follows_call = true;
	}
	layout.lacks_table =
		layout.kind == OP_ARM_LAYOUT_UNKNOWN &&
		!op_arm_find_epilogue(reader->elf, address - is_return_address, &epilogue);
	return layout;
}
