// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/step.h"

#include "libcollect/runtimes/hotspot/interpreter.h"
#include "libcollect/runtimes/hotspot/scopes.h"
#include "libcollect/unwind/walk.h"

enum {
	STACK_ALIGNMENT = 16,
	MAX_EPILOGUE_BYTES = 32,
	MAX_ADAPTER_INSTRUCTIONS = 128,
	MAX_ARGUMENT_BYTES = 2048, /* a method has up to 255 words of them */
};

/** The search for one frame's caller. */
struct search {
	struct op_jvm *jvm;
	struct op_jvm_blob *blob;
	struct op_native_frame *frame;
	uint64_t time;
	struct op_native_frame next; /* the caller that the last attempt gave */
	bool met_no_caller; /* an attempt gave an address that nothing could return to */
};

/* ---- Machine code ---- */

/** Lets the unwinder's analysis of machine code see a range of the JVM's memory. */
struct code {
	struct op_code_reader reader;
	struct op_jvm *jvm;
	uint64_t start, end;
};

static void read_code(struct op_code_reader *reader)
{
	struct code *code = OP_CONTAINER_OF(reader, struct code, reader);

	if (reader->start < code->start || reader->start >= code->end)
		return;
	const size_t len = (size_t)OP_MIN(code->end - reader->start, sizeof(reader->block));

	if (op_jvm_read(&code->jvm->reader, reader->start, len, reader->block))
		reader->len = len;
}

static void open_code(struct code *code, struct op_jvm *jvm, uint64_t start, uint64_t end)
{
	*code = (struct code){ { .arch = &op_arch_x86_64, .fill = read_code }, jvm, start, end };
	jvm->reader.failed = false;
}

static struct op_layout layout_in_stub(const struct search *search)
{
	const struct op_jvm_blob *blob = search->blob;
	const struct op_jvm_key key = { OP_JVM_KEY_LAYOUT,
					0,
					{ (uintptr_t)blob, search->frame->registers.pc,
					  search->frame->pc_is_exact } };
	struct op_layout *cached = op_jvm_cached(search->jvm, key);

	if (cached)
		return *cached;
	struct code code;

	open_code(&code, search->jvm, blob->header.code, blob->header.end);
	const struct op_layout layout = op_walk_to_return(&code.reader, search->frame->registers.pc,
							  !search->frame->pc_is_exact);

	cached = search->jvm->reader.failed ? NULL : op_jvm_allocate(search->jvm, sizeof(*cached));
	if (cached) {
		*cached = layout;
		op_jvm_cache(search->jvm, key, cached);
	}
	return layout;
}

static bool follows_call(struct op_jvm *jvm, uint64_t address)
{
	uint8_t bytes[7];
	struct op_decoded call;

	jvm->reader.failed = false;
	op_jvm_read(&jvm->reader, address - sizeof(bytes), sizeof(bytes), bytes);
	for (size_t len = 2; len <= sizeof(bytes); len++) {
		op_decode_x86_64(op_cursor_over(bytes + sizeof(bytes) - len, len), &call);
		if (call.length == len &&
		    (call.flow == OP_FLOW_CALL || call.flow == OP_FLOW_INDIRECT_CALL))
			return true;
	}
	return false;
}

/* C1 pushes the arguments of some stubs, and pops them right after the call. */
static int32_t bytes_to_pop(struct op_cursor code)
{
	enum { POP = 0x58, POP_RBP = 0x5d };
	int32_t bytes = 0;

	if (OP_SKIP_LITERAL(&code, "\xe8"))
		op_cursor_u32(&code);
	for (;; bytes += 8) {
		const bool is_extended = OP_SKIP_LITERAL(&code, "\x41");
		const uint8_t opcode = op_cursor_u8(&code);

		if ((opcode & 0xf8) != POP || (opcode == POP_RBP && !is_extended))
			return bytes;
	}
}

/* ---- Judging a caller ---- */

static bool is_deopt_handler(const struct op_jvm_blob *blob, uint64_t pc)
{
	return blob->kind == OP_JVM_COMPILED &&
	       (pc == blob->header.deopt_handler || pc == blob->header.deopt_mh_handler);
}

