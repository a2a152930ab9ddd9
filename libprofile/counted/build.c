// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/counted/build.h"

#include "libimage/symbols/lookup.h"
#include "libprofile/model/binaries.h"

bool op_build_key(const struct op_build *build, uint64_t address, uint64_t *ret)
{
	const struct op_image *image = &build->image->about;

	for (size_t i = 0; i < image->segment_count; i++) {
		const struct op_segment *segment = &image->segments[i];

		if (address - segment->address < segment->size) {
			*ret = address - segment->address + segment->offset;
			return true;
		}
	}
	return false;
}

static bool add_spelling(struct op_build *build, const char *spelling,
			 struct op_build_symbol symbol)
{
	const struct op_build_symbol **first =
		op_dict_add(&build->names, spelling, strlen(spelling), NULL);

	if (!first)
		return false;
	for (const struct op_build_symbol *other = *first; other; other = other->next) {
		if (other->key == symbol.key)
			return true;
	}
	symbol.next = *first;
	*first = op_arena_copy(&build->names.arena, &symbol, sizeof(symbol));
	return *first;
}

static bool add_function(struct op_build *build, const char *name, uint64_t key, uint64_t size)
{
	struct op_arena *arena = &build->names.arena;
	const struct op_build_symbol symbol = { NULL, op_arena_strdup(arena, name), key, size };
	const char *demangled = op_demangle(name, OP_DEMANGLE_NORMAL, arena);

	return symbol.name && add_spelling(build, name, symbol) &&
	       (demangled == name || add_spelling(build, demangled, symbol));
}

static bool add_symbol(void *context, const char *name, const struct op_symbol *symbol)
{
	uint64_t key;

	return !op_build_key(context, symbol->address, &key) ||
	       add_function(context, name, key, symbol->size);
}

static bool add_saved(struct op_build *build, const struct op_functions *functions)
{
	for (size_t i = 0; i < functions->all.len; i++) {
		const struct op_function *function = &functions->all.items[i];

		if (!add_function(build, function->name ?: function->name_without_dwarf,
				  function->start, function->size))
			return false;
	}
	return true;
}

int op_build_read(struct op_profile_image *image, struct op_finder *finder, struct op_error *err,
		  struct op_build *build)
{
	build->image = image;
	build->names.value_size = sizeof(struct op_build_symbol *);
	if (!add_saved(build, &image->saved) || !add_saved(build, &image->found))
		return op_fail_memory(err);
	if (finder)
		OP_TRY(op_image_find(finder, image, err, &build->found));
	if (!build->found.binary)
		return 0;
	/* A damaged table leaves what was read of it, and `has_all_symbols` false. */
	const int result =
		op_binary_list_code_symbols(build->found.binary, build->found.root, add_symbol,
					    build, err, &build->has_all_symbols);

	build->has_all_symbols &= image->about.segment_count > 0;
	return result == -ENOMEM ? result : 0;
}

void op_build_deinit(struct op_build *build)
{
	op_found_image_deinit(&build->found);
	op_dict_deinit(&build->names);
}

const struct op_build_symbol *op_build_find(const struct op_build *build, const char *name)
{
	const struct op_build_symbol *const *first =
		op_dict_find(&build->names, name, strlen(name)) ?:
			op_dict_find(&build->names, name, strcspn(name, "@"));

	return first ? *first : NULL;
}
