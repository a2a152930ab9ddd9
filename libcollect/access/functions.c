// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/access/functions.h"

#include "libimage/elf/frame_ranges.h"
#include "libimage/symbols/symbols.h"

struct range_reader {
	struct op_function_ranges *ranges;
	bool failed;
};

static void add_range(void *context, uint64_t start, uint64_t size)
{
	struct range_reader *reader = context;
	const struct op_code_range range = { start, op_add_saturating(start, size) };

	reader->failed |= !op_array_push(&reader->ranges->starts, start) ||
			  (size && !op_array_push(&reader->ranges->sorted, range));
}

static void add_symbols(struct range_reader *reader, const struct op_elf *elf, uint32_t type)
{
	struct op_symbol_table table;
	struct op_elf_stream stream;

	if (!op_symbol_table_init(&table, elf, op_elf_section_of_type(elf, type)))
		return;
	op_elf_stream_init(&stream, elf, ELF_T_SYM, table.offset, table.count, NULL);
	for (GElf_Sym symbol; op_elf_stream_next(&stream, &symbol);) {
		if (op_symbol_is_function(&symbol) && symbol.st_shndx != SHN_UNDEF)
			add_range(reader, symbol.st_value, symbol.st_size);
	}
}

/* Most functions are listed twice, and one that is written in assembly may have several entries. */
static void join_overlapping(struct op_function_ranges *ranges)
{
	struct op_code_range *items = ranges->sorted.items;
	size_t len = 0;

	op_sort_by_u64(items, ranges->sorted.len, sizeof(*items));
	for (size_t i = 0; i < ranges->sorted.len; i++) {
		if (len && items[i].start < items[len - 1].end)
			items[len - 1].end = OP_MAX(items[len - 1].end, items[i].end);
		else
			items[len++] = items[i];
	}
	ranges->sorted.len = len;
}

bool op_function_ranges_init(struct op_function_ranges *ranges, const struct op_elf *elf)
{
	struct range_reader reader = { .ranges = ranges };
	OP_AUTO_FREE struct op_go_table *go = malloc(sizeof(*go));

	if (!go)
		return false;
	if (op_go_table_init(go, elf))
		ranges->go = OP_TAKE(go);
	op_elf_each_frame_range(elf, add_range, &reader);
	add_symbols(&reader, elf, SHT_SYMTAB);
	add_symbols(&reader, elf, SHT_DYNSYM);
	join_overlapping(ranges);
	return !reader.failed;
}

void op_function_ranges_deinit(struct op_function_ranges *ranges)
{
	op_array_deinit(&ranges->sorted);
	op_array_deinit(&ranges->starts);
	free(OP_TAKE(ranges->go));
}

bool op_function_ranges_find(struct op_function_ranges *ranges, const struct op_elf *elf,
			     uint64_t address, struct op_code_range *ret)
{
	const struct op_code_range *items = ranges->sorted.items;
	const size_t at = OP_SEARCH(i, ranges->sorted.len, items[i].end <= address);
	struct op_go_function function;

	if (at < ranges->sorted.len && items[at].start <= address) {
		*ret = items[at];
		return true;
	}
	if (!ranges->go)
		return false;
	ranges->go->reader.elf = elf;
	if (!op_go_function_at(ranges->go, address, &function))
		return false;
	*ret = (struct op_code_range){ function.start,
				       op_add_saturating(function.start, function.size) };
	return true;
}
