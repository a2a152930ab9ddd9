// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/interpreter.h"

#include "libutil/cleanup.h"

/* A frame's slots lie this many bytes below the frame pointer. */
enum { SENDER_SP = 8, METHOD = 24, POOL_CACHE = 48, BYTECODE = 64, FIXED_FRAME_SIZE = 72 };

enum {
	MAX_TRIES = 3,
	MAX_CODELETS = 512,
	MAX_CODELET_SIZE = 32768,
	MAX_TRANSITIONS = 512,
	MAX_EXIT_INSTRUCTIONS = 48,
	MAX_METHOD_SIZE = 65536,
};

struct codelet {
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

/* The offsets are within @codelet. They come in order, so the transitions stay sorted. */
static bool add(struct op_jvm *jvm, const struct codelet *codelet, size_t start, size_t end,
		struct op_jvm_transition transition)
{
	transition.start = codelet->address + start;
	transition.end = codelet->address + end;
	return jvm->transitions.len < MAX_TRANSITIONS &&
	       op_array_push(&jvm->transitions, transition);
}

static size_t find_bytes(const struct codelet *codelet, const char *bytes)
{
	const uint8_t *found = memmem(codelet->bytes, codelet->size, bytes, strlen(bytes));

	return found ? (size_t)(found - codelet->bytes) : 0;
}

/*
 * A method's entry pops the return address, makes room for the locals, and pushes it again. That of
 * an intrinsic such as Math.sqrt makes no frame at all.
 */
static bool add_entry(struct op_jvm *jvm, const struct codelet *codelet)
{
	/* These are pop %rax; lea ..., %r14 and push %rax; push %rbp; mov %rsp, %rbp. */
	const size_t pop = find_bytes(codelet, "\x58\x4c\x8d\x74\xcc\xf8");
	const size_t push = find_bytes(codelet, "\x50\x55\x48\x8b\xec");
	struct op_jvm_transition on_top = { .return_register = OP_JVM_RSP,
					    .sp_register = OP_JVM_R13 };

	if (!pop || push <= pop)
		return add(jvm, codelet, 0, codelet->size, on_top);
	on_top.has_method = true;
	struct op_jvm_transition in_rax = on_top;
	struct op_jvm_transition under_fp = on_top;

	in_rax.return_register = OP_JVM_RAX;
	under_fp.return_offset = 8;
	return add(jvm, codelet, 0, pop + 1, on_top) &&
	       add(jvm, codelet, pop + 1, push + 2, in_rax) &&
	       add(jvm, codelet, push + 2, push + 5, under_fp);
}

static uint8_t dwarf_number(bool is_extended, uint8_t encoding)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return is_extended ? 8 + (encoding & 7) : numbers[encoding & 7];
}

/* Returns the offset past the jump through a register that ends the code at @offset. */
static size_t find_jump(const struct codelet *codelet, size_t offset)
{
	struct op_decoded instruction = { .flow = OP_FLOW_NEXT };

	for (size_t i = 0; i < MAX_EXIT_INSTRUCTIONS && offset < codelet->size; i++) {
		op_decode_x86_64(op_cursor_over(codelet->bytes + offset, codelet->size - offset),
				 &instruction);
		if (instruction.flow == OP_FLOW_STOP)
			break;
		offset += instruction.length;
		if (instruction.flow == OP_FLOW_INDIRECT_JUMP)
			break;
	}
	return offset;
}

/* A method ends with leave; pop RETURN; mov SENDER, %rsp, and soon jumps. @start is past leave. */
static bool add_exit(struct op_jvm *jvm, const struct codelet *codelet, size_t start)
{
	static const uint8_t clear_thread_flag[] = { 0x41, 0xc6, 0x87 }; /* movb $0, N(%r15) */
	struct op_cursor code = op_cursor_over(codelet->bytes + start, codelet->size - start);

	if (code.len > sizeof(clear_thread_flag) &&
	    !memcmp(code.data, clear_thread_flag, sizeof(clear_thread_flag)))
		op_cursor_bytes(&code, 8);
	const uint8_t first = op_cursor_u8(&code);
	const uint8_t pop = first == 0x41 ? op_cursor_u8(&code) : first;
	const size_t popped = start + code.pos;
	const uint8_t *move = op_cursor_bytes(&code, 3);

	if (!move || (pop & 0xf8) != 0x58 || (move[0] & 0xfe) != 0x48 || move[1] != 0x8b ||
	    (move[2] & 0xf8) != 0xe0)
		return true;
	const struct op_jvm_transition on_top = { .return_register = OP_JVM_RSP,
						  .sp_register =
							  dwarf_number(move[0] & 1, move[2]) };
	struct op_jvm_transition in_register = on_top;

	in_register.return_register = dwarf_number(first == 0x41, pop);
	return add(jvm, codelet, start, popped, on_top) &&
	       add(jvm, codelet, popped, find_jump(codelet, popped), in_register);
}

static bool add_transitions(struct op_jvm *jvm, const struct codelet *codelet,
			    const char *description)
{
	enum { LEAVE = 0xc9 };

	if (strstr(description, "method entry point") && !add_entry(jvm, codelet))
		return false;
	for (size_t i = 0; i < codelet->size; i++) {
		if (codelet->bytes[i] == LEAVE && !add_exit(jvm, codelet, i + 1))
			return false;
	}
	return true;
}

