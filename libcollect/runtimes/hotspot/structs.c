// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/structs.h"

#include <inttypes.h>
#include <string.h>

const char *const op_jvm_symbol_names[OP_JVM_SYMBOL_COUNT] = {
	[OP_JVM_FIELD_TABLE] = "gHotSpotVMStructs",
	[OP_JVM_TYPE_TABLE] = "gHotSpotVMTypes",
	[OP_JVM_SWEEP_COUNT] = "_ZN14NMethodSweeper11_traversalsE",
	[OP_JVM_MARKING_COUNT] = "_ZN9CodeCache9_gc_epochE",
	[OP_JVM_REDEFINITION_COUNT] = "_ZN11JvmtiExport19_redefinition_countE",
};

static const struct op_jvm_version versions[] = {
	{ .major = 17, .code_counter = OP_JVM_SWEEP_COUNT },
	{ .major = 21,
	  .lowest_unsigned5_byte = 1,
	  .code_counter = OP_JVM_MARKING_COUNT,
	  .first_code_count = 2 },
	{ .major = 25,
	  .lowest_unsigned5_byte = 1,
	  .has_compact_nmethods = true,
	  .code_counter = OP_JVM_MARKING_COUNT,
	  .first_code_count = 2 },
};

enum { MAX_ENTRIES = 4096, MAX_NAME = 48 };

/* The layout of the tables' own entries is the same in every 64-bit HotSpot. */
enum { FIELD_NAME = 8, FIELD_IS_STATIC = 24, FIELD_OFFSET = 32, FIELD_ADDRESS = 40 };
enum { FIELD_ENTRY_SIZE = 48, TYPE_SIZE = 32, TYPE_ENTRY_SIZE = 40 };

struct row {
	const char *type, *field; /* the field is "" for the size of the type */
	uint16_t member;
	uint8_t since, until; /* the versions that have it; an `until` of 0 is no limit */
};

#define ROW_IN(since, until, member, type, field) \
	{ \
		type, field, offsetof(struct op_jvm_structs, member), since, until \
	}
#define ROW(member, type, field) ROW_IN(0, 0, member, type, field)

