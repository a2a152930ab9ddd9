// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/match.h"

#include "libimage/elf/unwind_index.h"
#include "libimage/internal.h"
#include "libimage/symbols/alias.h"
#include "libimage/symbols/symbols.h"

enum { LEAST_SLICES = 2048 };
/* A wait for the disk costs about as much as this many more bytes in a larger request. */
enum { BYTES_WORTH_A_WAIT = 64 << 10 };

struct candidate {
	/* A label is a code symbol without a size; its `size` here is the rest of its section. */
	uint64_t start, size;
	uint32_t name; /* offset in the string table; 0 if there is no candidate */
	uint32_t file; /* the name of the STT_FILE symbol above a local symbol */
	uint32_t index;
	uint8_t table, binding;
};

/*
 * A summary of the symbols that start between two neighbouring addresses of the query: after the
 * first, and up to and including the second.
 */
struct gap {
	uint64_t first_start, last_start;
	uint64_t sized_end; /* the highest end of the symbols that have a size */
	struct candidate label; /* the last symbol without a size */
	bool used;
};

struct matcher {
	const struct op_address_query *query;
	struct op_symbol_tables tables;
	/*
	 * A segment tree over the addresses, with the leaves in its second half. A function is
	 * offered to O(log n) nodes however many addresses it covers.
	 */
	struct candidate *tree;
	/*
	 * Labels are seldom needed and are costly to resolve. The first scan only notes which
	 * addresses they could cover, and a second scan fills `gaps` if one of those has no name.
	 */
	/*
	 * For each address: the number of labels that could cover it, less that for the address
	 * before.
	 */
	int32_t *label_count_deltas;
	struct gap *gaps; /* NULL in the first scan; one more than there are addresses */
	/*
	 * Each symbol needs a search among the addresses. To shorten it, the range of addresses is
	 * cut into slices of 2^slice_bits bytes, and only one slice is searched.
	 */
	/* The index of the first address in or after each slice, and a last entry for the end. */
	size_t *slice_starts;
	size_t slice_count;
	unsigned int slice_bits;
	uint32_t file, first_file, file_count;
};

static void matcher_deinit(struct matcher *m)
{
	op_symbol_tables_deinit(&m->tables);
	free(m->tree);
	free(m->label_count_deltas);
	free(m->gaps);
	free(m->slice_starts);
}

static bool slice_addresses(struct matcher *m)
{
	const uint64_t *addresses = m->query->addresses;
	const size_t count = m->query->count;
	const uint64_t span = addresses[count - 1] - addresses[0];

	/* Hot code is clustered, so with many slices most symbols find theirs empty. */
	while (m->slice_bits < 63 && span >> m->slice_bits >= OP_MAX(count, (size_t)LEAST_SLICES))
		m->slice_bits++;
	m->slice_count = (size_t)(span >> m->slice_bits) + 1;
	m->slice_starts = calloc(m->slice_count + 1, sizeof(*m->slice_starts));
	for (size_t slice = 0, at = 0; m->slice_starts && slice <= m->slice_count; slice++) {
		while (at < count && (addresses[at] - addresses[0]) >> m->slice_bits < slice)
			at++;
		m->slice_starts[slice] = at;
	}
	return m->slice_starts != NULL;
}

/* The index of the first address that is not below @address. */
static size_t first_index_from(const struct matcher *m, uint64_t address)
{
	const uint64_t *addresses = m->query->addresses;
	const uint64_t slice = (OP_MAX(address, addresses[0]) - addresses[0]) >> m->slice_bits;

	if (slice >= m->slice_count)
		return m->query->count;
	const size_t *starts = &m->slice_starts[slice];

	return starts[0] + OP_SEARCH(i, starts[1] - starts[0], addresses[starts[0] + i] < address);
}

static struct op_alias read_alias(struct matcher *m, const struct candidate *c,
				  char name[OP_ALIAS_COMPARED_BYTES + 1])
{
	op_symbol_table_name(&m->tables.items[c->table], c->name, name,
			     OP_ALIAS_COMPARED_BYTES + 1);
	return op_elf_alias(name, c->binding);
}

