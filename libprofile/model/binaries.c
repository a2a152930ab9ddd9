// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/binaries.h"

#include <stdio.h>

bool op_image_may_have_file(const struct op_profile_image *image)
{
	enum op_image_kind kind = image->about.kind;

	if (!image->described || op_is_unnamed_oprofile_kernel(image->about.name))
		return false;
	/* A made-up image such as [waiting] is only a placeholder, and has no file. */
	if (image->about.id.kind == OP_ID_SYNTHETIC && !image->foreign &&
	    image->about.name[0] == '[')
		return false;
	return kind == OP_IMAGE_FILE || kind == OP_IMAGE_KERNEL || kind == OP_IMAGE_MODULE;
}

/* The result points to @about, which this fills in. */
static struct op_wanted_image wanted_for(const struct op_profile_image *image,
					 struct op_image *about)
{
	*about = image->about;
	if (image->marked_id.len) {
		about->former = about->id;
		about->id = image->marked_id;
	}
	return (struct op_wanted_image){
		.image = about,
		.paths = image->paths.items,
		.path_count = image->paths.len,
		.vmlinux = image->vmlinux,
		.foreign = image->foreign,
	};
}

int op_image_find(struct op_finder *finder, const struct op_profile_image *image,
		  struct op_error *err, struct op_found_image *ret)
{
	struct op_image about;
	const struct op_wanted_image wanted = wanted_for(image, &about);

	return op_finder_find(finder, &wanted, err, ret);
}

bool op_image_may_have_dwarf(struct op_finder *finder, const struct op_profile_image *image)
{
	struct op_image about;
	const struct op_wanted_image wanted = wanted_for(image, &about);

	return op_finder_may_find_dwarf(finder, &wanted);
}

void op_image_report_missing(struct op_profile_image *image, const struct op_found_image *found,
			     uint64_t samples, const char *lacking,
			     const struct op_notices *notices)
{
	const struct op_id build = op_id_of_build(&image->about.id), *id = &build;
	const struct op_id other = op_id_of_build(&found->id);
	const char *path = image->image_ref->path;
	const char *kind = id->kind == OP_ID_BUILD_ID ? "build-id" : "identity";
	const char *advice = "Point --root or --image-path at that build.";
	char hint[256];

	if (image->reported_missing)
		return;
	image->reported_missing = true;
	if (id->kind == OP_ID_SYNTHETIC && !image->foreign)
		advice =
			image->about.kind == OP_IMAGE_FILE ?
				"Record as a user who can read it; with perf, add --buildid-mmap." :
				"Record as root, or with CAP_SYSLOG.";
	if (samples)
		snprintf(hint, sizeof(hint), "Its %s %s no %s. %s", op_format_count(samples).text,
			 samples == 1 ? "sample has" : "samples have", lacking, advice);
	else
		snprintf(hint, sizeof(hint), "Its frames have no %s. %s", lacking, advice);

	if (found->ambiguous)
		op_notify(notices, hint, "%s matches several different files in the image paths",
			  path);
	else if (image->foreign)
		op_notify(notices, hint, "%s could not be found", path);
	else if (id->kind == OP_ID_SYNTHETIC)
		op_notify(notices, hint, "%s could not be identified when it was profiled", path);
	else if (found->status == OP_FIND_MISMATCH && op_id_same_build(id, &found->id))
		op_notify(
			notices, hint,
			"%s is not the build that was profiled (it has other code under the same %s, %s)",
			found->path, kind, op_id_text(id).text);
	else if (found->status == OP_FIND_MISMATCH)
		op_notify(notices, hint, "%s is not the build that was profiled (%s %s, found %s)",
			  found->path, kind, op_id_text(id).text, op_id_text(&other).text);
	else
		op_notify(notices, hint, "%s could not be found (%s %s)", path, kind,
			  op_id_text(id).text);
}
