// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/binary.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>

#include "libimage/identity.h"
#include "libimage/internal.h"
#include "libutil/file.h"

static struct op_binary *create(const char *path)
{
	struct op_binary *binary = calloc(1, sizeof(*binary));

	if (!binary)
		return NULL;
	binary->host_path = binary->image.name = op_arena_strdup(&binary->arena, path);
	if (binary->image.name)
		return binary;
	free(binary);
	return NULL;
}

static int describe(struct op_binary *binary, const struct op_id *id, struct op_error *err)
{
	const struct op_elf *elf = &binary->elf;
	struct op_image *image = &binary->image;
	struct op_segment *segments =
		op_arena_alloc(&binary->arena, elf->segments.len + 1, sizeof(*segments));

	if (!segments)
		return op_fail_memory(err);
	for (size_t i = 0; i < elf->segments.len; i++) {
		const GElf_Phdr *p = &elf->segments.items[i];

		if (p->p_type == PT_LOAD && p->p_filesz &&
		    p->p_filesz <= UINT64_MAX - OP_MAX(p->p_offset, p->p_vaddr))
			segments[image->segment_count++] =
				(struct op_segment){ p->p_offset, p->p_filesz, p->p_vaddr };
	}
	image->segments = segments;
	image->kind = OP_IMAGE_FILE;
	image->machine = elf->header.e_machine;
	image->word_size = elf->is_64 ? 8 : 4;
	image->big_endian = elf->big_endian;
	if (id)
		image->id = *id;
	else
		OP_TRY(op_elf_identify(elf, err, image));
	binary->own_id = image->id;
	return 0;
}

int op_binary_open_fd(int fd, const char *path, struct op_error *err, struct op_binary **ret)
{
	return op_binary_open_known(fd, path, NULL, err, ret);
}

int op_binary_open_known(int fd, const char *path, const struct op_id *id, struct op_error *err,
			 struct op_binary **ret)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = create(path);

	if (!binary)
		return op_fail_memory(err);
	OP_TRY(op_elf_init_fd(&binary->elf, fd, binary->image.name, err));
	OP_TRY(describe(binary, id, err));
	*ret = OP_TAKE(binary);
	return 0;
}

int op_binary_open_part(int fd, uint64_t offset, uint64_t size, const char *path,
			struct op_error *err, struct op_binary **ret)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = create(path);

	if (!binary)
		return op_fail_memory(err);
	OP_TRY(op_elf_init_part(&binary->elf, fd, offset, size, binary->image.name, err));
	OP_TRY(describe(binary, NULL, err));
	*ret = OP_TAKE(binary);
	return 0;
}

int op_binary_open(const char *path, struct op_error *err, struct op_binary **ret)
{
	OP_AUTO_CLOSE int fd = op_open_regular(AT_FDCWD, path, 0);

	if (fd < 0)
		return op_fail_errno(err, "cannot open %s", path);
	OP_TRY(op_binary_open_fd(fd, path, err, ret));
	(*ret)->owns_fd = true;
	op_take_fd(&fd);
	return 0;
}

int op_binary_open_memory(const void *data, size_t len, const char *path, struct op_error *err,
			  struct op_binary **ret)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = create(path);
	void *copy = binary ? malloc(OP_MAX(len, 1)) : NULL;

	if (!copy)
		return op_fail_memory(err);
	if (len)
		memcpy(copy, data, len);
	OP_TRY(op_elf_init_memory(&binary->elf, copy, len, binary->image.name, err));
	OP_TRY(describe(binary, NULL, err));
	*ret = OP_TAKE(binary);
	return 0;
}

struct op_binary *op_binary_open_own_vdso(void)
{
	// NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct op_binary *binary = NULL;

	if (header)
		op_binary_open_memory(
			header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize,
			OP_VDSO_NAME, NULL, &binary);
	return binary;
}

