// SPDX-License-Identifier: GPL-2.0-or-later
/* --include-symbols and --exclude-symbols. They change the total, so they act on the model. */
#include "libprofile/loading.h"
#include "libutil/intmap.h"

struct filter {
	const struct op_profile_options *options;
	struct op_intmap verdicts; /* from a function's address to KEEP or DROP */
	struct op_arena arena;
};

static const char KEEP[] = "keep", DROP[] = "drop";

static void filter_deinit(struct filter *filter)
{
	op_intmap_deinit(&filter->verdicts);
	op_arena_deinit(&filter->arena);
}

static bool is_listed(struct filter *filter, const op_strings *list, const char *name)
{
	if (!list->len)
		return false;
	const char *normal = op_demangle(name, OP_DEMANGLE_NORMAL, &filter->arena);
	const char *shown = filter->options->demangle == OP_DEMANGLE_SMART ?
				    op_demangle(name, OP_DEMANGLE_SMART, &filter->arena) :
				    normal;

	for (size_t i = 0; i < list->len; i++) {
		const char *given = list->items[i];

		if (!strcmp(given, name) || !strcmp(given, normal) || !strcmp(given, shown))
			return true;
	}
	return false;
}

static bool keeps(struct filter *filter, const struct op_object *object, uint64_t key)
{
	const struct op_profile_options *options = filter->options;
	const struct op_function *function = op_image_function(object->image, key);
	/* Samples without a name are shown under their image's path, so that selects them. */
	const char *name = function && function->name ? function->name : object->path;
	const char *verdict = op_intmap_get(&filter->verdicts, (uintptr_t)name);

	if (!verdict) {
		bool included = !options->included_symbols.len ||
				is_listed(filter, &options->included_symbols, name);

		verdict = included && !is_listed(filter, &options->excluded_symbols, name) ? KEEP :
											     DROP;
		/* Without memory for the verdict, it is worked out again. */
		op_intmap_put(&filter->verdicts, (uintptr_t)name, (void *)verdict);
	}
	return verdict == KEEP;
}

/* The keys of @counts are frames of @tree, or without one the object's own. */
static void sift(struct filter *filter, const struct op_object *object,
		 const struct op_profile *tree, struct op_counts *counts)
{
	size_t kept = 0;

	for (size_t i = 0; i < counts->entries.len; i++) {
		struct op_entry entry = counts->entries.items[i];

		if (keeps(filter, object,
			  tree ? op_profile_frame(tree, entry.key)->key : entry.key))
			counts->entries.items[kept++] = entry;
	}
	counts->entries.len = kept;
}

void op_profile_filter_symbols(struct op_profile *profile, const struct op_profile_options *options)
{
	OP_AUTO(filter_deinit) struct filter filter = { .options = options };

	if (!options->included_symbols.len && !options->excluded_symbols.len)
		return;
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);
		uint64_t before = bucket->total.count;

		sift(&filter, bucket->key.object, NULL, &bucket->addresses);
		for (int kind = 0; kind < OP_GRAPH_KINDS; kind++)
			sift(&filter, bucket->key.object, profile, &bucket->graph[kind]);
		bucket->total = op_entries_tally(bucket->addresses.entries.items,
						 bucket->addresses.entries.len);
		op_increase(&bucket->key.event->accounting.filtered, before - bucket->total.count);
	}
}
