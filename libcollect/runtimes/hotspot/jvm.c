// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/jvm.h"

enum {
	MAX_CACHE_BYTES = 2 << 20,
	/* An entry of the cache takes about this much beside its key. */
	ENTRY_BYTES = 48,
	MAX_LOG2_SEGMENT_SIZE = 16,
};

static bool read_heap(struct op_jvm *jvm, uint64_t address, struct op_jvm_heap *ret)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	const struct op_jvm_structs *structs = &jvm->structs;
	const uint64_t memory = address + structs->heap.memory;
	const uint64_t map = address + structs->heap.segment_map;

	*ret = (struct op_jvm_heap){
		.start = op_jvm_peek(&window, memory + structs->heap.space_start, 8),
		.end = op_jvm_peek(&window, memory + structs->heap.space_end, 8),
		.segment_map = op_jvm_peek(&window, map + structs->heap.space_start, 8),
		.log2_segment_size =
			(uint8_t)op_jvm_peek(&window, address + structs->heap.log2_segment_size, 1),
	};
	return ret->start < ret->end && ret->log2_segment_size <= MAX_LOG2_SEGMENT_SIZE;
}

static bool read_heaps(struct op_jvm *jvm)
{
	struct op_jvm_reader *reader = &jvm->reader;
	const uint64_t array = op_jvm_number(reader, jvm->structs.heap.heaps, 8);
	const uint64_t count = op_jvm_number(reader, array + jvm->structs.heap.array_len, 4);
	const uint64_t items = op_jvm_number(reader, array + jvm->structs.heap.array_data, 8);

	if (count > OP_JVM_MAX_HEAPS)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!read_heap(jvm, op_jvm_number(reader, items + 8 * i, 8), &jvm->heaps[i]))
			return false;
	}
	jvm->heap_count = (size_t)count;
	return true;
}

int op_jvm_read_tables(struct op_jvm *jvm, struct op_error *err)
{
	jvm->is_open = false;
	jvm->reader.failed = false;
	return op_jvm_read_structs(&jvm->reader, jvm->symbols, err, &jvm->structs, &jvm->version);
}

int op_jvm_open(struct op_jvm *jvm, struct op_error *err)
{
	struct op_jvm_reader *reader = &jvm->reader;
	const struct op_jvm_structs *structs = &jvm->structs;

	reader->failed = false;
	/* The interpreter is made after the code cache, the call stub and the archived classes. */
	if (!op_jvm_number(reader, structs->interpreter.queue, 8) || !read_heaps(jvm))
		return op_fail(err, EAGAIN, "the JVM has not started");
	jvm->call_stub_return = op_jvm_number(reader, structs->interpreter.call_stub_return, 8);
	jvm->shared_start = op_jvm_number(reader, structs->method.shared_start, 8);
	jvm->shared_end = op_jvm_number(reader, structs->method.shared_end, 8);
	jvm->keeps_frame_pointers = op_jvm_flag_is_set(reader, structs, "PreserveFramePointer");
	jvm->describes_every_pc = op_jvm_flag_is_set(reader, structs, "DebugNonSafepoints");
	if (reader->failed)
		return op_fail(err, EAGAIN, "cannot read the JVM's settings");
	op_jvm_reuse_init(&jvm->reuse, jvm->version, jvm->symbols);
	jvm->cache.value_size = sizeof(void *);
	jvm->is_open = true;
	return 0;
}

void op_jvm_empty_caches(struct op_jvm *jvm)
{
	op_array_deinit(&jvm->blobs);
	op_dict_deinit(&jvm->cache);
	jvm->must_empty_caches = false;
}

void op_jvm_deinit(struct op_jvm *jvm)
{
	op_jvm_empty_caches(jvm);
	op_array_deinit(&jvm->transitions);
}

/* Full caches serve the rest of the sample in hand, so that they cost it no names. */
static bool may_grow(struct op_jvm *jvm, size_t bytes)
{
	const size_t used = jvm->cache.arena.total + op_dict_len(&jvm->cache) * ENTRY_BYTES / 2 +
			    jvm->blobs.capacity * sizeof(void *);
	const bool is_allowed = used < MAX_CACHE_BYTES + MAX_CACHE_BYTES / 4 &&
				op_may_take(jvm->allowance, OP_MEMORY_NAMES, bytes);

	jvm->must_empty_caches |= !is_allowed || used >= MAX_CACHE_BYTES;
	return is_allowed;
}

void *op_jvm_allocate(struct op_jvm *jvm, size_t size)
{
	return may_grow(jvm, size) ? op_arena_alloc(&jvm->cache.arena, 1, size) : NULL;
}

void *op_jvm_cached(const struct op_jvm *jvm, struct op_jvm_key key)
{
	void *const *value = op_dict_find(&jvm->cache, &key, sizeof(key));

	return value ? *value : NULL;
}

void op_jvm_cache(struct op_jvm *jvm, struct op_jvm_key key, void *value)
{
	void **slot = may_grow(jvm, sizeof(key) + ENTRY_BYTES) ?
			      op_dict_add(&jvm->cache, &key, sizeof(key), NULL) :
			      NULL;

	if (slot)
		*slot = value;
}

/* Text cannot be taken for a key, whose kind has NULs in it. */
const char *op_jvm_intern(struct op_jvm *jvm, const char *text)
{
	const size_t len = strlen(text);
	const void *known = op_dict_find(&jvm->cache, text, len);

	if (known)
		return op_dict_entry_of(known)->key;
	return may_grow(jvm, len + ENTRY_BYTES) ? op_dict_intern(&jvm->cache, text) : NULL;
}
