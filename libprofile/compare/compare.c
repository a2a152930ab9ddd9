// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/compare.h"

#include <inttypes.h>
#include <math.h>

#include "libprofile/compare/inclusive.h"
#include "libprofile/views/call_graph.h"
#include "libutil/buffer.h"
#include "libutil/intmap.h"

struct matching {
	struct op_comparison *comparison;
	struct op_table *table;
	bool unnested; /* every image is charged to itself */
};

static bool same_events(const struct op_profile *old, const struct op_profile *new,
			bool compare_modes)
{
	if (old->classes.len != new->classes.len)
		return false;
	for (size_t i = 0; i < old->classes.len; i++) {
		const struct op_event *a = &old->classes.items[i].event->about,
				      *b = &new->classes.items[i].event->about;

		if (strcmp(a->name, b->name) != 0 || a->unit_mask != b->unit_mask ||
		    old->classes.items[i].event->is_exact !=
			    new->classes.items[i].event->is_exact ||
		    (compare_modes && (a->kernel != b->kernel || a->user != b->user)))
			return false;
	}
	return true;
}

static const char *list_events(const struct op_profile *profile, struct op_buffer *text)
{
	for (size_t i = 0; i < profile->classes.len; i++) {
		const struct op_event *event = &profile->classes.items[i].event->about;

		op_buffer_printf(text, "%s%s", i ? ", " : "", event->name);
		if (event->unit_mask)
			op_buffer_printf(text, " (unit mask 0x%02" PRIx64 ")", event->unit_mask);
		if (event->kernel != event->user)
			op_buffer_printf(text, " (%s only)", event->user ? "user space" : "kernel");
	}
	return op_buffer_text(text);
}

int op_require_same_events(const struct op_profile *old, const struct op_profile *new,
			   struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer old_list = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer new_list = { 0 };

	if (same_events(old, new, true))
		return 0;
	return op_hint(
		err,
		op_fail(err, EINVAL,
			"cannot compare different events: the old profile has %s, and the new one %s",
			list_events(old, &old_list), list_events(new, &new_list)),
		"%s",
		same_events(old, new, false) ?
			"An ordinary user's recording has no kernel. Record both as one user, or with NAME:::0:1." :
			"Choose one that both have with event:NAME, or record both with the same events.");
}

static const char *nesting(const struct op_profile *profile)
{
	return op_profile_run_label(profile, OP_RUN_SEPARATE) ?: "none";
}

/*
 * Find the compared row that matches @model, or add one under @parent, which may be NULL. Returns
 * NULL without memory.
 */
static struct op_compared_row *find_row(struct matching *matching, struct op_compared_row *parent,
					struct op_row model)
{
	struct op_comparison *comparison = matching->comparison;
	/* The old build is often gone, and then only the new side knows of folded functions. */
	const char *paired = model.name_without_dwarf ?: model.name;
	const char *name = paired ? op_dict_intern(&comparison->names, paired) : NULL;
	/* An unnamed function's label depends on its side's other images. Its start does not. */
	const bool is_unnamed = model.function && model.function->unnamed;
	const uint64_t identity[] = { (uintptr_t)model.app, (uintptr_t)model.image_ref, is_unnamed,
				      is_unnamed ? model.function->start : (uintptr_t)name };
	bool added;
	struct op_compared_row *found =
		op_dict_add(&comparison->rows, identity, sizeof(identity), &added);

	if (!found || (model.name && !name))
		return NULL;
	if (!added)
		return found;
	model.cells =
		op_arena_alloc(&comparison->arena, comparison->class_count, sizeof(*model.cells));
	model.children = (op_rows){ 0 };
	found->row = model;
	found->changes = op_arena_alloc(&comparison->arena, comparison->class_count,
					sizeof(*found->changes));
	op_rows *siblings = parent ? &parent->row.children : &matching->table->rows;

	return model.cells && found->changes && op_array_push(siblings, &found->row) ? found : NULL;
}