static const struct row rows[] = {
	ROW(release.major, "Abstract_VM_Version", "_vm_major_version"),
	ROW(release.security, "Abstract_VM_Version", "_vm_security_version"),
	ROW(flag.table, "JVMFlag", "flags"),
	ROW(flag.count, "JVMFlag", "numFlags"),
	ROW(flag.size, "JVMFlag", ""),
	ROW(flag.name, "JVMFlag", "_name"),
	ROW(flag.address, "JVMFlag", "_addr"),
	ROW(perf.prologue, "PerfMemory", "_prologue"),
	ROW(perf.first_entry, "PerfDataPrologue", "entry_offset"),
	ROW(perf.entry_count, "PerfDataPrologue", "num_entries"),
	ROW(perf.entry_length, "PerfDataEntry", "entry_length"),
	ROW(perf.entry_name, "PerfDataEntry", "name_offset"),
	ROW(perf.entry_data, "PerfDataEntry", "data_offset"),
	ROW(heap.heaps, "CodeCache", "_heaps"),
	ROW(heap.array_len, "GrowableArrayBase", "_len"),
	ROW(heap.array_data, "GrowableArray<int>", "_data"),
	ROW(heap.memory, "CodeHeap", "_memory"),
	ROW(heap.segment_map, "CodeHeap", "_segmap"),
	ROW(heap.log2_segment_size, "CodeHeap", "_log2_segment_size"),
	ROW(heap.space_start, "VirtualSpace", "_low"),
	ROW(heap.space_end, "VirtualSpace", "_high_boundary"),
	ROW(heap.block_size, "HeapBlock", ""),
	ROW(heap.block_is_used, "HeapBlock::Header", "_used"),
	ROW(blob.name, "CodeBlob", "_name"),
	ROW(blob.size, "CodeBlob", "_size"),
	ROW(blob.frame_size, "CodeBlob", "_frame_size"),
	ROW(blob.frame_complete, "CodeBlob", "_frame_complete_offset"),
	ROW_IN(0, 21, blob.code_begin, "CodeBlob", "_code_begin"),
	ROW_IN(25, 0, blob.code_offset, "CodeBlob", "_code_offset"),
	ROW_IN(25, 0, blob.mutable_data, "CodeBlob", "_mutable_data"),
	ROW_IN(25, 0, blob.relocation_size, "CodeBlob", "_relocation_size"),
	ROW_IN(0, 21, nmethod.method, "CompiledMethod", "_method"),
	ROW_IN(25, 0, nmethod.method, "nmethod", "_method"),
	ROW(nmethod.compile_id, "nmethod", "_compile_id"),
	ROW_IN(0, 21, nmethod.verified_entry, "nmethod", "_verified_entry_point"),
	ROW_IN(25, 0, nmethod.verified_entry, "nmethod", "_verified_entry_offset"),
	ROW(nmethod.stubs, "nmethod", "_stub_offset"),
	ROW(nmethod.original_pc, "nmethod", "_orig_pc_offset"),
	ROW_IN(0, 21, nmethod.deopt_handler, "CompiledMethod", "_deopt_handler_begin"),
	ROW_IN(25, 0, nmethod.deopt_handler, "nmethod", "_deopt_handler_offset"),
	ROW_IN(0, 21, nmethod.deopt_mh_handler, "CompiledMethod", "_deopt_mh_handler_begin"),
	ROW_IN(25, 0, nmethod.deopt_mh_handler, "nmethod", "_deopt_mh_handler_offset"),
	ROW_IN(25, 0, nmethod.immutable_data, "nmethod", "_immutable_data"),
	ROW_IN(0, 21, nmethod.metadata, "nmethod", "_metadata_offset"),
	ROW_IN(0, 21, nmethod.scopes, "CompiledMethod", "_scopes_data_begin"),
	ROW_IN(25, 0, nmethod.scopes, "nmethod", "_scopes_data_offset"),
	ROW(nmethod.pcs, "nmethod", "_scopes_pcs_offset"),
	ROW_IN(0, 21, nmethod.dependencies, "nmethod", "_dependencies_offset"),
	ROW(pc_desc.size, "PcDesc", ""),
	ROW(pc_desc.pc, "PcDesc", "_pc_offset"),
	ROW(pc_desc.scope, "PcDesc", "_scope_decode_offset"),
	ROW(method.const_method, "Method", "_constMethod"),
	ROW(method.header_size, "ConstMethod", ""),
	ROW(method.constants, "ConstMethod", "_constants"),
	ROW_IN(0, 17, method.flags, "ConstMethod", "_flags"),
	ROW_IN(21, 0, method.flags, "ConstMethod", "_flags._flags"),
	ROW(method.code_size, "ConstMethod", "_code_size"),
	ROW(method.name_index, "ConstMethod", "_name_index"),
	ROW(method.shared_start, "MetaspaceObj", "_shared_metaspace_base"),
	ROW(method.shared_end, "MetaspaceObj", "_shared_metaspace_top"),
	ROW(pool.header_size, "ConstantPool", ""),
	ROW(pool.holder, "ConstantPool", "_pool_holder"),
	ROW(pool.cache, "ConstantPool", "_cache"),
	ROW(pool.source_file_index, "ConstantPool", "_source_file_name_index"),
	ROW(pool.class_name, "Klass", "_name"),
	ROW(symbol.length, "Symbol", "_length"),
	ROW(symbol.body, "Symbol", "_body"),
	ROW(interpreter.queue, "AbstractInterpreter", "_code"),
	ROW(interpreter.buffer, "StubQueue", "_stub_buffer"),
	ROW(interpreter.end, "StubQueue", "_queue_end"),
	ROW(interpreter.codelet_size, "InterpreterCodelet", "_size"),
	ROW(interpreter.codelet_description, "InterpreterCodelet", "_description"),
	ROW(interpreter.call_stub_return, "StubRoutines", "_call_stub_return_address"),
};

struct search {
	struct op_jvm_window entries, names;
	struct op_jvm_structs structs;
	bool found[OP_COUNT_OF(rows)];
};

static bool is_wanted_type(const char *type)
{
	for (size_t i = 0; i < OP_COUNT_OF(rows); i++) {
		if (!strcmp(rows[i].type, type))
			return true;
	}
	return false;
}

static void note(struct search *search, const char *type, const char *field, uint64_t value)
{
	for (size_t i = 0; i < OP_COUNT_OF(rows); i++) {
		if (strcmp(rows[i].field, field) != 0 || strcmp(rows[i].type, type) != 0)
			continue;
		memcpy((char *)&search->structs + rows[i].member, &value, sizeof(value));
		search->found[i] = true;
	}
}

