// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that were hit, so that a session needs no binary later. */
#include "libcollect/core/collector.h"
#include "libimage/symbols/names.h"
#include "libutil/cleanup.h"

static int compare_ranges(const void *a, const void *b)
{
	return OP_COMPARE(((const struct op_key_range *)a)->start,
			  ((const struct op_key_range *)b)->start);
}

static void drop_named_keys(struct op_live_image *image)
{
	uint64_t *keys = image->wanted_keys.items;
	size_t next_range = 0;
	uint64_t named_until = 0;
	size_t kept = 0;

	for (size_t i = 0; i < image->wanted_keys.len; i++) {
		for (; next_range < image->named.len &&
		       image->named.items[next_range].start <= keys[i];
		     next_range++)
			named_until = OP_MAX(named_until, image->named.items[next_range].end);
		if (keys[i] >= named_until)
			keys[kept++] = keys[i];
	}
	image->wanted_keys.len = kept;
}

/* Take note of the names from index @first on, which were just added. */
static int note_names(struct op_live_image *image, size_t first, struct op_error *err)
{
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
	image->wants_names = false;
	return 0;
}

static int name_from_memory(struct op_live_image *image, struct op_error *err)
{
	const uint64_t *keys = image->wanted_keys.items;
	size_t count = image->wanted_keys.len;
	struct op_name_list *list = &image->unsaved_names;
	size_t first = list->names.len;

	if (image->symbols)
		OP_TRY(op_packed_symbols_name_keys(image->symbols, keys, count, err, list));
	else if (image->in_memory)
		OP_TRY(op_binary_name_keys(image->in_memory, image->info.kind, "", keys, count, err,
					   list));
	else
		return 0;
	return note_names(image, first, err);
}

/* A file that is damaged, or that changes under us, only costs its names. */
static int name_from_file(const struct op_file *file, struct op_error *err)
{
	struct op_live_image *image = file->site->image;
	struct op_name_list *list = &image->unsaved_names;
	size_t first = list->names.len;
	struct stat before;

	if (!image->wanted_keys.len || (!image->wants_names && !op_file_may_rename(file)) ||
	    fstat(file->fd, &before) < 0)
		return 0;
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (!binary ||
	    op_binary_name_keys(binary, OP_IMAGE_FILE, "", image->wanted_keys.items,
				image->wanted_keys.len, NULL, list) < 0 ||
	    (op_binary_fd(binary, false) == file->fd && !op_file_is_unchanged(file, &before))) {
		list->names.len = first;
		return 0;
	}
	if (image->wants_names)
		image->names_written = file->written;
	return note_names(image, first, err);
}

static int name_from_files(const struct op_files *files, bool with_symbols, struct op_error *err)
{
	for (size_t i = 0; i < files->all.len; i++) {
		if (files->all.items[i]->has_symbols == with_symbols)
			OP_TRY(name_from_file(files->all.items[i], err));
	}
	return 0;
}

static bool want_key(struct op_live_image *image, uint64_t key)
{
	return !image->wants_names || op_array_push(&image->wanted_keys, key);
}

static bool want_cell(const struct op_collector *collector, const struct op_count_cell *cell)
{
	struct op_live_frame leaf = {
		op_series_key_of(op_dict_at(&collector->series, cell->series))->site, cell->key
	};

	if (!leaf.site)
		leaf = op_stack_tree_leaf(&collector->stacks, cell->key).frame;
	return want_key(leaf.site->image, leaf.key);
}

static int gather_keys(struct op_collector *collector, struct op_error *err)
{
	const size_t series_count = op_dict_len(&collector->series);
	/* One more stands for a free cell. */
	OP_AUTO_FREE bool *wanted = calloc(series_count + 1, sizeof(*wanted));
	bool any_stacks = false, any = false;

	if (!wanted)
		return op_fail_memory(err);
	for (size_t i = 0; i < collector->stacks.nodes.len; i++) {
		const struct op_tree_node *node = &collector->stacks.nodes.items[i];

		if (op_is_stem(node))
			any_stacks |= node->frame.site->image->wants_names;
		else if (!want_key(node->frame.site->image, node->frame.key))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < series_count; i++) {
		const struct op_image_path *site =
			op_series_key_of(op_dict_at(&collector->series, i))->site;

		wanted[i] = site ? site->image->wants_names : any_stacks;
		any |= wanted[i];
	}
	op_count_table_drain(&collector->counts);
	for (size_t i = 0; any && i < collector->counts.cell_count; i++) {
		const struct op_count_cell *cell = &collector->counts.cells[i];

		if (wanted[cell->count ? cell->series : series_count] &&
		    !want_cell(collector, cell))
			return op_fail_memory(err);
	}
	return 0;
}

static int name_wanted_keys(struct op_collector *collector, struct op_error *err)
{
	OP_TRY(gather_keys(collector, err));
	for (size_t i = 0; i < collector->images.all.len; i++) {
		struct op_live_image *image = collector->images.all.items[i];

		image->wanted_keys.len =
			op_sort_unique_u64(image->wanted_keys.items, image->wanted_keys.len);
		drop_named_keys(image);
		if (image->wanted_keys.len)
			OP_TRY(name_from_memory(image, err));
	}
	/* Stripping keeps the build-id, so some copies of an image may know more than others. */
	OP_TRY(name_from_files(&collector->files, true, err));
	OP_TRY(name_from_files(&collector->files, false, err));
	return 0;
}

int op_collector_find_names(struct op_collector *collector, bool only_idle_files,
			    struct op_error *err)
{
	for (size_t i = 0; i < collector->images.all.len; i++)
		collector->images.all.items[i]->wants_names =
			!only_idle_files &&
			collector->images.all.items[i]->info.kind != OP_IMAGE_ANON;
	for (size_t i = 0; i < collector->files.all.len; i++) {
		const struct op_file *file = collector->files.all.items[i];

		file->site->image->wants_names |= file->idle_rounds >= OP_FILE_IDLE_ROUNDS ||
						  file->exposure == OP_FILE_EXPOSED;
	}
	int result = name_wanted_keys(collector, err);

	for (size_t i = 0; i < collector->images.all.len; i++)
		op_array_deinit(&collector->images.all.items[i]->wanted_keys);
	return result;
}