static void add_cells(const struct op_comparison *comparison, struct op_difference *changes,
		      enum op_side side, const struct op_row *row)
{
	for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
		struct op_difference *change = &changes[cell->class_index];

		op_tally_add(&change->own[side], cell->tally);
		if (!comparison->inclusive)
			op_weighted_tally_add(&change->sides[side], cell->tally);
	}
}

/* Add @row of one side to its compared row, and return that, or NULL without memory. */
static struct op_compared_row *add_row(struct matching *matching, enum op_side side,
				       const struct op_row *row)
{
	struct op_comparison *comparison = matching->comparison;
	const struct op_pairing *pairing = &comparison->pairing;
	struct op_compared_row *parent = NULL;
	struct op_row model = *row;

	model.image_ref = op_pairing_find(pairing, row->image_ref);
	/* In another build an address means other code, so all the nameless code is one row. */
	if (row->function && row->function->unnamed && !op_pairing_has_same_ranges(model.image_ref))
		model = (struct op_row){ .image_ref = model.image_ref };
	model.app = matching->unnested ? model.image_ref : op_pairing_find(pairing, row->app);
	if (matching->table->grouping == OP_BY_APPLICATION) {
		parent = find_row(matching, NULL, (struct op_row){ .app = model.app });
		if (!parent)
			return NULL;
		add_cells(comparison, parent->changes, side, row);
	}
	struct op_compared_row *found = find_row(matching, parent, model);

	if (!found)
		return NULL;
	if (row->name_without_dwarf && !found->row.name_without_dwarf) {
		found->row.function = row->function;
		found->row.name = row->name;
		found->row.name_without_dwarf = row->name_without_dwarf;
	}
	found->images[side] = row->image_ref;
	add_cells(comparison, found->changes, side, row);
	add_cells(comparison, comparison->totals, side, row);
	return found;
}

/*
 * OProfile names anonymous code after its process id, so such a row is new in every run. Being on
 * one side only is then no evidence of a change.
 */
static bool can_be_matched(const struct op_compared_row *compared)
{
	const struct op_profile_image *image =
		(compared->row.image_ref ?: compared->row.app)->image;

	return !image || image->about.kind != OP_IMAGE_ANON || !image->foreign ||
	       (compared->images[OP_OLD] && compared->images[OP_NEW]);
}

static void fill_cells(struct op_comparison *comparison, struct op_compared_row *compared)
{
	for (size_t i = 0; i < comparison->class_count; i++) {
		struct op_difference *change = &compared->changes[i];
		struct op_cell *cell = &compared->row.cells[i];
		const struct op_profile_event *event = op_compared_event(comparison, i);

		cell->next = i + 1 < comparison->class_count ? cell + 1 : NULL;
		cell->class_index = i;
		cell->tally = change->sides[op_difference_vanished(change) ? OP_OLD : OP_NEW].tally;
		/* Another tool's samples have noise that nothing tells the size of. */
		change->judged = cell->tally.count && can_be_matched(compared) &&
				 (!event->is_counted || event->is_exact);
		comparison->tests += change->judged && !event->is_exact;
	}
}

static struct op_share share_of(const struct op_comparison *comparison,
				const struct op_difference *change, size_t class_index,
				enum op_side side)
{
	return (struct op_share){ change->sides[side],
				  comparison->totals[class_index].sides[side] };
}

static struct op_interval exactly(double change)
{
	return (struct op_interval){ change, change, change };
}