/* An entry of either table starts with the name of a type, which is NULL in the last one. */
static bool read_type_name(struct search *search, uint64_t entry, char ret[MAX_NAME])
{
	const uint64_t name = op_jvm_peek(&search->entries, entry, 8);

	if (name)
		op_jvm_peek_string(&search->names, name, MAX_NAME, ret);
	return name != 0;
}

static void read_fields(struct search *search, uint64_t entry)
{
	struct op_jvm_window *entries = &search->entries;
	char type[MAX_NAME];
	char field[MAX_NAME];

	for (size_t i = 0; i < MAX_ENTRIES && read_type_name(search, entry, type);
	     i++, entry += FIELD_ENTRY_SIZE) {
		if (!is_wanted_type(type))
			continue;
		const bool is_static = op_jvm_peek(entries, entry + FIELD_IS_STATIC, 4);

		op_jvm_peek_string(&search->names, op_jvm_peek(entries, entry + FIELD_NAME, 8),
				   sizeof(field), field);
		note(search, type, field,
		     op_jvm_peek(entries, entry + (is_static ? FIELD_ADDRESS : FIELD_OFFSET), 8));
	}
}

static void read_sizes(struct search *search, uint64_t entry)
{
	char type[MAX_NAME];

	for (size_t i = 0; i < MAX_ENTRIES && read_type_name(search, entry, type);
	     i++, entry += TYPE_ENTRY_SIZE)
		note(search, type, "", op_jvm_peek(&search->entries, entry + TYPE_SIZE, 8));
}

static int check_rows(const struct search *search, uint32_t major, struct op_error *err)
{
	for (size_t i = 0; i < OP_COUNT_OF(rows); i++) {
		const struct row *row = &rows[i];

		if (!search->found[i] && major >= row->since &&
		    (!row->until || major <= row->until))
			return op_fail(err, ENOTSUP,
				       "this build of Java %" PRIu32 " does not describe %s%s%s",
				       major, row->type, *row->field ? "::" : "", row->field);
	}
	return 0;
}

int op_jvm_read_structs(struct op_jvm_reader *reader, const uint64_t *symbols, struct op_error *err,
			struct op_jvm_structs *ret, const struct op_jvm_version **version)
{
	struct search search = { .entries.reader = reader, .names.reader = reader };

	read_fields(&search, op_jvm_number(reader, symbols[OP_JVM_FIELD_TABLE], 8));
	read_sizes(&search, op_jvm_number(reader, symbols[OP_JVM_TYPE_TABLE], 8));
	/* Up to Java 8, HotSpot had numbers of its own, and the last of those was 25. */
	if (!reader->failed && !search.structs.release.security)
		return op_fail(err, ENOTSUP, "Java before 9 is not supported, only 17, 21 and 25");
	const uint32_t major = (uint32_t)op_jvm_number(reader, search.structs.release.major, 4);

	if (reader->failed)
		return op_fail(err, EAGAIN, "cannot read the JVM's tables");
	for (size_t i = 0; i < OP_COUNT_OF(versions); i++) {
		if (versions[i].major != major)
			continue;
		OP_TRY(check_rows(&search, major, err));
		*ret = search.structs;
		*version = &versions[i];
		return 0;
	}
	return op_fail(err, ENOTSUP, "Java %" PRIu32 " is not supported, only 17, 21 and 25",
		       major);
}

bool op_jvm_flag_is_set(struct op_jvm_reader *reader, const struct op_jvm_structs *structs,
			const char *name)
{
	struct op_jvm_window entries = { .reader = reader };
	struct op_jvm_window names = { .reader = reader };
	const uint64_t count = op_jvm_number(reader, structs->flag.count, 8);
	uint64_t entry = op_jvm_number(reader, structs->flag.table, 8);
	char text[MAX_NAME];

	/* The last entry is an end mark, without a name. */
	for (uint64_t i = 1; i < count && i < MAX_ENTRIES; i++, entry += structs->flag.size) {
		op_jvm_peek_string(&names, op_jvm_peek(&entries, entry + structs->flag.name, 8),
				   sizeof(text), text);
		if (!strcmp(text, name))
			return op_jvm_number(
				reader, op_jvm_peek(&entries, entry + structs->flag.address, 8), 1);
	}
	return false;
}
