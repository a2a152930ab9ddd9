// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Giving functions their names: first from the names saved with the samples, then from binaries on
 * this machine. loading.h declares op_profile_name().
 */
#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "libprofile/model/loading.h"
#include "libprofile/model/unnamed.h"
#include "libutil/buffer.h"

/* The keys of one image that no saved name covers. */
struct gaps {
	bool worth_searching; /* whether a binary on this machine might name them */
	OP_ARRAY(uint64_t) keys;
	uint64_t samples;
	const struct op_function_span *latest; /* the saved name that was last found, or NULL */
};

typedef OP_ARRAY(struct gaps) gap_list;

static void gap_list_deinit(gap_list *list)
{
	for (size_t i = 0; i < list->len; i++)
		op_array_deinit(&list->items[i].keys);
	op_array_deinit(list);
}

static bool file_may_add_names(struct op_finder *finder, const struct op_profile_image *image)
{
	if (!finder || !image->image_ref || !op_image_may_have_file(image))
		return false;
	/*
	 * If the recorder saved names, the binary has no more to give. But some samples may come
	 * from an archive without names, so the places that the user gave are always searched.
	 */
	return !image->has_saved_names || image->vmlinux || op_finder_has_given_sources(finder) ||
	       op_finder_may_have_debug_file(finder, &image->about);
}

static bool note_gap(gap_list *list, const struct op_profile_image *image, uint64_t key,
		     uint64_t samples)
{
	struct gaps *gaps = &list->items[op_dict_entry_of(image)->index];

	if (!gaps->worth_searching)
		return true;
	/* A bucket's keys ascend, so most are in the same function as the one before. */
	if (!gaps->latest || key < gaps->latest->start || key >= gaps->latest->end)
		gaps->latest = op_functions_find(&image->saved, key);
	if (gaps->latest)
		return true;
	op_increase(&gaps->samples, samples);
	return op_array_push(&gaps->keys, key);
}

static bool find_gaps(const struct op_profile *profile, gap_list *list)
{
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		for (size_t j = 0; j < bucket->addresses.entries.len; j++) {
			const struct op_entry *entry = &bucket->addresses.entries.items[j];

			if (!note_gap(list, bucket->key.image_ref->image, entry->key, entry->count))
				return false;
		}
	}
	for (size_t i = 0; i < op_dict_len(&profile->frames); i++) {
		const struct op_frame *frame = op_profile_frame(profile, i);

		if (!note_gap(list, frame->image, frame->key, 0))
			return false;
	}
	return true;
}

/* OProfile's data has no load segments, which turn keys into addresses: copy the binary's. */
static bool copy_segments(struct op_profile *profile, struct op_image *image,
			  const struct op_found_image *found)
{
	const struct op_image *file = op_binary_image(found->binary);
	struct op_segment text = { .size = UINT64_MAX };
	const struct op_segment *segments = image->kind == OP_IMAGE_FILE ? file->segments : &text;
	size_t count = image->kind == OP_IMAGE_FILE ? file->segment_count : 1;

	if (image->segment_count || !count)
		return true;
	if (image->kind != OP_IMAGE_FILE &&
	    !op_binary_key_address(found->binary, image->kind, found->root, 0, &text.address))
		return true;
	image->segments = op_arena_copy(&profile->arena, segments, count * sizeof(*segments));
	image->segment_count = image->segments ? count : 0;
	return image->segments;
}

static bool copy_names(struct op_profile *profile, struct op_profile_image *image,
		       const struct op_name_list *list)
{
	for (size_t i = 0; i < list->names.len; i++) {
		struct op_name name = list->names.items[i];

		/* OProfile's data is shown as OProfile shows it, with one row for nameless code. */
		if (op_is_unnamed(&name) && image->foreign)
			continue;
		name.name = op_arena_strdup(&profile->arena, name.name);
		if (!name.name ||
		    !op_functions_add(op_is_unnamed(&name) ? &image->unnamed : &image->found,
				      &name))
			return false;
	}
	return op_functions_index(&image->found, OP_NAMES_ALIASED, &profile->arena);
}

/* Whether it deserves a notice depends on how many samples are shown in the end. */
static bool keep_failed_search(struct op_profile *profile, struct op_profile_image *image,
			       struct op_found_image found)
{
	if (found.path && !(found.path = op_arena_strdup(&profile->arena, found.path)))
		return false;
	image->failed_search = op_arena_copy(&profile->arena, &found, sizeof(found));
	return image->failed_search;
}

