// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes a new journal from the old one and a history's plan. history.h declares
 * op_history_write().
 */
#include "libformat/compact/history.h"
#include "libformat/session/file_walk.h"
#include "libutil/cleanup.h"

enum run_state { RUN_WANTED, RUN_WRITTEN };

struct writer {
	struct op_sink sink;
	const struct op_history *history;
	/* The index in the history of the next window to be read. */
	size_t position;
	/* The number of windows that the history has once the plan is carried out. */
	size_t remaining;
	/* Maps the id of each run that keeps a window to an enum run_state. */
	struct op_dict runs;
	struct op_window joined;
	bool is_open; /* `joined` is yet to be written */
	OP_ARRAY(struct op_counter) counters;
	struct op_dict strings;
	struct op_packer packer;
	struct op_buffer records;
	struct op_file_walk walk;
};

static void writer_deinit(struct writer *writer)
{
	op_dict_deinit(&writer->runs);
	op_array_deinit(&writer->counters);
	op_dict_deinit(&writer->strings);
	op_packer_deinit(&writer->packer);
	op_buffer_deinit(&writer->records);
	op_file_walk_close(&writer->walk);
}

static int close_window(struct writer *writer, struct op_error *err)
{
	if (!writer->is_open)
		return 0;
	writer->is_open = false;
	writer->joined.counters = writer->counters.items;
	writer->joined.counter_count = writer->counters.len;
	writer->counters.len = 0;
	return op_encode_window(&writer->packer, &writer->joined, err, &writer->records);
}

static int write_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct writer *writer = OP_CONTAINER_OF(sink, struct writer, sink);
	/* A run that follows the history's last window was flushed since, and so is wanted. */
	const bool is_newer = writer->position == writer->history->windows.len;
	enum run_state *state =
		is_newer ? op_dict_add(&writer->runs, &run->id, sizeof(run->id), NULL) :
			   op_dict_find(&writer->runs, &run->id, sizeof(run->id));

	if (is_newer && !state)
		return op_fail_memory(err);
	if (!state || *state == RUN_WRITTEN)
		return 0;
	*state = RUN_WRITTEN;
	/* The run must stay behind the history's last window, or the next rewrite would drop it. */
	if (is_newer)
		OP_TRY(close_window(writer, err));
	OP_TRY(op_encode_run(&writer->packer, run, err, &writer->records));
	return op_encode_run(&writer->packer, run, err, &writer->records);
}

static bool add_counter(struct writer *writer, const char *event, const char *name, uint64_t value)
{
	const struct op_counter counter = { op_dict_intern(&writer->strings, event),
					    op_dict_intern(&writer->strings, name), value };

	for (size_t i = 0; i < writer->counters.len; i++) {
		struct op_counter *known = &writer->counters.items[i];

		if (known->event == counter.event && known->name == counter.name) {
			known->value = op_add_saturating(known->value, value);
			return true;
		}
	}
	return counter.event && counter.name && op_array_push(&writer->counters, counter);
}

static bool add_counters(struct writer *writer, const struct op_window *window,
			 const struct op_past_window *plan)
{
	for (size_t i = 0; i < window->counter_count; i++) {
		const struct op_counter *counter = &window->counters[i];

		if (plan->expires && (!strcmp(counter->name, OP_COUNTER_EXPIRED) ||
				      !strcmp(counter->name, OP_COUNTER_DAMAGE)))
			continue;
		if (!add_counter(writer, counter->event, counter->name, counter->value))
			return false;
		if (plan->expires && !strcmp(counter->name, OP_COUNTER_STORED) &&
		    !add_counter(writer, counter->event, OP_COUNTER_EXPIRED, counter->value))
			return false;
	}
	return !writer->history->damaged || !plan->has_samples || plan->expired || plan->expires ||
	       add_counter(writer, "", OP_COUNTER_DAMAGE, 1);
}

static int write_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct writer *writer = OP_CONTAINER_OF(sink, struct writer, sink);

	if (writer->position == writer->history->windows.len) {
		OP_TRY(close_window(writer, err));
		return op_encode_window(&writer->packer, window, err, &writer->records);
	}
	const struct op_past_window *plan = &writer->history->windows.items[writer->position++];

	if (!op_range_equal(&plan->range, &window->range))
		return op_fail(err, ESTALE, "%s changed while it was compacted", writer->walk.path);
	if (plan->inner || plan->forgotten)
		return 0;
	if (plan->joins_previous) {
		writer->joined.range.last = window->range.last;
		writer->joined.end = OP_MAX(writer->joined.end, window->end);
	} else {
		OP_TRY(close_window(writer, err));
		writer->joined = *window;
		writer->is_open = true;
		writer->remaining++;
	}
	return add_counters(writer, window, plan) ? 0 : op_fail_memory(err);
}

static int write_records(struct writer *writer, const struct op_committer *committer,
			 struct op_error *err)
{
	for (size_t i = 0; i < writer->history->windows.len; i++) {
		const struct op_past_window *plan = &writer->history->windows.items[i];

		/* Newer windows may belong to the last window's run. */
		if ((!plan->forgotten || i + 1 == writer->history->windows.len) &&
		    !op_dict_add(&writer->runs, &plan->range.run, sizeof(plan->range.run), NULL))
			return op_fail_memory(err);
	}
	OP_TRY(op_file_walk_open(&writer->walk, &committer->directory, OP_JOURNAL_NAME,
				 committer->journal.length, err));
	OP_TRY(op_file_walk_advance(&writer->walk, UINT64_MAX, &writer->sink, err));
	return close_window(writer, err);
}

static int replace_journal(const struct op_history *history, struct op_committer *committer,
			   struct op_error *err, size_t *remaining)
{
	OP_AUTO(writer_deinit)
	struct writer writer = { .sink = { .run = write_run, .window = write_window },
				 .history = history,
				 .runs.value_size = sizeof(enum run_state),
				 .walk = OP_NO_FILE_WALK };
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct op_file_change) files = { 0 };

	OP_TRY(write_records(&writer, committer, err));
	*remaining = writer.remaining;
	for (size_t i = 0; i < committer->journal.files.len; i++) {
		const struct op_file_change kept = { committer->journal.files.items[i], true };

		if (kept.file.length && !op_array_push(&files, kept))
			return op_fail_memory(err);
	}
	OP_TRY(op_committer_begin(committer, err));
	return op_committer_commit_changes(committer,
					   (struct op_transaction){ .changes = files.items,
								    .change_count = files.len,
								    .records = &writer.records,
								    .replaces = true,
								    .synced = true },
					   err);
}

int op_history_write(struct op_history *history, struct op_committer *committer,
		     struct op_error *err)
{
	size_t remaining;

	OP_TRY(replace_journal(history, committer, err, &remaining));
	return op_history_read(history, committer, remaining, err);
}
