// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/functions.h"

#include "libimage/go/naming.h"
#include "libutil/cleanup.h"

typedef OP_ARRAY(const struct op_function *) function_list;

static uint64_t end_of(const struct op_function *function)
{
	return op_add_saturating(function->start, function->size);
}

/*
 * Sort enclosing functions before those nested in them. Among aliases the preferred name goes last,
 * because the index gives a range to the last function that covers it.
 */
static int compare_functions(const void *left, const void *right)
{
	const struct op_function *a = left, *b = right;

	if (a->start != b->start)
		return OP_COMPARE(a->start, b->start);
	if (a->size != b->size)
		return OP_COMPARE(b->size, a->size);
	return OP_COMPARE(strspn(b->name, "_"), strspn(a->name, "_")) ?: strcmp(b->name, a->name);
}

static bool is_sorted(const struct op_functions *functions)
{
	for (size_t i = 1; i < functions->all.len; i++) {
		if (functions->all.items[i - 1].start >= functions->all.items[i].start)
			return false;
	}
	return true;
}

static void drop_duplicates(struct op_functions *functions)
{
	struct op_function *all = functions->all.items;
	size_t kept = 0;

	if (!is_sorted(functions))
		op_array_sort(&functions->all, compare_functions);
	for (size_t i = 0; i < functions->all.len; i++) {
		if (!kept || all[kept - 1].start != all[i].start ||
		    strcmp(all[kept - 1].name, all[i].name) != 0)
			all[kept++] = all[i];
	}
	functions->all.len = functions->distinct = kept;
}

bool op_functions_add(struct op_functions *functions, const struct op_name *name)
{
	if (functions->all.len > 2 * functions->distinct + 1024)
		drop_duplicates(functions);
	return op_array_push(&functions->all, (struct op_function){ .start = name->start,
								    .size = name->size,
								    .name = name->name });
}

/* Return the next name in @open after @after in strcmp() order, or the first if that is NULL. */
static const char *next_name(const function_list *open, const char *after)
{
	const char *least = NULL;

	for (size_t i = 0; i < open->len; i++) {
		const char *name = open->items[i]->name;

		if ((!after || strcmp(name, after) > 0) && (!least || strcmp(name, least) < 0))
			least = name;
	}
	return least;
}

static const struct op_function *make_ambiguous(const function_list *open,
						const struct op_function_span *span,
						struct op_arena *arena)
{
	struct op_function *function = op_arena_alloc(arena, 1, sizeof(*function));
	const char **names = op_arena_alloc(arena, OP_MAX_CANDIDATES + 1, sizeof(*names));
	const char *name = NULL;

	if (!function || !names)
		return NULL;
	for (size_t i = 0; i < OP_MAX_CANDIDATES && (name = next_name(open, name)); i++)
		names[i] = name;
	*function =
		(struct op_function){ span->start, span->end - span->start, .candidates = names };
	return function;
}

/*
 * Remove from @open the functions that end at or before @at. Returns the earliest end among those
 * that remain.
 */
static uint64_t remove_ended(function_list *open, uint64_t at)
{
	uint64_t first_end = UINT64_MAX;
	size_t kept = 0;

	for (size_t i = 0; i < open->len; i++) {
		uint64_t end = end_of(open->items[i]);

		if (end > at) {
			open->items[kept++] = open->items[i];
			first_end = OP_MIN(first_end, end);
		}
	}
	open->len = kept;
	return first_end;
}

/*
 * Two names for one range conflict only if they have equally many leading underscores. Otherwise
 * the name with more is just an internal alias of the other. A stripped Go program spells some of
 * its names differently from its original.
 */
static bool names_conflict(const struct op_function *a, const struct op_function *b)
{
	return a->start == b->start && a->size == b->size &&
	       strspn(a->name, "_") == strspn(b->name, "_") && !op_go_names_agree(a->name, b->name);
}

/*
 * Return the tail of @open whose functions are equally good names for the current range. @open
 * lists the functions that cover that range, innermost last, and is not empty.
 */
static function_list best_candidates(function_list open, enum op_name_conflicts conflicts)
{
	struct op_function const *const *last = &open.items[open.len - 1];
	size_t count = 1;

	if (conflicts == OP_NAMES_REWRITTEN)
		return open;
	while (conflicts == OP_NAMES_RENAMED && count < open.len &&
	       names_conflict(*(last - count), *last))
		count++;
	return (function_list){ .items = open.items + open.len - count, .len = count };
}

bool op_functions_index(struct op_functions *functions, enum op_name_conflicts conflicts,
			struct op_arena *arena)
{
	OP_AUTO(op_array_deinit_at) function_list open = { 0 };

	drop_duplicates(functions);
	const struct op_function *all = functions->all.items;
	size_t count = functions->all.len, next = 0;

	for (uint64_t at = 0; next < count || open.len;) {
		for (; next < count && all[next].start <= at; next++) {
			if (!op_array_push(&open, &all[next]))
				return false;
		}
		struct op_function_span span = { .start = at, .end = remove_ended(&open, at) };

		if (next < count)
			span.end = OP_MIN(span.end, all[next].start);
		at = span.end;
		if (!open.len)
			continue;
		span.function = open.items[open.len - 1];
		const function_list candidates = best_candidates(open, conflicts);

		if (candidates.len > 1 && next_name(&candidates, next_name(&candidates, NULL)))
			span.function = make_ambiguous(&candidates, &span, arena);
		if (!span.function || !op_array_push(&functions->spans, span))
			return false;
	}
	return true;
}

const struct op_function_span *op_functions_find(const struct op_functions *functions, uint64_t key)
{
	const struct op_function_span *spans = functions->spans.items;
	size_t at = OP_SEARCH(i, functions->spans.len, spans[i].end <= key);

	return at < functions->spans.len && spans[at].start <= key ? &spans[at] : NULL;
}

const struct op_function *op_functions_find_run(const struct op_functions *functions, uint64_t key,
						uint64_t *until)
{
	const struct op_function_span *spans = functions->spans.items;
	const size_t at = OP_SEARCH(i, functions->spans.len, spans[i].end <= key);

	if (at == functions->spans.len)
		return NULL;
	const bool holds = spans[at].start <= key;

	*until = OP_MIN(*until, holds ? spans[at].end : spans[at].start);
	return holds ? spans[at].function : NULL;
}

void op_functions_deinit(struct op_functions *functions)
{
	op_array_deinit(&functions->all);
	op_array_deinit(&functions->spans);
}