void op_binary_write_outline(const struct op_binary *binary, struct op_buffer *out)
{
	const struct op_elf *elf = &binary->elf;

	op_buffer_add(out, &binary->image.id, sizeof(binary->image.id));
	op_buffer_add(out, &binary->image.former, sizeof(binary->image.former));
	op_buffer_add_le(out, elf->is_64, 1);
	op_buffer_add_le(out, elf->big_endian, 1);
	op_buffer_add(out, &elf->header, sizeof(elf->header));
	op_buffer_add(out, elf->segments.items, elf->segments.len * sizeof(*elf->segments.items));
}

struct op_binary *op_binary_read_outline(struct op_cursor outline, const char *path)
{
	OP_AUTO(op_binary_close_at) struct op_binary *binary = create(path);
	struct op_id id;

	if (!binary)
		return NULL;
	struct op_elf *elf = &binary->elf;

	*elf = (struct op_elf){ .path = binary->image.name, .fd = -1 };
	op_cursor_copy(&outline, &id, sizeof(id));
	op_cursor_copy(&outline, &binary->image.former, sizeof(binary->image.former));
	elf->is_64 = op_cursor_u8(&outline);
	elf->big_endian = op_cursor_u8(&outline);
	op_cursor_copy(&outline, &elf->header, sizeof(elf->header));
	while (op_cursor_left(&outline)) {
		GElf_Phdr segment;

		op_cursor_copy(&outline, &segment, sizeof(segment));
		if (!op_array_push(&elf->segments, segment))
			return NULL;
	}
	return outline.failed || describe(binary, &id, NULL) < 0 ? NULL : OP_TAKE(binary);
}

void op_binary_close(struct op_binary *binary)
{
	if (!binary)
		return;
	if (binary->owns_fd)
		close(binary->elf.fd);
	if (binary->debug.path)
		close(binary->debug.fd);
	op_elf_deinit(&binary->elf);
	op_elf_deinit(&binary->debug);
	op_arena_deinit(&binary->arena);
	free(binary);
}

const struct op_image *op_binary_image(const struct op_binary *binary)
{
	return &binary->image;
}

const struct op_elf *op_binary_elf(const struct op_binary *binary)
{
	return &binary->elf;
}

const char *op_binary_host_path(const struct op_binary *binary)
{
	return binary->host_path;
}

int op_binary_fd(const struct op_binary *binary, bool of_debug_file)
{
	return of_debug_file ? binary->debug.fd : binary->elf.fd;
}

enum op_fit op_binary_fit(const struct op_binary *binary, const struct op_image *image)
{
	return op_elf_fit(&binary->elf, &binary->own_id, image);
}

bool op_binary_is_image(const struct op_binary *binary, const struct op_image *image)
{
	return op_binary_fit(binary, image) == OP_FIT_WHOLE;
}

const void *op_binary_memory(const struct op_binary *binary, size_t *len)
{
	*len = (size_t)binary->elf.size;
	return binary->elf.memory;
}

bool op_binary_is_program(const struct op_binary *binary)
{
	const struct op_elf *elf = &binary->elf;

	if (elf->header.e_type != ET_DYN)
		return elf->header.e_type == ET_EXEC;
	if (op_elf_dynamic(elf, DT_FLAGS_1) & DF_1_PIE)
		return true;
	/*
	 * An interpreter alone does not prove a program: libc.so.6 has one too, so that it can
	 * print its version. Only a library has a soname.
	 */
	return op_elf_segment_of_type(elf, PT_INTERP) && !op_elf_dynamic(elf, DT_SONAME);
}

bool op_binary_has_symbols(const struct op_binary *binary)
{
	return op_elf_section_of_type(&binary->elf, SHT_SYMTAB) != NULL;
}

bool op_binary_is_relocatable(const struct op_binary *binary)
{
	return binary->elf.header.e_type == ET_REL;
}

bool op_binary_address_key(const struct op_binary *binary, uint64_t address, uint64_t *ret)
{
	for (size_t i = 0; i < binary->image.segment_count; i++) {
		const struct op_segment *segment = &binary->image.segments[i];

		if (address - segment->address < segment->size) {
			*ret = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}
