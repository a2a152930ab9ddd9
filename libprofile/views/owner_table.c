// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/owner_table.h"

static struct op_cell *find_cell(struct op_owner_table *table, struct op_owner_row *row,
				 size_t class_index)
{
	return row ? op_cells_find(&row->cells, class_index, &table->index.arena) : NULL;
}

static bool add_bucket(struct op_owner_table *table, struct op_bucket *bucket)
{
	const uint64_t owner = (uintptr_t)bucket->key.owner;
	struct op_owner_row *row = op_dict_add(&table->index, &owner, sizeof(owner), NULL);
	struct op_cell *cell = find_cell(table, row, bucket->class_index);

	if (!cell)
		return false;
	row->name = bucket->key.owner->name;
	row->pid = bucket->key.owner->pid;
	op_tally_add(&cell->tally, bucket->total);
	return op_array_push(&row->buckets, bucket);
}

/* Totals by process cannot be divided, so they no longer hold once part of a series is left out. */
static bool totals_hold(const struct op_profile_event *event)
{
	return event->accounting.filtered == event->filtered_by_label && !event->accounting.damaged;
}

/* Move @process's samples from the row of its name to a row of its own. */
static bool split_off(struct op_owner_table *table, const struct op_process_total *process,
		      size_t class_index)
{
	struct op_owner_row *rest =
		op_dict_find(&table->index, &process->id.namesakes, sizeof(process->id.namesakes));
	struct op_cell *from = rest ? rest->cells : NULL;

	while (from && from->class_index != class_index)
		from = from->next;
	if (!from || from->tally.count < process->tally.count ||
	    from->tally.weight < process->tally.weight)
		return true;
	struct op_owner_row *row =
		op_dict_add(&table->index, &process->id, sizeof(process->id), NULL);
	struct op_cell *to = find_cell(table, row, class_index);

	if (!to)
		return false;
	row->name = rest->name;
	row->pid = process->id.pid;
	rest->is_rest = true;
	to->tally = process->tally;
	from->tally.count -= process->tally.count;
	from->tally.weight -= process->tally.weight;
	return true;
}

static bool split_off_processes(struct op_owner_table *table, const struct op_profile *profile)
{
	for (size_t class = 0; class < profile->classes.len; class ++) {
		const struct op_profile_event *event = profile->classes.items[class].event;

		for (size_t i = 0;
		     totals_hold(event) && i < op_dict_len(&profile->owners.processes); i++) {
			const struct op_process_total *process =
				op_dict_at(&profile->owners.processes, i);

			if (process->event == event && !split_off(table, process, class))
				return false;
		}
	}
	return true;
}

static bool is_shown(const struct op_profile *profile, const struct op_cell *cell, double threshold)
{
	for (; cell; cell = cell->next) {
		if (cell->tally.count &&
		    op_tally_percent(cell->tally,
				     profile->classes.items[cell->class_index].total) >= threshold)
			return true;
	}
	return false;
}

static int compare_rows(const void *left, const void *right, void *reverse)
{
	const struct op_owner_row *a = *(struct op_owner_row *const *)left;
	const struct op_owner_row *b = *(struct op_owner_row *const *)right;
	const struct op_cell *of_a = a->cells, *of_b = b->cells;
	int result = op_tally_compare(op_cell_take(&of_b, 0), op_cell_take(&of_a, 0));

	if (!result)
		result = strcmp(a->name, b->name) ?: OP_COMPARE(a->pid, b->pid);
	return *(const bool *)reverse ? -result : result;
}

static int list_functions(const struct op_profile *profile,
			  const struct op_owner_table_options *options, struct op_owner_row *row,
			  struct op_error *err)
{
	const struct op_table_options shape = { .grouping = OP_BY_FUNCTION,
						.recorded_apps = true,
						.demangle = options->demangle };

	OP_TRY(op_table_build_part(profile, row->buckets.items, row->buckets.len, &shape, err,
				   &row->functions));
	op_table_apply_threshold(&row->functions, options->threshold, SIZE_MAX);
	op_table_sort(&row->functions, options->order);
	return 0;
}

int op_owner_table_build(const struct op_profile *profile,
			 const struct op_owner_table_options *options, struct op_error *err,
			 struct op_owner_table *table)
{
	bool reverse = options->order.reverse;

	OP_TRY(op_profile_require_owners(profile, err));
	table->index.value_size = sizeof(struct op_owner_row);
	for (size_t i = 0; i < profile->buckets.len; i++) {
		if (!add_bucket(table, profile->buckets.items[i]))
			return op_fail_memory(err);
	}
	if (!options->functions && !split_off_processes(table, profile))
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&table->index); i++) {
		struct op_owner_row *row = op_dict_at(&table->index, i);

		if (!is_shown(profile, row->cells, options->threshold))
			continue;
		if (options->functions)
			OP_TRY(list_functions(profile, options, row, err));
		if (!op_array_push(&table->rows, row))
			return op_fail_memory(err);
	}
	if (table->rows.len > 1)
		qsort_r(table->rows.items, table->rows.len, sizeof(struct op_owner_row *),
			compare_rows, &reverse);
	return 0;
}

void op_owner_table_deinit(struct op_owner_table *table)
{
	for (size_t i = 0; i < op_dict_len(&table->index); i++) {
		struct op_owner_row *row = op_dict_at(&table->index, i);

		op_array_deinit(&row->buckets);
		op_table_deinit(&row->functions);
	}
	op_array_deinit(&table->rows);
	op_dict_deinit(&table->index);
}
