// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/llvm_targets.h"

#include <stdio.h>

#include "libimage/symbols/symbols.h"

struct callee {
	const char *name;
	uint64_t entries;
	uint64_t samples; /* its own, whose caller is known */
};

/* An indirect site and one of its targets, as indexes. */
struct pair {
	uint32_t site, callee;
};

void llvm_targets_deinit(struct llvm_targets *targets)
{
	op_array_deinit(&targets->sites);
	op_dict_deinit(&targets->callees);
}

int llvm_targets_add_function(struct llvm_targets *targets, const struct op_code_mark *function,
			      uint64_t entries, struct op_error *err)
{
	targets->callees.value_size = sizeof(struct callee);
	struct callee *callee =
		op_dict_add(&targets->callees, &function->address, sizeof(function->address), NULL);

	if (!callee)
		return op_fail_memory(err);
	callee->name = function->name;
	op_increase(&callee->entries, entries);
	return 0;
}

static int add_target(struct llvm_targets *targets, uint32_t line, const char *symbol,
		      uint64_t count, struct op_error *err)
{
	char name[OP_MAX_SYMBOL_NAME];
	const struct llvm_record_key key = { .parent = line,
					     .kind = LLVM_CALL_TARGET,
					     .name = name };
	uint32_t index;

	/* The compiler knows a function without the suffix of its PLT stub or of ThinLTO. */
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(symbol, "@"), symbol);
	char *suffix = strstr(name, ".llvm.");

	if (suffix)
		*suffix = '\0';
	if (!count || !llvm_name_is_valid(name, LLVM_CALL_TARGET))
		return 0;
	return llvm_records_add(targets->records, key, count, err, &index);
}

/* The function whose start @instruction names, or NULL. */
static const struct op_code_mark *direct_callee(const struct op_code_view *view,
						const struct op_block_instruction *instruction)
{
	const struct op_code_mark *callee =
		instruction->target ? op_code_view_symbol(view, instruction->target) : NULL;
	struct op_code_section section;

	/* An indirect call may name the variable that holds its target. */
	if (!callee || callee->address != instruction->target ||
	    !op_code_view_section(view, callee->address, &section) || !section.executable)
		return NULL;
	return callee;
}

int llvm_targets_add_site(struct llvm_targets *targets, const struct op_code_mark *function,
			  const struct op_block_instruction *instruction, uint32_t line,
			  uint64_t count, struct op_error *err)
{
	const bool is_jump = instruction->kind == OP_INSTRUCTION_BRANCH;

	if (is_jump ? instruction->target - function->address < function->size :
		      instruction->kind != OP_INSTRUCTION_CALL)
		return 0;
	const struct llvm_call_site site = {
		.start = instruction->address,
		.end = instruction->address + instruction->size,
		.count = count,
		.callee = direct_callee(&targets->file->view, instruction),
		.line = line,
		.is_jump = is_jump,
	};

	if (!op_array_push(&targets->sites, site))
		return op_fail_memory(err);
	return site.callee ? add_target(targets, line, site.callee->name, count, err) : 0;
}

/* The index of the first site that ends after @address. */
static size_t first_site_from(const struct llvm_targets *targets, uint64_t address)
{
	return OP_SEARCH(i, targets->sites.len, targets->sites.items[i].end <= address);
}

/*
 * A tail call leaves no frame, so a call to @called was sampled in @reached. Return the indirect
 * jump that must have led there, or NULL if a direct one can have, or if there are several.
 */
static const struct llvm_call_site *find_tail_call(const struct llvm_targets *targets,
						   const struct op_code_mark *called,
						   const struct op_code_mark *reached)
{
	const size_t end = first_site_from(targets, called->address + called->size);
	const struct llvm_call_site *found = NULL;

	for (size_t i = first_site_from(targets, called->address); i < end; i++) {
		const struct llvm_call_site *site = &targets->sites.items[i];

		if (site->is_jump && (site->callee ? site->callee == reached : found != NULL))
			return NULL;
		if (site->is_jump && !site->callee)
			found = site;
	}
	return found;
}

/* Count each callee's samples, in all and in @pairs by indirect site. False without memory. */
static bool count_pairs(struct llvm_targets *targets, struct op_dict *pairs)
{
	const struct llvm_call_site *sites = targets->sites.items;

	for (size_t i = 0; i < targets->file->calls.len; i++) {
		const struct sampled_call *call = &targets->file->calls.items[i];
		const struct op_code_mark *symbol =
			op_code_view_symbol(&targets->file->view, call->callee);
		struct callee *callee = symbol ? op_dict_find(&targets->callees, &symbol->address,
							      sizeof(symbol->address)) :
						 NULL;

		if (!callee)
			continue;
		op_increase(&callee->samples, call->count);
		/* One instruction is several sites if it stands for calls on several lines. */
		for (size_t at = first_site_from(targets, call->caller);
		     at < targets->sites.len && sites[at].start <= call->caller; at++) {
			const struct llvm_call_site *site = &sites[at];

			if (site->callee)
				site = site->callee == symbol ?
					       NULL :
					       find_tail_call(targets, site->callee, symbol);
			if (!site)
				continue;
			const struct pair pair = { (uint32_t)(site - sites),
						   op_dict_entry_of(callee)->index };
			uint64_t *samples = op_dict_add(pairs, &pair, sizeof(pair), NULL);

			if (!samples)
				return false;
			op_increase(samples, call->count);
		}
	}
	return true;
}

static int compare_sites(const void *left, const void *right)
{
	const struct llvm_call_site *a = left, *b = right;

	return OP_COMPARE(a->end, b->end) ?: OP_COMPARE(a->line, b->line);
}

static struct pair pair_at(const struct op_dict *pairs, size_t index)
{
	struct pair pair;

	memcpy(&pair, op_dict_entry_of(op_dict_at(pairs, index))->key, sizeof(pair));
	return pair;
}

/*
 * Samples measure time, so they would favour a slow target over one that is called more often. A
 * call is therefore given a share of its target's entries: the share that it has of its samples.
 */
static double estimate_calls(const struct llvm_targets *targets, const struct op_dict *pairs,
			     size_t index)
{
	const struct callee *callee = op_dict_at(&targets->callees, pair_at(pairs, index).callee);
	const uint64_t *samples = op_dict_at(pairs, index);

	return (double)(callee->entries ?: 1) * (double)*samples / (double)callee->samples;
}

int llvm_targets_add_indirect(struct llvm_targets *targets, struct op_error *err)
{
	OP_AUTO(op_dict_deinit) struct op_dict pairs = { .value_size = sizeof(uint64_t) };
	OP_AUTO_FREE double *totals = calloc(targets->sites.len + 1, sizeof(*totals));

	op_array_sort(&targets->sites, compare_sites);
	if (!totals || !count_pairs(targets, &pairs))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&pairs); i++)
		totals[pair_at(&pairs, i).site] += estimate_calls(targets, &pairs, i);
	llvm_records_start_copy(targets->records);
	for (size_t i = 0; i < op_dict_len(&pairs); i++) {
		const struct pair pair = pair_at(&pairs, i);
		const struct llvm_call_site *site = &targets->sites.items[pair.site];
		const struct callee *callee = op_dict_at(&targets->callees, pair.callee);
		const double count = estimate_calls(targets, &pairs, i) / totals[pair.site] *
					     (double)site->count +
				     0.5;

		OP_TRY(add_target(targets, site->line, callee->name,
				  count < (double)site->count ? (uint64_t)count : site->count,
				  err));
	}
	return 0;
}