/*
 * Is @a a better symbol than @b for an address that both cover? The innermost is best. No two
 * symbols tie, so the result does not depend on which other addresses are in the query.
 */
static bool is_better(struct matcher *m, const struct candidate *a, const struct candidate *b)
{
	char a_name[OP_ALIAS_COMPARED_BYTES + 1], b_name[OP_ALIAS_COMPARED_BYTES + 1];

	if (!a->name || !b->name)
		return a->name;
	if (a->start != b->start)
		return a->start > b->start;
	if (a->size != b->size)
		return a->size < b->size;
	const int order = op_compare_aliases(read_alias(m, a, a_name), read_alias(m, b, b_name));

	if (order)
		return order > 0;
	return a->table != b->table ? a->table < b->table : a->index < b->index;
}

static void offer(struct matcher *m, struct candidate *c, struct candidate *best)
{
	if (is_better(m, c, best))
		*best = *c;
}

static void offer_to_covered(struct matcher *m, struct candidate *c, size_t first)
{
	const uint64_t *addresses = m->query->addresses, end = c->start + c->size;
	size_t count = m->query->count;

	if (first == count || addresses[first] >= end)
		return;
	size_t low = count + first;
	size_t high = count + first_index_from(m, end);

	for (; low < high; low /= 2, high /= 2) {
		if (low & 1)
			offer(m, c, &m->tree[low++]);
		if (high & 1)
			offer(m, c, &m->tree[--high]);
	}
}

/* ARM's and RISC-V's $a, $t, $d and $x, and labels such as .L1 and .annobin, start no function. */
static bool is_marker(struct op_symbol_table *table, const GElf_Sym *symbol)
{
	char name[2];

	if (symbol->st_info != GELF_ST_INFO(STB_LOCAL, STT_NOTYPE))
		return false;
	op_symbol_table_name(table, symbol->st_name, name, sizeof(name));
	return name[0] == '$' || name[0] == '.';
}

/* The number of bytes from @start to the end of the symbol's section; 0 if that is not code. */
static uint64_t bytes_to_section_end(const struct op_elf *elf, const GElf_Sym *symbol,
				     uint64_t start)
{
	if (symbol->st_shndx >= elf->sections.len)
		return 0;
	const GElf_Shdr *section = &elf->sections.items[symbol->st_shndx];
	uint64_t offset = start - (elf->header.e_type == ET_REL ? 0 : section->sh_addr);

	return section->sh_flags & SHF_EXECINSTR && offset < section->sh_size ?
		       section->sh_size - offset :
		       0;
}

static void note_in_gap(struct gap *gap, const struct candidate *c, bool has_size)
{
	gap->first_start = gap->used ? OP_MIN(gap->first_start, c->start) : c->start;
	gap->last_start = OP_MAX(gap->last_start, c->start);
	gap->used = true;
	if (has_size)
		gap->sized_end = OP_MAX(gap->sized_end, c->start + c->size);
}

static void match_symbol(struct matcher *m, uint8_t table_index, uint32_t index,
			 const GElf_Sym *symbol)
{
	struct op_symbol_table *table = &m->tables.items[table_index];
	struct candidate c = { .start = op_symbol_address(m->query->binary, table, symbol),
			       .name = symbol->st_name,
			       .file = m->file,
			       .index = index,
			       .table = table_index,
			       .binding = GELF_ST_BIND(symbol->st_info) };
	const bool is_function = op_symbol_is_function(symbol);
	const uint64_t left = is_function && symbol->st_size ?
				      0 :
				      bytes_to_section_end(table->elf, symbol, c.start);

	if (!is_function && (!left || is_marker(table, symbol)))
		return;
	c.size = OP_MIN(symbol->st_size ? symbol->st_size : left, UINT64_MAX - c.start);
	const size_t first = first_index_from(m, c.start);
	/* A data symbol in a code section ends the label before it, but is never used as a name. */
	const bool is_code = GELF_ST_TYPE(symbol->st_info) != STT_OBJECT;
	const bool is_label = is_code && !symbol->st_size && left && !m->tables.exports_only;

	if (m->gaps) {
		note_in_gap(&m->gaps[first], &c, symbol->st_size);
		if (is_label)
			offer(m, &c, &m->gaps[first].label);
	} else if (is_label) {
		m->label_count_deltas[first]++;
		m->label_count_deltas[first_index_from(m, c.start + c.size)]--;
	} else if (is_code && symbol->st_size) {
		offer_to_covered(m, &c, first);
	}
}