static int name_from_file(struct op_profile *profile, const struct op_profile_options *options,
			  struct op_profile_image *image, struct gaps *gaps, struct op_error *err)
{
	OP_AUTO(op_found_image_deinit) struct op_found_image found = { 0 };
	OP_AUTO(op_name_list_deinit) struct op_name_list list = { 0 };
	struct op_error problem;

	OP_TRY(op_image_find(options->finder, image, err, &found));
	if (found.status != OP_FIND_FOUND && image->foreign) {
		op_image_report_missing(image, &found, gaps->samples, "names", options->notices);
		return 0;
	}
	if (found.status != OP_FIND_FOUND)
		return keep_failed_search(profile, image, found) ? 0 : op_fail_memory(err);
	if (found.time_differs)
		op_notify(
			options->notices,
			"This data has no build-ids, so its names are wrong if the file was rebuilt.",
			"%s has a different modification time than when it was profiled",
			found.path);

	size_t count = op_sort_unique_u64(gaps->keys.items, gaps->keys.len);

	if (op_binary_name_keys(found.binary, image->about.kind, found.root, gaps->keys.items,
				count, &problem, &list) < 0) {
		op_notify(options->notices, "It adds no names to the report.", "%s",
			  problem.message);
		return 0;
	}
	image->found_path = op_arena_strdup(&profile->arena, found.path);
	if (!image->found_path || !copy_names(profile, image, &list) ||
	    (image->foreign && !copy_segments(profile, &image->about, &found)))
		return op_fail_memory(err);
	return 0;
}

/* The part of a runtime's source @path that its functions are shown with. */
static const char *short_path(const char *path)
{
	const char *start = op_base_name(path);

	/* Every Python package has a file of this name, so the package is named too. */
	if (start > path && !strcmp(start, "__init__.py")) {
		for (start--; start > path && start[-1] != '/';)
			start--;
	}
	return start;
}

/* Turn the stored text of each of a runtime's functions into the name that is shown. */
static bool label_runtime_functions(struct op_profile *profile, struct op_profile_image *image)
{
	/* A Java method's name has its class, which says more than the file. */
	const bool with_file =
		strcmp(image->about.name, op_runtime_words[OP_RUNTIME_JAVA].image) != 0;
	OP_AUTO(op_buffer_deinit) struct op_buffer label = { 0 };

	for (size_t i = 0; i < image->saved.all.len; i++) {
		struct op_function *function = &image->saved.all.items[i];
		struct op_runtime_function *parts =
			op_arena_alloc(&profile->arena, 1, sizeof(*parts));

		if (!parts || !op_runtime_parse_name(function->name, &profile->arena, parts))
			return false;
		label.len = 0;
		op_buffer_printf(&label, "%s", parts->name);
		if (with_file && parts->file[0])
			op_buffer_printf(&label, " (%s)", short_path(parts->file));
		function->in_runtime = parts;
		function->name = op_dict_intern(&profile->strings, op_buffer_text(&label));
		if (label.failed || !function->name)
			return false;
	}
	return true;
}

static enum op_name_conflicts conflicts_in(enum op_image_kind kind)
{
	if (kind == OP_IMAGE_ANON || kind >= OP_IMAGE_RUNTIME)
		return OP_NAMES_REWRITTEN;
	return kind == OP_IMAGE_FILE ? OP_NAMES_RENAMED : OP_NAMES_ALIASED;
}

int op_profile_name(struct op_profile *profile, const struct op_profile_options *options,
		    struct op_error *err)
{
	OP_AUTO(gap_list_deinit) gap_list list = { 0 };

	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		struct op_profile_image *image = op_dict_at(&profile->images, i);
		struct gaps gaps = { .worth_searching =
					     file_may_add_names(options->finder, image) };

		if (!op_array_push(&list, gaps) ||
		    (image->about.kind == OP_IMAGE_RUNTIME &&
		     !label_runtime_functions(profile, image)) ||
		    !op_functions_index(&image->saved, conflicts_in(image->about.kind),
					&profile->arena))
			return op_fail_memory(err);
	}
	if (!list.len)
		return 0;
	if (!find_gaps(profile, &list))
		return op_fail_memory(err);
	for (size_t i = 0; i < list.len; i++) {
		if (list.items[i].keys.len)
			OP_TRY(name_from_file(profile, options, op_dict_at(&profile->images, i),
					      &list.items[i], err));
	}
	return options->merge.unnamed || op_profile_label_unnamed(profile) ? 0 :
									     op_fail_memory(err);
}
