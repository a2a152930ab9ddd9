// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The memory of a small JVM, with a clock, and a sample of it. In the sample, the compiled method
 * Cart.total has Item.price inlined, and has called a stub. The interpreter's Shop.main called it.
 */
#pragma once

#include "libcollect/runtimes/hotspot/trace.h"

/* Addresses. The null page and what follows JVM_END cannot be read. */
enum {
	JVM_START = 0x1000,
	CODE_COUNTER = 0x1000,
	CLASS_COUNTER = 0x1008,
	FIELD_TABLE_POINTER = 0x1010,
	TYPE_TABLE_POINTER = 0x1018,
	MAJOR_VERSION = 0x1020,
	REDEFINITION_COUNTER = 0x1028,
	QUEUE = 0x1030,
	SEGMENT_MAP = 0x1080,
	FIELD_TABLE = 0x1100,
	TYPE_TABLE = 0x11c0,
	MAIN = 0x1200,
	TOTAL = 0x1300,
	PRICE = 0x1400,
	TEXT = 0x1500,
	HEAP = 0x1800,
	INTERPRETER = HEAP + 16,
	NMETHOD = HEAP + 0x200 + 16,
	STUB = HEAP + 0x400 + 16,
	JVM_END = 0x2000,
	STACK = 0x10008, /* a call has just pushed its return address */
};

/* Offsets from a Method, and from a blob. */
enum { CONST_METHOD = 0x10, BYTECODES = 0x20, POOL = 0x40, CLASS = 0x80, POOL_CACHE = 0x90 };
enum { COMPILE_ID = 40, CODE = 0x80, PCS = 0x100, SCOPES = 0x130, METADATA = 0x150 };
enum { CALL_RETURNS = CODE + 0x20, BLOB_SIZE = 0x200 - 16 };

struct made_up_sample {
	struct op_registers registers;
	uint8_t stack[256];
};

struct made_up_jvm {
	struct op_jvm jvm;
	uint8_t memory[JVM_END];
	struct made_up_sample sample;
	uint64_t clock, free_text;
	size_t read_count;
	/* If it is set, this is called before each read. */
	void (*meddle)(struct made_up_jvm *made_up, uint64_t address);
	struct op_jvm_trace trace;
};

static const struct op_jvm_structs made_up_structs = {
	.heap = { .block_size = 16, .block_is_used = 8 },
	.blob = { .name = 0, .size = 8, .frame_size = 12, .frame_complete = 16, .code_begin = 24 },
	.nmethod = { .method = 32,
		     .compile_id = COMPILE_ID,
		     .stubs = 44,
		     .verified_entry = 48,
		     .deopt_handler = 56,
		     .deopt_mh_handler = 64,
		     .scopes = 72,
		     .original_pc = 80,
		     .metadata = 84,
		     .pcs = 88,
		     .dependencies = 92 },
	.pc_desc = { .size = 16, .pc = 0, .scope = 4 },
	.method = { .header_size = BYTECODES - CONST_METHOD,
		    .flags = 8,
		    .code_size = 10,
		    .name_index = 12 },
	.pool = { .holder = 0, .cache = 8, .source_file_index = 16, .header_size = 24 },
	.symbol = { .length = 0, .body = 2 },
	.interpreter = { .queue = QUEUE, .buffer = 8, .end = 16, .codelet_size = 8 },
};

static inline bool read_made_up(struct op_jvm_reader *reader, uint64_t address, size_t len,
				void *ret)
{
	struct made_up_jvm *made_up = OP_CONTAINER_OF(reader, struct made_up_jvm, jvm.reader);

	made_up->read_count++;
	if (made_up->meddle)
		made_up->meddle(made_up, address);
	if (address < JVM_START || address > JVM_END || len > JVM_END - address)
		return false;
	memcpy(ret, made_up->memory + address, len);
	return true;
}

static inline uint64_t tick(struct op_jvm_reader *reader)
{
	return ++OP_CONTAINER_OF(reader, struct made_up_jvm, jvm.reader)->clock;
}

static inline void put(struct made_up_jvm *made_up, uint64_t address, uint64_t value, size_t width)
{
	op_store_le(made_up->memory + address, value, width);
}

#define PUT_BYTES(made_up, address, text) \
	memcpy((made_up)->memory + (address), text, sizeof(text) - 1)

/** Returns the address of a Symbol. Its text, which starts 2 bytes on, is also a C string. */
static inline uint64_t put_symbol(struct made_up_jvm *made_up, const char *text)
{
	const uint64_t address = made_up->free_text;

	put(made_up, address, strlen(text), 2);
	memcpy(made_up->memory + address + 2, text, strlen(text) + 1);
	made_up->free_text += strlen(text) + 3;
	return address;
}

