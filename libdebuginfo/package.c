// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/package.h"

#include <dwarf.h>
#include <gelf.h>

#include "libdebuginfo/section.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/macros.h"

/* The index's numbers for sections. The last is for range lists only in DWARF 5. */
enum { SECTION_INFO = 1, SECTION_ABBREV = 3, SECTION_STR_OFFSETS = 6, SECTION_RNGLISTS = 8 };
enum { INDEX_HEADER_SIZE = 16, MAX_COLUMNS = 16 };

struct op_package {
	int fd;
	Elf *elf;
	struct op_cursor index, info, abbrev, strings, string_offsets, range_lists;
	uint32_t column_count, unit_count, slot_count;
	struct op_dict
		units; /* of struct op_packaged_unit, by id; `dwarf` is NULL if it is absent */
};

/* The part of @whole from @offset on, cut to at most @size bytes. */
static struct op_cursor part_of(struct op_cursor whole, uint64_t offset, uint64_t size)
{
	offset = OP_MIN(offset, whole.len);
	return (struct op_cursor){ .data = whole.data + offset,
				   .len = (size_t)OP_MIN(size, whole.len - offset),
				   .big_endian = whole.big_endian };
}

static uint32_t index_word(const struct op_package *package, uint64_t offset)
{
	struct op_cursor word = part_of(package->index, offset, 4);

	return op_cursor_u32(&word);
}

static bool read_index_header(struct op_package *package)
{
	struct op_cursor header = package->index;

	package->column_count = index_word(package, 4);
	package->unit_count = index_word(package, 8);
	package->slot_count = index_word(package, 12);
	/* GNU's version, 2, fills a word. DWARF's, 5, fills half of one. */
	return (index_word(package, 0) == 2 || op_cursor_u16(&header) == 5) &&
	       package->column_count <= MAX_COLUMNS &&
	       package->slot_count <= package->index.len / 12;
}

struct op_package *op_package_open(int fd)
{
	struct op_package *package = calloc(1, sizeof(*package));

	if (!package) {
		close(fd);
		return NULL;
	}
	package->fd = fd;
	package->units.value_size = sizeof(struct op_packaged_unit);
	package->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf_kind(package->elf) == ELF_K_ELF) {
		package->index = op_section_bytes(package->elf, ".debug_cu_index");
		package->info = op_section_bytes(package->elf, ".debug_info.dwo");
		package->abbrev = op_section_bytes(package->elf, ".debug_abbrev.dwo");
		package->strings = op_section_bytes(package->elf, ".debug_str.dwo");
		package->string_offsets = op_section_bytes(package->elf, ".debug_str_offsets.dwo");
		package->range_lists = op_section_bytes(package->elf, ".debug_rnglists.dwo");
		if (read_index_header(package))
			return package;
	}
	op_package_close(package);
	return NULL;
}

void op_package_close(struct op_package *package)
{
	if (!package)
		return;
	for (size_t i = 0; i < op_dict_len(&package->units); i++) {
		struct op_packaged_unit *unit = op_dict_at(&package->units, i);

		dwarf_end(unit->dwarf);
		elf_end(unit->elf);
	}
	op_dict_deinit(&package->units);
	elf_end(package->elf);
	close(package->fd);
	free(package);
}

/*
 * The index starts with a hash table: an id for each slot, and then a row number for each. Returns
 * the row of the unit @id, counting from 1, or 0.
 */
static uint32_t find_row(const struct op_package *package, uint64_t id)
{
	const uint64_t count = package->slot_count, mask = count - 1, step = (id >> 32 & mask) | 1;

	for (uint64_t tries = 0, slot = id & mask; tries < count; tries++) {
		struct op_cursor stored = part_of(package->index, INDEX_HEADER_SIZE + 8 * slot, 8);
		const uint32_t row = index_word(package, INDEX_HEADER_SIZE + 8 * count + 4 * slot);

		if (!row || op_cursor_u64(&stored) == id)
			return row <= package->unit_count ? row : 0;
		slot = (slot + step) & mask;
	}
	return 0;
}

/*
 * The part of @whole, the section with the number @section, that belongs to the unit in @row. After
 * the hash table come a row of section numbers, a row of offsets for each unit, and then a row of
 * sizes for each.
 */
static struct op_cursor unit_part(const struct op_package *package, uint32_t row, uint32_t section,
				  struct op_cursor whole)
{
	const uint64_t table = INDEX_HEADER_SIZE + UINT64_C(12) * package->slot_count;
	const uint64_t row_size = UINT64_C(4) * package->column_count;

