// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/naming.h"

#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"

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
	if (find_request(requests, image))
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
static int name_without_file(struct op_resolver *resolver, struct request *request,
			     struct op_error *err)
{
	struct op_live_image *image = request->image;
	const uint64_t *keys = request->keys.items;
	const size_t count = request->keys.len, first = image->unsaved_names.names.len;
	struct op_name_list *list = &image->unsaved_names;

	if (image->symbols) {
		OP_TRY(op_packed_symbols_name_keys(image->symbols, keys, count, err, list));
	} else if (image->in_memory) {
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

/* A file that is damaged, or that changes while it is read, gives no names and no error. */
static int name_from_file(const struct op_file *file, struct request *request, struct op_error *err)
{
	struct op_name_list *list = &request->image->unsaved_names;
	const size_t first = list->names.len;
	struct stat before;

	if (!request->keys.len || (request->answered && !op_file_may_rename(file)) ||
	    fstat(file->fd, &before) < 0)
		return 0;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (!binary ||
	    op_binary_name_keys(binary, OP_IMAGE_FILE, "", request->keys.items, request->keys.len,
				NULL, list) < 0 ||
	    (op_binary_fd(binary, false) == file->fd && !op_file_is_unchanged(file, &before))) {
		list->names.len = first;
		return 0;
	}
	if (!request->answered)
		request->image->names_written = file->written;
	return note_new_names(request, first, err);
}

static int name_from_files(const struct op_files *files, const struct requests *requests,
			   bool with_symbols, struct op_error *err)
{
	for (size_t i = 0; i < files->all.len; i++) {
		const struct op_file *file = files->all.items[i];
		struct request *request = find_request(requests, file->image_path->image);

		if (request && file->has_symbols == with_symbols)
			OP_TRY(name_from_file(file, request, err));
	}
	return 0;
}

int op_name_hits(struct op_maps *maps, struct op_window_counts *window, enum op_naming_scope scope,
		 struct op_error *err)
{
	OP_AUTO(requests_deinit) struct requests requests = { 0 };

	if (!choose_images(maps, scope, &requests) ||
	    !op_window_counts_gather_keys(window, &requests.keys_by_serial))
		return op_fail_memory(err);
	for (size_t i = 0; i < requests.len; i++) {
		keep_unnamed_keys(&requests.items[i]);
		if (requests.items[i].keys.len)
			OP_TRY(name_without_file(maps->resolver, &requests.items[i], err));
	}
	/* A stripped copy has the same build-id, so the copies with symbols are read first. */
	OP_TRY(name_from_files(&maps->files, &requests, true, err));
	return name_from_files(&maps->files, &requests, false, err);
}