uint64_t op_jvm_original_pc(const struct op_jvm_blob *blob, struct op_native_frame *frame)
{
	uint64_t pc = frame->registers.pc;

	if (is_deopt_handler(blob, pc))
		op_frame_read(frame, *op_frame_sp(frame) + blob->header.original_pc_offset, &pc);
	return pc;
}

/* Every call of a Java method has a PcDesc. The call of a stub that cannot block has none. */
static bool may_be_caller(struct search *search)
{
	struct op_jvm *jvm = search->jvm;
	const uint64_t pc = search->next.registers.pc;
	const bool is_stub =
		search->blob->kind == OP_JVM_STUB || search->blob->kind == OP_JVM_SAFEPOINT_HANDLER;

	if (pc == jvm->call_stub_return)
		return true;
	/* The JVM's own code calls stubs too. */
	if (!op_jvm_heap_at(jvm, pc))
		return is_stub && follows_call(jvm, pc);
	struct op_jvm_blob *caller = op_jvm_find_blob(jvm, pc, search->time);

	if (!caller)
		return false;
	if (caller->kind == OP_JVM_INTERPRETER)
		return true;
	if (caller->kind != OP_JVM_COMPILED)
		return follows_call(jvm, pc);
	if (is_deopt_handler(caller, pc) ||
	    op_jvm_scope_at(jvm, caller, pc, false, search->time)->is_described)
		return true;
	/* A method polls for a safepoint after it has taken its frame down, too. */
	search->next.pc_is_exact = search->blob->kind == OP_JVM_SAFEPOINT_HANDLER;
	return search->next.pc_is_exact || (is_stub && follows_call(jvm, pc));
}

/* ---- Attempts ---- */

static void begin_attempt(struct search *search)
{
	search->next = *search->frame;
}

static bool end_attempt(struct search *search, bool has_stepped)
{
	search->frame->needed_up_to = search->next.needed_up_to;
	search->next.pc_is_exact = false;
	if (!has_stepped)
		return false;
	if (may_be_caller(search))
		return true;
	/* A virtual thread's frames return to a stub, where the rest of them are on the heap. */
	const struct op_jvm_blob *blob =
		op_jvm_find_blob(search->jvm, search->next.registers.pc, search->time);

	search->met_no_caller = !blob || blob->kind != OP_JVM_STUB;
	return false;
}

static bool try_layout(struct search *search, struct op_layout layout)
{
	begin_attempt(search);
	return end_attempt(search, op_step_by_layout(&search->next, &layout) == OP_STEP_CALLER);
}

static bool try_frame_pointer(struct search *search)
{
	begin_attempt(search);
	return end_attempt(search, op_step_by_frame_pointer(&search->next) == OP_STEP_CALLER);
}

/* The frame takes @size bytes, which end with the caller's frame pointer and the return address. */
static struct op_layout layout_of_size(int32_t size)
{
	return (struct op_layout){ .kind = OP_LAYOUT_CERTAIN,
				   .stack_pointer = op_value_of(OP_SP, size),
				   .frame_pointer = size < 16 ? op_value_of(OP_FP, 0) :
								op_value_at(OP_SP, size - 16),
				   .return_address = op_value_at(OP_SP, size - 8) };
}

static bool try_without_frame(struct search *search)
{
	return try_layout(search, layout_of_size(8));
}

/*
 * The code is followed from the pc on, because the JVM overwrites the first instruction of a method
 * that it has discarded.
 */
static bool try_prologue(struct search *search)
{
	const struct op_jvm_blob_header *header = &search->blob->header;
	struct op_native_frame *frame = search->frame;
	struct code code;

	open_code(&code, search->jvm, frame->registers.pc,
		  header->frame_complete + OP_MAX_INSTRUCTION_BYTES);
	const struct op_layout rest =
		op_walk_from_entry(&code.reader, frame->registers.pc, header->frame_complete);

	if (rest.kind != OP_LAYOUT_CERTAIN)
		return false;
	/* The frame pointer is still to be pushed and set. */
	if (rest.stack_pointer.base == OP_FP)
		return try_without_frame(search);
	const int32_t size = (int32_t)header->frame_size - (rest.stack_pointer.offset - 8);
	struct op_layout layout = layout_of_size(size);

	/* The slot may not have been written yet, unless the register points at it. */
	if (*op_frame_fp(frame) != *op_frame_sp(frame) + (uint64_t)size - 16)
		layout.frame_pointer = op_value_of(OP_FP, 0);
	return size >= 8 && try_layout(search, layout);
}