/** The method has 8 bytecodes. The first 4 are on line 5, and the others on line 105. */
static inline void put_method(struct made_up_jvm *made_up, uint64_t method, const char *holder,
			      const char *name)
{
	put(made_up, method, method + CONST_METHOD, 8);
	put(made_up, method + CONST_METHOD, method + POOL, 8);
	PUT_BYTES(made_up, method + CONST_METHOD + 8, "\1\0\x08\0\1\0");
	PUT_BYTES(made_up, method + BYTECODES + 8, "\x05\xff\x08\xc8\0\0");
	put(made_up, method + POOL, method + CLASS, 8);
	put(made_up, method + POOL + 8, method + POOL_CACHE, 8);
	put(made_up, method + POOL + 16, 2, 2);
	put(made_up, method + POOL + 32, put_symbol(made_up, name), 8);
	put(made_up, method + POOL + 40, put_symbol(made_up, "All.java"), 8);
	put(made_up, method + CLASS, put_symbol(made_up, holder), 8);
}

static inline void put_blob(struct made_up_jvm *made_up, uint64_t blob, const char *name)
{
	PUT_BYTES(made_up, SEGMENT_MAP + (blob - HEAP) / 128, "\0\1\2\3");
	put(made_up, blob - 8, true, 1);
	put(made_up, blob, put_symbol(made_up, name) + 2, 8);
	put(made_up, blob + 8, BLOB_SIZE, 4);
	put(made_up, blob + 24, blob + CODE, 8);
}

static inline void put_nmethod(struct made_up_jvm *made_up)
{
	put_blob(made_up, NMETHOD, "nmethod");
	put(made_up, NMETHOD + 12, 4, 4);
	put(made_up, NMETHOD + 16, 12, 4);
	put(made_up, NMETHOD + 32, TOTAL, 8);
	put(made_up, NMETHOD + COMPILE_ID, 1, 4);
	put(made_up, NMETHOD + 44, CODE + 0x70, 4);
	put(made_up, NMETHOD + 48, NMETHOD + CODE, 8);
	put(made_up, NMETHOD + 56, NMETHOD + CODE + 0x78, 8);
	put(made_up, NMETHOD + 72, NMETHOD + SCOPES, 8);
	put(made_up, NMETHOD + 84, METADATA, 4);
	put(made_up, NMETHOD + 88, PCS, 4);
	put(made_up, NMETHOD + 92, PCS + 32, 4);
	/* These are mov %eax, -0x14000(%rsp); push %rbp; sub $16, %rsp, and their reverse. */
	PUT_BYTES(made_up, NMETHOD + CODE, "\x89\x84\x24\0\xc0\xfe\xff\x55\x48\x83\xec\x10\xcc");
	PUT_BYTES(made_up, NMETHOD + CALL_RETURNS - 5, "\xe8\0\0\0\0\x48\x83\xc4\x10\x5d\xc3");
	put(made_up, NMETHOD + PCS, UINT32_MAX, 4);
	put(made_up, NMETHOD + PCS + 16, CALL_RETURNS - CODE, 4);
	put(made_up, NMETHOD + PCS + 20, 4, 4);
	PUT_BYTES(made_up, NMETHOD + SCOPES + 1, "\0\1\2\1\2\6");
	put(made_up, NMETHOD + METADATA, TOTAL, 8);
	put(made_up, NMETHOD + METADATA + 8, PRICE, 8);
}

static inline void put_interpreter(struct made_up_jvm *made_up)
{
	const uint64_t codelet = INTERPRETER + CODE;

	put_blob(made_up, INTERPRETER, "Interpreter");
	put(made_up, QUEUE, QUEUE, 8);
	put(made_up, QUEUE + 8, codelet, 8);
	put(made_up, QUEUE + 16, 0x80, 4);
	put(made_up, codelet, put_symbol(made_up, "method entry point") + 2, 8);
	put(made_up, codelet + 8, 0x80, 4);
	PUT_BYTES(made_up, codelet + 0x10, "\x58\x4c\x8d\x74\xcc\xf8\x50\x55\x48\x8b\xec");
	PUT_BYTES(made_up, codelet + 0x60, "\xc9\x41\x5d\x48\x8b\xe3\x41\xff\xe5");
}

