// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/window_counts.h"

#include "libutil/cleanup.h"

enum { SERIES_BYTES = 96 };
/* What naming, emitting and encoding need for each cell, node and series. */
enum { FLUSH_BYTES_FOR_A_CELL = 80, FLUSH_BYTES_FOR_A_NODE = 48, FLUSH_BYTES_FOR_A_SERIES = 320 };

void op_window_counts_init(struct op_window_counts *counts, bool by_cpu, bool by_thread)
{
	*counts = (struct op_window_counts){ by_cpu, by_thread,
					     .series.value_size = sizeof(struct op_live_series) };
}

void op_window_counts_clear(struct op_window_counts *counts)
{
	op_dict_deinit(&counts->series);
	counts->last_series = NULL;
	memset(counts->recent_totals, 0, sizeof(counts->recent_totals));
	op_process_counts_clear(&counts->processes);
	op_extra_labels_deinit(&counts->extra_labels);
	op_count_table_release(&counts->table);
	op_stack_tree_deinit(&counts->stacks);
	counts->fates = (struct op_fates){ 0 };
}

/*
 * This is faster than memcmp(): @b was just written field by field, and wider loads would have to
 * wait for those stores to finish.
 */
static bool is_same_key(const struct op_series_key *a, const struct op_series_key *b)
{
	return a->image_path == b->image_path && a->app == b->app && a->extra == b->extra &&
	       a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu && a->event == b->event &&
	       a->stack == b->stack;
}

static struct op_live_series *find_series(struct op_window_counts *counts,
					  const struct op_series_key *key, uint64_t weight)
{
	if (counts->last_series && is_same_key(op_series_key_of(counts->last_series), key))
		return counts->last_series;
	struct op_live_series *series = op_dict_find(&counts->series, key, sizeof(*key));

	if (series || counts->table.sealed ||
	    !op_may_take(counts->table.allowance, OP_MEMORY_COUNTS, SERIES_BYTES))
		return series;
	series = op_dict_add(&counts->series, key, sizeof(*key), NULL);
	if (series) {
		series->period = weight;
		key->app->counted = true;
		if (key->image_path)
			key->image_path->counted = true;
	}
	return series;
}

static struct op_tally *look_up_total(struct op_window_counts *counts, const struct op_hit *hit)
{
	struct op_label items[OP_MAX_EXTRA_LABELS];

	if (!hit->pid)
		return &counts->processes.rest[hit->key.event];
	const struct op_labels labels = { items, op_extra_labels_list(&counts->extra_labels,
								      hit->key.extra, items) };

	op_labels_sort(items, labels.len);
	const struct op_counted_process process = { .event = hit->key.event,
						    .pid = hit->pid,
						    .started = hit->started,
						    .name = op_labels_process(labels),
						    .app = hit->key.app->path,
						    .cgroup = op_labels_cgroup(labels) ?: "" };

	return op_process_counts_find(&counts->processes, &process, counts->table.allowance);
}

static struct op_tally *find_total(struct op_window_counts *counts, const struct op_hit *hit)
{
	struct op_recent_total *recent =
		&counts->recent_totals[(hit->pid + hit->key.extra) % OP_RECENT_TOTALS];

	if (!recent->total || recent->pid != hit->pid || recent->started != hit->started ||
	    recent->app != hit->key.app || recent->extra != hit->key.extra ||
	    recent->event != hit->key.event)
		*recent = (struct op_recent_total){ look_up_total(counts, hit),
						    hit->key.app,
						    hit->started,
						    hit->pid,
						    hit->key.extra,
						    hit->key.event };
	return recent->total;
}

bool op_window_counts_prune_processes(struct op_window_counts *counts)
{
	if (!op_process_counts_prune(&counts->processes))
		return false;
	memset(counts->recent_totals, 0, sizeof(counts->recent_totals));
	return true;
}