static bool read_codelets(struct op_jvm *jvm)
{
	struct op_jvm_reader *reader = &jvm->reader;
	const struct op_jvm_structs *structs = &jvm->structs;
	struct op_jvm_window window = { .reader = reader };
	OP_AUTO_FREE uint8_t *bytes = malloc(MAX_CODELET_SIZE);
	const uint64_t queue = op_jvm_number(reader, structs->interpreter.queue, 8);
	uint64_t address = op_jvm_peek(&window, queue + structs->interpreter.buffer, 8);
	const uint64_t end = address + op_jvm_peek(&window, queue + structs->interpreter.end, 4);
	char description[64];

	for (size_t i = 0; bytes && i < MAX_CODELETS && address < end; i++) {
		const struct codelet codelet = {
			address, bytes,
			(size_t)op_jvm_peek(&window, address + structs->interpreter.codelet_size, 4)
		};
		const uint64_t text =
			op_jvm_peek(&window, address + structs->interpreter.codelet_description, 8);

		op_jvm_peek_string(&window, text, sizeof(description), description);
		if (codelet.size > MAX_CODELET_SIZE ||
		    !op_jvm_read(reader, address, codelet.size, bytes) ||
		    !add_transitions(jvm, &codelet, description))
			return false;
		address += codelet.size;
	}
	return address == end;
}

bool op_jvm_read_interpreter(struct op_jvm *jvm)
{
	if (!jvm->transitions.len && jvm->interpreter_tries < MAX_TRIES) {
		jvm->interpreter_tries++;
		if (!read_codelets(jvm))
			op_array_deinit(&jvm->transitions);
	}
	return jvm->transitions.len != 0;
}

static const struct op_jvm_transition *transition_at(const struct op_jvm *jvm, uint64_t pc)
{
	const struct op_jvm_transition *all = jvm->transitions.items;
	const size_t index = OP_SEARCH(i, jvm->transitions.len, all[i].end <= pc);

	return index < jvm->transitions.len && all[index].start <= pc ? &all[index] : NULL;
}

/* Is the slot that lies @distance below the frame pointer still to be pushed? */
static bool lacks_slot(struct op_native_frame *frame, uint64_t distance)
{
	return *op_frame_fp(frame) - *op_frame_sp(frame) < distance;
}

static bool read_activation(const struct op_jvm *jvm, struct op_native_frame *frame,
			    struct op_jvm_activation *ret)
{
	const struct op_jvm_transition *transition = transition_at(jvm, frame->registers.pc);
	const uint64_t fp = *op_frame_fp(frame);

	if (!frame->state->stack_len || frame->chain_index)
		return false;
	if (transition || lacks_slot(frame, FIXED_FRAME_SIZE)) {
		*ret = (struct op_jvm_activation){ .method = frame->registers.values[OP_JVM_RBX] };
		return frame->pc_is_exact && (!transition || transition->has_method);
	}
	return fp > *op_frame_sp(frame) && op_frame_read(frame, fp - METHOD, &ret->method) &&
	       op_frame_read(frame, fp - POOL_CACHE, &ret->pool_cache) &&
	       op_frame_read(frame, fp - BYTECODE, &ret->bytecode) && ret->pool_cache;
}

const struct op_jvm_place *op_jvm_interpreted_place(struct op_jvm *jvm,
						    struct op_native_frame *frame, uint64_t time,
						    uint64_t *method)
{
	struct op_jvm_activation saved;

	if (!read_activation(jvm, frame, &saved) ||
	    !op_jvm_method_has_stayed(jvm, saved.method, time))
		return NULL;
	*method = saved.method;
	/* The frame has the bytecode of the last call. Between calls, r13 has the current one. */
	struct op_jvm_activation running = saved;

	running.bytecode = frame->registers.values[OP_JVM_R13];
	if (frame->pc_is_exact && saved.bytecode &&
	    running.bytecode - saved.bytecode + MAX_METHOD_SIZE < 2 * (uint64_t)MAX_METHOD_SIZE) {
		const struct op_jvm_place *place = op_jvm_place_of_activation(jvm, running, time);

		if (place && place->line)
			return place;
	}
	return op_jvm_place_of_activation(jvm, saved, time);
}

static bool step_out_of_transition(struct op_native_frame *frame,
				   const struct op_jvm_transition *transition)
{
	const uint64_t *values = frame->registers.values;
	const uint64_t sp = values[transition->sp_register];
	uint64_t pc = values[transition->return_register];

	if (!frame->pc_is_exact || sp < *op_frame_sp(frame) ||
	    (transition->return_register == OP_JVM_RSP &&
	     !op_frame_read(frame, pc + transition->return_offset, &pc)))
		return false;
	frame->registers.pc = pc;
	*op_frame_sp(frame) = sp;
	return true;
}

/* The interpreter extends its caller's frame, so it keeps the stack pointer that the caller had. */
bool op_jvm_step_out_of_interpreter(const struct op_jvm *jvm, struct op_native_frame *frame)
{
	const struct op_jvm_transition *transition = transition_at(jvm, frame->registers.pc);
	const uint64_t fp = *op_frame_fp(frame);
	uint64_t sp = frame->registers.values[OP_JVM_R13];
	struct op_frame_record record;

	if (transition)
		return step_out_of_transition(frame, transition);
	if (lacks_slot(frame, SENDER_SP) ? !frame->pc_is_exact :
					   !op_frame_read(frame, fp - SENDER_SP, &sp))
		return false;
	if (!op_read_frame_record(frame, &record) || sp <= fp)
		return false;
	frame->registers.pc = record.return_address;
	*op_frame_sp(frame) = sp;
	*op_frame_fp(frame) = record.frame_pointer;
	return true;
}
