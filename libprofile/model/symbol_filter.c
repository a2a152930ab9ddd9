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

/*
 * Return the name number @index that @function answers to, or NULL after the last. Code without a
 * name answers to its image's path. An unnamed function answers to its own label as well,
 * folded code to each of the functions that share it, and a runtime's function to its name without
 * the file.
 */
static const char *name_of(const struct op_image_ref *image_ref, const struct op_function *function,
			   size_t index)
{
	if (function && !function->name && function->folding != OP_NOT_FOLDED)
		return function->candidates[index];
	if (!function || !function->name)
		return index ? NULL : image_ref->path;
	if (!index)
		return function->name;
	if (function->in_runtime)
		return index == 1 ? function->in_runtime->name : NULL;
	return index == 1 && function->unnamed ? image_ref->path : NULL;
}

/* The names that occur in a profile's samples and stacks. */
struct known_names {
	enum op_demangle_mode demangle;
	op_spellings_list functions, inlined;
	struct op_intmap seen; /* by the name's pointer */
	struct op_arena arena;
};

static void known_names_deinit(struct known_names *known)
{
	op_array_deinit(&known->functions);
	op_array_deinit(&known->inlined);
	op_intmap_deinit(&known->seen);
	op_arena_deinit(&known->arena);
}

static bool add_name(struct known_names *known, op_spellings_list *list, const char *name)
{
	return op_intmap_get(&known->seen, (uintptr_t)name) ||
	       (op_intmap_put(&known->seen, (uintptr_t)name, known) &&
		op_array_push(list, op_spell(name, known->demangle, &known->arena)));
}

static bool add_names_at(struct known_names *known, const struct op_image_ref *image_ref,
			 uint64_t key)
{
	const struct op_function *function = op_image_function(image_ref->image, key);
	const char *name;

	for (size_t i = 0; (name = name_of(image_ref, function, i)); i++) {
		if (!add_name(known, &known->functions, name))
			return false;
	}
	return true;
}

static bool gather_names(const struct op_profile *profile, const op_strings *inlined,
			 struct known_names *known)
{
	bool added = true;

	for (size_t i = 0; added && i < op_dict_len(&profile->bucket_table); i++) {
		const struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		for (size_t j = 0; added && j < bucket->addresses.entries.len; j++)
			added = add_names_at(known, bucket->key.image_ref,
					     bucket->addresses.entries.items[j].key);
	}
	for (size_t i = 0; added && i < op_dict_len(&profile->frames); i++) {
		const struct op_frame *frame = op_profile_frame(profile, i);

		added = add_names_at(known, frame->image->image_ref, frame->key);
	}
	for (size_t i = 0; added && i < inlined->len; i++)
		added = add_name(known, &known->inlined, inlined->items[i]);
	return added;
}

int op_profile_resolve_symbols(struct op_profile *profile, const struct op_profile_options *options,
			       const op_strings *inlined, struct op_error *err)
{
	OP_AUTO(known_names_deinit) struct known_names known = { .demangle = options->demangle };
	const op_spellings_list none = { 0 };
	const op_strings *lists[OP_SYMBOL_LISTS] = {
		[OP_SYMBOLS_FOCUSED] = &options->focus,
		[OP_SYMBOLS_IGNORED] = &options->ignore,
		[OP_SYMBOLS_INCLUDED] = &options->included_symbols,
		[OP_SYMBOLS_EXCLUDED] = &options->excluded_symbols,
	};

	if (!gather_names(profile, inlined, &known))
		return op_fail_memory(err);
	for (enum op_symbol_list list = 0; list < OP_SYMBOL_LISTS; list++) {
		const bool sees_inlined = list == OP_SYMBOLS_FOCUSED || list == OP_SYMBOLS_IGNORED;

		for (size_t i = 0; i < lists[list]->len; i++) {
			struct op_symbol_pattern pattern = {
				.list = list,
				.text = op_dict_intern(&profile->strings, lists[list]->items[i]),
			};

			if (!pattern.text ||
			    !op_symbol_pattern_resolve(&pattern, &known.functions,
						       sees_inlined ? &known.inlined : &none,
						       &profile->arena) ||
			    !op_array_push(&profile->patterns, pattern))
				return op_fail_memory(err);
		}
	}
	return 0;
}

static bool is_listed(struct op_symbol_filter *filter, enum op_symbol_list list, const char *name)
{
	struct op_spellings spellings = { 0 };

	for (size_t i = 0; i < filter->profile->patterns.len; i++) {
		const struct op_symbol_pattern *pattern = &filter->profile->patterns.items[i];

		if (pattern->list != list)
			continue;
		if (!spellings.mangled)
			spellings = op_spell(name, filter->options->demangle, &filter->arena);
		if (op_symbol_pattern_matches(pattern, &spellings, &filter->arena))
			return true;
	}
	return false;
}

bool op_symbol_filter_lists(struct op_symbol_filter *filter, enum op_symbol_list list,
			    const struct op_image_ref *image_ref,
			    const struct op_function *function)
{
	const char *name;

	for (size_t i = 0; (name = name_of(image_ref, function, i)); i++) {
		if (is_listed(filter, list, name))
			return true;
	}
	return false;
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
			op_symbol_filter_lists(filter, OP_SYMBOLS_INCLUDED, image_ref, function);
		const bool excluded =
			op_symbol_filter_lists(filter, OP_SYMBOLS_EXCLUDED, image_ref, function);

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
	bucket->key.event->filtered_by_symbol |= bucket->total.count < before;
}

void op_profile_filter_symbols(struct op_profile *profile, const struct op_profile_options *options)
{
	OP_AUTO(op_symbol_filter_deinit) struct op_symbol_filter filter = { .profile = profile,
									    .options = options };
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
