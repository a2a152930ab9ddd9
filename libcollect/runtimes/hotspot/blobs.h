// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what lies at an address in a JVM's code cache. HotSpot calls each piece there a blob. */
#pragma once

#include "libcollect/runtimes/hotspot/jvm.h"

enum op_jvm_blob_kind {
	OP_JVM_COMPILED, /* an nmethod: a compiled Java method */
	OP_JVM_NATIVE_WRAPPER, /* an nmethod that calls a native method; it has no scopes */
	OP_JVM_INTERPRETER,
	OP_JVM_ADAPTER, /* rearranges arguments between a caller and a method, and jumps on */
	OP_JVM_SAFEPOINT_HANDLER, /* is entered from the instruction that polls, without a call */
	OP_JVM_STUB,
};

/** The fields of a blob, with offsets made addresses. The struct has no padding. */
struct op_jvm_blob_header {
	uint64_t name, end, code, frame_complete;
	uint32_t frame_size; /* in bytes, with the return address; 0 if it has none or it varies */
	/* The rest are set only in an nmethod. */
	uint32_t compile_id;
	uint64_t method, verified_entry, stubs, deopt_handler, deopt_mh_handler;
	uint64_t original_pc_offset; /* from the stack pointer of a deoptimized frame */
	uint64_t pcs, pcs_end, scopes, metadata;
};

/** A blob that takes the place of another gets another struct, so the pointer identifies it. */
struct op_jvm_blob {
	uint64_t start;
	enum op_jvm_blob_kind kind;
	const char
		*label; /* the name for a frame, unless it is an nmethod's or the interpreter's */
	uint64_t first_seen, last_seen; /* it was there from the one time to the other */
	struct op_jvm_blob_header header;
};

static inline bool op_jvm_is_nmethod(const struct op_jvm_blob *blob)
{
	return blob->kind == OP_JVM_COMPILED || blob->kind == OP_JVM_NATIVE_WRAPPER;
}

/** The part of the code cache that holds @address, or NULL. */
const struct op_jvm_heap *op_jvm_heap_at(const struct op_jvm *jvm, uint64_t address);

/** The blob that was at @address at some time after @time, or NULL. */
struct op_jvm_blob *op_jvm_find_blob(struct op_jvm *jvm, uint64_t address, uint64_t time);

/** Read @blob's header again. False if it has been freed or unloaded. */
bool op_jvm_blob_is_still_there(struct op_jvm *jvm, struct op_jvm_blob *blob);

/** Was @blob, as found for @time, there at @time already, as far as the counters were read? */
bool op_jvm_blob_was_there(const struct op_jvm *jvm, const struct op_jvm_blob *blob, uint64_t time);