/* The frame is complete, or is being taken down. */
static bool try_body(struct search *search)
{
	const struct op_jvm_blob_header *header = &search->blob->header;
	struct op_native_frame *frame = search->frame;
	const uint64_t pc = frame->registers.pc;
	struct code code;

	open_code(&code, search->jvm, pc, OP_MIN(pc + MAX_EPILOGUE_BYTES, header->end));
	int32_t pushed = bytes_to_pop(op_code_at(&code.reader, pc));

	if (frame->pc_is_exact) {
		const struct op_layout epilogue = op_walk_to_return(&code.reader, pc, false);

		if (epilogue.kind == OP_LAYOUT_CERTAIN)
			return try_layout(search, epilogue);
	}
	/* Some intrinsics push a word for a moment. */
	if (!pushed)
		pushed = (int32_t)(*op_frame_sp(frame) % STACK_ALIGNMENT);
	return try_layout(search, layout_of_size((int32_t)header->frame_size + pushed));
}

static bool try_nmethod(struct search *search)
{
	struct op_jvm_blob *blob = search->blob;
	const struct op_jvm_blob_header *header = &blob->header;
	const uint64_t pc = search->frame->registers.pc;
	const bool is_exact = search->frame->pc_is_exact;

	if (!header->frame_size)
		return is_exact && try_without_frame(search);
	if (is_deopt_handler(blob, pc) ||
	    (!is_exact &&
	     op_jvm_scope_at(search->jvm, blob, pc, false, search->time)->is_described))
		return try_layout(search, layout_of_size((int32_t)header->frame_size));
	if (!is_exact)
		return try_body(search);
	/* The stubs at the end pass the method's own calls on to the interpreter. */
	if (pc <= header->verified_entry || (blob->kind == OP_JVM_COMPILED && pc >= header->stubs))
		return try_without_frame(search);
	return pc < header->frame_complete ? try_prologue(search) : try_body(search);
}

static bool try_return_address(struct search *search, uint64_t pc, uint64_t sp)
{
	begin_attempt(search);
	search->next.registers.pc = pc;
	*op_frame_sp(&search->next) = sp;
	return end_attempt(search, true);
}

/** What r13 holds in an adapter, which shows in the next use of it. */
enum r13_role { R13_IS_STALE, R13_IS_ENTRY_SP, R13_IS_CALLERS_SP };

static enum r13_role find_r13_role(const struct search *search)
{
	uint64_t pc = search->frame->registers.pc;
	struct op_decoded instruction = { .flow = OP_FLOW_NEXT };
	struct code code;

	open_code(&code, search->jvm, pc, search->blob->header.end);
	for (size_t i = 0; i < MAX_ADAPTER_INSTRUCTIONS && instruction.flow != OP_FLOW_STOP &&
			   instruction.flow != OP_FLOW_INDIRECT_JUMP;
	     i++, pc += instruction.length) {
		struct op_cursor bytes = op_code_at(&code.reader, pc);

		/* These are mov %rsp, %r13, then lea N(%rsp), %r13, and then mov %r13, %rsp. */
		if (OP_SKIP_LITERAL(&bytes, "\x4c\x8b\xec") ||
		    OP_SKIP_LITERAL(&bytes, "\x4c\x8d\x6c\x24"))
			return R13_IS_STALE;
		if (OP_SKIP_LITERAL(&bytes, "\x49\x8b\xe5"))
			return R13_IS_ENTRY_SP;
		op_decode_x86_64(bytes, &instruction);
	}
	return R13_IS_CALLERS_SP;
}