static int scan_table(struct matcher *m, uint8_t table_index, struct op_error *err)
{
	const struct op_symbol_table *table = &m->tables.items[table_index];
	const struct op_elf *elf = table->elf;
	const GElf_Shdr *text = op_elf_section_named(elf, ".text");
	struct op_elf_stream stream;
	GElf_Sym symbol;

	op_elf_stream_init(&stream, elf, ELF_T_SYM, table->offset, table->count, err);
	for (uint32_t index = 0; op_elf_stream_next(&stream, &symbol); index++) {
		int type = GELF_ST_TYPE(symbol.st_info);

		if (type == STT_FILE) {
			m->file = symbol.st_name;
			/* The linker's own file symbol has no name, but still counts as a file. */
			if (m->file_count++ == 0)
				m->first_file = m->file;
			continue;
		}
		if (!symbol.st_name || symbol.st_shndx == SHN_UNDEF ||
		    symbol.st_shndx >= SHN_LORESERVE || type == STT_SECTION || type == STT_TLS ||
		    (m->query->ifuncs_only && type != STT_GNU_IFUNC))
			continue;
		if (elf->header.e_type != ET_REL ||
		    (text && symbol.st_shndx == text - elf->sections.items))
			match_symbol(m, table_index, index, &symbol);
	}
	return stream.result;
}

static int scan(struct matcher *m, struct op_error *err)
{
	m->file = m->first_file = m->file_count = 0;
	for (size_t i = 0; i < m->tables.len; i++)
		OP_TRY(scan_table(m, (uint8_t)i, err));
	return 0;
}

static bool labels_may_matter(const struct matcher *m)
{
	int32_t reaching = 0;

	for (size_t i = 0; i < m->query->count; i++) {
		reaching += m->label_count_deltas[i];
		if (reaching && !m->tree[m->query->count + i].name)
			return true;
	}
	return false;
}

/*
 * Give each address that no function with a size covers to the nearest label before it, if the
 * label extends that far.
 */
static void extend_labels(struct matcher *m)
{
	const uint64_t *addresses = m->query->addresses;
	const struct op_unwind_index unwinding = op_unwind_index_of(&m->query->binary->elf);
	size_t count = m->query->count;
	uint64_t sized_end = 0;

	for (size_t i = 0; i < count; i++) {
		struct candidate label = m->gaps[i].label;
		size_t next = i + 1;

		sized_end = OP_MAX(sized_end, m->gaps[i].sized_end);
		/* A label inside a function, or at its start, ends with that function. */
		if (!label.name || label.start != m->gaps[i].last_start || label.start < sized_end)
			continue;
		while (next <= count && !m->gaps[next].used)
			next++;
		if (next <= count)
			label.size = OP_MIN(label.size, m->gaps[next].first_start - label.start);
		/*
		 * End the label at the next function in the unwind tables, whose symbol may be
		 * stripped.
		 */
		label.size = OP_MIN(label.size,
				    op_unwind_index_next(&unwinding, label.start) - label.start);
		for (size_t at = i; at < count && addresses[at] - label.start < label.size; at++)
			m->tree[count + at] = label;
	}
}

static uint32_t wanted_name(const struct matcher *m, const struct candidate *c)
{
	if (!m->query->source_files)
		return c->name;
	if (c->binding == STB_LOCAL)
		return c->file;
	/*
	 * Global symbols come after all the STT_FILE symbols, so their source file is known only if
	 * the table lists just one.
	 */
	return m->file_count == 1 && c->table == 0 ? m->first_file : 0;
}

static bool is_same_symbol(const struct candidate *a, const struct candidate *b)
{
	return a->name == b->name && a->index == b->index && a->table == b->table;
}

/* The first address of a run of addresses that have one symbol. */
struct wanted {
	uint64_t name; /* the table, above the offset in its strings */
	uint64_t first;
};

