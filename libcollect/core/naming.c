// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/naming.h"

#include "libcollect/maps/file_content.h"
#include "libcollect/maps/remote_file.h"
#include "libimage/debug_file.h"
#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"

enum { MAX_UNNAMED_KEYS = 1 << 16 }; /* for each file that does not answer */

/* One image whose names are being looked up. */
struct request {
	op_keys keys;
	struct op_live_image *image;
	bool answered; /* some table of symbols has been read for these keys */
};

struct requests {
	struct request *items; /* with room for every image */
	size_t len;
	struct op_intmap keys_by_serial;
};

static void requests_deinit(struct requests *requests)
{
	for (size_t i = 0; i < requests->len; i++)
		op_array_deinit(&requests->items[i].keys);
	free(requests->items);
	op_intmap_deinit(&requests->keys_by_serial);
}

static struct request *find_request(const struct requests *requests,
				    const struct op_live_image *image)
{
	op_keys *keys = op_intmap_get(&requests->keys_by_serial, image->serial);

	return keys ? OP_CONTAINER_OF(keys, struct request, keys) : NULL;
}

static bool add_request(struct requests *requests, struct op_live_image *image)
{
	if (!op_image_is_counted(image) || find_request(requests, image))
		return true;
	struct request *request = &requests->items[requests->len++];

	request->image = image;
	return op_intmap_put(&requests->keys_by_serial, image->serial, &request->keys);
}

static bool choose_images(const struct op_maps *maps, enum op_naming_scope scope,
			  struct requests *requests)
{
	requests->items = calloc(maps->images.all.len + 1, sizeof(*requests->items));
	if (!requests->items)
		return false;
	/* Anonymous code gets its names from the JIT's files instead. */
	for (size_t i = 0; scope == OP_NAME_ALL_IMAGES && i < maps->images.all.len; i++) {
		struct op_live_image *image = maps->images.all.items[i];

		if (image->info.kind != OP_IMAGE_ANON && !add_request(requests, image))
			return false;
	}
	for (size_t i = 0; i < maps->files.all.len; i++) {
		const struct op_file *file = maps->files.all.items[i];

		if (op_file_is_endangered(file) && !add_request(requests, file->image_path->image))
			return false;
	}
	return true;
}

static void keep_unnamed_keys(struct request *request)
{
	const op_key_ranges *named = &request->image->named;
	uint64_t *keys = request->keys.items;
	const size_t count = op_sort_unique_u64(keys, request->keys.len);
	size_t next_range = 0, kept = 0;
	uint64_t named_until = 0;

	for (size_t i = 0; i < count; i++) {
		for (; next_range < named->len && named->items[next_range].start <= keys[i];
		     next_range++)
			named_until = OP_MAX(named_until, named->items[next_range].end);
		if (keys[i] >= named_until)
			keys[kept++] = keys[i];
	}
	request->keys.len = kept;
}

static int compare_ranges(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_key_range *)a)->start,
			  ((const struct op_key_range *)b)->start);
}

/* The image's unsaved names from index @first on have just been added. */
static int note_new_names(struct request *request, size_t first, struct op_error *err)
{
	struct op_live_image *image = request->image;

	for (size_t i = first; i < image->unsaved_names.names.len; i++) {
		const struct op_name *name = &image->unsaved_names.names.items[i];
		struct op_key_range range = { name->start, name->start + name->size };

		if (!op_array_push(&image->named, range))
			return op_fail_memory(err);
	}
	op_array_sort(&image->named, compare_ranges);
	if (first)
		op_name_list_sort(&image->unsaved_names, 0);
	image->names_were_read = true;
	request->answered = true;
	return 0;
}

/* For the images that have no open file: kernel code, the vdso, and those of an old recording. */
static int name_without_file(const struct op_maps *maps, struct request *request,
			     struct op_error *err)
{
	struct op_resolver *resolver = maps->resolver;
	struct op_live_image *image = request->image;
	const uint64_t *keys = request->keys.items;
	const size_t count = request->keys.len, first = image->unsaved_names.names.len;
	struct op_name_list *list = &image->unsaved_names;

	if (image->symbols) {
		OP_TRY(op_packed_symbols_name_keys(image->symbols, keys, count, err, list));
	} else if (image->in_memory) {
		if (op_needs_helper(maps->files.helpers, 0))
			op_binary_skip_debug_search(image->in_memory);
		OP_TRY(op_binary_name_keys(image->in_memory, image->info.kind, "", keys, count, err,
					   list));
	} else {
		const int found = resolver ? resolver->name_keys(resolver, &image->info, keys,
								 count, err, list) :
					     0;

		if (found <= 0)
			return found;
	}
	return note_new_names(request, first, err);
}