enum op_fate op_window_counts_add(struct op_window_counts *counts, const struct op_hit *hit,
				  uint32_t count, uint64_t weight)
{
	uint64_t key = hit->frames[0].key;

	if (!hit->key.image_path) {
		key = op_stack_tree_add(&counts->stacks, hit->frames, hit->depth,
					counts->table.sealed);
		if (key == OP_NO_STACK)
			return OP_FATE_OVER_BUDGET;
	}
	const struct op_live_series *series = counts->last_series =
		find_series(counts, &hit->key, weight);

	if (!series || !op_count_table_record(&counts->table, op_dict_entry_of(series)->index, key,
					      count, (int64_t)((weight - series->period) * count)))
		return OP_FATE_OVER_BUDGET;
	counts->last_total = find_total(counts, hit);
	op_tally_add(counts->last_total, (struct op_tally){ count, count * weight });
	return OP_FATE_STORED;
}

size_t op_window_counts_bytes(const struct op_window_counts *counts)
{
	return op_count_table_bytes(&counts->table) + op_stack_tree_bytes(&counts->stacks) +
	       counts->series.arena.total + counts->processes.tallies.arena.total;
}

size_t op_window_counts_flush_bytes(const struct op_window_counts *counts)
{
	const struct op_count_table *table = &counts->table;

	return (table->len + table->waiting_len + table->recent_count) * FLUSH_BYTES_FOR_A_CELL +
	       counts->stacks.nodes.len * FLUSH_BYTES_FOR_A_NODE +
	       (op_dict_len(&counts->series) + op_dict_len(&counts->processes.tallies)) *
		       FLUSH_BYTES_FOR_A_SERIES;
}

static op_keys *keys_of(const struct op_intmap *wanted, const struct op_image_path *image_path)
{
	return op_intmap_get(wanted, image_path->image->serial);
}

static bool gather_frame(const struct op_intmap *wanted, struct op_live_frame frame)
{
	op_keys *keys = keys_of(wanted, frame.image_path);

	return !keys || op_array_push(keys, frame.key);
}

/* *@has_leaves becomes true if some stack ends in a wanted image. */
static bool gather_callers(const struct op_stack_tree *stacks, const struct op_intmap *wanted,
			   bool *has_leaves)
{
	for (size_t i = 0; i < stacks->nodes.len; i++) {
		const struct op_tree_node *node = &stacks->nodes.items[i];

		if (op_is_leaf_group(node))
			*has_leaves |= keys_of(wanted, node->frame.image_path) != NULL;
		else if (!gather_frame(wanted, node->frame))
			return false;
	}
	return true;
}

static bool gather_leaves(const struct op_stack_tree *stacks, const struct op_intmap *wanted,
			  const struct op_count_cell *cell, const struct op_count_cell *end)
{
	const struct op_image_path *image_path = NULL;
	op_keys *keys = NULL;

	for (; cell < end; cell++) {
		const struct op_live_frame leaf = op_stack_tree_leaf(stacks, cell->key).frame;

		if (leaf.image_path != image_path)
			keys = keys_of(wanted, image_path = leaf.image_path);
		if (keys && !op_array_push(keys, leaf.key))
			return false;
	}
	return true;
}

static bool gather_flat(op_keys *keys, const struct op_count_cell *cell,
			const struct op_count_cell *end)
{
	if (keys && !op_array_reserve(keys, keys->len + (size_t)(end - cell)))
		return false;
	for (; keys && cell < end; cell++)
		keys->items[keys->len++] = cell->key;
	return true;
}

bool op_window_counts_gather_keys(struct op_window_counts *counts, const struct op_intmap *wanted)
{
	struct op_count_table *table = &counts->table;
	bool has_leaves = false;

	if (!op_count_table_settle(table) || !gather_callers(&counts->stacks, wanted, &has_leaves))
		return false;
	for (size_t start = 0, len; start < table->len; start += len) {
		len = op_count_table_series_len(table, start);
		const struct op_count_cell *first = &table->cells[start], *end = first + len;
		const struct op_image_path *image_path =
			op_series_key_of(op_dict_at(&counts->series, first->series))->image_path;

		if (image_path ? !gather_flat(keys_of(wanted, image_path), first, end) :
				 has_leaves && !gather_leaves(&counts->stacks, wanted, first, end))
			return false;
	}
	return true;
}
