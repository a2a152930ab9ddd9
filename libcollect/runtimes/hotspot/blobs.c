// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/blobs.h"

#include <stdio.h>

enum { FREE_SEGMENT = 0xff, MAX_HOPS = 16384, MAX_FRAME_WORDS = 1 << 17, MAX_NAME = 64 };

static const struct {
	const char *name;
	enum op_jvm_blob_kind kind;
} kinds[] = {
	{ "nmethod", OP_JVM_COMPILED },
	{ "native nmethod", OP_JVM_NATIVE_WRAPPER },
	{ "Interpreter", OP_JVM_INTERPRETER },
	{ "I2C/C2I adapters", OP_JVM_ADAPTER },
	{ "MethodHandles adapters", OP_JVM_ADAPTER },
	{ "SafepointBlob", OP_JVM_SAFEPOINT_HANDLER },
};

const struct op_jvm_heap *op_jvm_heap_at(const struct op_jvm *jvm, uint64_t address)
{
	for (size_t i = 0; i < jvm->heap_count; i++) {
		if (address >= jvm->heaps[i].start && address < jvm->heaps[i].end)
			return &jvm->heaps[i];
	}
	return NULL;
}

/* A segment's byte in the map says how far to go back, and is 0 at the start of a block. */
static uint64_t find_start(struct op_jvm *jvm, const struct op_jvm_heap *heap, uint64_t address)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	uint64_t segment = (address - heap->start) >> heap->log2_segment_size;

	for (size_t i = 0; i < MAX_HOPS; i++) {
		const uint64_t hop = op_jvm_peek(&window, heap->segment_map + segment, 1);

		if (jvm->reader.failed || hop == FREE_SEGMENT || hop > segment)
			break;
		if (!hop)
			return heap->start + (segment << heap->log2_segment_size) +
			       jvm->structs.heap.block_size;
		segment -= hop;
	}
	return 0;
}

/** The fields of the blob that starts at `start`. */
struct fields {
	struct op_jvm_window window;
	uint64_t start;
};

static uint64_t field(struct fields *fields, uint64_t offset, size_t width)
{
	return op_jvm_peek(&fields->window, fields->start + offset, width);
}

/* The address that a field gives as an offset from the start of the blob. */
static uint64_t inner_address(struct fields *fields, uint64_t offset)
{
	return fields->start + field(fields, offset, 4);
}

static void read_nmethod(const struct op_jvm_structs *structs, struct fields *fields,
			 struct op_jvm_blob_header *header)
{
	header->verified_entry = field(fields, structs->nmethod.verified_entry, 8);
	header->deopt_handler = field(fields, structs->nmethod.deopt_handler, 8);
	header->deopt_mh_handler = field(fields, structs->nmethod.deopt_mh_handler, 8);
	header->pcs = inner_address(fields, structs->nmethod.pcs);
	header->pcs_end = inner_address(fields, structs->nmethod.dependencies);
	header->scopes = field(fields, structs->nmethod.scopes, 8);
	header->metadata = inner_address(fields, structs->nmethod.metadata);
}

static void read_compact_nmethod(const struct op_jvm_structs *structs, struct fields *fields,
				 struct op_jvm_blob_header *header)
{
	const uint64_t data = field(fields, structs->nmethod.immutable_data, 8);

	header->verified_entry = header->code + field(fields, structs->nmethod.verified_entry, 2);
	header->deopt_handler = inner_address(fields, structs->nmethod.deopt_handler);
	header->deopt_mh_handler = inner_address(fields, structs->nmethod.deopt_mh_handler);
	header->pcs = data + field(fields, structs->nmethod.pcs, 4);
	header->pcs_end = header->scopes = data + field(fields, structs->nmethod.scopes, 4);
	header->metadata = field(fields, structs->blob.mutable_data, 8) +
			   field(fields, structs->blob.relocation_size, 4);
}

static bool read_header(struct op_jvm *jvm, const struct op_jvm_blob *blob,
			struct op_jvm_blob_header *ret)
{
	const struct op_jvm_structs *structs = &jvm->structs;
	const bool is_compact = jvm->version->has_compact_nmethods;
	struct fields fields = { .window.reader = &jvm->reader, .start = blob->start };

	if (!field(&fields, structs->heap.block_is_used - structs->heap.block_size, 1))
		return false;
	const uint64_t frame_words = field(&fields, structs->blob.frame_size, 4);

