// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/scopes.h"

enum { MAX_INLINED = 64, MAX_PC_DESCS = 1 << 20 };

static const struct op_jvm_scope undescribed = { .is_described = false };
static const struct op_jvm_scope nameless = { .is_described = true };

/*
 * Returns the offset of a scope, or 0. A PcDesc describes the code that ends at its pc, so a return
 * address has one of its own, and an instruction belongs to the next one after its start.
 */
static uint32_t find_scope(struct op_jvm *jvm, const struct op_jvm_blob_header *header, uint64_t pc,
			   bool is_exact)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	const uint64_t size = jvm->structs.pc_desc.size;
	const uint64_t count = size ? (header->pcs_end - header->pcs) / size : 0;
	const uint64_t offsets = header->pcs + jvm->structs.pc_desc.pc;
	const int64_t wanted = (int64_t)(pc - header->code + is_exact);

	if (count > MAX_PC_DESCS)
		return 0;
	const size_t index = OP_SEARCH(
		i, (size_t)count, (int32_t)op_jvm_peek(&window, offsets + i * size, 4) < wanted);

	if (index == count ||
	    (!is_exact && (int32_t)op_jvm_peek(&window, offsets + index * size, 4) != wanted))
		return 0;
	return (uint32_t)op_jvm_peek(&window,
				     header->pcs + index * size + jvm->structs.pc_desc.scope, 4);
}

/*
 * A scope starts with the offset of its caller's, the number of its method among the metadata, and
 * the index of its bytecode. The last two count from 1. Returns the number of places, or 0.
 */
static uint32_t read_places(struct op_jvm *jvm, const struct op_jvm_blob_header *header,
			    uint32_t offset, uint64_t time, struct op_jvm_place *ret)
{
	struct op_jvm_window scopes = { .reader = &jvm->reader };
	struct op_jvm_window metadata = { .reader = &jvm->reader };
	const uint8_t lowest = jvm->version->lowest_unsigned5_byte;

	for (uint32_t count = 0; count < MAX_INLINED; count++) {
		uint64_t address = header->scopes + offset;

		offset = op_jvm_peek_unsigned5(&scopes, lowest, &address);
		const uint64_t number = op_jvm_peek_unsigned5(&scopes, lowest, &address);
		const int64_t index = (int64_t)op_jvm_peek_unsigned5(&scopes, lowest, &address) - 1;
		const uint64_t method =
			op_jvm_peek(&metadata, header->metadata + 8 * (number - 1), 8);

		if (!number || !op_jvm_place_by_index(jvm, method, index, time, &ret[count]))
			break;
		if (!offset)
			return method == header->method ? count + 1 : 0;
	}
	return 0;
}

const struct op_jvm_scope *op_jvm_scope_at(struct op_jvm *jvm, struct op_jvm_blob *blob,
					   uint64_t pc, bool is_exact, uint64_t time)
{
	/*
	 * Usually only calls and safepoints are described. The nearest of those says nothing about
	 * the instructions in between, which may come from any method that was inlined.
	 */
	const bool has_scopes =
		blob->kind == OP_JVM_COMPILED && (!is_exact || jvm->describes_every_pc);
	const struct op_jvm_key key = { OP_JVM_KEY_SCOPE,
					0,
					{ (uintptr_t)blob, has_scopes ? pc : 0, is_exact } };
	struct op_jvm_scope *scope = op_jvm_cached(jvm, key);
	struct op_jvm_place places[MAX_INLINED];

	if (scope)
		return scope;
	jvm->reader.failed = false;
	const uint32_t offset = has_scopes ? find_scope(jvm, &blob->header, pc, is_exact) : 0;

	/* Code that is not known to have run may be half made, or may have lost its classes. */
	if (!op_jvm_blob_was_there(jvm, blob, time))
		return offset ? &nameless : &undescribed;
	const uint32_t count = offset ? read_places(jvm, &blob->header, offset, time, places) :
					op_jvm_place_by_index(jvm, blob->header.method,
							      OP_JVM_NO_BYTECODE, time, places);

	/* An nmethod is unloaded before any of its methods is freed. */
	if (count && op_jvm_blob_is_still_there(jvm, blob))
		scope = op_jvm_allocate(jvm, sizeof(*scope) + count * sizeof(*places));
	if (!scope)
		return offset ? &nameless : &undescribed;
	scope->is_described = offset != 0;
	scope->count = count;
	memcpy(scope->places, places, count * sizeof(*places));
	op_jvm_cache(jvm, key, scope);
	return scope;
}
