// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdio.h>

#include "libimage/debug_file.h"
#include "libimage/root.h"
#include "libutil/text.h"

/*
 * This callback disables libdwfl's own search for debug files, which would look outside the root
 * and might use the network.
 */
static int find_nothing(OP_UNUSED Dwfl_Module *module, OP_UNUSED void **data,
			OP_UNUSED const char *name, OP_UNUSED Dwarf_Addr base,
			OP_UNUSED const char *path, OP_UNUSED const char *link,
			OP_UNUSED GElf_Word crc, OP_UNUSED char **found)
{
	return -1;
}

/* The address of the lowest section of code, or of the one called @name. */
static uint64_t code_address(Elf *elf, const char *name)
{
	uint64_t lowest = UINT64_MAX;
	size_t names;
	GElf_Shdr header;

	if (elf_getshdrstrndx(elf, &names) < 0)
		return lowest;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		const char *own_name = elf_strptr(elf, names, header.sh_name);

		if (!name || (own_name && strcmp(own_name, name) == 0))
			lowest = OP_MIN(lowest, header.sh_addr);
	}
	return lowest;
}

/* A module's DWARF means nothing until its sections have addresses and it is relocated. */
static void open_relocatable(struct op_dwarf_file *file, int fd, const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_nothing,
						  .section_address = dwfl_offline_section_address };
	OP_AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	Dwarf_Addr bias;

	file->relocator = dwfl_begin(&callbacks);
	Dwfl_Module *module = file->relocator && copy >= 0 ?
				      dwfl_report_offline(file->relocator, "", path, copy) :
				      NULL;

	if (!module)
		return;
	op_take_fd(&copy);
	dwfl_report_end(file->relocator, NULL, NULL);
	Dwarf *dwarf = dwfl_module_getdwarf(module, &bias);

	file->bias = dwarf ? code_address(dwarf_getelf(dwarf), ".text") : UINT64_MAX;
	if (file->bias != UINT64_MAX)
		file->dwarf = dwarf;
}

static bool has_build_id(Dwarf *dwarf, const struct op_id *wanted)
{
	const void *bytes = "";
	ssize_t len = dwarf ? dwelf_elf_gnu_build_id(dwarf_getelf(dwarf), &bytes) : 0;

	return len == wanted->len && memcmp(bytes, wanted->bytes, wanted->len) == 0;
}

/* Attach the file at @opened if it has the build-id @id, and otherwise close it. */
static bool try_open_shared(struct op_dwarf_file *file, int opened, const struct op_id *id)
{
	OP_AUTO_CLOSE int fd = opened;
	Dwarf *shared = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);

	if (!has_build_id(shared, id)) {
		dwarf_end(shared);
		return false;
	}
	file->shared = shared;
	file->shared_fd = op_take_fd(&fd);
	dwarf_setalt(file->dwarf, shared);
	return true;
}

static bool try_shared(struct op_dwarf_file *file, const char *root, const char *path,
		       const struct op_id *id)
{
	char host_path[PATH_MAX];

	return try_open_shared(file, op_open_in_root(root, path, host_path), id);
}

/*
 * Attach the file to which dwz moved shared DWARF. False if the DWARF must not be used, because
 * libdw's own search would take strings from the shared file of another build.
 */
static bool attach_shared(struct op_dwarf_file *file, const struct op_binary *binary,
			  const char *root, const char *own_path)
{
	const char *name;
	const void *bytes;
	ssize_t len = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &bytes);
	char path[PATH_MAX];

	if (len <= 0 || len > OP_BUILD_ID_MAX)
		return len <= 0;
	struct op_id id = op_id_make(OP_ID_BUILD_ID, bytes, (size_t)len);
	int folder_len = name[0] == '/' ? 0 : (int)(op_base_name(own_path) - own_path);

	if (op_build_id_path(OP_DEBUG_DIRECTORY, &id, ".debug", path) &&
	    try_shared(file, root, path, &id))
		return true;
	if (snprintf(path, sizeof(path), "%.*s%s", folder_len, own_path, name) < PATH_MAX &&
	    try_shared(file, name[0] == '/' ? root : "", path, &id))
		return true;
	if (try_open_shared(file, op_binary_fetch_debug_file(binary, &id), &id))
		return true;
	Dwarf *guess = dwarf_getalt(file->dwarf);

	if (has_build_id(guess, &id))
		return true;
	char hex[2 * OP_BUILD_ID_MAX + 1];

	op_format_hex(id.bytes, id.len, hex);
	op_error_set(
		&file->problem, 0,
		"part of the debug information of %s is in %s (build-id %s), which was not found",
		op_binary_image(binary)->name, name, hex);
	op_error_set_hint(
		&file->problem,
		"Inlined calls and source lines may be missing. Install the debug package that has it, or set DEBUGINFOD_URLS.");
	return !guess;
}

/* Does the file at @fd have sections that are compressed with zstd, which libelf cannot unpack? */
static bool has_unreadable_zstd(int fd)
{
	enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Elf_Scn *smallest = NULL;
	uint64_t smallest_size = UINT64_MAX;
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD &&
		    header.ch_size < smallest_size) {
			smallest = section;
			smallest_size = header.ch_size;
		}
	}
	const bool unreadable = smallest && elf_compress(smallest, 0, 0) < 0;

	elf_end(elf);
	return unreadable;
}

static void close_dwarf(struct op_dwarf_file *file)
{
	const struct op_error problem = file->problem;

	op_dwarf_file_deinit(file);
	file->problem = problem;
}

/* Open the package of the file at @path. Its units have ids, so a stale one gives nothing. */
static struct op_package *open_package(const char *path)
{
	char name[PATH_MAX], host_path[PATH_MAX];
	const int fd = snprintf(name, sizeof(name), "%s.dwp", path) < PATH_MAX ?
			       op_open_in_root("", name, host_path) :
			       -1;

	return fd < 0 ? NULL : op_package_open(fd);
}

void op_dwarf_file_init(struct op_dwarf_file *file, struct op_binary *binary, const char *root)
{
	const char *path;
	int fd = op_binary_dwarf_fd(binary, root, &path);

	*file = (struct op_dwarf_file){ .shared_fd = -1 };
	if (fd < 0)
		return;
	if (op_binary_is_relocatable(binary))
		open_relocatable(file, fd, path);
	else
		file->dwarf = dwarf_begin(fd, DWARF_C_READ);
	if (has_unreadable_zstd(fd)) {
		op_error_set(
			&file->problem, 0,
			"cannot read the debug information in %s: this libelf cannot unpack its zstd sections",
			path);
		op_error_set_hint(
			&file->problem,
			"Run objcopy --compress-debug-sections=zlib on it, or use elfutils 0.189 or later, built with zstd.");
		close_dwarf(file);
	}
	if (!file->dwarf)
		return;
	file->code_at_zero = code_address(dwarf_getelf(file->dwarf), NULL) == 0;
	file->package = open_package(path) ?: open_package(op_binary_host_path(binary));
	if (!attach_shared(file, binary, root, path))
		close_dwarf(file);
}

void op_dwarf_file_deinit(struct op_dwarf_file *file)
{
	if (file->relocator)
		dwfl_end(file->relocator);
	else
		dwarf_end(file->dwarf);
	dwarf_end(file->shared);
	op_package_close(file->package);
	op_close_at(&file->shared_fd);
	*file = (struct op_dwarf_file){ .shared_fd = -1 };
}
