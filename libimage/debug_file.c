// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/debug_file.h"

#include <fcntl.h>
#include <stdio.h>

#include "libimage/code_mark.h"
#include "libimage/elf/unwind_index.h"
#include "libimage/identity.h"
#include "libimage/internal.h"
#include "libimage/root.h"
#include "libutil/cursor.h"
#include "libutil/text.h"

struct debug_link {
	char name[NAME_MAX + 1];
	uint32_t crc;
};

static bool read_debug_link(const struct op_elf *elf, struct debug_link *ret)
{
	const GElf_Shdr *section = op_elf_section_named(elf, ".gnu_debuglink");
	uint8_t bytes[sizeof(*ret)];

	if (!op_elf_has_bytes(elf, section))
		return false;
	struct op_cursor cursor = { .data = bytes,
				    .len = (size_t)OP_MIN(section->sh_size, sizeof(bytes)),
				    .big_endian = elf->big_endian };

	if (op_elf_read(elf, section->sh_offset, cursor.len, NULL, bytes) < 0)
		return false;
	const char *name = op_cursor_string(&cursor);

	op_cursor_bytes(&cursor, -cursor.pos & 3);
	ret->crc = op_cursor_u32(&cursor);
	/* The link must be a base name: a path would let a binary make us open any file. */
	return !cursor.failed && *name && !strchr(name, '/') &&
	       snprintf(ret->name, sizeof(ret->name), "%s", name) <= NAME_MAX;
}

static bool has_dwarf(const struct op_elf *elf)
{
	return op_elf_has_bytes(elf, op_elf_section_named(elf, ".debug_info")) ||
	       op_elf_has_bytes(elf, op_elf_section_named(elf, ".zdebug_info"));
}

static bool has_symbol_table(const struct op_elf *elf)
{
	return op_elf_section_of_type(elf, SHT_SYMTAB) != NULL;
}

static bool has_debug_frame(const struct op_elf *elf)
{
	return op_elf_has_bytes(elf, op_elf_section_named(elf, ".debug_frame"));
}

/* A search can lead to the binary itself or to a copy, which match but add nothing. */
static bool adds_to(const struct op_elf *elf, const struct op_elf *file)
{
	return has_dwarf(file) || has_symbol_table(file) > has_symbol_table(elf) ||
	       has_debug_frame(file) > has_debug_frame(elf);
}

/*
 * Do the functions of @file lie where the unwind table of @elf has them? A few of them are tried.
 * Hand-written code may have several entries in one function, so a small share of misses is
 * allowed.
 */
static bool functions_agree(const struct op_elf *elf, const struct op_elf *file)
{
	enum { MAX_TRIED = 64, TRIED_PER_MISS = 8 };
	const GElf_Shdr *table = op_elf_section_of_type(file, SHT_SYMTAB);
	const struct op_unwind_index index = op_unwind_index_of(elf);
	const size_t entry_size = op_elf_entry_size(file, ELF_T_SYM);
	const uint64_t count = table && index.count ? table->sh_size / entry_size : 0;
	size_t tried = 0, missed = 0;
	struct op_elf_stream stream;
	GElf_Sym symbol;

	for (uint64_t i = 0; i < count; i += count / MAX_TRIED + 1) {
		op_elf_stream_init(&stream, file, ELF_T_SYM, table->sh_offset + i * entry_size, 1,
				   NULL);
		if (!op_elf_stream_next(&stream, &symbol) ||
		    GELF_ST_TYPE(symbol.st_info) != STT_FUNC || !symbol.st_size)
			continue;
		tried++;
		/* The address of a Thumb function is one too high. */
		missed += op_unwind_index_next(&index, symbol.st_value) - symbol.st_value <
			  symbol.st_size - 1;
	}
	return missed * TRIED_PER_MISS <= tried;
}

/* Is there any sign that @file, which has the build-id of @binary, describes other code? */
static bool is_other_code(const struct op_binary *binary, const struct op_elf *file)
{
	struct op_mark own, other;
	struct op_image image = { 0 };

	if (!op_id_mark(&binary->own_id, &own) || !op_elf_has_code_segment(file))
		return false;
	if (op_elf_addresses_mark(file) != own.addresses || op_elf_identify(file, NULL, &image) < 0)
		return true;
	return op_id_mark(&image.id, &other) ? other.content != own.content :
					       !functions_agree(&binary->elf, file);
}

static bool matches(const struct op_binary *binary, const struct op_elf *file,
		    const struct debug_link *link)
{
	struct op_id id;
	uint32_t crc;

	if (!adds_to(&binary->elf, file))
		return false;
	if (op_id_of_build(&binary->image.id).kind == OP_ID_BUILD_ID &&
	    op_elf_build_id(file, &id)) {
		if (!op_id_same_build(&id, &binary->image.id))
			return false;
		if (!is_other_code(binary, file))
			return true;
	}
	/* The link's checksum settles any doubt, but costs a read of the whole file. */
	return link && op_elf_crc32(file, NULL, &crc) == 0 && crc == link->crc;
}

/*
 * Use the descriptor @opened as the debug file if it matches, and otherwise close it. @opened is
 * negative if there was no such file.
 */