static void bound_change(const struct op_comparison *comparison, struct op_difference *change,
			 size_t class_index, double limit)
{
	struct op_share shares[OP_SIDES] = { share_of(comparison, change, class_index, OP_OLD),
					     share_of(comparison, change, class_index, OP_NEW) };

	if (op_compared_event(comparison, class_index)->is_exact) {
		const struct op_share *old = &shares[OP_OLD], *new = &shares[OP_NEW];

		change->points = exactly(op_tally_percent(new->part.tally, new->whole.tally) -
					 op_tally_percent(old->part.tally, old->whole.tally));
		change->weight =
			exactly((double)new->part.tally.weight - (double)old->part.tally.weight);
		return;
	}
	change->points = op_share_change(shares[OP_OLD], shares[OP_NEW], limit);
	/* On a side that a filter has emptied, a sample would have weighed one period. */
	for (int side = 0; side < OP_SIDES; side++) {
		const struct op_class *class =
			&comparison->profiles[side]->classes.items[class_index];

		if (!shares[side].whole.tally.count)
			op_weighted_tally_add(
				&shares[side].whole,
				(struct op_tally){ 1, op_event_period(class->event) });
	}
	change->weight = op_weight_change(shares[OP_OLD], shares[OP_NEW], limit);
}

static void judge(struct matching *matching)
{
	struct op_comparison *comparison = matching->comparison;
	const op_rows *rows = &matching->table->rows;

	for (size_t i = 1; i < rows->len; i++)
		comparison->several_apps |= rows->items[i]->app != rows->items[0]->app;
	for (size_t i = 0; i < op_dict_len(&comparison->rows); i++)
		fill_cells(comparison, op_dict_at(&comparison->rows, i));

	double limit = op_noise_limit(comparison->tests);

	for (size_t c = 0; c < comparison->class_count; c++) {
		for (size_t i = 0; i < op_dict_len(&comparison->rows); i++) {
			const struct op_compared_row *compared = op_dict_at(&comparison->rows, i);

			bound_change(comparison, &compared->changes[c], c, limit);
		}
		bound_change(comparison, &comparison->totals[c], c, limit);
		comparison->totals[c].judged = true;
	}
}

static int start_matching(struct matching *matching, const struct op_table sides[OP_SIDES],
			  const struct op_notices *notices, struct op_error *err)
{
	const struct op_profile *old = sides[OP_OLD].profile, *new = sides[OP_NEW].profile;
	struct op_comparison *comparison = matching->comparison;

	comparison->profiles[OP_OLD] = old;
	comparison->profiles[OP_NEW] = new;
	comparison->class_count = new->classes.len;
	comparison->rows.value_size = sizeof(struct op_compared_row);
	OP_TRY(op_require_same_events(old, new, err));
	matching->unnested = strcmp(nesting(old), nesting(new)) != 0;
	if (matching->unnested)
		op_notify(
			notices, "Record both with the same --separate to compare by application.",
			"the two profiles nest images differently, so each image is compared as a whole");
	matching->table->profile = new;
	matching->table->grouping =
		sides[OP_NEW].grouping == OP_BY_IMAGE ? OP_BY_APPLICATION : OP_BY_FUNCTION;
	comparison->totals = op_arena_alloc(&comparison->arena, comparison->class_count,
					    sizeof(*comparison->totals));
	if (!comparison->totals || !op_pairing_build(&comparison->pairing, sides))
		return op_fail_memory(err);
	return 0;
}

int op_compare(const struct op_table sides[OP_SIDES], const struct op_notices *notices,
	       struct op_error *err, struct op_comparison *comparison, struct op_table *ret)
{
	struct matching matching = { .comparison = comparison, .table = ret };

	OP_TRY(start_matching(&matching, sides, notices, err));
	/* The new side goes first, so that rows get its addresses and lines. */
	for (int side = OP_NEW; side >= OP_OLD; side--) {
		for (size_t i = 0; i < sides[side].rows.len; i++) {
			if (!add_row(&matching, side, sides[side].rows.items[i]))
				return op_fail_memory(err);
		}
	}
	judge(&matching);
	return 0;
}

