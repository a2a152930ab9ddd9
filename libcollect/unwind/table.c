// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/table.h"

#include "libcollect/maps/file_content.h"
#include "libcollect/maps/remote_file.h"
#include "libcollect/unwind/cfi.h"
#include "libcollect/unwind/code.h"
#include "libimage/debug_file.h"
#include "libutil/file.h"

/** What the unwinder keeps for one image, which owns it. */
struct op_unwind_table {
	struct op_cfi *cfi; /* NULL until a file that still holds the image has been read */
	/* The last file that no longer held the image. It is not read again for every sample. */
	struct stat overwritten;
	size_t refused_bytes; /* what `cfi` needs, if there was no memory for it; or 0 */
	size_t debug_bytes; /* what the debug file's rules need; 0 until that is asked */
	bool has_read_debug_file;

	struct op_code *code;
	/* The headers of the file that code was last read from, and that file's status then. */
	struct op_elf elf;
	struct stat verified;
};

static void destroy_table(struct op_unwind_table *table)
{
	op_cfi_destroy(table->cfi);
	op_code_destroy(table->code);
	op_elf_deinit(&table->elf);
	free(table);
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
	return op_is_same_inode(a, b) && op_is_same_time(a->st_ctim, b->st_ctim);
}

/*
 * Another build's rules would give plausible but false frames. The rules are therefore read through
 * the descriptor whose identity was checked, which may be that of the file's copy in memory.
 */
static void read_from_file(struct op_unwind_table *table, struct op_file *file,
			   struct op_allowance *allowance)
{
	if (!file || !file->is_elf || is_same_version(&file->status, &table->overwritten))
		return;
	/* libelf takes only whole files, so the rules of a library in a zip are copied too. */
	const bool reads_copy = file->is_remote || file->member_size;
	const int fd = reads_copy ? op_remote_file_unwind_copy(file) : file->fd;

	if (fd < 0)
		return;
	const size_t bytes = allowance ? table->refused_bytes ?: op_cfi_bytes(fd) : 0;

	table->refused_bytes = op_may_take(allowance, OP_MEMORY_NAMES, bytes) ? 0 : bytes;
	if (table->refused_bytes)
		return;
	if (reads_copy) {
		table->cfi = op_cfi_create(fd, NULL, 0);
		return;
	}
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (binary)
		table->cfi = op_cfi_create(op_binary_fd(binary, false), NULL, 0);
	else
		table->overwritten = file->status;
}

static struct op_unwind_table *table_of(struct op_live_image *image)
{
	if (!image->unwind_table) {
		image->unwind_table = calloc(1, sizeof(*image->unwind_table));
		image->destroy_unwind_table = destroy_table;
	}
	return image->unwind_table;
}

static struct op_cfi *cfi_of(struct op_live_image *image, struct op_file *file)
{
	struct op_unwind_table *table = table_of(image);

	if (!table)
		return NULL;
	image->unwind_idle_rounds = 0;
	if (table->cfi)
		return table->cfi;
	if (image->in_memory) {
		size_t len;
		const void *memory = op_binary_memory(image->in_memory, &len);

		table->cfi = op_cfi_create(-1, memory, len);
	} else {
		read_from_file(table, file, image->allowance);
	}
	return table->cfi;
}

/* Most images have a rule for every address, so the debug file is read only when one is missing. */
static bool read_debug_file(struct op_unwind_table *table, const struct op_file *file,
			    struct op_allowance *allowance)
{
	if (table->has_read_debug_file || !file || file->debug_fd < 0 || file->debug_is_remote)
		return false;
	if (allowance && !table->debug_bytes)
		table->debug_bytes = op_cfi_bytes(file->debug_fd);
	if (!op_may_take(allowance, OP_MEMORY_NAMES, table->debug_bytes))
		return false;
	table->has_read_debug_file = true;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (!binary || !op_binary_debug_path(binary, ""))
		return false;
	op_cfi_add_debug_file(table->cfi, op_binary_fd(binary, true));
	return true;
}

/* Has a helper yet to say what @file is, or to copy its rules? */
static bool is_awaited(const struct op_file *file)
{
	return file && (file->find_job || file->unwind_wanted ||
			(file->unwind_job && !op_job_answer(file->unwind_job)));
}

const struct op_unwind_rule *op_unwind_rule_at(const struct op_mapping *mapping,
					       const struct op_arch *arch, uint64_t address)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };
	static const struct op_unwind_rule unread = { .kind = OP_RULE_UNREAD };

	if (mapping->anonymous)
		return &none;
	struct op_live_image *image = mapping->mapped.image_path->image;
	struct op_cfi *cfi = cfi_of(image, mapping->mapped.file);

	if (!cfi && is_awaited(mapping->mapped.file))
		return &unread;
	if (!cfi)
		return image->unwind_table && image->unwind_table->refused_bytes ? &unread : &none;
	address = op_link_time_address(mapping, address);
	const struct op_unwind_rule *rule = op_cfi_find(cfi, mapping->mapped.file, arch, address);

	if ((rule->kind == OP_RULE_NONE || rule->kind == OP_RULE_NEAR_ENTRY) &&
	    read_debug_file(image->unwind_table, mapping->mapped.file, image->allowance))
		return op_cfi_find(cfi, mapping->mapped.file, arch, address);
	return rule;
}

struct op_code **op_unwind_code_of(const struct op_mapping *mapping)
{
	if (mapping->anonymous || !mapping->mapped.image_path->image->info.segment_count)
		return NULL;
	struct op_unwind_table *table = table_of(mapping->mapped.image_path->image);

	return table ? &table->code : NULL;
}

/* Checking an identity may mean hashing the code, so it is done once for each version of a file. */
static bool verify(struct op_unwind_table *table, const struct op_file *file, int fd)
{
	struct stat status;

	if (fstat(fd, &status) < 0 || is_same_version(&status, &table->overwritten))
		return false;
	if (is_same_version(&status, &table->verified))
		return true;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	op_elf_deinit(&table->elf);
	table->verified = (struct stat){ 0 };
	if (!binary || op_binary_fd(binary, false) != fd ||
	    op_elf_init_part(&table->elf, fd, file->member_start, op_binary_elf(binary)->size, "",
			     NULL) < 0) {
		table->overwritten = status;
		return false;
	}
	table->verified = status;
	return true;
}

const struct op_elf *op_unwind_elf_of(const struct op_mapping *mapping)
{
	struct op_live_image *image = mapping->mapped.image_path->image;
	struct op_unwind_table *table = table_of(image);
	const struct op_file *file = mapping->mapped.file;

	if (image->in_memory)
		return op_binary_elf(image->in_memory);
	if (!table || !file || !file->is_elf || file->is_remote)
		return NULL;
	const int fd = file->copy_fd >= 0 ? file->copy_fd : file->fd;

	if (!verify(table, file, fd))
		return NULL;
	table->elf.fd = fd;
	return &table->elf;
}