/* While an adapter moves the stack, the return address is in rax or on top of the stack. */
static bool try_adapter(struct search *search)
{
	struct op_native_frame *frame = search->frame;
	const enum r13_role role = find_r13_role(search);
	const uint64_t r13 = frame->registers.values[OP_JVM_R13];
	uint64_t pc;

	if (r13 < *op_frame_sp(frame) || role == R13_IS_STALE)
		return frame->pc_is_exact && try_without_frame(search);
	if (role == R13_IS_ENTRY_SP)
		return op_frame_read(frame, r13, &pc) && try_return_address(search, pc, r13 + 8);
	if (!frame->pc_is_exact || r13 - *op_frame_sp(frame) > MAX_ARGUMENT_BYTES)
		return false;
	return try_return_address(search, frame->registers.values[OP_JVM_RAX], r13) ||
	       (op_frame_read(frame, *op_frame_sp(frame), &pc) &&
		try_return_address(search, pc, r13));
}

/* The stub that a method calls on entry, after a collection, pushes -1 before it makes a frame. */
static bool try_entry_barrier(struct search *search)
{
	const struct op_layout layout = { .kind = OP_LAYOUT_CERTAIN,
					  .stack_pointer = op_value_of(OP_FP, 24),
					  .frame_pointer = op_value_at(OP_FP, 0),
					  .return_address = op_value_at(OP_FP, 16) };
	struct op_frame_record record;

	return op_read_frame_record(search->frame, &record) &&
	       record.return_address == UINT64_MAX && try_layout(search, layout);
}

static bool try_stub(struct search *search)
{
	const struct op_jvm_blob_header *header = &search->blob->header;
	const struct op_native_frame *frame = search->frame;
	const struct op_layout whole = layout_of_size((int32_t)header->frame_size);

	if (!frame->pc_is_exact && header->frame_size && try_layout(search, whole))
		return true;
	const struct op_layout layout = layout_in_stub(search);

	switch (layout.kind) {
	case OP_LAYOUT_CERTAIN:
	case OP_LAYOUT_PAST_CALL:
	case OP_LAYOUT_DOUBTFUL: /* generated code does not always align the stack for a call */
	case OP_LAYOUT_DISPATCH:
		return try_layout(search, layout);
	case OP_LAYOUT_RECORD:
		return try_frame_pointer(search) || try_entry_barrier(search);
	default:
		return try_entry_barrier(search);
	}
}

/* The call stub is where the JVM's own code calls Java. */
static bool try_call_stub(struct search *search)
{
	begin_attempt(search);
	return op_step_by_frame_pointer(&search->next) == OP_STEP_CALLER;
}

static bool find_caller(struct search *search)
{
	if (search->frame->registers.pc == search->jvm->call_stub_return &&
	    !search->frame->pc_is_exact)
		return try_call_stub(search);
	switch (search->blob->kind) {
	case OP_JVM_COMPILED:
	case OP_JVM_NATIVE_WRAPPER:
		return try_nmethod(search);
	case OP_JVM_INTERPRETER:
		begin_attempt(search);
		return end_attempt(search,
				   op_jvm_step_out_of_interpreter(search->jvm, &search->next));
	case OP_JVM_ADAPTER:
		return try_adapter(search);
	default:
		return try_stub(search);
	}
}

enum op_step op_jvm_step(struct op_jvm *jvm, struct op_jvm_blob *blob,
			 struct op_native_frame *frame, uint64_t time, bool *is_astray)
{
	struct search search = { .jvm = jvm, .blob = blob, .frame = frame, .time = time };

	/* With frame pointers, the kernel's own walk goes on where the copy of the stack ends. */
	if (!find_caller(&search) &&
	    (!jvm->keeps_frame_pointers || frame->pc_is_exact || !try_frame_pointer(&search))) {
		*is_astray = search.met_no_caller && op_jvm_is_nmethod(blob);
		return OP_STEP_FAILED;
	}
	*frame = search.next;
	return frame->pc_is_exact ? OP_STEP_INTERRUPTED : OP_STEP_CALLER;
}
