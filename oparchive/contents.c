// SPDX-License-Identifier: GPL-2.0-or-later
#include "oparchive/contents.h"

#include "oparchive/interrupt.h"

struct noted_image {
	struct op_image about;
	op_strings paths; /* interned */
};

static struct contents *contents_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct contents, sink);
}

static bool note_path(struct contents *contents, op_strings *paths, const char *path)
{
	path = op_dict_intern(&contents->strings, path);
	for (size_t i = 0; i < paths->len; i++) {
		if (paths->items[i] == path)
			return true;
	}
	return path && op_array_push(paths, path);
}

static bool note_image_path(struct contents *contents, const struct op_id *id, const char *path)
{
	struct noted_image *image = op_dict_find(&contents->images, id, sizeof(*id));

	return !image || !path || note_path(contents, &image->paths, path);
}

static int note_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct contents *contents = contents_of(sink);
	const char *vmlinux = op_labels_get(run->labels, OP_RUN_VMLINUX);

	if (vmlinux && !note_path(contents, &contents->kernel_files, vmlinux))
		return op_fail_memory(err);
	return op_sink_put(contents->to->sink, run, run, err);
}

static int pass_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	OP_TRY(check_interrupts(err));
	return op_sink_put(contents_of(sink)->to->sink, window, window, err);
}

static int note_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct contents *contents = contents_of(sink);

	if (image->kind == OP_IMAGE_FILE || image->kind == OP_IMAGE_KERNEL ||
	    image->kind == OP_IMAGE_MODULE) {
		struct noted_image *noted =
			op_dict_add(&contents->images, &image->id, sizeof(image->id), NULL);

		if (!noted)
			return op_fail_memory(err);
		noted->about = *image;
		noted->about.name = op_dict_intern(&contents->strings, image->name);
		noted->about.segments =
			op_arena_copy(&contents->images.arena, image->segments ?: (const void *)"",
				      image->segment_count * sizeof(*image->segments));
		if (!noted->about.name || !noted->about.segments)
			return op_fail_memory(err);
	}
	return op_sink_put(contents->to->sink, image, image, err);
}

static int pass_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_sink_put(contents_of(sink)->to->sink, names, names, err);
}

static int note_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct contents *contents = contents_of(sink);
	bool noted = true;

	OP_TRY(check_interrupts(err));
	if (block->kind == OP_BLOCK_PROCESSES)
		return op_sink_put(contents->to->sink, block, block, err);
	contents->block_count++;
	for (size_t i = 0; noted && i < block->series_count; i++)
		noted = note_image_path(contents, &block->image,
					op_labels_get(block->series[i].labels, OP_LABEL_PATH));
	for (size_t i = 0; noted && i < block->image_count; i++)
		noted = note_image_path(contents, &block->images[i].id, block->images[i].path);
	return noted ? op_sink_put(contents->to->sink, block, block, err) : op_fail_memory(err);
}

void contents_init(struct contents *contents, struct destination *to)
{
	*contents = (struct contents){
		.sink = { .run = note_run,
			  .window = pass_window,
			  .image = note_image,
			  .names = pass_names,
			  .block = note_block },
		.to = to,
		.images.value_size = sizeof(struct noted_image),
	};
}

void contents_deinit(struct contents *contents)
{
	for (size_t i = 0; i < op_dict_len(&contents->images); i++) {
		struct noted_image *image = op_dict_at(&contents->images, i);

		op_array_deinit(&image->paths);
	}
	op_dict_deinit(&contents->images);
	op_dict_deinit(&contents->strings);
	op_array_deinit(&contents->kernel_files);
}

static int pack_found(struct contents *contents, const struct op_found_image *found,
		      struct op_error *err)
{
	struct destination *to = contents->to;
	struct op_image_file files[2];
	const size_t count = op_found_image_files(found, files);

	contents->binary_count++;
	for (size_t i = 0; i < count; i++)
		OP_TRY(to->pack(to, &(struct op_packed_key){ found->id, files[i].role },
				files[i].fd, files[i].path, err));
	return 0;
}

static int pack_image(struct contents *contents, struct noted_image *image,
		      struct op_finder *finder, const struct op_notices *notices,
		      struct op_error *err)
{
	OP_AUTO(op_found_image_deinit) struct op_found_image found = { 0 };
	const struct op_image *about = &image->about;
	const struct op_id build = op_id_of_build(&about->id);

	for (size_t i = 0; about->kind == OP_IMAGE_KERNEL && i < contents->kernel_files.len; i++) {
		if (!note_path(contents, &image->paths, contents->kernel_files.items[i]))
			return op_fail_memory(err);
	}
	struct op_wanted_image wanted = { .image = about,
					  .paths = image->paths.items,
					  .path_count = image->paths.len };

	OP_TRY(op_finder_find(finder, &wanted, err, &found));
	if (found.status == OP_FIND_FOUND)
		return pack_found(contents, &found, err);
	/*
	 * A missing kernel or module file gets no warning: few machines have one, and the function
	 * names are in the archive anyway.
	 */
	if (about->kind == OP_IMAGE_FILE || found.status == OP_FIND_MISMATCH)
		op_notify(notices, "It is left out. Point --root or --image-path at that build.",
			  "%s %s (%s %s)", found.path ?: about->name,
			  found.path ? "is not the build that was profiled" : "could not be found",
			  build.kind == OP_ID_BUILD_ID ? "build-id" : "identity",
			  op_id_text(&build).text);
	return 0;
}

int contents_pack_binaries(struct contents *contents, struct op_finder *finder,
			   const struct op_notices *notices, struct op_progress *progress,
			   struct op_error *err)
{
	const size_t count = op_dict_len(&contents->images);

	for (size_t i = 0; i < count; i++) {
		OP_TRY(check_interrupts(err));
		OP_TRY(pack_image(contents, op_dict_at(&contents->images, i), finder, notices,
				  err));
		if (progress)
			progress->advance(progress, i + 1, count);
	}
	return 0;
}