static int name_runtime_frames(const struct op_frame_names *frame_names, struct request *request,
			       struct op_error *err)
{
	struct op_name_list *list = &request->image->unsaved_names;
	const size_t first = list->names.len;

	if (!op_frame_names_list(frame_names, request->keys.items, request->keys.len, list))
		return op_fail_memory(err);
	return note_new_names(request, first, err);
}

static int note_names_of_file(const struct op_file *file, struct request *request, size_t first,
			      struct op_error *err)
{
	if (!request->answered)
		request->image->names_written = file->written;
	return note_new_names(request, first, err);
}

/* Returns 1 if a helper has answered with names, which are now in the image's list. */
static int take_names(struct op_file *file, struct request *request, struct op_error *err)
{
	struct op_name_list *list = &request->image->unsaved_names;
	const size_t first = list->names.len;

	if (!op_job_answer(file->names_job))
		return 0;
	const bool found = op_remote_file_take_names(op_job_answer(file->names_job), list);

	op_job_end(&file->names_job);
	if (!found)
		return 0;
	OP_TRY(note_names_of_file(file, request, first, err));
	return list->names.len > first;
}

/* Keys that are hit while the file does not answer are remembered, and asked for once it does. */
static int name_through_helper(struct op_file *file, struct request *request, struct op_error *err)
{
	const op_keys *keys = &request->keys;

	if (!file->names_job) {
		file->names_job = op_remote_file_find_names(file, keys->items, keys->len);
		return take_names(file, request, err);
	}
	for (size_t i = 0; i < keys->len && file->unnamed_keys.len < MAX_UNNAMED_KEYS; i++) {
		if (!op_array_push(&file->unnamed_keys, keys->items[i]))
			return op_fail_memory(err);
	}
	file->unnamed_keys.len =
		op_sort_unique_u64(file->unnamed_keys.items, file->unnamed_keys.len);
	return 0;
}

/* A file that is damaged, or that changes while it is read, gives no names and no error. */
static int name_from_file(struct op_file *file, struct request *request, struct op_error *err)
{
	struct op_name_list *list = &request->image->unsaved_names;
	const size_t first = list->names.len;

	if (!request->keys.len || !file->is_elf || (request->answered && !op_file_may_rename(file)))
		return 0;
	if (file->is_remote || file->debug_is_remote)
		return name_through_helper(file, request, err);
	if (!op_file_name_keys(file, request->keys.items, request->keys.len, list))
		return 0;
	return note_names_of_file(file, request, first, err);
}

static int name_from_files(const struct op_files *files, const struct requests *requests,
			   bool with_symbols, struct op_error *err)
{
	for (size_t i = 0; i < files->all.len; i++) {
		struct op_file *file = files->all.items[i];
		struct request *request = find_request(requests, file->image_path->image);

		if (request && file->has_symbols == with_symbols)
			OP_TRY(name_from_file(file, request, err));
	}
	return 0;
}

int op_name_hits(struct op_maps *maps, struct op_window_counts *window,
		 const struct op_frame_names *frame_names, enum op_naming_scope scope,
		 struct op_error *err)
{
	OP_AUTO(requests_deinit) struct requests requests = { 0 };

	if (!choose_images(maps, scope, &requests) ||
	    (requests.len && !op_window_counts_gather_keys(window, &requests.keys_by_serial)))
		return op_fail_memory(err);
	for (size_t i = 0; i < requests.len; i++) {
		struct request *request = &requests.items[i];

		keep_unnamed_keys(request);
		if (request->keys.len && request->image->info.kind == OP_IMAGE_RUNTIME)
			OP_TRY(name_runtime_frames(frame_names, request, err));
		else if (request->keys.len)
			OP_TRY(name_without_file(maps, request, err));
	}
	/* A stripped copy has the same build-id, so the copies with symbols are read first. */
	OP_TRY(name_from_files(&maps->files, &requests, true, err));
	return name_from_files(&maps->files, &requests, false, err);
}

static bool take_late_names(struct op_file *file)
{
	struct request request = { .image = file->image_path->image };
	bool any = take_names(file, &request, NULL) > 0;

	request.keys.items = file->unnamed_keys.items;
	request.keys.len = file->unnamed_keys.len;
	keep_unnamed_keys(&request);
	if (request.keys.len)
		any |= name_through_helper(file, &request, NULL) > 0;
	op_array_deinit(&file->unnamed_keys);
	/* The next flush must describe the image, even if its samples were all flushed earlier. */
	file->image_path->counted |= any;
	return any;
}

bool op_take_late_names(struct op_maps *maps)
{
	bool any = false;

	for (size_t i = 0; i < maps->files.all.len; i++) {
		if (op_job_answer(maps->files.all.items[i]->names_job))
			any |= take_late_names(maps->files.all.items[i]);
	}
	return any;
}