/* The names are read in the file's order, so that neighbours share a read. */
static int read_names(struct matcher *m, struct op_error *err, struct op_name *ret)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct wanted) wanted = { 0 };
	const size_t count = m->query->count;
	const struct candidate *best = m->tree + count;
	char text[OP_MAX_SYMBOL_NAME];

	for (size_t i = 0; i < count; i++) {
		const uint32_t offset = best[i].name ? wanted_name(m, &best[i]) : 0;
		const struct wanted run = { (uint64_t)best[i].table << 32 | offset, i };

		if (offset && (!i || !is_same_symbol(&best[i - 1], &best[i])) &&
		    !op_array_push(&wanted, run))
			return op_fail_memory(err);
	}
	op_sort_by_u64(wanted.items, wanted.len, sizeof(*wanted.items));
	for (size_t i = 0; i < wanted.len; i++) {
		const size_t first = (size_t)wanted.items[i].first;
		const size_t len =
			op_symbol_table_name(&m->tables.items[best[first].table],
					     (uint32_t)wanted.items[i].name, text, sizeof(text));
		const char *name = op_arena_copy(m->query->arena, text, len);

		if (!name)
			return op_fail_memory(err);
		for (size_t at = first;
		     len && at < count && is_same_symbol(&best[first], &best[at]); at++)
			ret[at] = (struct op_name){ best[at].start, best[at].size, name };
	}
	for (size_t i = 0; i < m->tables.len; i++)
		OP_TRY(op_symbol_table_check(&m->tables.items[i], err));
	return 0;
}

static void prefetch_names(const struct matcher *m)
{
	for (size_t i = 0; i < m->tables.len; i++) {
		const struct op_symbol_table *table = &m->tables.items[i];

		if (table->strings_size / BYTES_WORTH_A_WAIT < m->query->count)
			op_elf_prefetch(table->elf, table->strings_offset, table->strings_size);
	}
}

int op_match_symbols(const struct op_address_query *query, struct op_error *err,
		     struct op_name *ret)
{
	OP_AUTO(matcher_deinit) struct matcher m = { .query = query };

	if (!query->count)
		return 0;
	m.tree = calloc(query->count, 2 * sizeof(*m.tree));
	m.label_count_deltas = calloc(query->count + 1, sizeof(*m.label_count_deltas));
	if (!m.tree || !m.label_count_deltas || !slice_addresses(&m))
		return op_fail_memory(err);
	op_symbol_tables_init(&m.tables, query->binary, query->root);
	prefetch_names(&m);
	OP_TRY(scan(&m, err));
	for (size_t node = 2; node < 2 * query->count; node++)
		offer(&m, &m.tree[node / 2], &m.tree[node]);
	if (labels_may_matter(&m)) {
		m.gaps = calloc(query->count + 1, sizeof(*m.gaps));
		OP_TRY(m.gaps ? scan(&m, err) : op_fail_memory(err));
		extend_labels(&m);
	}
	return read_names(&m, err, ret);
}

int op_clip_to_symbols(const struct op_address_query *query, struct op_error *err,
		       struct op_name *ranges)
{
	OP_AUTO(matcher_deinit) struct matcher m = { .query = query };
	uint64_t low = 0;

	m.gaps = calloc(query->count + 1, sizeof(*m.gaps));
	if (!m.gaps || !slice_addresses(&m))
		return op_fail_memory(err);
	op_symbol_tables_init(&m.tables, query->binary, query->root);
	OP_TRY(scan(&m, err));
	for (size_t i = 0, next = 0; i < query->count; i++) {
		struct op_name *range = &ranges[i];

		low = OP_MAX(low, OP_MAX(m.gaps[i].sized_end, m.gaps[i].last_start));
		for (next = OP_MAX(next, i + 1); next <= query->count && !m.gaps[next].used;)
			next++;
		const uint64_t high = next <= query->count ? m.gaps[next].first_start : UINT64_MAX;
		const uint64_t end = OP_MIN(range->start + range->size, high);

		range->start = OP_MAX(range->start, low);
		range->size = end - range->start;
		/* The address lies in a data symbol among the code. */
		if (!range->name || low > query->addresses[i])
			*range = (struct op_name){ 0 };
	}
	return 0;
}
