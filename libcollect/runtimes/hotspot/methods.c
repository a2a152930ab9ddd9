// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/hotspot/methods.h"

#include <stdio.h>

#include "libcollect/runtimes/hotspot/names.h"

enum { HAS_LINE_TABLE = 1, MAX_LINE_ENTRIES = 65536 };

/** The fields of a Method and its ConstMethod. The struct has no padding. */
struct header {
	uint64_t code; /* the address of the first bytecode */
	uint64_t pool;
	uint32_t code_size;
	uint16_t name_index, has_lines;
};

struct method {
	struct header header;
	uint64_t pool_cache;
	const char *name, *file;
};

static struct header read_header(struct op_jvm *jvm, struct op_jvm_window *window, uint64_t address)
{
	const struct op_jvm_structs *structs = &jvm->structs;
	const uint64_t fixed = op_jvm_peek(window, address + structs->method.const_method, 8);

	return (struct header){
		.code = fixed + structs->method.header_size,
		.pool = op_jvm_peek(window, fixed + structs->method.constants, 8),
		.code_size = (uint32_t)op_jvm_peek(window, fixed + structs->method.code_size, 2),
		.name_index = (uint16_t)op_jvm_peek(window, fixed + structs->method.name_index, 2),
		.has_lines = op_jvm_peek(window, fixed + structs->method.flags, 1) & HAS_LINE_TABLE,
	};
}

static bool read_symbol(struct op_jvm *jvm, uint64_t address, char ret[OP_JVM_MAX_SYMBOL])
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	const size_t len = (size_t)op_jvm_peek(&window, address + jvm->structs.symbol.length, 2);

	if (!len || len >= OP_JVM_MAX_SYMBOL)
		return false;
	op_jvm_peek_string(&window, address + jvm->structs.symbol.body, len + 1, ret);
	/* Java's form of UTF-8 has no zero byte. */
	return strlen(ret) == len;
}

static bool read_names(struct op_jvm *jvm, struct method *method)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	const struct op_jvm_structs *structs = &jvm->structs;
	const uint64_t pool = method->header.pool;
	const uint64_t constants = pool + structs->pool.header_size;
	const uint64_t holder = op_jvm_peek(&window, pool + structs->pool.holder, 8);
	const uint64_t file_index = op_jvm_peek(&window, pool + structs->pool.source_file_index, 2);
	const uint64_t name_index = method->header.name_index;
	struct op_jvm_symbols symbols;
	struct op_jvm_names names;

	method->pool_cache = op_jvm_peek(&window, pool + structs->pool.cache, 8);
	if (!read_symbol(jvm, op_jvm_peek(&window, constants + 8 * name_index, 8), symbols.method))
		return false;
	if (!file_index ||
	    !read_symbol(jvm, op_jvm_peek(&window, constants + 8 * file_index, 8), symbols.file))
		symbols.file[0] = '\0';
	if (!read_symbol(jvm, op_jvm_number(&jvm->reader, holder + structs->pool.class_name, 8),
			 symbols.holder) ||
	    jvm->reader.failed)
		return false;
	op_jvm_make_names(&symbols, &names);
	method->name = op_jvm_intern(jvm, names.function);
	method->file = op_jvm_intern(jvm, names.file);
	return method->name && method->file;
}

/* What was cached is no longer found once a class has been unloaded or redefined. */
static uint32_t generation_of(const struct op_jvm *jvm, uint64_t address)
{
	return op_jvm_is_archived(jvm, address) ? 0 : jvm->reuse.classes.moves;
}

/*
 * A method that was still running when its class was redefined is freed with no move of the
 * counter, so the header is read even if the names are cached. A method that may be dead already is
 * not cached, for the same reason.
 */
static bool read_method(struct op_jvm *jvm, struct op_jvm_window *window, uint64_t address,
			uint64_t time, struct method *ret)
{
	const struct op_jvm_key key = { OP_JVM_KEY_METHOD,
					generation_of(jvm, address),
					{ address } };
	const bool has_stayed = op_jvm_method_has_stayed(jvm, address, time);
	struct method *cached = has_stayed ? op_jvm_cached(jvm, key) : NULL;

	ret->header = read_header(jvm, window, address);
	if (cached && !memcmp(&cached->header, &ret->header, sizeof(ret->header))) {
		*ret = *cached;
		return true;
	}
	if (!read_names(jvm, ret))
		return false;
	cached = has_stayed ? op_jvm_allocate(jvm, sizeof(*cached)) : NULL;
	if (cached) {
		*cached = *ret;
		op_jvm_cache(jvm, key, cached);
	}
	return true;
}

static uint32_t read_signed(const struct op_jvm *jvm, struct op_jvm_window *window,
			    uint64_t *address)
{
	const uint32_t value =
		op_jvm_peek_unsigned5(window, jvm->version->lowest_unsigned5_byte, address);

	return value >> 1 ^ -(value & 1);
}

/*
 * The table follows the bytecodes. Each entry has the differences from the one before: in 5 and 3
 * bits of a byte, or as two numbers after an escape. The entries are in no particular order.
 */
static uint32_t find_line(const struct op_jvm *jvm, struct op_jvm_window *window,
			  const struct header *header, uint64_t index)
{
	enum { END = 0, ESCAPE = 0xff };
	uint64_t address = header->code + header->code_size;
	uint32_t start = 0;
	uint32_t line = 0;
	uint32_t best_start = 0;
	uint32_t best_line = 0;

	if (!header->has_lines || index >= header->code_size)
		return 0;
	for (size_t i = 0; i < MAX_LINE_ENTRIES; i++) {
		const uint32_t byte = (uint32_t)op_jvm_peek(window, address++, 1);

		if (byte == END)
			return best_line;
		start += byte == ESCAPE ? read_signed(jvm, window, &address) : byte >> 3;
		line += byte == ESCAPE ? read_signed(jvm, window, &address) : byte & 7;
		if (start == index)
			return line;
		if (start < index && start >= best_start) {
			best_start = start;
			best_line = line;
		}
	}
	return 0;
}

bool op_jvm_place_by_index(struct op_jvm *jvm, uint64_t address, int64_t index, uint64_t time,
			   struct op_jvm_place *ret)
{
	struct op_jvm_window window = { .reader = &jvm->reader };
	struct method method;

	if (!read_method(jvm, &window, address, time, &method))
		return false;
	*ret = (struct op_jvm_place){ method.name, method.file,
				      find_line(jvm, &window, &method.header, (uint64_t)index) };
	return !jvm->reader.failed;
}

const struct op_jvm_place *
op_jvm_place_of_activation(struct op_jvm *jvm, struct op_jvm_activation activation, uint64_t time)
{
	const struct op_jvm_key key = { OP_JVM_KEY_BYTECODE,
					generation_of(jvm, activation.method),
					{ activation.method, activation.pool_cache,
					  activation.bytecode } };
	struct op_jvm_place *place = activation.pool_cache ? op_jvm_cached(jvm, key) : NULL;

	if (place)
		return place;
	struct op_jvm_window window = { .reader = &jvm->reader };
	struct method method;

	jvm->reader.failed = false;
	if (!read_method(jvm, &window, activation.method, time, &method) ||
	    (activation.pool_cache && activation.pool_cache != method.pool_cache))
		return NULL;
	const uint32_t line =
		find_line(jvm, &window, &method.header, activation.bytecode - method.header.code);

	place = jvm->reader.failed ? NULL : op_jvm_allocate(jvm, sizeof(*place));
	if (place) {
		*place = (struct op_jvm_place){ method.name, method.file, line };
		op_jvm_cache(jvm, key, place);
	}
	return place;
}
