// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Marking as ambiguous the functions that share their code with others. The recorder saves one name
 * for each, since only DWARF shows the folding. loading.h declares op_profile_mark_folded().
 */
#include "libdebuginfo/folds.h"
#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "libprofile/model/loading.h"

/* One image's search. */
struct marking {
	struct op_profile_image *image;
	struct op_found_image found;
	op_fold_list codes;
};

static void marking_deinit(struct marking *marking)
{
	op_found_image_deinit(&marking->found);
	op_array_deinit(&marking->codes);
}

static bool start_of(const struct marking *marking, const struct op_function *function,
		     uint64_t *ret)
{
	return op_binary_key_address(marking->found.binary, marking->image->about.kind,
				     marking->found.root, function->start, ret);
}

static bool list_codes(struct marking *marking, const struct op_functions *functions)
{
	for (size_t i = 0; i < functions->all.len; i++) {
		struct op_fold code = { .size = functions->all.items[i].size };

		if (start_of(marking, &functions->all.items[i], &code.start) &&
		    !op_array_push(&marking->codes, code))
			return false;
	}
	return true;
}

static int compare_codes(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_fold *)a)->start, ((const struct op_fold *)b)->start);
}

static void mark(const struct marking *marking, struct op_functions *functions)
{
	for (size_t i = 0; i < functions->all.len; i++) {
		struct op_function *function = &functions->all.items[i];
		uint64_t start;
		const struct op_fold *code = start_of(marking, function, &start) ?
						     op_fold_at(&marking->codes, start) :
						     NULL;

		if (!code || code->size != function->size || !(code->names || code->has_namesakes))
			continue;
		function->name_without_dwarf = function->name;
		if (code->names) {
			function->name = NULL;
			function->candidates = code->names;
		}
		function->folding = code->same_source ? OP_FOLDED_FROM_ONE_SOURCE : OP_FOLDED;
	}
}

static int mark_image(struct op_profile *profile, const struct op_profile_options *options,
		      struct op_profile_image *image, struct op_error *err)
{
	OP_AUTO(marking_deinit) struct marking marking = { .image = image };
	struct op_error problem;

	OP_TRY(op_image_find(options->finder, image, err, &marking.found));
	if (marking.found.status != OP_FIND_FOUND)
		return 0;
	if (!list_codes(&marking, &image->saved) || !list_codes(&marking, &image->found))
		return op_fail_memory(err);
	op_array_sort(&marking.codes, compare_codes);
	if (op_find_folds(marking.found.binary, marking.found.root, &marking.codes, &profile->arena,
			  &problem) < 0) {
		op_notify(options->notices, "Functions that were folded into one are not marked.",
			  "%s", problem.message);
		return 0;
	}
	mark(&marking, &image->saved);
	mark(&marking, &image->found);
	return 0;
}

/*
 * OProfile's data is shown as OProfile shows it. A kernel's debug file is too large to be searched
 * for unless the run named it.
 */
static bool is_worth_checking(const struct op_profile_image *image)
{
	return image->image_ref && !image->foreign && op_image_may_have_file(image) &&
	       (image->about.kind == OP_IMAGE_FILE || image->vmlinux) &&
	       (image->saved.all.len || image->found.all.len);
}

int op_profile_mark_folded(struct op_profile *profile, const struct op_profile_options *options,
			   struct op_error *err)
{
	for (size_t i = 0; options->finder && i < op_dict_len(&profile->images); i++) {
		struct op_profile_image *image = op_dict_at(&profile->images, i);

		if (is_worth_checking(image) && op_image_may_have_dwarf(options->finder, image))
			OP_TRY(mark_image(profile, options, image, err));
	}
	return 0;
}
