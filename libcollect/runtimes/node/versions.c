// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Node's v8dbg_ symbols give the instance types, which change with the options of a build. They
 * leave out the Isolate and most of ScopeInfo, so offsets come from a table. To add a version, read
 * them from the disassembly of these functions:
 *
 *   Builtins_JSEntry                    the Isolate, at r13 - 0x80, and the entry frame
 *   v8::Function::GetScriptLineNumber   the types of function, and the way to the script
 *   v8::internal::ScopeInfo::*          FunctionName, InferredFunctionName and StartPosition
 */
#include "libcollect/runtimes/node/versions.h"

static const struct version {
	int32_t major, minor;
	struct op_v8_table table;
} versions[] = {
	/* Node 20 */
	{ 11,
	  3,
	  { .isolate_entry = 0x1a0,
	    .isolate_exit = 0x180,
	    .isolate_c_call = 0xe8,
	    .function_type_count = 16,
	    .function_shared = 24,
	    .shared_scope = 16,
	    .shared_script = 32,
	    .debug_info_script = 24,
	    .scope_flags = 12,
	    .scope_locals = 32 } },
	/* Node 22 */
	{ 12,
	  4,
	  { .isolate_entry = 0x1a8,
	    .isolate_exit = 0x110,
	    .isolate_c_call = 0xf0,
	    .function_type_count = 17,
	    .function_shared = 32,
	    .shared_scope = 16,
	    .shared_script = 32,
	    .scope_flags = 12,
	    .scope_locals = 32 } },
	/* Node 24 */
	{ 13,
	  6,
	  { .isolate_entry = 0x1d8,
	    .isolate_exit = 0x140,
	    .isolate_c_call = 0x128,
	    .function_type_count = 17,
	    .function_shared = 32,
	    .shared_scope = 24,
	    .shared_script = 40,
	    .scope_flags = 8,
	    .scope_locals = 48,
	    .scope_position = 32,
	    .entry_c_call = 72 } },
	/* Node 26 */
	{ 14,
	  6,
	  { .isolate_entry = 0x1e0,
	    .isolate_exit = 0x148,
	    .isolate_c_call = 0x130,
	    .function_type_count = 17,
	    .function_shared = 32,
	    .shared_scope = 24,
	    .shared_script = 40,
	    .scope_flags = 8,
	    .scope_locals = 48,
	    .scope_position = 32,
	    .entry_c_call = 72 } },
};

enum constant {
	MAJOR,
	MINOR,
	REFERENCE_SIZE,
	FUNCTION_SHARED,
	FUNCTION_TYPE,
	SHARED_TYPE,
	SCOPE_TYPE,
	SCRIPT_TYPE,
	DEBUG_INFO_TYPE,
	CONSTANT_COUNT
};

/* A constant that the file lacks is 0. */
static int read_constants(const struct op_runtime_file *file, struct op_error *err,
			  int32_t ret[CONSTANT_COUNT])
{
	struct op_runtime_symbol symbols[CONSTANT_COUNT] = {
		[MAJOR].name = OP_V8_MAJOR_SYMBOL,
		[MINOR].name = "_ZN2v88internal7Version6minor_E",
		[REFERENCE_SIZE].name = "v8dbg_TaggedSize",
		[FUNCTION_SHARED].name = "v8dbg_class_JSFunction__shared__SharedFunctionInfo",
		[FUNCTION_TYPE].name = "v8dbg_type_JSFunction__JS_FUNCTION_TYPE",
		[SHARED_TYPE].name = "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
		[SCOPE_TYPE].name = "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE",
		[SCRIPT_TYPE].name = "v8dbg_type_Script__SCRIPT_TYPE",
		[DEBUG_INFO_TYPE].name = "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE",
	};

	OP_TRY(op_runtime_find_symbols(file, symbols, CONSTANT_COUNT, err));
	for (size_t i = 0; i < CONSTANT_COUNT; i++) {
		if (!symbols[i].address ||
		    !op_runtime_file_read(file, symbols[i].address, sizeof(ret[i]), &ret[i]))
			ret[i] = 0;
	}
	return 0;
}

static const struct version *find_version(int32_t major, int32_t minor)
{
	for (size_t i = 0; i < OP_COUNT_OF(versions); i++) {
		if (versions[i].major == major && versions[i].minor == minor)
			return &versions[i];
	}
	return NULL;
}

int op_v8_table_of(const struct op_runtime_file *file, struct op_error *err,
		   struct op_v8_table *ret)
{
	int32_t constants[CONSTANT_COUNT];

	OP_TRY(read_constants(file, err, constants));
	const struct version *version = find_version(constants[MAJOR], constants[MINOR]);

	if (!version)
		return op_fail(err, ENOTSUP,
			       "%s has V8 %d.%d, which is not that of Node 20, 22, 24 or 26",
			       file->path, constants[MAJOR], constants[MINOR]);
	for (size_t i = REFERENCE_SIZE; i < CONSTANT_COUNT; i++) {
		if (constants[i] <= 0 || constants[i] > UINT16_MAX)
			return op_fail(err, ENOTSUP, "%s lacks V8's v8dbg_ constants", file->path);
	}
	if (constants[REFERENCE_SIZE] != 8 ||
	    constants[FUNCTION_SHARED] != version->table.function_shared)
		return op_fail(
			err, ENOTSUP,
			"%s was built with another layout of objects, as with pointer compression",
			file->path);
	*ret = version->table;
	ret->first_function_type = (uint16_t)constants[FUNCTION_TYPE];
	ret->shared_type = (uint16_t)constants[SHARED_TYPE];
	ret->scope_type = (uint16_t)constants[SCOPE_TYPE];
	ret->script_type = (uint16_t)constants[SCRIPT_TYPE];
	ret->debug_info_type = (uint16_t)constants[DEBUG_INFO_TYPE];
	return 0;
}
