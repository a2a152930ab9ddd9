// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/counted/match.h"

#include <inttypes.h>
#include <stdio.h>

#include "libimage/symbols/names.h"
#include "libprofile/model/locate.h"

enum {
	/*
	 * Hand-written code is entered in the middle, and two readers of a line table may choose
	 * different rows for an address. So this many agreements outweigh one contradiction.
	 */
	AGREEMENTS_PER_CONTRADICTION = 20,
	/* An address takes a name only if this many show that the two layouts are the same. */
	MIN_AGREEMENTS_TO_NAME = 3,
};

struct evidence {
	size_t agreements, contradictions;
	const char *example; /* the function of the first contradiction */
};

struct matcher {
	struct op_profile *profile;
	const struct op_counted_image *counted;
	const struct op_build *build;
	struct evidence addresses, lines;
	const char *missing; /* a counted function that the build surely lacks */
	struct op_dict entries; /* a struct op_location for the start of each candidate, by key */
	struct op_dict files;
	struct op_functions ranges; /* the binary's functions at the unnamed ones' addresses */
	struct op_name_list range_names;
};

static void matcher_deinit(struct matcher *m)
{
	op_dict_deinit(&m->entries);
	op_dict_deinit(&m->files);
	op_functions_deinit(&m->ranges);
	op_name_list_deinit(&m->range_names);
}

static void weigh(struct evidence *evidence, bool agrees, const char *function)
{
	if (agrees)
		evidence->agreements++;
	else if (!evidence->contradictions++)
		evidence->example = function;
}

static bool is_contradicted(const struct evidence *evidence)
{
	return evidence->contradictions * AGREEMENTS_PER_CONTRADICTION > evidence->agreements;
}

/* ---- What the binary says ---- */

static int locate_entries(struct matcher *m, struct op_finder *finder, struct op_error *err)
{
	const struct op_locate_options options = { .lines = true,
						   .finder = finder,
						   .strings = &m->files };
	OP_AUTO(op_array_deinit_at) op_locations wanted = { 0 };

	for (size_t i = 0; i < op_dict_len(&m->counted->functions); i++) {
		const struct op_counted_function *function = op_dict_at(&m->counted->functions, i);

		for (const struct op_build_symbol *symbol =
			     *function->file ? op_build_find(m->build, function->name) : NULL;
		     symbol; symbol = symbol->next) {
			bool added;
			struct op_location *at =
				op_dict_add(&m->entries, &symbol->key, sizeof(symbol->key), &added);

			if (!at || (added && !op_array_push(&wanted, at)))
				return op_fail_memory(err);
			*at = (struct op_location){ .image = m->build->image, .key = symbol->key };
		}
	}
	return op_locate(m->profile, &wanted, &options, err);
}

static int find_ranges(struct matcher *m, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) OP_ARRAY(uint64_t) keys = { 0 };
	const struct op_found_image *found = &m->build->found;

	for (size_t i = 0; i < op_dict_len(&m->counted->functions); i++) {
		const struct op_counted_function *function = op_dict_at(&m->counted->functions, i);
		uint64_t key;

		if (function->is_unnamed && op_build_key(m->build, function->entry_address, &key) &&
		    !op_array_push(&keys, key))
			return op_fail_memory(err);
	}
	/* If the binary cannot be read, the ranges that were saved with the samples still serve. */
	if (!keys.len || op_binary_name_keys(found->binary, OP_IMAGE_FILE, found->root, keys.items,
					     op_sort_unique_u64(keys.items, keys.len), NULL,
					     &m->range_names) < 0)
		return 0;
	for (size_t i = 0; i < m->range_names.names.len; i++) {
		if (!op_functions_add(&m->ranges, &m->range_names.names.items[i]))
			return op_fail_memory(err);
	}
	return op_functions_index(&m->ranges, OP_NAMES_ALIASED, &m->range_names.arena) ?
		       0 :
		       op_fail_memory(err);
}

