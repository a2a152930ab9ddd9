// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/sort.h"

#include "libutil/cleanup.h"

void op_sort_order_add(struct op_sort_order *order, enum op_sort_key key)
{
	for (size_t i = 0; i < order->key_count; i++) {
		if (order->keys[i] == key)
			return;
	}
	order->keys[order->key_count++] = key;
}

static struct op_tally first_class(const struct op_sort_order *order, const struct op_row *row)
{
	const struct op_cell *cell = row->cells;

	if (order->size_of)
		return order->size_of(row);
	if (order->inclusive && cell && !cell->class_index)
		return cell->inclusive;
	return op_cell_take(&cell, 0);
}

static struct op_tally in_class(const struct op_row *row, size_t class_index)
{
	const struct op_cell *cell = row->cells;

	while (cell && cell->class_index < class_index)
		cell = cell->next;
	return op_cell_take(&cell, class_index);
}

static int compare_amounts(const struct op_sort_order *order, const struct op_row *a,
			   const struct op_row *b)
{
	const int result = op_tally_compare(first_class(order, b), first_class(order, a));

	if (result || !order->tie_class)
		return result;
	return op_tally_compare(in_class(b, order->tie_class), in_class(a, order->tie_class));
}

static int compare_paths(const struct op_sort_order *order, const char *a, const char *b)
{
	if (a == b)
		return 0;
	return order->full_paths ? strcmp(a, b) : strcmp(op_base_name(a), op_base_name(b));
}

int op_image_ref_compare(const struct op_image_ref *a, const struct op_image_ref *b)
{
	return strcmp(a->path, b->path) ?: memcmp(&a->id, &b->id, sizeof(a->id));
}

static int compare_by(const struct op_sort_order *order, enum op_sort_key key,
		      const struct op_row *a, const struct op_row *b)
{
	switch (key) {
	case OP_SORT_SAMPLE:
		return compare_amounts(order, a, b);
	case OP_SORT_IMAGE:
		return compare_paths(order, op_row_image_path(a), op_row_image_path(b));
	case OP_SORT_APP:
		return compare_paths(order, a->app->path, b->app->path);
	case OP_SORT_SYMBOL:
		return strcmp(op_row_symbol(a), op_row_symbol(b));
	case OP_SORT_DEBUG:
		return compare_paths(order, a->source.file ?: "", b->source.file ?: "") ?:
			       OP_COMPARE(a->source.line, b->source.line);
	default:
		return OP_COMPARE(a->address, b->address);
	}
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct op_row *a = *(struct op_row *const *)left, *b = *(struct op_row *const *)right;
	const struct op_sort_order *order = context;
	int result = 0;

	for (size_t i = 0; !result && i < order->key_count; i++)
		result = compare_by(order, order->keys[i], a, b);
	if (!result)
		result = op_image_ref_compare(a->image_ref, b->image_ref) ?:
				 op_image_ref_compare(a->app, b->app);
	return order->reverse ? -result : result;
}

/*
 * A summary row has a single name, which both name keys sort by. Ties are always in ascending path
 * order, even in a reversed sort.
 */
static int compare_summary_rows(const void *left, const void *right, void *context)
{
	const struct op_row *a = *(struct op_row *const *)left, *b = *(struct op_row *const *)right;
	const struct op_image_ref *one = a->image_ref ?: a->app, *other = b->image_ref ?: b->app;
	const struct op_sort_order *order = context;
	bool by_name = order->keys[0] == OP_SORT_IMAGE || order->keys[0] == OP_SORT_APP;
	int result = by_name ? compare_paths(order, one->path, other->path) :
			       compare_by(order, OP_SORT_SAMPLE, a, b);

	if (!result)
		return op_image_ref_compare(one, other);
	return order->reverse ? -result : result;
}

static int compare_addresses(const void *left, const void *right, OP_UNUSED void *context)
{
	const struct op_row *a = *(struct op_row *const *)left, *b = *(struct op_row *const *)right;

	return OP_COMPARE(a->address, b->address) ?: OP_COMPARE(a->key, b->key);
}

static void sort_rows(op_rows *rows, int (*compare)(const void *, const void *, void *),
		      struct op_sort_order *order)
{
	if (rows->len > 1)
		qsort_r(rows->items, rows->len, sizeof(struct op_row *), compare, order);
}

struct sized_row {
	_Alignas(8) uint64_t key; /* ascends as the rows are to be listed */
	struct op_row *row;
};

/*
 * Each comparison of two rows misses the cache several times. So put them in order of weight by a
 * compact copy, and compare only those of equal weight. False if memory runs out.
 */
static bool sort_by_weight_first(op_rows *rows, struct op_sort_order *order)
{
	OP_AUTO_FREE struct sized_row *sized = calloc(rows->len + 1, sizeof(*sized));

	if (!sized)
		return false;
	for (size_t i = 0; i < rows->len; i++) {
		const uint64_t weight = first_class(order, rows->items[i]).weight;

		sized[i] = (struct sized_row){ order->reverse ? weight : ~weight, rows->items[i] };
	}
	op_sort_by_u64(sized, rows->len, sizeof(*sized));
	for (size_t start = 0, end = 0; start < rows->len; start = end) {
		for (; end < rows->len && sized[end].key == sized[start].key; end++)
			rows->items[end] = sized[end].row;
		sort_rows(&(op_rows){ .items = rows->items + start, .len = end - start },
			  compare_rows, order);
	}
	return true;
}

void op_table_sort(struct op_table *table, struct op_sort_order order)
{
	bool summary = table->grouping == OP_BY_APPLICATION;

	order.inclusive = table->inclusive_totals;
	for (size_t i = table->profile ? table->profile->classes.len : 0; i-- > 0;) {
		if (table->profile->classes.items[i].event->is_counted)
			order.tie_class = i;
	}
	for (int key = 0; key < OP_SORT_KEYS; key++)
		op_sort_order_add(&order, key);
	if (summary || order.keys[0] != OP_SORT_SAMPLE ||
	    !sort_by_weight_first(&table->rows, &order))
		sort_rows(&table->rows, summary ? compare_summary_rows : compare_rows, &order);
	for (size_t i = 0; i < table->rows.len; i++)
		sort_rows(&table->rows.items[i]->children,
			  summary ? compare_summary_rows : compare_addresses, &order);
}
