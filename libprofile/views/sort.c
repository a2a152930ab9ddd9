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

static int break_tie(const struct op_sort_order *order, const struct op_row *a,
		     const struct op_row *b)
{
	if (!order->tie_class)
		return 0;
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

/* What a row is sorted by, in one place. Reaching it through the row misses the cache. */
struct sort_keys {
	_Alignas(8) uint64_t rank; /* if the first key is the samples, rows ascend by this */
	struct op_tally tally;
	const char *image, *app, *symbol;
	struct op_row *row;
};

static struct sort_keys keys_of(const struct op_sort_order *order, struct op_row *row)
{
	const struct op_tally tally = first_class(order, row);
	const char *image = op_row_image_path(row), *app = row->app->path;
	const uint64_t rank = order->reverse ? tally.weight : ~tally.weight;

	return (struct sort_keys){ .rank = order->keys[0] == OP_SORT_SAMPLE ? rank : 0,
				   .tally = tally,
				   .image = order->full_paths ? image : op_base_name(image),
				   .app = order->full_paths ? app : op_base_name(app),
				   .symbol = op_row_symbol(row),
				   .row = row };
}

static int compare_by(const struct op_sort_order *order, enum op_sort_key key,
		      const struct sort_keys *a, const struct sort_keys *b)
{
	switch (key) {
	case OP_SORT_SAMPLE:
		return op_tally_compare(b->tally, a->tally) ?: break_tie(order, a->row, b->row);
	case OP_SORT_IMAGE:
		return a->image == b->image ? 0 : strcmp(a->image, b->image);
	case OP_SORT_APP:
		return a->app == b->app ? 0 : strcmp(a->app, b->app);
	case OP_SORT_SYMBOL:
		return strcmp(a->symbol, b->symbol);
	case OP_SORT_DEBUG:
		return compare_paths(order, a->row->source.file ?: "", b->row->source.file ?: "") ?:
			       OP_COMPARE(a->row->source.line, b->row->source.line);
	default:
		return OP_COMPARE(a->row->address, b->row->address);
	}
}

static int compare_keys(const void *left, const void *right, void *context)
{
	const struct sort_keys *a = left, *b = right;
	const struct op_sort_order *order = context;
	int result = 0;

	for (size_t i = 0; !result && i < order->key_count; i++)
		result = compare_by(order, order->keys[i], a, b);
	if (!result)
		result = op_image_ref_compare(a->row->image_ref, b->row->image_ref) ?:
				 op_image_ref_compare(a->row->app, b->row->app);
	return order->reverse ? -result : result;
}

static int compare_rows(const void *left, const void *right, void *order)
{
	const struct sort_keys a = keys_of(order, *(struct op_row *const *)left);
	const struct sort_keys b = keys_of(order, *(struct op_row *const *)right);

	return compare_keys(&a, &b, order);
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
		     op_tally_compare(first_class(order, b), first_class(order, a)) ?:
			       break_tie(order, a, b);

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

/* Sort as by compare_rows(), but faster. False if memory runs out. */
static bool sort_by_keys(op_rows *rows, struct op_sort_order *order)
{
	OP_AUTO_FREE struct sort_keys *keys = calloc(rows->len + 1, sizeof(*keys));

	if (!keys)
		return false;
	for (size_t i = 0; i < rows->len; i++)
		keys[i] = keys_of(order, rows->items[i]);
	op_sort_by_u64(keys, rows->len, sizeof(*keys));
	for (size_t start = 0, end = 0; start < rows->len; start = end) {
		while (end < rows->len && keys[end].rank == keys[start].rank)
			end++;
		qsort_r(keys + start, end - start, sizeof(*keys), compare_keys, order);
	}
	for (size_t i = 0; i < rows->len; i++)
		rows->items[i] = keys[i].row;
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
	if (summary || !sort_by_keys(&table->rows, &order))
		sort_rows(&table->rows, summary ? compare_summary_rows : compare_rows, &order);
	for (size_t i = 0; i < table->rows.len; i++)
		sort_rows(&table->rows.items[i]->children,
			  summary ? compare_summary_rows : compare_addresses, &order);
}
