// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/compare/compare.h"

#include <inttypes.h>
#include <math.h>

#include "libutil/buffer.h"

struct matching {
	struct op_comparison *comparison;
	struct op_table *table;
	struct op_difference *totals; /* for each class */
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

static int check_events(const struct op_comparison *comparison, struct op_error *err)
{
	const struct op_profile *old = comparison->profiles[OP_OLD],
				*new = comparison->profiles[OP_NEW];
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

static void add_cells(struct op_difference *changes, enum op_side side, const struct op_row *row)
{
	for (const struct op_cell *cell = row->cells; cell; cell = cell->next)
		op_weighted_tally_add(&changes[cell->class_index].sides[side], cell->tally);
}

static bool add_row(struct matching *matching, enum op_side side, const struct op_row *row)
{
	const struct op_pairing *pairing = &matching->comparison->pairing;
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
			return false;
		add_cells(parent->changes, side, row);
	}
	struct op_compared_row *found = find_row(matching, parent, model);

	if (!found)
		return false;
	if (row->name_without_dwarf && !found->row.name_without_dwarf) {
		found->row.function = row->function;
		found->row.name = row->name;
		found->row.name_without_dwarf = row->name_without_dwarf;
	}
	found->images[side] = row->image_ref;
	add_cells(found->changes, side, row);
	add_cells(matching->totals, side, row);
	return true;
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

		cell->next = i + 1 < comparison->class_count ? cell + 1 : NULL;
		cell->class_index = i;
		cell->tally = change->sides[op_difference_vanished(change) ? OP_OLD : OP_NEW].tally;
		change->judged = cell->tally.count && can_be_matched(compared);
		comparison->tests += change->judged;
	}
}

static void judge(struct op_comparison *comparison, const struct op_difference *totals)
{
	for (size_t i = 0; i < op_dict_len(&comparison->rows); i++)
		fill_cells(comparison, op_dict_at(&comparison->rows, i));

	double limit = op_noise_limit(comparison->tests);

	for (size_t i = 0; i < op_dict_len(&comparison->rows); i++) {
		const struct op_compared_row *compared = op_dict_at(&comparison->rows, i);

		for (size_t c = 0; c < comparison->class_count; c++) {
			struct op_difference *change = &compared->changes[c];
			struct op_share old = { change->sides[OP_OLD], totals[c].sides[OP_OLD] };
			struct op_share new = { change->sides[OP_NEW], totals[c].sides[OP_NEW] };

			change->points = op_share_change(old, new, limit);
		}
	}
}

int op_compare(const struct op_table sides[OP_SIDES], const struct op_notices *notices,
	       struct op_error *err, struct op_comparison *comparison, struct op_table *ret)
{
	const struct op_profile *old = sides[OP_OLD].profile, *new = sides[OP_NEW].profile;
	struct matching matching = { .comparison = comparison,
				     .table = ret,
				     .unnested = strcmp(nesting(old), nesting(new)) != 0 };

	*comparison = (struct op_comparison){ .profiles = { old, new },
					      .class_count = new->classes.len,
					      .rows.value_size = sizeof(struct op_compared_row) };
	OP_TRY(check_events(comparison, err));
	if (matching.unnested)
		op_notify(
			notices, "Record both with the same --separate to compare by application.",
			"the two profiles nest images differently, so each image is compared as a whole");
	ret->profile = new;
	ret->grouping = sides[OP_NEW].grouping == OP_BY_IMAGE ? OP_BY_APPLICATION : OP_BY_FUNCTION;
	matching.totals = op_arena_alloc(&comparison->arena, comparison->class_count,
					 sizeof(*matching.totals));
	if (!matching.totals || !op_pairing_build(&comparison->pairing, comparison->profiles))
		return op_fail_memory(err);
	/* The new side goes first, so that rows get its addresses and lines. */
	for (int side = OP_NEW; side >= OP_OLD; side--) {
		for (size_t i = 0; i < sides[side].rows.len; i++) {
			if (!add_row(&matching, side, sides[side].rows.items[i]))
				return op_fail_memory(err);
		}
	}
	for (size_t i = 1; i < ret->rows.len; i++)
		comparison->several_apps |= ret->rows.items[i]->app != ret->rows.items[0]->app;
	judge(comparison, matching.totals);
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
	op_arena_deinit(&comparison->arena);
}

double op_compared_percent(const struct op_comparison *comparison, const struct op_row *row,
			   size_t class_index, enum op_side side)
{
	return op_tally_percent(op_row_compared(row)->changes[class_index].sides[side].tally,
				comparison->profiles[side]->classes.items[class_index].total);
}

bool op_relative_change(const struct op_comparison *comparison, const struct op_row *row,
			size_t class_index, double *ret)
{
	double old = op_compared_percent(comparison, row, class_index, OP_OLD);

	if (old <= 0)
		return false;
	*ret = 100 * (op_compared_percent(comparison, row, class_index, OP_NEW) - old) / old;
	return true;
}

static bool changed_by(const struct op_comparison *comparison, const struct op_row *row,
		       double percent)
{
	for (size_t i = 0; i < comparison->class_count; i++) {
		double change;

		if (row->cells[i].tally.count &&
		    (op_difference_vanished(&op_row_compared(row)->changes[i]) ||
		     !op_relative_change(comparison, row, i, &change) || fabs(change) >= percent))
			return true;
	}
	return false;
}

void op_comparison_apply_threshold(const struct op_comparison *comparison, struct op_table *table,
				   double percent)
{
	size_t kept = 0;

	for (size_t i = 0; i < table->rows.len; i++) {
		struct op_row *row = table->rows.items[i];
		bool keep = changed_by(comparison, row, percent);

		/* Keep an application whose own share is unchanged if one of its images changed. */
		for (size_t child = 0; !keep && child < row->children.len; child++)
			keep = changed_by(comparison, row->children.items[child], percent);
		if (keep)
			table->rows.items[kept++] = row;
	}
	table->rows.len = kept;
}
