// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/vdso_jumps.h"

#include "libimage/elf/unwind_index.h"
#include "libimage/internal.h"
#include "libimage/symbols/jump.h"

enum { MAX_FUNCTIONS = 128 };

struct functions {
	uint64_t starts[MAX_FUNCTIONS], sizes[MAX_FUNCTIONS];
	size_t count;
};

static uint64_t signed_word(const struct op_elf *elf, uint64_t offset)
{
	return (uint64_t)(int32_t)op_elf_number(elf, offset, 4);
}

static void list_functions(const struct op_elf *elf, struct functions *ret)
{
	const struct op_unwind_index index = op_unwind_index_of(elf);

	ret->count = 0;
	for (uint64_t i = 0; index.count <= MAX_FUNCTIONS && i < index.count; i++) {
		uint64_t start = op_unwind_index_start(&index, i);
		/*
		 * An FDE holds its length, a pointer to its CIE, and then the function's start and
		 * size.
		 */
		uint64_t range = op_unwind_index_description(&index, i) + 8, offset;

		if (!op_elf_address_offset(elf, range, &offset) ||
		    range + signed_word(elf, offset) != start ||
		    (ret->count && start <= ret->starts[ret->count - 1]))
			continue;
		ret->starts[ret->count] = start;
		ret->sizes[ret->count++] = op_elf_number(elf, offset + 4, 4);
	}
}

/*
 * The name of the only entry that jumps to @start. A function that several entries share gets no
 * name, since its samples could belong to any of them.
 */
static const char *entry_for(const struct op_elf *elf, const struct op_name *entries, size_t count,
			     uint64_t start)
{
	const char *name = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!entries[i].name || op_jump_target(elf, entries[i].start) != start)
			continue;
		if (name)
			return NULL;
		name = entries[i].name;
	}
	return name;
}

int op_match_vdso_jumps(const struct op_address_query *query, struct op_error *err,
			struct op_name *ret)
{
	const struct op_elf *elf = &query->binary->elf;
	struct op_name entries[MAX_FUNCTIONS] = { 0 };
	struct op_address_query of_starts = *query;
	struct functions functions;

	list_functions(elf, &functions);
	of_starts.addresses = functions.starts;
	of_starts.count = functions.count;
	OP_TRY(op_match_symbols(&of_starts, err, entries));
	for (size_t i = 0; i < functions.count; i++) {
		const struct op_name body = { functions.starts[i], functions.sizes[i],
					      entry_for(elf, entries, functions.count,
							functions.starts[i]) };

		if (entries[i].name || !body.name)
			continue;
		for (size_t at = op_lower_bound_u64(query->addresses, query->count, body.start);
		     at < query->count && query->addresses[at] - body.start < body.size; at++) {
			if (!ret[at].name)
				ret[at] = body;
		}
	}
	return 0;
}
