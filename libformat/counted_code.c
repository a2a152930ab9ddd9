// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/counted_code.h"

#include <inttypes.h>

#include "libformat/runtime_frames.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

static const struct {
	const char *name, *description;
} events[] = {
	{ "Ir", "Instructions executed" },
	{ OP_COUNTED_CALLS, "Calls of the function" },
	{ "Dr", "Data reads" },
	{ "Dw", "Data writes" },
	{ "I1mr", "Simulated misses of instructions in the first-level cache" },
	{ "D1mr", "Simulated read misses in the first-level cache" },
	{ "D1mw", "Simulated write misses in the first-level cache" },
	{ "ILmr", "Simulated misses of instructions in the last-level cache" },
	{ "DLmr", "Simulated read misses in the last-level cache" },
	{ "DLmw", "Simulated write misses in the last-level cache" },
	{ "Bc", "Conditional branches" },
	{ "Bcm", "Simulated mispredictions of conditional branches" },
	{ "Bi", "Indirect branches" },
	{ "Bim", "Simulated mispredictions of indirect branches" },
	{ "Ge", "Atomic instructions" },
	{ "sysCount", "System calls" },
};

size_t op_counted_event_rank(const char *name)
{
	size_t rank = 0;

	while (rank < OP_COUNT_OF(events) && strcmp(events[rank].name, name) != 0)
		rank++;
	return rank;
}

const char *op_counted_event_description(const char *name)
{
	const size_t rank = op_counted_event_rank(name);

	return rank < OP_COUNT_OF(events) ? events[rank].description : NULL;
}

/* The text is that of a runtime's function, whose file is "ADDRESS, tab, HOME, tab, FILE". */
bool op_counted_name(const struct op_counted_piece *piece, struct op_arena *arena,
		     struct op_name *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer place = { 0 };

	op_buffer_printf(&place, "%" PRIx64 "\t", piece->entry_address);
	for (const char *at = piece->home; *at; at++)
		op_buffer_add(&place, *at == '\t' ? " " : at, 1);
	op_buffer_printf(&place, "\t%s", piece->file);

	const struct op_runtime_function function = { piece->function, op_buffer_text(&place),
						      piece->entry_line };

	return !place.failed && op_runtime_name(&function, arena, ret);
}

bool op_counted_parse_name(const char *text, struct op_arena *arena, struct op_counted_piece *ret)
{
	struct op_runtime_function function;
	uint64_t entry;

	if (!op_runtime_parse_name(text, arena, &function))
		return false;
	char *rest = op_arena_strdup(arena, function.file);

	if (!rest)
		return false;
	const char *address = strsep(&rest, "\t"), *home = strsep(&rest, "\t");

	if (rest && op_parse_u64(address, 16, &entry))
		*ret = (struct op_counted_piece){ function.name, home, rest, entry,
						  function.first_line };
	else
		*ret = (struct op_counted_piece){ .function = text, .home = "", .file = "" };
	return true;
}
