// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/plt.h"

#include "libimage/internal.h"
#include "libimage/symbols/plt_decode.h"
#include "libimage/symbols/symbols.h"
#include "libutil/text.h"

/* Linkers write only a few such sections. The limits bound the cost of a hostile file. */
enum { MAX_PLT_SECTIONS = 8, MAX_RELOCATION_SECTIONS = 8 };

#define SUFFIX "@plt"

struct hit {
	size_t address_index;
	struct op_stub stub;
};

struct target {
	bool relocated;
	uint64_t resolver; /* of an IRELATIVE slot */
	const char *name;
};

struct plt {
	const struct op_address_query *query;
	const struct op_elf *elf;
	const struct op_stub_decoder *decoder;
	OP_ARRAY(struct hit) hits;
	uint64_t *slots; /* sorted, each once */
	struct target *targets; /* one for each slot */
	size_t slot_count, relocated_count;
};

static void plt_deinit(struct plt *plt)
{
	free(plt->hits.items);
	free(plt->slots);
	free(plt->targets);
}

static uint64_t got_address(const struct op_elf *elf)
{
	uint64_t address = op_elf_dynamic(elf, DT_PLTGOT);
	const GElf_Shdr *got = op_elf_section_named(elf, ".got.plt");

	return address || !got ? address : got->sh_addr;
}

/*
 * Find the GOT slot of a lazy stub from its relocation. Until the loader binds it, the right slot
 * points back at the stub, so any other slot is rejected.
 */
static bool find_lazy_slot(const struct op_elf *elf, struct op_stub *stub)
{
	const size_t word = elf->is_64 ? 8 : 4;
	uint64_t offset;

	if (!op_elf_address_offset(elf, op_elf_dynamic(elf, DT_JMPREL) + stub->slot, &offset))
		return false;
	stub->slot = op_elf_number(elf, offset, word);
	return op_elf_address_offset(elf, stub->slot, &offset) &&
	       op_elf_number(elf, offset, word) == stub->start;
}

/* Stubs differ in size even within a section, so try each start that could reach @address. */
static bool find_stub(const struct plt *plt, const GElf_Shdr *section, uint64_t got,
		      uint64_t address, struct op_stub *ret)
{
	const uint64_t step = plt->decoder->alignment, offset = address - section->sh_addr;
	uint64_t last = offset - offset % step,
		 first = last - OP_MIN(last, OP_MAX_STUB_SIZE - step);
	uint8_t code[2 * OP_MAX_STUB_SIZE];
	size_t len = (size_t)OP_MIN(section->sh_size - first, sizeof(code));

	if (op_elf_read(plt->elf, section->sh_offset + first, len, NULL, code) < 0)
		return false;
	for (size_t at = 0; first + at <= last; at += (size_t)step) {
		*ret = (struct op_stub){ .start = section->sh_addr + first + at };
		if (plt->decoder->decode(
			    op_cursor_over(code + at, OP_MIN(len - at, OP_MAX_STUB_SIZE)), got,
			    ret) &&
		    address - ret->start < ret->size)
			return !ret->lazy || find_lazy_slot(plt->elf, ret);
	}
	return false;
}

static int find_hits(struct plt *plt, const GElf_Shdr *section, struct op_error *err)
{
	const struct op_address_query *query = plt->query;
	uint64_t got = plt->elf->header.e_machine == EM_386 ? got_address(plt->elf) : 0;
	struct hit hit;

	for (size_t i = op_lower_bound_u64(query->addresses, query->count, section->sh_addr);
	     i < query->count && query->addresses[i] - section->sh_addr < section->sh_size; i++) {
		hit.address_index = i;
		if (find_stub(plt, section, got, query->addresses[i], &hit.stub) &&
		    !op_array_push(&plt->hits, hit))
			return op_fail_memory(err);
	}
	return 0;
}

static int list_slots(struct plt *plt, struct op_error *err)
{
	plt->slots = calloc(plt->hits.len, sizeof(*plt->slots));
	plt->targets = calloc(plt->hits.len, sizeof(*plt->targets));
	if (!plt->slots || !plt->targets)
		return op_fail_memory(err);
	for (size_t i = 0; i < plt->hits.len; i++)
		plt->slots[i] = plt->hits.items[i].stub.slot;
	plt->slot_count = op_sort_unique_u64(plt->slots, plt->hits.len);
	return 0;
}

static struct target *target_at(const struct plt *plt, uint64_t slot)
{
	size_t i = op_lower_bound_u64(plt->slots, plt->slot_count, slot);

	return i < plt->slot_count && plt->slots[i] == slot ? &plt->targets[i] : NULL;
}

static int name_target(struct plt *plt, const char *name, struct op_error *err,
		       struct target *target)
{
	char *text = op_arena_alloc(plt->query->arena, strlen(name) + sizeof(SUFFIX), 1);

	if (!text)
		return op_fail_memory(err);
	memcpy(stpcpy(text, name), SUFFIX, sizeof(SUFFIX));
	target->name = text;
	return 0;
}

static int name_from_symbol(struct plt *plt, const GElf_Shdr *relocations, uint64_t index,
			    struct op_error *err, struct target *target)
{
	const struct op_elf *elf = plt->elf;
	struct op_symbol_table table;
	char name[OP_MAX_SYMBOL_NAME];