/* The line at which @symbol starts, if that is in @function's file. Otherwise 0. */
static uint32_t entry_line(const struct matcher *m, const struct op_build_symbol *symbol,
			   const struct op_counted_function *function)
{
	const struct op_location *at = op_dict_find(&m->entries, &symbol->key, sizeof(symbol->key));

	return at && at->source.file &&
			       !strcmp(op_base_name(at->source.file),
				       op_base_name(function->file)) ?
		       at->source.line :
		       0;
}

/* ---- Functions with names ---- */

static bool holds_entry(const struct matcher *m, const struct op_build_symbol *symbol,
			const struct op_counted_function *function)
{
	uint64_t key;

	return function->entry_address && op_build_key(m->build, function->entry_address, &key) &&
	       key - symbol->key < OP_MAX(symbol->size, 1);
}

/* Static functions of several files may share a name, and so do the variants of a destructor. */
static const struct op_build_symbol *choose_symbol(const struct matcher *m,
						   const struct op_build_symbol *first,
						   const struct op_counted_function *function)
{
	const struct op_build_symbol *chosen = NULL;
	size_t in_file = 0;

	if (!first->next && (m->build->has_all_symbols || !function->has_namesakes))
		return first;
	for (const struct op_build_symbol *symbol = first; symbol; symbol = symbol->next) {
		if (entry_line(m, symbol, function)) {
			chosen = symbol;
			in_file++;
		}
	}
	/* Valgrind adds up the namesakes of one file, so their counts belong to no one of them. */
	return in_file == 1 ? chosen : NULL;
}

static void check_address(struct matcher *m, const struct op_build_symbol *first,
			  const struct op_counted_function *function)
{
	uint64_t key;

	if (!function->entry_address || !m->build->image->about.segment_count)
		return;
	for (const struct op_build_symbol *symbol = first; symbol; symbol = symbol->next) {
		if (holds_entry(m, symbol, function) &&
		    op_build_key(m->build, function->entry_address, &key)) {
			weigh(&m->addresses, key == symbol->key, function->name);
			return;
		}
	}
	if (m->build->has_all_symbols || !function->has_namesakes)
		weigh(&m->addresses, false, function->name);
}

/* Did the instructions at @key of the counted image run? *@known is false if no event tells. */
static bool was_executed(const struct matcher *m, uint64_t key, bool *known)
{
	for (size_t i = 0; i < op_dict_len(&m->profile->bucket_table); i++) {
		const struct op_bucket *bucket = op_dict_at(&m->profile->bucket_table, i);
		const struct op_entry *entries = bucket->addresses.entries.items;
		const size_t len = bucket->addresses.entries.len;

		if (bucket->key.image_ref->image != m->counted->stored ||
		    strcmp(bucket->key.event->about.name, "Ir") != 0)
			continue;
		const size_t at = OP_SEARCH(j, len, entries[j].key < key);

		*known = true;
		if (at < len && entries[at].key == key)
			return true;
	}
	return false;
}

/* Callgrind gives the line that calls entered at. For Cachegrind, that line must have run. */
static void check_line(struct matcher *m, const struct op_build_symbol *symbol,
		       const struct op_counted_function *function)
{
	const uint32_t line = entry_line(m, symbol, function);
	bool known = false;

	if (line && function->entry_line) {
		weigh(&m->lines, line == function->entry_line, function->name);
	} else if (line && !*function->home && line < 1U << OP_RUNTIME_LINE_BITS) {
		const bool ran = was_executed(m, function->first_key + line, &known);

		if (known)
			weigh(&m->lines, ran, function->name);
	}
}

