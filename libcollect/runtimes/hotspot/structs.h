// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where a JVM keeps things. HotSpot describes its own structures for debuggers, in the tables
 * gHotSpotVMStructs and gHotSpotVMTypes. What those leave out follows from its version.
 */
#pragma once

#include "libcollect/runtimes/hotspot/reader.h"
#include "libutil/error.h"

/** The variables of libjvm.so that are found by their symbols. */
enum op_jvm_symbol {
	OP_JVM_FIELD_TABLE,
	OP_JVM_TYPE_TABLE,
	/* These are not exported, so a library without a .symtab has none of them. */
	OP_JVM_SWEEP_COUNT,
	OP_JVM_MARKING_COUNT,
	OP_JVM_REDEFINITION_COUNT,
	OP_JVM_SYMBOL_COUNT,
};

extern const char *const op_jvm_symbol_names[OP_JVM_SYMBOL_COUNT];

struct op_jvm_version {
	uint32_t major;
	uint8_t lowest_unsigned5_byte;
	/* Scopes and metadata lie outside the code cache, and an nmethod has narrower fields. */
	bool has_compact_nmethods;
	/* This counter moves between an nmethod's last use and the freeing of its memory. */
	enum op_jvm_symbol code_counter;
	uint64_t first_code_count;
};

/** Each member is a field's offset, a static field's address, or a type's size. */
struct op_jvm_structs {
	struct {
		uint64_t major, security;
	} release;
	struct {
		uint64_t table, count, size, name, address;
	} flag;
	struct {
		uint64_t prologue, first_entry, entry_count;
		uint64_t entry_length, entry_name, entry_data;
	} perf;
	struct {
		uint64_t heaps, array_len, array_data;
		uint64_t memory, segment_map, log2_segment_size, space_start, space_end;
		uint64_t block_size, block_is_used;
	} heap;
	struct {
		uint64_t name, size, frame_size, frame_complete, code_begin, code_offset;
		uint64_t mutable_data, relocation_size;
	} blob;
	struct {
		uint64_t method, compile_id, verified_entry, stubs, original_pc;
		uint64_t deopt_handler, deopt_mh_handler;
		uint64_t immutable_data, metadata, scopes, pcs, dependencies;
	} nmethod;
	struct {
		uint64_t size, pc, scope;
	} pc_desc;
	struct {
		uint64_t const_method, header_size, constants, flags, code_size, name_index;
		uint64_t shared_start, shared_end;
	} method;
	struct {
		uint64_t header_size, holder, cache, source_file_index, class_name;
	} pool;
	struct {
		uint64_t length, body;
	} symbol;
	struct {
		uint64_t queue, buffer, end, codelet_size, codelet_description, call_stub_return;
	} interpreter;
};

/**
 * Read the tables at @symbols. Fails with ENOTSUP for a JVM of another version or make, and with
 * EAGAIN if the memory cannot be read.
 */
int op_jvm_read_structs(struct op_jvm_reader *reader, const uint64_t *symbols, struct op_error *err,
			struct op_jvm_structs *ret, const struct op_jvm_version **version);

/** Is the boolean option -XX:+@name on? */
bool op_jvm_flag_is_set(struct op_jvm_reader *reader, const struct op_jvm_structs *structs,
			const char *name);