/** The tables describe nothing but the version. */
static inline void put_tables(struct made_up_jvm *made_up)
{
	static const char *const fields[] = { "_vm_major_version", "_vm_security_version" };

	put(made_up, FIELD_TABLE_POINTER, FIELD_TABLE, 8);
	put(made_up, TYPE_TABLE_POINTER, TYPE_TABLE, 8);
	put(made_up, MAJOR_VERSION, 17, 4);
	for (size_t i = 0; i < OP_COUNT_OF(fields); i++) {
		const uint64_t entry = FIELD_TABLE + 48 * i;

		put(made_up, entry, put_symbol(made_up, "Abstract_VM_Version") + 2, 8);
		put(made_up, entry + 8, put_symbol(made_up, fields[i]) + 2, 8);
		put(made_up, entry + 24, true, 4);
		put(made_up, entry + 40, MAJOR_VERSION, 8);
	}
}

static inline void put_sample(struct made_up_sample *sample)
{
	enum { MAIN_FP = 112, STUB_FP = 144 };
	static const uint32_t words[][2] = {
		{ 0, NMETHOD + CALL_RETURNS },	       { 24, STACK + MAIN_FP },
		{ 32, INTERPRETER + CODE + 0x40 },     { MAIN_FP - 64, MAIN + BYTECODES + 4 },
		{ MAIN_FP - 48, MAIN + POOL_CACHE },   { MAIN_FP - 24, MAIN },
		{ MAIN_FP - 8, STACK + MAIN_FP + 16 }, { MAIN_FP, STACK + STUB_FP },
		{ MAIN_FP + 8, STUB + CODE + 0x40 },   { STUB_FP + 8, JVM_END + 1 },
	};

	sample->registers.pc = STUB + CODE;
	sample->registers.values[op_arch_x86_64.stack_pointer] = STACK;
	for (size_t i = 0; i < OP_COUNT_OF(words); i++)
		op_store_le(sample->stack + words[i][0], words[i][1], 8);
}

static inline struct made_up_jvm *make_up_jvm(void)
{
	static const struct op_jvm_version version = { .major = 17 };
	struct made_up_jvm *made_up = calloc(1, sizeof(*made_up));

	if (!made_up)
		abort();
	made_up->jvm = (struct op_jvm){
		.reader = { .read = read_made_up, .now = tick },
		.symbols = { FIELD_TABLE_POINTER, TYPE_TABLE_POINTER },
		.version = &version,
		.structs = made_up_structs,
		.reuse = { .code.address = CODE_COUNTER, .classes.address = CLASS_COUNTER },
		.heaps = { { HEAP, JVM_END, SEGMENT_MAP, 7 } },
		.heap_count = 1,
		.call_stub_return = STUB + CODE + 0x40,
		.cache.value_size = sizeof(void *),
	};
	op_jvm_allow_first_reads(&made_up->jvm);
	made_up->free_text = TEXT;
	put_method(made_up, MAIN, "com/shop/Shop", "main");
	put_method(made_up, TOTAL, "com/shop/Cart", "total");
	put_method(made_up, PRICE, "com/shop/Item", "price");
	put_nmethod(made_up);
	put_interpreter(made_up);
	put_blob(made_up, STUB, "copy");
	PUT_BYTES(made_up, STUB + CODE, "\xc3");
	put_tables(made_up);
	put_sample(&made_up->sample);
	return made_up;
}

static inline void free_made_up_jvm(struct made_up_jvm *made_up)
{
	op_jvm_deinit(&made_up->jvm);
	free(made_up);
}

/** Fill in `trace` for the sample, as if it was taken at @time. True if the walk left Java. */
static inline bool walk_made_up_sample(struct made_up_jvm *made_up, uint64_t time)
{
	enum { MAX_DEPTH = 64 };
	struct op_jvm *jvm = &made_up->jvm;
	const struct op_user_state state = { .arch = &op_arch_x86_64,
					     .stack = made_up->sample.stack,
					     .stack_address = STACK,
					     .stack_len = sizeof(made_up->sample.stack) };
	struct op_native_frame frame = { .state = &state,
					 .registers = made_up->sample.registers,
					 .pc_is_exact = true };

	if (!op_jvm_trace_begin(&made_up->trace, jvm, time))
		return false;
	for (size_t i = 0; i < MAX_DEPTH && op_jvm_heap_at(jvm, frame.registers.pc); i++) {
		struct op_jvm_blob *blob = op_jvm_trace_add(&made_up->trace, &frame, i);

		if (!blob || op_jvm_trace_step(&made_up->trace, blob, &frame) == OP_STEP_FAILED)
			break;
	}
	const bool is_whole = !op_jvm_heap_at(jvm, frame.registers.pc);

	op_jvm_trace_end(&made_up->trace, is_whole);
	return is_whole;
}
