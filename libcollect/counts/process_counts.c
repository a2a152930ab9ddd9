// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/counts/process_counts.h"

#include <inttypes.h>
#include <stdio.h>

#include "libformat/process_totals.h"
#include "libutil/cleanup.h"

/* How many processes of each event keep a total of their own in a window. */
enum { STORED_PROCESSES = 128 };
/* The processes in memory, over all events: at most, when pruning begins, and after it. */
enum { MAX_PROCESSES = 4096, PRUNE_ABOVE = 2048, PRUNE_TO = 512 };

/* A key is this, and then the three strings. */
struct key_head {
	uint32_t event, pid;
	uint64_t started;
};

static const struct key_head *head_of(const struct op_tally *tally)
{
	return (const void *)op_dict_entry_of(tally)->key;
}

void op_process_counts_clear(struct op_process_counts *counts)
{
	op_dict_deinit(&counts->tallies);
	op_buffer_deinit(&counts->key);
	*counts = (struct op_process_counts){ 0 };
}

struct op_tally *op_process_counts_find(struct op_process_counts *counts,
					const struct op_counted_process *process,
					struct op_allowance *allowance)
{
	const struct key_head head = { process->event, process->pid, process->started };
	struct op_buffer *key = &counts->key;

	key->len = 0;
	op_buffer_add(key, &head, sizeof(head));
	op_buffer_add_string(key, process->name);
	op_buffer_add_string(key, process->app);
	op_buffer_add_string(key, process->cgroup);
	counts->tallies.value_size = sizeof(struct op_tally);

	struct op_tally *tally =
		key->failed ? NULL : op_dict_find(&counts->tallies, key->data, key->len);

	if (!tally && !key->failed && op_dict_len(&counts->tallies) < MAX_PROCESSES &&
	    op_may_take(allowance, OP_MEMORY_NAMES, 2 * key->len))
		tally = op_dict_add(&counts->tallies, key->data, key->len, NULL);
	return tally ?: &counts->rest[process->event];
}

bool op_process_counts_prune(struct op_process_counts *counts)
{
	const size_t len = op_dict_len(&counts->tallies);
	OP_AUTO_FREE uint64_t *samples = len > PRUNE_ABOVE ? calloc(len, sizeof(*samples)) : NULL;
	struct op_dict kept = { .value_size = sizeof(struct op_tally) };

	if (!samples)
		return false;
	for (size_t i = 0; i < len; i++)
		samples[i] = ((const struct op_tally *)op_dict_at(&counts->tallies, i))->count;
	op_sort_by_u64(samples, len, sizeof(*samples));
	for (size_t i = 0; i < len; i++) {
		const struct op_tally *tally = op_dict_at(&counts->tallies, i);
		const struct op_dict_entry *entry = op_dict_entry_of(tally);
		struct op_tally *to = tally->count > samples[len - PRUNE_TO - 1] ?
					      op_dict_add(&kept, entry->key, entry->key_len, NULL) :
					      NULL;

		op_tally_add(to ?: &counts->rest[head_of(tally)->event], *tally);
	}
	op_dict_deinit(&counts->tallies);
	counts->tallies = kept;
	return true;
}

/* What one series points to. */
struct total {
	struct op_label labels[6];
	char pid[sizeof("4294967295")], started[sizeof("18446744073709551615")];
	struct op_entry entry;
};

static struct op_series describe_rest(const char *event, struct op_tally tally, struct total *total)
{
	total->labels[0] = (struct op_label){ OP_LABEL_EVENT, event };
	total->entry = (struct op_entry){ .count = tally.count, .weight = tally.weight };
	return (struct op_series){ { total->labels, 1 }, &total->entry, 1 };
}

static struct op_series describe_process(const struct op_run *run, const struct op_tally *tally,
					 struct total *total)
{
	const struct key_head *head = head_of(tally);
	const char *name = (const char *)(head + 1), *app = name + strlen(name) + 1;
	const char *cgroup = app + strlen(app) + 1;
	struct op_series series = describe_rest(run->events[head->event].key, *tally, total);
	size_t len = series.labels.len;

	snprintf(total->pid, sizeof(total->pid), "%" PRIu32, head->pid);
	snprintf(total->started, sizeof(total->started), "%" PRIu64, head->started);
	total->labels[len++] = (struct op_label){ OP_LABEL_TGID, total->pid };
	total->labels[len++] = (struct op_label){ OP_LABEL_STARTED, total->started };
	total->labels[len++] = (struct op_label){ OP_LABEL_PROCESS, name };
	total->labels[len++] = (struct op_label){ OP_LABEL_APP, app };
	if (*cgroup)
		total->labels[len++] = (struct op_label){ OP_LABEL_IN_CGROUP, cgroup };
	op_labels_sort(total->labels, len);
	series.labels.len = len;
	return series;
}

int op_process_counts_emit(const struct op_process_counts *counts, const struct op_run *run,
			   struct op_range range, struct op_sink *sink, struct op_error *err)
{
	const size_t most = op_dict_len(&counts->tallies) + run->event_count;
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	struct total *totals = op_arena_alloc(&arena, most, sizeof(*totals));
	struct op_series *series = op_arena_alloc(&arena, most, sizeof(*series));
	size_t len = 0;

	if (!totals || !series)
		return op_fail_memory(err);
	for (size_t i = 0; i < op_dict_len(&counts->tallies); i++, len++)
		series[len] = describe_process(run, op_dict_at(&counts->tallies, i), &totals[len]);
	if (!len)
		return 0;
	for (size_t i = 0; i < run->event_count; i++, len++)
		series[len] = describe_rest(run->events[i].key, counts->rest[i], &totals[len]);
	if (!op_process_totals_bound(series, &len, STORED_PROCESSES, &arena))
		return op_fail_memory(err);
	const struct op_block block = { OP_BLOCK_PROCESSES, range, OP_PROCESSES_ID, series,
					.series_count = len };

	return op_sink_put(sink, block, &block, err);
}
