// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/symbols/names.h"

#include "libimage/go/naming.h"
#include "libimage/internal.h"
#include "libimage/symbols/lookup.h"
#include "libimage/symbols/match.h"
#include "libimage/symbols/plt.h"
#include "libimage/symbols/unnamed.h"
#include "libimage/symbols/vdso_jumps.h"

/* The segments that translate an image's keys into link-time addresses. */
struct key_map {
	const struct op_segment *segments;
	size_t count;
	struct op_segment text; /* the one segment of a kernel or module */
};

void op_name_list_deinit(struct op_name_list *list)
{
	op_array_deinit(&list->names);
	op_arena_deinit(&list->arena);
}

static uint64_t kernel_start(struct op_binary *binary, const char *root, const GElf_Shdr *text)
{
	struct op_symbol symbol;

	if (!binary->kernel_start_known) {
		bool found = !binary->kernel_keys_from_text &&
			     op_binary_find_symbol(binary, root, "_stext", NULL, &symbol) == 0;

		binary->kernel_start = found ? symbol.address : text->sh_addr;
		binary->kernel_start_known = true;
	}
	return binary->kernel_start;
}

static void key_map_init(struct key_map *map, struct op_binary *binary, enum op_image_kind kind,
			 const char *root)
{
	*map = (struct key_map){ .segments = &map->text };
	if (kind == OP_IMAGE_FILE || kind == OP_IMAGE_VDSO) {
		map->segments = binary->image.segments;
		map->count = binary->image.segment_count;
		return;
	}
	const GElf_Shdr *text = op_elf_section_named(&binary->elf, ".text");
	bool relocatable = op_binary_is_relocatable(binary);

	if (text && kind == OP_IMAGE_MODULE && relocatable) {
		map->text.size = text->sh_size;
		map->count = 1;
	} else if (text && kind == OP_IMAGE_KERNEL && !relocatable) {
		map->text.address = kernel_start(binary, root, text);
		map->text.size = UINT64_MAX - map->text.address;
		map->count = 1;
	}
}

/* The segment that holds @key, with the key's address in *@address; or NULL. */
static const struct op_segment *locate(const struct key_map *map, uint64_t key, uint64_t *address)
{
	for (size_t i = 0; i < map->count; i++) {
		const struct op_segment *segment = &map->segments[i];

		if (key - segment->offset < segment->size) {
			*address = key - segment->offset + segment->address;
			return segment;
		}
	}
	return NULL;
}

bool op_binary_key_address(struct op_binary *binary, enum op_image_kind kind, const char *root,
			   uint64_t key, uint64_t *ret)
{
	struct key_map map;

	key_map_init(&map, binary, kind, root);
	return locate(&map, key, ret);
}

/* The part of @symbol that lies in @segment, as a range of keys. */
static struct op_name in_keys(const struct op_name *symbol, const struct op_segment *segment)
{
	uint64_t start = OP_MAX(symbol->start, segment->address);
	uint64_t end = OP_MIN(symbol->start + symbol->size, segment->address + segment->size);

	return (struct op_name){ start - segment->address + segment->offset, end - start,
				 symbol->name };
}

void op_name_list_sort(struct op_name_list *list, size_t first)
{
	struct op_name *names = list->names.items;
	size_t kept = first + 1;

	if (list->names.len <= first)
		return;
	op_sort(names + first, list->names.len - first, sizeof(*names), op_compare_names);
	for (size_t i = kept; i < list->names.len; i++)
		if (op_compare_names(&names[kept - 1], &names[i]) != 0)
			names[kept++] = names[i];
	list->names.len = kept;
}

int op_binary_name_keys(struct op_binary *binary, enum op_image_kind kind, const char *root,
			const uint64_t *keys, size_t key_count, struct op_error *err,
			struct op_name_list *list)
{
	OP_AUTO_FREE uint64_t *addresses = calloc(key_count + 1, sizeof(*addresses));
	OP_AUTO_FREE struct op_name *symbols = calloc(key_count + 1, sizeof(*symbols));
	struct op_address_query query = {
		.binary = binary, .root = root, .addresses = addresses, .arena = &list->arena
	};
	const size_t first = list->names.len;
	const char *previous = NULL;
	struct key_map map;

	if (!addresses || !symbols)
		return op_fail_memory(err);
	key_map_init(&map, binary, kind, root);
	for (size_t i = 0; i < key_count; i++)
		if (locate(&map, keys[i], &addresses[query.count]))
			query.count++;
	/* Segments need not be in the same order in the file as in memory. */
	query.count = op_sort_unique_u64(addresses, query.count);
	OP_TRY(op_match_symbols(&query, err, symbols));
	OP_TRY(op_match_plt_stubs(&query, err, symbols));
	OP_TRY(op_match_go_functions(&binary->elf, addresses, query.count, query.arena, err,
				     symbols));
	if (kind == OP_IMAGE_VDSO)
		OP_TRY(op_match_vdso_jumps(&query, err, symbols));
	/* A module's table has not been relocated, and the kernel has none. */
	if (kind == OP_IMAGE_FILE || kind == OP_IMAGE_VDSO)
		OP_TRY(op_match_unnamed_functions(&query, err, symbols));
	for (size_t i = 0; i < key_count; i++) {
		uint64_t address;
		const struct op_segment *segment = locate(&map, keys[i], &address);

		if (!segment)
			continue;
		const struct op_name *symbol =
			&symbols[op_lower_bound_u64(addresses, query.count, address)];

		if (!symbol->name)
			continue;
		struct op_name name = in_keys(symbol, segment);

		if (name.name == previous &&
		    op_compare_names(&name, &list->names.items[list->names.len - 1]) == 0)
			continue;
		if (!op_array_push(&list->names, name)) {
			list->names.len = first;
			return op_fail_memory(err);
		}
		previous = name.name;
	}
	/*
	 * Drop repeats: a function is listed twice if it has keys on both sides of a nested
	 * function.
	 */
	op_name_list_sort(list, first);
	return 0;
}

int op_binary_source_files(struct op_binary *binary, const char *root, const uint64_t *addresses,
			   size_t count, struct op_arena *arena, struct op_error *err,
			   const char **ret)
{
	OP_AUTO_FREE struct op_name *files = calloc(count + 1, sizeof(*files));
	const struct op_address_query query = { binary, root,  addresses,
						count,	arena, .source_files = true };

	if (!files)
		return op_fail_memory(err);
	OP_TRY(op_match_symbols(&query, err, files));
	for (size_t i = 0; i < count; i++)
		ret[i] = files[i].name;
	return 0;
}
