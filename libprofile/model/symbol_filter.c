// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --include-symbols and --exclude-symbols change a report's total, so they are applied to the
 * profile itself. loading.h declares the functions that do so.
 */
#include "libprofile/model/symbol_filter.h"

#include "libprofile/model/loading.h"

static const char KEEP[] = "keep", DROP[] = "drop";

void op_symbol_filter_deinit(struct op_symbol_filter *filter)
{
	op_intmap_deinit(&filter->verdicts);
	op_arena_deinit(&filter->arena);
}

static bool is_listed(struct op_symbol_filter *filter, const op_strings *list, const char *name)
{
	if (!list->len)
		return false;
	const char *normal = op_demangle(name, OP_DEMANGLE_NORMAL, &filter->arena);
	const char *shown = filter->options->demangle == OP_DEMANGLE_SMART ?
				    op_demangle(name, OP_DEMANGLE_SMART, &filter->arena) :
				    normal;

	for (size_t i = 0; i < list->len; i++) {
		const char *given = list->items[i];

		if (!strcmp(given, name) || !strcmp(given, normal) || !strcmp(given, shown) ||
		    op_is_short_for(given, name, &filter->arena))
			return true;
	}
	return false;
}

/*
 * Code without a name answers to its image's path. An unnamed function answers to its own label as
 * well, and folded code to each of the functions that share it.
 */
static bool lists_function(struct op_symbol_filter *filter, const op_strings *list,
			   const struct op_image_ref *image_ref, const struct op_function *function)
{
	const bool has_name = function && function->name;

	if (function && !has_name && function->folding != OP_NOT_FOLDED) {
		for (size_t i = 0; function->candidates[i]; i++)
			if (is_listed(filter, list, function->candidates[i]))
				return true;
		return false;
	}
	return (has_name && is_listed(filter, list, function->name)) ||
	       ((!has_name || function->unnamed) && is_listed(filter, list, image_ref->path));
}

bool op_symbol_filter_focuses(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			      const struct op_function *function)
{
	return lists_function(filter, &filter->options->focus, image_ref, function);
}

bool op_symbol_filter_keeps(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			    const struct op_function *function)
{
	const struct op_profile_options *options = filter->options;
	const uintptr_t key = function && (function->name || function->folding != OP_NOT_FOLDED) ?
				      (uintptr_t)function :
				      (uintptr_t)image_ref->path;
	const char *verdict = op_intmap_get(&filter->verdicts, key);

	if (!verdict) {
		const bool included =
			!options->included_symbols.len ||
			lists_function(filter, &options->included_symbols, image_ref, function);
		const bool excluded =
			lists_function(filter, &options->excluded_symbols, image_ref, function);

		verdict = included && !excluded ? KEEP : DROP;
		/* The map is only a cache, so a failure to add to it does no harm. */
		op_intmap_put(&filter->verdicts, key, (void *)verdict);
	}
	return verdict == KEEP;
}

/*
 * Remove from @counts the entries of the functions that are filtered out. The keys of @counts are
 * indexes into @tree's frames, or keys of the image if @tree is NULL.
 */
static void filter_counts(struct op_symbol_filter *filter, const struct op_image_ref *image_ref,
			  const struct op_profile *tree, struct op_key_counts *counts)
{
	size_t kept = 0;

	for (size_t i = 0; i < counts->entries.len; i++) {
		struct op_entry entry = counts->entries.items[i];
		uint64_t key = tree ? op_profile_frame(tree, entry.key)->key : entry.key;

		if (op_symbol_filter_keeps(filter, image_ref,
					   op_image_function(image_ref->image, key)))
			counts->entries.items[kept++] = entry;
	}
	counts->entries.len = kept;
}

void op_bucket_recount(struct op_bucket *bucket)
{
	uint64_t before = bucket->total.count;

	bucket->total =
		op_entries_tally(bucket->addresses.entries.items, bucket->addresses.entries.len);
	op_increase(&bucket->key.event->accounting.filtered, before - bucket->total.count);
}

void op_profile_filter_symbols(struct op_profile *profile, const struct op_profile_options *options)
{
	OP_AUTO(op_symbol_filter_deinit) struct op_symbol_filter filter = { .options = options };
	bool any_before = false, any_after = false;

	if (!options->included_symbols.len && !options->excluded_symbols.len)
		return;
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		any_before |= bucket->total.count > 0;
		filter_counts(&filter, bucket->key.image_ref, NULL, &bucket->addresses);
		for (int kind = 0; !options->keep_whole_graph && kind < OP_GRAPH_KINDS; kind++)
			filter_counts(&filter, bucket->key.image_ref, profile,
				      &bucket->graph[kind]);
		op_bucket_recount(bucket);
		any_after |= bucket->total.count > 0;
	}
	if (any_before && !any_after && !options->excluded_symbols.len)
		profile->missed_symbol =
			op_dict_intern(&profile->strings, options->included_symbols.items[0]);
}