	if (relocations->sh_link >= elf->sections.len ||
	    !op_symbol_table_init(&table, elf, &elf->sections.items[relocations->sh_link]) ||
	    index >= table.count)
		return 0;
	/* st_name is the first field of both Elf32_Sym and Elf64_Sym. */
	uint64_t offset =
		op_elf_number(elf, table.offset + index * op_elf_entry_size(elf, ELF_T_SYM), 4);
	size_t len = op_symbol_table_name(&table, (uint32_t)offset, name, sizeof(name));

	OP_TRY(op_symbol_table_check(&table, err));
	return len ? name_target(plt, name, err, target) : 0;
}

static uint64_t resolver_of(const struct op_elf *elf, Elf_Type type, const GElf_Rela *relocation)
{
	uint64_t address = (uint64_t)relocation->r_addend, offset;

	if (type == ELF_T_REL && op_elf_address_offset(elf, relocation->r_offset, &offset))
		address = op_elf_number(elf, offset, elf->is_64 ? 8 : 4);
	return elf->header.e_machine == EM_ARM ? address & ~UINT64_C(1) : address;
}

static int read_relocations(struct plt *plt, const GElf_Shdr *section, struct op_error *err)
{
	Elf_Type type = section->sh_type == SHT_RELA ? ELF_T_RELA : ELF_T_REL;
	struct op_elf_stream stream;
	GElf_Rela relocation;

	op_elf_stream_init(&stream, plt->elf, type, section->sh_offset,
			   section->sh_size / op_elf_entry_size(plt->elf, type), err);
	while (plt->relocated_count < plt->slot_count && op_elf_stream_next(&stream, &relocation)) {
		struct target *target = target_at(plt, relocation.r_offset);

		if (!target || target->relocated)
			continue;
		target->relocated = true;
		plt->relocated_count++;
		if (GELF_R_SYM(relocation.r_info))
			OP_TRY(name_from_symbol(plt, section, GELF_R_SYM(relocation.r_info), err,
						target));
		else
			target->resolver = resolver_of(plt->elf, type, &relocation);
	}
	return stream.result;
}

/*
 * An IRELATIVE relocation has no symbol, only the address of a resolver function. Name the stub
 * after the IFUNC symbol at that address.
 */
static int name_from_resolvers(struct plt *plt, struct op_error *err)
{
	OP_AUTO_FREE uint64_t *resolvers = calloc(plt->hits.len, sizeof(*resolvers));
	OP_AUTO_FREE struct op_name *names = calloc(plt->hits.len, sizeof(*names));
	struct op_address_query query = *plt->query;
	size_t count = 0;

	if (!resolvers || !names)
		return op_fail_memory(err);
	for (size_t i = 0; i < plt->slot_count; i++)
		if (plt->targets[i].resolver)
			resolvers[count++] = plt->targets[i].resolver;
	query.addresses = resolvers;
	query.count = op_sort_unique_u64(resolvers, count);
	query.ifuncs_only = true;
	OP_TRY(op_match_symbols(&query, err, names));
	for (struct target *target = plt->targets; target < plt->targets + plt->slot_count;
	     target++) {
		const struct op_name *name =
			&names[op_lower_bound_u64(resolvers, query.count, target->resolver)];

		if (target->resolver && name->name && name->start == target->resolver)
			OP_TRY(name_target(plt, name->name, err, target));
	}
	return 0;
}

bool op_is_plt_section(const struct op_elf *elf, const GElf_Shdr *section)
{
	const char *name = op_elf_section_name(elf, section);

	return section->sh_flags & SHF_EXECINSTR && op_elf_has_bytes(elf, section) &&
	       (op_skip_prefix(name, ".plt") || strcmp(name, ".iplt") == 0);
}

static bool is_dynamic_relocations(const struct op_elf *elf, const GElf_Shdr *section)
{
	return (section->sh_type == SHT_RELA || section->sh_type == SHT_REL) &&
	       section->sh_flags & SHF_ALLOC && op_elf_has_bytes(elf, section);
}

int op_match_plt_stubs(const struct op_address_query *query, struct op_error *err,
		       struct op_name *ret)
{
	const struct op_elf *elf = &query->binary->elf;
	const GElf_Shdr *sections = elf->sections.items;
	OP_AUTO(plt_deinit) struct plt plt = {
		.query = query, .elf = elf, .decoder = op_stub_decoder_for(elf->header.e_machine)
	};

	if (!plt.decoder || elf->header.e_type == ET_REL)
		return 0;
	for (size_t i = 0, seen = 0; i < elf->sections.len; i++)
		if (op_is_plt_section(elf, &sections[i]) && seen++ < MAX_PLT_SECTIONS)
			OP_TRY(find_hits(&plt, &sections[i], err));
	if (!plt.hits.len)
		return 0;
	OP_TRY(list_slots(&plt, err));
	/*
	 * Read the last section first: the small .rela.plt follows the large .rela.dyn, and often
	 * has every slot that is needed.
	 */
	for (size_t i = elf->sections.len, seen = 0; i-- > 0;)
		if (is_dynamic_relocations(elf, &sections[i]) && seen++ < MAX_RELOCATION_SECTIONS)
			OP_TRY(read_relocations(&plt, &sections[i], err));
	OP_TRY(name_from_resolvers(&plt, err));
	for (const struct hit *hit = plt.hits.items; hit < plt.hits.items + plt.hits.len; hit++) {
		const struct target *target = target_at(&plt, hit->stub.slot);

		if (target && target->name)
			ret[hit->address_index] =
				(struct op_name){ hit->stub.start, hit->stub.size, target->name };
	}
	return 0;
}