	for (uint64_t heading = table; heading < table + row_size; heading += 4) {
		const uint64_t offset = heading + row * row_size;

		if (index_word(package, heading) == section)
			return part_of(
				whole, index_word(package, offset),
				index_word(package, offset + package->unit_count * row_size));
	}
	return part_of(whole, 0, 0);
}

/* Add a section that borrows @bytes. @name is an offset in the first section. */
static bool add_section(Elf *elf, uint32_t type, size_t name, struct op_cursor bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;
	GElf_Shdr header = { .sh_name = (uint32_t)name, .sh_type = type, .sh_size = bytes.len };

	if (!data)
		return false;
	data->d_buf = (void *)bytes.data;
	data->d_size = bytes.len;
	return gelf_update_shdr(section, &header);
}

/* Give libdw an ELF file that exists only in memory, and has only the unit in @row. */
static Dwarf *open_unit(const struct op_package *package, uint32_t row,
			struct op_packaged_unit *unit)
{
	static const char names[] = "\0.debug_info.dwo\0.debug_abbrev.dwo\0"
				    ".debug_str_offsets.dwo\0.debug_str.dwo";
	const struct op_cursor parts[] = {
		unit->entries,
		unit_part(package, row, SECTION_ABBREV, package->abbrev),
		unit_part(package, row, SECTION_STR_OFFSETS, package->string_offsets),
		package->strings,
	};
	GElf_Ehdr header;

	/* libelf wants a descriptor, but would write to it only in elf_update(). */
	unit->elf = elf_begin(package->fd, ELF_C_WRITE, NULL);
	if (!unit->elf || !gelf_getehdr(package->elf, &header) ||
	    !gelf_newehdr(unit->elf, gelf_getclass(package->elf)))
		return NULL;
	header.e_shstrndx = 1;
	if (!gelf_update_ehdr(unit->elf, &header) ||
	    !add_section(unit->elf, SHT_STRTAB, 0, op_cursor_over(names, sizeof(names))))
		return NULL;
	for (size_t i = 0, name = 1; i < OP_COUNT_OF(parts); i++, name += strlen(names + name) + 1)
		if (!add_section(unit->elf, SHT_PROGBITS, name, parts[i]))
			return NULL;
	return dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
}

/* The binary's section @name, from the offset that the attribute @base of @skeleton gives. */
static struct op_cursor part_in_binary(Dwarf_Die *skeleton, const char *name, unsigned int base)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu));
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	if (dwarf_attr(skeleton, base, &attribute) && dwarf_formudata(&attribute, &offset) != 0)
		offset = UINT64_MAX;
	return part_of(op_section_bytes(elf, name), offset, UINT64_MAX);
}

static void load_unit(const struct op_package *package, Dwarf_Die *skeleton, uint64_t id,
		      struct op_packaged_unit *unit)
{
	const uint32_t row = find_row(package, id);
	Dwarf_CU *found;
	uint64_t own_id;

	if (!row)
		return;
	unit->entries = unit_part(package, row, SECTION_INFO, package->info);
	unit->dwarf = open_unit(package, row, unit);
	if (dwarf_get_units(unit->dwarf, NULL, &found, NULL, NULL, NULL, NULL) != 0 ||
	    dwarf_cu_info(found, &unit->version, NULL, &unit->die, NULL, &own_id,
			  &unit->address_size, &unit->offset_size) != 0 ||
	    own_id != id) {
		dwarf_end(OP_TAKE(unit->dwarf));
		return;
	}
	dwarf_lowpc(skeleton, &unit->base_address);
	if (unit->version >= 5) {
		unit->addresses = part_in_binary(skeleton, ".debug_addr", DW_AT_addr_base);
		unit->range_lists = unit_part(package, row, SECTION_RNGLISTS, package->range_lists);
	} else {
		unit->addresses = part_in_binary(skeleton, ".debug_addr", DW_AT_GNU_addr_base);
		unit->range_lists =
			part_in_binary(skeleton, ".debug_ranges", DW_AT_GNU_ranges_base);
	}
}

const struct op_packaged_unit *op_package_unit(struct op_package *package, Dwarf_Die *skeleton)
{
	uint64_t id;
	bool added;

	if (dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
		return NULL;
	struct op_packaged_unit *unit = op_dict_add(&package->units, &id, sizeof(id), &added);

	if (unit && added)
		load_unit(package, skeleton, id, unit);
	return unit && unit->dwarf ? unit : NULL;
}