/* Valgrind's demangler may spell other names otherwise than ours does. */
static bool is_plain_name(const char *name)
{
	return !name[strspn(name,
			    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

static const struct op_function *recorded_at(const struct matcher *m, uint64_t key)
{
	const struct op_function *function = op_image_function(m->build->image, key);

	return function && function->start == key ? function : NULL;
}

static struct op_counted_match match_named(struct matcher *m,
					   const struct op_counted_function *function)
{
	const struct op_build_symbol *first = op_build_find(m->build, function->name);

	if (!first) {
		if (m->build->has_all_symbols && !op_counted_image_is_unknown(m->counted) &&
		    is_plain_name(function->name))
			m->missing = function->name;
		return (struct op_counted_match){ 0 };
	}
	const struct op_build_symbol *symbol = choose_symbol(m, first, function);

	check_address(m, first, function);
	if (!symbol)
		return (struct op_counted_match){ 0 };
	check_line(m, symbol, function);
	return (struct op_counted_match){ m->build->image, recorded_at(m, symbol->key),
					  symbol->name, symbol->key };
}

/* ---- Functions that are known by their addresses ---- */

static struct op_counted_match match_unnamed(struct matcher *m,
					     const struct op_counted_function *function)
{
	struct op_counted_match match = { .image = m->build->image };

	/* In code of no known file, the address is the one that it ran at. */
	if (op_counted_image_is_unknown(m->counted) || !match.image->about.segment_count)
		return (struct op_counted_match){ 0 };
	if (!op_build_key(m->build, function->entry_address, &match.key)) {
		weigh(&m->addresses, false, function->name);
		return (struct op_counted_match){ 0 };
	}
	const struct op_function_span *span = op_functions_find(&m->ranges, match.key);
	const struct op_function *around = op_image_function(match.image, match.key) ?:
						   span ? span->function :
							  NULL;

	if (around)
		weigh(&m->addresses, around->start == match.key, function->name);
	if (around && around->start == match.key) {
		match.function = recorded_at(m, match.key);
		if (!around->unnamed && around->name && *around->name)
			match.name = op_dict_intern(&m->profile->strings, around->name);
	}
	return match;
}

static void withhold_names(const struct matcher *m, struct op_matching *matching)
{
	for (size_t i = 0; i < matching->matches.len; i++) {
		const struct op_counted_function *function = op_dict_at(&m->counted->functions, i);
		struct op_counted_match *match = &matching->matches.items[i];

		if (function->is_unnamed && !(match->function && match->function->unnamed))
			*match = (struct op_counted_match){ match->image, .key = match->key };
	}
}

static void describe_difference(const struct matcher *m, struct op_matching *ret)
{
	char *text = ret->difference;
	const size_t size = sizeof(ret->difference);

	if (m->missing)
		snprintf(text, size, "the recorded one has no function %.200s", m->missing);
	else if (is_contradicted(&m->addresses))
		snprintf(text, size, "in the recorded one, %.200s does not start at that address",
			 m->addresses.example);
	else if (is_contradicted(&m->lines))
		snprintf(text, size, "in the recorded one, %.200s starts at another line",
			 m->lines.example);
}

int op_match_counted(struct op_profile *profile, const struct op_counted_image *counted,
		     const struct op_build *build, struct op_finder *finder, struct op_error *err,
		     struct op_matching *ret)
{
	OP_AUTO(matcher_deinit) struct matcher m = { profile, counted, build,
						     .entries.value_size =
							     sizeof(struct op_location) };

	if (build->found.binary) {
		OP_TRY(locate_entries(&m, finder, err));
		OP_TRY(find_ranges(&m, err));
	}
	for (size_t i = 0; i < op_dict_len(&counted->functions); i++) {
		const struct op_counted_function *function = op_dict_at(&counted->functions, i);
		struct op_counted_match match = { 0 };

		if (*function->name)
			match = (function->is_unnamed ? match_unnamed : match_named)(&m, function);
		if (!op_array_push(&ret->matches, match))
			return op_fail_memory(err);
	}
	if (m.addresses.agreements < MIN_AGREEMENTS_TO_NAME)
		withhold_names(&m, ret);
	if (counted->is_exact)
		describe_difference(&m, ret);
	return 0;
}