	*ret = (struct op_jvm_blob_header){
		.name = field(&fields, structs->blob.name, 8),
		.end = inner_address(&fields, structs->blob.size),
		.code = is_compact ? inner_address(&fields, structs->blob.code_offset) :
				     field(&fields, structs->blob.code_begin, 8),
		.frame_size = frame_words <= MAX_FRAME_WORDS ? (uint32_t)frame_words * 8 : 0,
	};
	/* The offset is -1 in code whose frame is never complete. Any other fits in 16 bits. */
	ret->frame_complete =
		ret->code + (uint64_t)(int16_t)field(&fields, structs->blob.frame_complete, 2);
	if (op_jvm_is_nmethod(blob)) {
		ret->method = field(&fields, structs->nmethod.method, 8);
		ret->compile_id = (uint32_t)field(&fields, structs->nmethod.compile_id, 4);
		ret->stubs = inner_address(&fields, structs->nmethod.stubs);
		ret->original_pc_offset = field(&fields, structs->nmethod.original_pc, 4);
		if (is_compact)
			read_compact_nmethod(structs, &fields, ret);
		else
			read_nmethod(structs, &fields, ret);
	}
	return !jvm->reader.failed;
}

bool op_jvm_blob_is_still_there(struct op_jvm *jvm, struct op_jvm_blob *blob)
{
	const uint64_t start = jvm->reader.now(&jvm->reader);
	struct op_jvm_blob_header header;

	if (!read_header(jvm, blob, &header) || memcmp(&header, &blob->header, sizeof(header)) != 0)
		return false;
	blob->last_seen = start;
	return true;
}

static bool read_blob(struct op_jvm *jvm, uint64_t start, struct op_jvm_blob *ret)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	const uint64_t name_address =
		op_jvm_number(&jvm->reader, start + jvm->structs.blob.name, 8);
	char name[MAX_NAME];
	char label[MAX_NAME + 2];

	*ret = (struct op_jvm_blob){ .start = start,
				     .kind = OP_JVM_STUB,
				     .last_seen = jvm->reader.now(&jvm->reader) };
	op_jvm_peek_string(&window, name_address, sizeof(name), name);
	for (size_t i = 0; i < OP_COUNT_OF(kinds); i++) {
		if (!strcmp(name, kinds[i].name))
			ret->kind = kinds[i].kind;
	}
	if (!read_header(jvm, ret, &ret->header) || ret->header.name != name_address)
		return false;
	ret->first_seen = jvm->reader.now(&jvm->reader);
	if (op_jvm_is_nmethod(ret) || ret->kind == OP_JVM_INTERPRETER)
		return true;
	snprintf(label, sizeof(label), "[%s]", name);
	ret->label = op_jvm_intern(jvm, label);
	return ret->label != NULL;
}

/* The index of the first cached blob that ends after @address. */
static size_t first_after(const struct op_jvm *jvm, uint64_t address)
{
	return OP_SEARCH(i, jvm->blobs.len, jvm->blobs.items[i]->header.end <= address);
}

/* The cached blobs that @found overlaps have been freed, and it takes their place. */
static struct op_jvm_blob *remember(struct op_jvm *jvm, const struct op_jvm_blob *found)
{
	struct op_jvm_blob *blob = op_jvm_allocate(jvm, sizeof(*blob) + sizeof(void *));

	if (!blob || !op_array_reserve(&jvm->blobs, jvm->blobs.len + 1))
		return NULL;
	struct op_jvm_blob **items = jvm->blobs.items;
	const size_t first = first_after(jvm, found->start);
	size_t end = first;

	while (end < jvm->blobs.len && items[end]->start < found->header.end)
		end++;
	memmove(&items[first + 1], &items[end], (jvm->blobs.len - end) * sizeof(void *));
	jvm->blobs.len = jvm->blobs.len + 1 - (end - first);
	*blob = *found;
	items[first] = blob;
	return blob;
}

struct op_jvm_blob *op_jvm_find_blob(struct op_jvm *jvm, uint64_t address, uint64_t time)
{
	const struct op_jvm_heap *heap = op_jvm_heap_at(jvm, address);
	const size_t index = first_after(jvm, address);
	struct op_jvm_blob *cached = index < jvm->blobs.len ? jvm->blobs.items[index] : NULL;
	struct op_jvm_blob found;

	if (!heap)
		return NULL;
	jvm->reader.failed = false;
	if (cached && cached->start <= address &&
	    (cached->last_seen > time || op_jvm_blob_is_still_there(jvm, cached)))
		return cached;
	const uint64_t start = find_start(jvm, heap, address);

	if (!start || !read_blob(jvm, start, &found) || address < start ||
	    address >= found.header.end)
		return NULL;
	return remember(jvm, &found);
}

bool op_jvm_blob_was_there(const struct op_jvm *jvm, const struct op_jvm_blob *blob, uint64_t time)
{
	if (blob->first_seen <= time || blob->kind == OP_JVM_INTERPRETER)
		return true;
	/* Wrappers and stubs are made without a compilation. */
	return op_jvm_steady_since(&jvm->reuse.code, time) &&
	       (blob->kind == OP_JVM_COMPILED || !jvm->reuse.counts_compilations);
}
