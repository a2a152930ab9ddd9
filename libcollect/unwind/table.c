// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/table.h"

#include "libcollect/unwind/cfi.h"

/** What the unwinder keeps for one image, which owns it. */
struct op_unwind_table {
	struct op_cfi *cfi; /* NULL until a file that still holds the image has been read */
	/* The last file that no longer held the image. It is not read again for every sample. */
	struct stat overwritten;
};

static void destroy_table(struct op_unwind_table *table)
{
	op_cfi_destroy(table->cfi);
	free(table);
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
	       a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/*
 * Another build's rules would give plausible but false frames. The rules are therefore read through
 * the descriptor whose identity was checked, which may be that of the file's copy in memory.
 */
static void read_from_file(struct op_unwind_table *table, const struct op_file *file)
{
	if (!file || !file->is_elf || is_same_version(&file->status, &table->overwritten))
		return;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (binary)
		table->cfi = op_cfi_create(op_binary_fd(binary, false), NULL, 0);
	else
		table->overwritten = file->status;
}

static struct op_cfi *cfi_of(struct op_live_image *image, const struct op_file *file)
{
	if (!image->unwind_table) {
		image->unwind_table = calloc(1, sizeof(*image->unwind_table));
		image->destroy_unwind_table = destroy_table;
	}
	struct op_unwind_table *table = image->unwind_table;

	if (!table)
		return NULL;
	if (table->cfi)
		return table->cfi;
	if (image->in_memory) {
		size_t len;
		const void *memory = op_binary_memory(image->in_memory, &len);

		table->cfi = op_cfi_create(-1, memory, len);
	} else {
		read_from_file(table, file);
	}
	return table->cfi;
}

const struct op_unwind_rule *op_unwind_rule_at(const struct op_mapping *mapping,
					       const struct op_arch *arch, uint64_t address)
{
	static const struct op_unwind_rule none = { .kind = OP_RULE_NONE };

	if (mapping->anonymous)
		return &none;
	struct op_live_image *image = mapping->mapped.image_path->image;
	struct op_cfi *cfi = cfi_of(image, mapping->mapped.file);
	const uint64_t key = address - mapping->start + mapping->offset;

	return cfi ? op_cfi_find(cfi, arch, op_image_address(&image->info, key)) : &none;
}