static bool try_open_file(struct op_binary *binary, int opened, const char *host_path,
			  const struct debug_link *link)
{
	OP_AUTO_CLOSE int fd = opened;
	OP_AUTO(op_elf_deinit) struct op_elf file = { 0 };

	if (fd < 0 || op_elf_init_fd(&file, fd, host_path, NULL) < 0 ||
	    !matches(binary, &file, link))
		return false;
	file.path = op_arena_strdup(&binary->arena, host_path);
	if (!file.path)
		return false;
	binary->debug = file;
	file = (struct op_elf){ 0 };
	op_take_fd(&fd);
	return true;
}

static bool try_file(struct op_binary *binary, const char *root, const char *path,
		     const struct debug_link *link)
{
	char host_path[PATH_MAX];

	return try_open_file(binary, op_open_in_root(root, path, host_path), host_path, link);
}

static bool try_build_id(struct op_binary *binary, const char *root, const char *directory)
{
	char path[PATH_MAX];

	return op_build_id_path(directory, &binary->image.id, ".debug", path) &&
	       try_file(binary, root, path, NULL);
}

/* Try the path made of @before, the binary's directory, @after and the debug link's name. */
static bool try_near(struct op_binary *binary, const char *root, const char *before,
		     const char *after, const struct debug_link *link)
{
	const char *name = binary->image.name;
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s%.*s%s%s", before, (int)(op_base_name(name) - name),
			name, after, link->name) < PATH_MAX &&
	       try_file(binary, root, path, link);
}

static bool try_files_named(struct op_binary *binary, const char *name,
			    const struct debug_link *link)
{
	struct op_debug_places *places = binary->debug_places;
	const char *path;

	for (size_t i = 0; places && (path = places->file_named(places, name, i)); i++)
		if (try_file(binary, "", path, link))
			return true;
	return false;
}

static bool try_build_id_in_places(struct op_binary *binary)
{
	char path[PATH_MAX];

	if (!binary->debug_places)
		return false;
	/* DIR/.build-id may be a link, and a search by name follows none to a directory. */
	for (const char *const *dir = binary->debug_places->directories; *dir; dir++)
		if (try_build_id(binary, "", *dir))
			return true;
	return op_build_id_path("", &binary->image.id, ".debug", path) &&
	       try_files_named(binary, op_base_name(path), NULL);
}

static void search(struct op_binary *binary, const char *root)
{
	const char *own_root = binary->outside_root ? "" : root;
	struct debug_link link;

	if (try_build_id(binary, root, OP_DEBUG_DIRECTORY) || try_build_id_in_places(binary))
		return;
	if (read_debug_link(&binary->elf, &link) &&
	    (try_near(binary, own_root, "", "", &link) ||
	     try_near(binary, own_root, "", ".debug/", &link) ||
	     try_near(binary, root, OP_DEBUG_DIRECTORY, "", &link) ||
	     try_files_named(binary, link.name, &link)))
		return;
	/* The binary as it was before it was stripped serves too. */
	if (!has_dwarf(&binary->elf))
		try_files_named(binary, op_base_name(binary->image.name), NULL);
}

static void ask_suppliers(struct op_binary *binary)
{
	struct debug_link link;
	bool has_link = read_debug_link(&binary->elf, &link);
	char path[PATH_MAX];

	for (int from = 0; from < OP_SUPPLIER_COUNT && !binary->debug.path; from++)
		try_open_file(binary,
			      op_suppliers_open(binary->suppliers, from, &binary->image,
						OP_PACKED_DEBUG_FILE, NULL, path),
			      path, has_link ? &link : NULL);
}

const struct op_elf *op_binary_debug_file(struct op_binary *binary, const char *root)
{
	if (!binary->debug_searched) {
		binary->debug_searched = true;
		search(binary, root);
		if (binary->suppliers)
			ask_suppliers(binary);
	}
	return binary->debug.path ? &binary->debug : NULL;
}

void op_binary_offer_debug_file(struct op_binary *binary, int fd)
{
	struct debug_link link;

	if (!binary->debug_searched)
		binary->debug_searched =
			try_open_file(binary, fcntl(fd, F_DUPFD_CLOEXEC, 0), binary->image.name,
				      read_debug_link(&binary->elf, &link) ? &link : NULL);
}

void op_binary_skip_debug_search(struct op_binary *binary)
{
	binary->debug_searched = true;
}

void op_binary_set_debug_places(struct op_binary *binary, struct op_debug_places *places)
{
	binary->debug_places = places;
}

const char *op_binary_debug_path(struct op_binary *binary, const char *root)
{
	const struct op_elf *debug = op_binary_debug_file(binary, root);

	return debug ? debug->path : NULL;
}

int op_binary_dwarf_fd(struct op_binary *binary, const char *root, const char **path)
{
	if (!binary->elf.memory && has_dwarf(&binary->elf)) {
		*path = binary->host_path;
		return binary->elf.fd;
	}
	const struct op_elf *debug = op_binary_debug_file(binary, root);

	if (!debug || !has_dwarf(debug))
		return -1;
	*path = debug->path;
	return debug->fd;
}

int op_binary_fetch_debug_file(const struct op_binary *binary, const struct op_id *id)
{
	const struct op_image wanted = { .id = *id };
	char path[PATH_MAX];

	if (!binary->suppliers)
		return -1;
	const int fd = op_suppliers_open(binary->suppliers, OP_SUPPLIER_DEBUGINFOD, &wanted,
					 OP_PACKED_DEBUG_FILE, NULL, path);

	return OP_MAX(fd, -1);
}
