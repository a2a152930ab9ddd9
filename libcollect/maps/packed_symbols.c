// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/packed_symbols.h"

#include <zstd.h>

#include "libimage/symbols/names.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"

enum { PAGE_BYTES = 16384, NAME_MAX_BYTES = 1024 };

struct symbol {
	uint32_t offset;
	uint32_t page : 14; /* the page that holds its name */
	uint32_t place : 14; /* the name's offset in that page */
	uint32_t named : 1;
	uint32_t rank : 3;
};

struct page {
	size_t start, len; /* in `packed` */
};

struct op_packed_symbols {
	OP_ARRAY(struct symbol) symbols;
	OP_ARRAY(struct page) pages;
	struct op_buffer packed, open_page;
};

OP_DEFINE_CLEANUP(ZSTD_DCtx, ZSTD_freeDCtx)

struct op_packed_symbols *op_packed_symbols_create(void)
{
	return calloc(1, sizeof(struct op_packed_symbols));
}

void op_packed_symbols_destroy(struct op_packed_symbols *table)
{
	if (!table)
		return;
	op_array_deinit(&table->symbols);
	op_array_deinit(&table->pages);
	op_buffer_deinit(&table->packed);
	op_buffer_deinit(&table->open_page);
	free(table);
}

static bool close_page(struct op_packed_symbols *table)
{
	size_t bound = ZSTD_compressBound(table->open_page.len);
	uint8_t *room = op_buffer_reserve(&table->packed, bound);

	if (!room || table->open_page.failed || table->pages.len >= 1 << 14)
		return false;
	size_t len = ZSTD_compress(room, bound, table->open_page.data, table->open_page.len, 1);

	if (ZSTD_isError(len) ||
	    !op_array_push(&table->pages, (struct page){ table->packed.len, len }))
		return false;
	table->packed.len += len;
	table->open_page.len = 0;
	return true;
}

bool op_packed_symbols_add(struct op_packed_symbols *table, uint32_t offset, const char *name,
			   unsigned int rank)
{
	struct symbol symbol = { .offset = offset };

	if (name && strlen(name) < NAME_MAX_BYTES) {
		if (table->open_page.len > PAGE_BYTES - NAME_MAX_BYTES && !close_page(table))
			return false;
		symbol.page = (uint32_t)table->pages.len;
		symbol.place = (uint32_t)table->open_page.len;
		symbol.named = 1;
		symbol.rank = rank;
		op_buffer_add_string(&table->open_page, name);
	}
	return op_array_push(&table->symbols, symbol);
}

/* Orders symbols by offset. Among aliases at one offset, the preferred name comes first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left;
	const struct symbol *b = right;

	if (a->offset != b->offset)
		return OP_COMPARE(a->offset, b->offset);
	if (a->named != b->named || a->rank != b->rank)
		return OP_COMPARE(b->named * OP_SYMBOL_RANKS + b->rank,
				  a->named * OP_SYMBOL_RANKS + a->rank);
	return OP_COMPARE(a->page * PAGE_BYTES + a->place, b->page * PAGE_BYTES + b->place);
}

static bool offsets_ascend(const struct op_packed_symbols *table)
{
	for (size_t i = 1; i < table->symbols.len; i++) {
		if (table->symbols.items[i - 1].offset > table->symbols.items[i].offset)
			return false;
	}
	return true;
}

bool op_packed_symbols_finish(struct op_packed_symbols *table, uint32_t end)
{
	size_t kept = 0;

	if (table->open_page.len && !close_page(table))
		return false;
	op_buffer_deinit(&table->open_page);
	if (!offsets_ascend(table))
		op_array_sort(&table->symbols, compare_symbols);

	struct symbol *symbols = table->symbols.items;

	for (size_t i = 0; i < table->symbols.len && symbols[i].offset < end; i++) {
		if (!kept || symbols[kept - 1].offset != symbols[i].offset)
			symbols[kept++] = symbols[i];
		else if (compare_symbols(&symbols[i], &symbols[kept - 1]) < 0)
			symbols[kept - 1] = symbols[i];
	}
	table->symbols.len = kept;
	return op_packed_symbols_add(table, end, NULL, 0);
}

int op_packed_symbols_name_keys(const struct op_packed_symbols *table, const uint64_t *keys,
				size_t key_count, struct op_error *err, struct op_name_list *list)
{
	OP_AUTO(ZSTD_freeDCtx_at) ZSTD_DCtx *context = ZSTD_createDCtx();
	char names[PAGE_BYTES];
	size_t loaded = SIZE_MAX;
	size_t next_key = 0;

	if (!context)
		return op_fail_memory(err);
	for (size_t i = 0; i + 1 < table->symbols.len; i++) {
		const struct symbol *symbol = &table->symbols.items[i];

		while (next_key < key_count && keys[next_key] < symbol->offset)
			next_key++;
		if (next_key == key_count)
			break;
		if (!symbol->named || keys[next_key] >= symbol[1].offset)
			continue;

		const struct page *page = &table->pages.items[symbol->page];

		if (loaded != symbol->page &&
		    ZSTD_isError(ZSTD_decompressDCtx(context, names, sizeof(names),
						     table->packed.data + page->start, page->len)))
			return op_fail_memory(err);
		loaded = symbol->page;

		struct op_name name = {
			.start = symbol->offset,
			.size = symbol[1].offset - symbol->offset,
			.name = op_arena_strdup(&list->arena, names + symbol->place),
		};

		if (!name.name || !op_array_push(&list->names, name))
			return op_fail_memory(err);
	}
	return 0;
}