/* @matches leads from each row of @graph to its compared row. */
static bool sum_inclusive(struct op_comparison *comparison, enum op_side side,
			  const struct op_call_graph *graph, const struct op_intmap *matches)
{
	const struct op_call_tree *tree = &comparison->trees[side];
	const size_t rows = op_dict_len(&comparison->rows), classes = comparison->class_count;
	OP_AUTO_FREE struct op_inclusive_sum *sums = calloc(rows * classes + 1, sizeof(*sums));
	OP_AUTO_FREE struct op_inclusive_sum **node_sums =
		calloc(tree->nodes.len + 1, sizeof(struct op_inclusive_sum *));

	if (!sums || !node_sums)
		return false;
	for (size_t i = 0; i < tree->nodes.len; i++) {
		const void *match = op_intmap_get(matches, (uintptr_t)graph->node_rows[i]);
		const size_t class_index = tree->roots.items[tree->nodes.items[i].root].class_index;

		if (match)
			node_sums[i] =
				&sums[op_dict_entry_of(match)->index * classes + class_index];
	}
	for (size_t i = 0; i < tree->roots.len; i++) {
		const struct op_call_root *root = &tree->roots.items[i];

		op_sum_inclusive(tree, root, node_sums,
				 &comparison->totals[root->class_index].sides[side]);
	}
	for (size_t i = 0; i < rows; i++) {
		struct op_compared_row *compared = op_dict_at(&comparison->rows, i);

		for (size_t c = 0; c < classes; c++)
			compared->changes[c].sides[side] = sums[i * classes + c].samples;
	}
	return true;
}

struct call_graphs {
	struct op_call_graph graphs[OP_SIDES];
	struct op_table tables[OP_SIDES];
	struct op_intmap matches;
};

static void call_graphs_deinit(struct call_graphs *calls)
{
	for (int side = 0; side < OP_SIDES; side++) {
		op_table_deinit(&calls->tables[side]);
		op_call_graph_deinit(&calls->graphs[side]);
	}
	op_intmap_deinit(&calls->matches);
}

static bool add_call_graph(struct matching *matching, enum op_side side, struct call_graphs *calls)
{
	const op_rows *rows = &calls->tables[side].rows;

	for (size_t i = 0; i < rows->len; i++) {
		struct op_compared_row *match = add_row(matching, side, rows->items[i]);

		if (!match || !op_intmap_put(&calls->matches, (uintptr_t)rows->items[i], match))
			return false;
	}
	return sum_inclusive(matching->comparison, side, &calls->graphs[side], &calls->matches);
}

int op_compare_inclusive(struct op_profile *const sides[OP_SIDES],
			 const struct op_profile_options *loaded, bool lines, struct op_error *err,
			 struct op_comparison *comparison, struct op_table *ret)
{
	OP_AUTO(call_graphs_deinit) struct call_graphs calls = { 0 };
	struct matching matching = { .comparison = comparison, .table = ret };
	struct op_profile_options naming = *loaded;

	naming.no_inlined_calls = comparison->inclusive = true;
	for (int side = 0; side < OP_SIDES; side++) {
		OP_TRY(op_call_tree_build(sides[side], &naming,
					  (struct op_call_tree_options){ .lines = lines }, err,
					  &comparison->trees[side]));
		OP_TRY(op_call_graph_build(&comparison->trees[side], &naming,
					   (struct op_call_graph_options){ .node_rows = true }, err,
					   &calls.graphs[side], &calls.tables[side]));
	}
	OP_TRY(start_matching(&matching, calls.tables, loaded->notices, err));
	if (!add_call_graph(&matching, OP_NEW, &calls) ||
	    !add_call_graph(&matching, OP_OLD, &calls))
		return op_fail_memory(err);
	judge(&matching);
	return 0;
}

void op_comparison_deinit(struct op_comparison *comparison)
{
	for (size_t i = 0; i < op_dict_len(&comparison->rows); i++) {
		struct op_compared_row *compared = op_dict_at(&comparison->rows, i);

		op_array_deinit(&compared->row.children);
	}
	op_dict_deinit(&comparison->rows);
	op_dict_deinit(&comparison->names);
	op_pairing_deinit(&comparison->pairing);
	for (int side = 0; side < OP_SIDES; side++)
		op_call_tree_deinit(&comparison->trees[side]);
	op_arena_deinit(&comparison->arena);
}

