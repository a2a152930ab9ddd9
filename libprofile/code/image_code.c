// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/code/image_code.h"

#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"

/* The vdso has no file. Use the running kernel's vdso if it is the build that was profiled. */
static int find_vdso(const struct op_image *vdso, struct op_error *err, struct op_found_image *ret)
{
	OP_AUTO(op_binary_close_at) struct op_binary *own = op_binary_open_own_vdso();

	if (!own || !op_id_equal(&op_binary_image(own)->id, &vdso->id))
		return 0;
	char *path = strdup(OP_VDSO_NAME);

	if (!path)
		return op_fail_memory(err);
	*ret = (struct op_found_image){ .status = OP_FIND_FOUND,
					.binary = OP_TAKE(own),
					.root = "",
					.path = path,
					.id = vdso->id };
	return 0;
}

int op_image_code_find(struct op_image_code *code, struct op_profile_image *image,
		       struct op_finder *finder, uint64_t samples, const struct op_notices *notices,
		       struct op_error *err)
{
	code->image = image;
	if (image->about.kind == OP_IMAGE_VDSO)
		return find_vdso(&image->about, err, &code->found);
	if (!op_image_may_have_file(image))
		return 0;
	OP_TRY(op_image_find(finder, image, err, &code->found));
	if (code->found.status != OP_FIND_FOUND)
		op_image_report_missing(image, &code->found, samples, "code to show", notices);
	return 0;
}

int op_image_code_read(struct op_image_code *code, struct op_error *err)
{
	if (code->found.debug_only)
		return op_hint(
			err,
			op_fail(err, ENOENT, "only the debug file of %s was found",
				code->image->image_ref->path),
			"It holds no code, or not at the offsets that ran. Point --root or --image-path at the binary.");
	return op_code_view_init(&code->view, code->found.binary, code->found.root, err);
}

void op_image_code_deinit(struct op_image_code *code)
{
	op_code_view_deinit(&code->view);
	op_found_image_deinit(&code->found);
}

bool op_image_code_range(const struct op_image_code *code, const struct op_function *function,
			 uint64_t key, struct op_instruction_range *ret)
{
	const struct op_code_section *section = &ret->section;
	uint64_t address;

	if (!op_binary_key_address(code->found.binary, code->image->about.kind, code->found.root,
				   key, &address) ||
	    !op_code_view_section(&code->view, address, &ret->section))
		return false;
	ret->bias = address - key;
	if (function) {
		const uint64_t before = key - function->start;

		ret->start = address - OP_MIN(before, address - section->start);
		ret->end = address + OP_MIN(function->size - before, section->end - address);
	} else {
		op_code_view_surroundings(&code->view, section, address, &ret->start, &ret->end);
	}
	return ret->end > address;
}
