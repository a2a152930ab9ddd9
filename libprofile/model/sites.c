// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/sites.h"

/* How the debug information spells a source file. */
struct spelling {
	const char *path;
	bool is_ambiguous;
};

struct spellings {
	struct op_dict base_names;
	struct op_dict in_function; /* by the function and the file's base name */
	struct op_dict of_site_file; /* by the image and the path that its sites give */
};

static void spellings_deinit(struct spellings *spellings)
{
	op_dict_deinit(&spellings->base_names);
	op_dict_deinit(&spellings->in_function);
	op_dict_deinit(&spellings->of_site_file);
}

static struct spelling *find_in(struct op_dict *dict, const void *owner, const char *interned)
{
	const void *const key[] = { owner, interned };

	return interned ? op_dict_add(dict, key, sizeof(key), NULL) : NULL;
}

static struct spelling *in_function(struct spellings *spellings, const struct op_function *function,
				    const char *path)
{
	return find_in(&spellings->in_function, function,
		       op_dict_intern(&spellings->base_names, op_base_name(path)));
}

static bool note(struct spelling *spelling, const char *path)
{
	if (!spelling)
		return false;
	spelling->is_ambiguous |= spelling->path && strcmp(spelling->path, path) != 0;
	spelling->path = path;
	return true;
}

static bool learn_spellings(const op_locations *wanted, struct spellings *spellings)
{
	for (size_t i = 0; i < wanted->len; i++) {
		const struct op_location *at = wanted->items[i];
		const struct op_function *function = at->image->sites.len && at->source.line ?
							     op_image_function(at->image, at->key) :
							     NULL;

		if (function &&
		    !note(in_function(spellings, function, at->source.file), at->source.file))
			return false;
	}
	for (size_t i = 0; i < wanted->len; i++) {
		const struct op_location *at = wanted->items[i];
		const struct op_site *site = op_image_site(at->image, at->key);

		if (!site || !site->source.file)
			continue;
		const struct spelling *known =
			in_function(spellings, site->function, site->source.file);

		if (!known ||
		    (known->path && !known->is_ambiguous &&
		     !note(find_in(&spellings->of_site_file, at->image, site->source.file),
			   known->path)))
			return false;
	}
	return true;
}

bool op_locate_sites(const op_locations *wanted, struct op_dict *strings)
{
	OP_AUTO(spellings_deinit)
	struct spellings spellings = { .in_function.value_size = sizeof(struct spelling),
				       .of_site_file.value_size = sizeof(struct spelling) };

	if (!learn_spellings(wanted, &spellings))
		return false;
	for (size_t i = 0; i < wanted->len; i++) {
		struct op_location *at = wanted->items[i];
		const struct op_site *site = op_image_site(at->image, at->key);

		if (!site || !site->source.file)
			continue;
		const struct spelling *known =
			find_in(&spellings.of_site_file, at->image, site->source.file);

		if (!known)
			return false;
		at->source.line = site->source.line;
		at->source.file = op_dict_intern(strings, known->path && !known->is_ambiguous ?
								  known->path :
								  site->source.file);
		if (!at->source.file)
			return false;
	}
	return true;
}