double op_compared_percent(const struct op_comparison *comparison, const struct op_row *row,
			   size_t class_index, enum op_side side)
{
	return op_tally_percent(op_row_compared(row)->changes[class_index].sides[side].tally,
				comparison->totals[class_index].sides[side].tally);
}

static double amount_of(const struct op_comparison *comparison, const struct op_row *row,
			size_t class_index, enum op_change_measure measure, enum op_side side)
{
	if (measure == OP_CHANGE_OF_SHARE)
		return op_compared_percent(comparison, row, class_index, side);
	return (double)op_row_compared(row)->changes[class_index].sides[side].tally.weight;
}

bool op_relative_change(const struct op_comparison *comparison, const struct op_row *row,
			size_t class_index, enum op_change_measure measure, double *ret)
{
	double old = amount_of(comparison, row, class_index, measure, OP_OLD);

	if (old <= 0)
		return false;
	*ret = 100 * (amount_of(comparison, row, class_index, measure, OP_NEW) - old) / old;
	return true;
}

static double part_of_old_weight(const struct op_comparison *comparison, size_t class_index,
				 double percent)
{
	return (double)comparison->totals[class_index].sides[OP_OLD].tally.weight * percent / 100;
}

bool op_compared_exceeds(const struct op_comparison *comparison, const struct op_row *row,
			 size_t class_index, enum op_change_measure measure, double percent)
{
	const struct op_difference *change = &op_row_compared(row)->changes[class_index];
	const double allowed = measure == OP_CHANGE_OF_TIME ?
				       part_of_old_weight(comparison, class_index, percent) :
				       percent;

	return change->judged && op_difference_in(change, measure).low > allowed;
}

static bool cell_changed_by(const struct op_comparison *comparison, const struct op_row *row,
			    size_t class_index, enum op_change_measure measure, double percent)
{
	const struct op_difference *change = &op_row_compared(row)->changes[class_index];
	double relative;

	if (measure == OP_CHANGE_OF_TIME)
		return fabs(change->weight.estimate) >=
		       part_of_old_weight(comparison, class_index, percent);
	return op_difference_vanished(change) ||
	       !op_relative_change(comparison, row, class_index, measure, &relative) ||
	       fabs(relative) >= percent;
}

static bool changed_by(const struct op_comparison *comparison, const struct op_row *row,
		       enum op_change_measure measure, double percent)
{
	for (size_t i = 0; i < comparison->class_count; i++) {
		if (row->cells[i].tally.count &&
		    cell_changed_by(comparison, row, i, measure, percent))
			return true;
	}
	return false;
}

void op_comparison_apply_threshold(const struct op_comparison *comparison, struct op_table *table,
				   enum op_change_measure measure, double percent)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->rows.len; i++) {
		struct op_row *row = table->rows.items[i];
		bool keep = changed_by(comparison, row, measure, percent);

		/* Keep an application that is unchanged as a whole if one of its images changed. */
		for (size_t child = 0; !keep && child < row->children.len; child++)
			keep = changed_by(comparison, row->children.items[child], measure, percent);
		if (keep)
			table->rows.items[kept++] = row;
	}
	table->rows.len = kept;
}

/* Rows that changed equally are ordered by their samples, which tallies compare second. */
static struct op_tally size_of_change(const struct op_row *row)
{
	const struct op_difference *change = op_row_compared(row)->changes;
	const uint64_t old = change->sides[OP_OLD].tally.weight;
	const uint64_t new = change->sides[OP_NEW].tally.weight;

	return (struct op_tally){ row->cells->tally.count, old > new ? old - new : new - old };
}

void op_comparison_sort(struct op_table *table, enum op_change_measure measure,
			struct op_sort_order order)
{
	if (measure == OP_CHANGE_OF_TIME && !order.key_count)
		order.size_of = size_of_change;
	op_table_sort(table, order);
}
