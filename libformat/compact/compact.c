// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/compact.h"

#include "libformat/calendar.h"
#include "libformat/compact/rewrite.h"
#include "libutil/cleanup.h"

enum { STEP_BYTES = 64 << 10, MIN_BATCH_BYTES = 64 << 10, MAX_BATCH_FILES = 64 };
enum { MIN_GROWTH = 4 << 20, MIN_JOURNAL_GROWTH = 1 << 20 };
enum { MAX_FINE_WINDOWS = 2048, FEW_NAME_CHUNKS = 32 };

/*
 * Shares of the size budget, in sixteenths. The gaps between the first three keep compactions rare.
 */
enum {
	SHARE_DUE = 14,
	SHARE_ENOUGH = 12, /* at this size or below, no further round is made */
	SHARE_AFTER_EXPIRY = 10,
	SHARE_HOURS = 6,
	SHARE_FINE = 2,
	SHARE_EXPIRED = 1,
};

#define FINE_AGE (2 * OP_NS_PER_HOUR)
#define HOURLY_AGE (7 * OP_NS_PER_DAY)

enum round { ROUND_AGE, ROUND_COARSEN, ROUND_EXPIRE };

/*
 * Each round measures the windows and updates the journal, then surveys the sample files against
 * the new journal, and then rewrites the files that are worth it.
 */
enum phase { PHASE_MEASURE, PHASE_SURVEY, PHASE_REWRITE };

struct surveyed_file {
	uint64_t generation;
	/* The bytes of blocks that a rewrite would merge or drop. */
	uint64_t reclaimable_bytes;
	uint64_t name_bytes, name_chunks;
	bool has_blocks, has_other_images, damaged;
};

typedef OP_ARRAY(struct op_file_change) change_list;

struct op_compaction {
	struct op_sink survey;
	struct op_store *store;
	struct op_committer *committer;
	uint64_t max_size;
	enum round round;
	enum phase phase;
	/* The current round has expired a window. */
	bool expired_any;
	bool damage_is_marked;
	struct op_history history;
	struct op_references *references;

	OP_ARRAY(struct surveyed_file) files;
	/* The index in `files` of the file being read. */
	size_t at;
	bool is_open;
	struct op_file_walk walk;
	struct op_rewrite rewrite;
	/* The file changes that are not committed yet. */
	change_list changes;
	uint64_t changed_bytes;
};

static uint64_t share(uint64_t max_size, unsigned int sixteenths)
{
	return max_size / 16 * sixteenths;
}

bool op_compaction_is_due(struct op_store *store, uint64_t max_size)
{
	const struct op_journal *journal = &op_store_committer(store)->journal;
	const uint64_t size = op_store_size(store);

	return size > share(max_size, SHARE_DUE) || size > 2 * journal->first_size + MIN_GROWTH ||
	       journal->length > 2 * journal->first_length + MIN_JOURNAL_GROWTH;
}

static const struct op_sample_file *current_file(const struct op_compaction *c)
{
	return op_journal_find(&c->committer->journal, c->files.items[c->at].generation);
}

/* ---- Surveying ---- */

static struct op_compaction *compaction_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_compaction, survey);
}

/*
 * Gathering references needs every block fully decoded. Skip it in the coarsening round, which
 * drops no sample, so the previous round's references still hold.
 */
static bool gathers_references(const struct op_compaction *c)
{
	return c->phase == PHASE_SURVEY && c->round != ROUND_COARSEN;
}

static int survey_image(struct op_sink *sink, const struct op_image *image,
			OP_UNUSED struct op_error *err)
{
	struct op_compaction *c = compaction_of(sink);

	c->files.items[c->at].has_other_images |= !op_id_equal(&image->id, &current_file(c)->image);
	return 0;
}

static int survey_names(struct op_sink *sink, OP_UNUSED const struct op_names *names,
			OP_UNUSED struct op_error *err)
{
	struct op_compaction *c = compaction_of(sink);

	c->files.items[c->at].name_bytes += op_file_walk_chunk_size(&c->walk);
	c->files.items[c->at].name_chunks++;
	return 0;
}

static int survey_block(struct op_sink *sink, const struct op_block *block,
			OP_UNUSED struct op_error *err)
{
	struct op_compaction *c = compaction_of(sink);
	struct surveyed_file *file = &c->files.items[c->at];
	struct op_past_window *window = op_history_find(&c->history, &block->range);
	const size_t size = op_file_walk_chunk_size(&c->walk);
	const bool counts = window && !window->expired;

	if (!counts || !op_range_equal(&window->range, &block->range))
		file->reclaimable_bytes += size;
	file->damaged |= !window;
	if (!counts)
		return 0;
	file->has_blocks = true;
	window->bytes += size;
	if (gathers_references(c))
		op_references_add_block(c->references, block);
	return 0;
}

static int begin_survey(struct op_compaction *c, enum phase phase, struct op_error *err)
{
	const struct op_journal *journal = &c->committer->journal;

	c->phase = phase;
	c->at = c->files.len = 0;
	for (size_t i = 0; i < journal->files.len; i++) {
		const struct surveyed_file file = { .generation =
							    journal->files.items[i].generation };

		if (journal->files.items[i].length && !op_array_push(&c->files, file))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < c->history.windows.len; i++)
		c->history.windows.items[i].bytes = 0;
	if (!gathers_references(c))
		return 0;
	free(c->references);
	c->references = op_references_create(c->committer->next_generation);
	return c->references ? 0 : op_fail_memory(err);
}

/* ---- Rewriting ---- */

/*
 * Except in the expiry round, which must free space, an intact file that is still needed is
 * rewritten only if over a quarter of it can be merged or dropped.
 */
static bool is_worth_rewriting(const struct op_compaction *c)
{
	const struct surveyed_file *file = &c->files.items[c->at];
	const struct op_sample_file *stored = current_file(c);
	uint64_t reclaimable = file->reclaimable_bytes;

	if (file->damaged ||
	    (!file->has_blocks && !op_references_have_image(c->references, &stored->image)))
		return true;
	if (c->round == ROUND_EXPIRE)
		return reclaimable || file->name_chunks || file->has_other_images;
	if (file->name_chunks > (c->round == ROUND_AGE ? FEW_NAME_CHUNKS : 1))
		reclaimable += file->name_bytes;
	return reclaimable > stored->length / 4;
}

static int commit_changes(struct op_compaction *c, struct op_error *err)
{
	if (!c->changes.len)
		return 0;
	/*
	 * The generation is the first field of a change, so op_compare_u64() sorts changes by
	 * generation.
	 */
	op_array_sort(&c->changes, op_compare_u64);
	OP_TRY(op_committer_commit_changes(
		c->committer,
		(struct op_transaction){ .changes = c->changes.items,
					 .change_count = c->changes.len,
					 .records = &(struct op_buffer){ 0 } },
		err));
	for (size_t i = 0; i < c->changes.len; i++) {
		const struct op_sample_file *file = &c->changes.items[i].file;

		/*
		 * If the file cannot be removed now, the cleanup before the next write tries again.
		 */
		if (!file->length &&
		    unlinkat(c->committer->directory.fd, op_sample_file_name(file).text, 0) < 0)
			c->committer->needs_cleanup = true;
	}
	c->changes.len = 0;
	c->changed_bytes = 0;
	return 0;
}

static int finish_rewrite(struct op_compaction *c, struct op_error *err)
{
	struct op_file_change removal = { .file = *current_file(c) };

	OP_TRY(op_rewrite_finish(&c->rewrite, err));
	const struct op_file_change addition = { c->rewrite.file, true };

	op_rewrite_deinit(&c->rewrite);
	c->changed_bytes += removal.file.length;
	removal.file.length = 0;
	if (!op_array_push(&c->changes, removal) ||
	    (addition.file.length && !op_array_push(&c->changes, addition)))
		return op_fail_memory(err);
	/* A commit costs three syncs, so wait until several small files can share one. */
	if (c->changed_bytes < OP_MAX(c->max_size / 32, MIN_BATCH_BYTES) &&
	    c->changes.len < 2 * (size_t)MAX_BATCH_FILES)
		return 0;
	return commit_changes(c, err);
}

/* ---- One file after another ---- */

static int open_file(struct op_compaction *c, struct op_error *err)
{
	const struct op_sample_file *file = current_file(c);

	OP_TRY(op_file_walk_open(&c->walk, &c->committer->directory, op_sample_file_name(file).text,
				 file->length, err));
	c->is_open = true;
	/*
	 * Decode a damaged file's blocks in full: an outline could hide damage, which would then be
	 * copied.
	 */
	c->walk.outlines = !gathers_references(c) && !c->files.items[c->at].damaged;
	if (c->phase != PHASE_REWRITE)
		return 0;
	op_rewrite_init(&c->rewrite, c->committer, file, &c->walk, &c->history, c->references);
	return c->changes.len ? 0 : op_committer_begin(c->committer, err);
}

static int advance_file(struct op_compaction *c, struct op_error *err)
{
	const bool rewriting = c->phase == PHASE_REWRITE;
	struct surveyed_file *file = &c->files.items[c->at];

	if (!c->is_open && rewriting && !is_worth_rewriting(c)) {
		c->at++;
		return 0;
	}
	if (!c->is_open)
		OP_TRY(open_file(c, err));
	OP_TRY(op_file_walk_advance(&c->walk, STEP_BYTES, rewriting ? &c->rewrite.sink : &c->survey,
				    err));
	if (!op_file_walk_is_done(&c->walk))
		return 0;
	if (rewriting)
		OP_TRY(finish_rewrite(c, err));
	file->damaged |= c->walk.damaged;
	/*
	 * Mark the windows as damaged in the journal before a rewrite discards the damaged bytes.
	 */
	c->history.damaged |= file->damaged && !c->damage_is_marked;
	op_file_walk_close(&c->walk);
	c->is_open = false;
	c->at++;
	return 0;
}

/* ---- Rounds ---- */

static void plan_expiry(struct op_compaction *c)
{
	const uint64_t size = op_store_size(c->store);
	const uint64_t target = share(c->max_size, SHARE_AFTER_EXPIRY);
	uint64_t block_bytes = 0;

	for (size_t i = 0; i < c->history.windows.len; i++)
		block_bytes += c->history.windows.items[i].bytes;
	/* Assume that names and journal records shrink in the same proportion as the blocks. */
	op_history_expire(&c->history,
			  (uint64_t)((double)block_bytes * (double)target / (double)size));
	c->expired_any = c->history.changed;
}

static void plan(struct op_compaction *c)
{
	const struct op_recency fine = { FINE_AGE, share(c->max_size, SHARE_FINE),
					 MAX_FINE_WINDOWS };
	const struct op_recency hourly = { HOURLY_AGE,
					   c->round == ROUND_AGE ? UINT64_MAX :
								   share(c->max_size, SHARE_HOURS),
					   SIZE_MAX };

	if (c->round == ROUND_EXPIRE) {
		plan_expiry(c);
		return;
	}
	op_history_roll_up(&c->history, hourly, op_day_end);
	op_history_roll_up(&c->history, fine, op_hour_end);
}

static int write_history(struct op_compaction *c, struct op_error *err)
{
	c->damage_is_marked |= c->history.damaged;
	return op_history_write(&c->history, c->committer, err);
}

static int end_survey(struct op_compaction *c, struct op_error *err)
{
	if (c->phase == PHASE_MEASURE)
		plan(c);
	const bool changed = c->history.changed || c->history.damaged;

	if (changed)
		OP_TRY(write_history(c, err));
	if (changed || c->phase == PHASE_MEASURE)
		return begin_survey(c, PHASE_SURVEY, err);
	c->phase = PHASE_REWRITE;
	c->at = 0;
	return 0;
}

/* Returns 1 if another round follows. */
static int end_round(struct op_compaction *c, struct op_error *err)
{
	OP_TRY(commit_changes(c, err));
	if (c->round == ROUND_EXPIRE)
		op_history_bound_expired(&c->history, share(c->max_size, SHARE_EXPIRED));
	/*
	 * Rewriting the journal drops its old commits, and records the size that
	 * op_compaction_is_due() measures growth from.
	 */
	OP_TRY(write_history(c, err));
	if (op_store_size(c->store) <= share(c->max_size, SHARE_ENOUGH) ||
	    (c->round == ROUND_EXPIRE && !c->expired_any))
		return 0;
	c->round = c->round == ROUND_AGE ? ROUND_COARSEN : ROUND_EXPIRE;
	OP_TRY(begin_survey(c, PHASE_MEASURE, err));
	return 1;
}

int op_compaction_step(struct op_compaction *c, struct op_error *err)
{
	if (c->at < c->files.len)
		OP_TRY(advance_file(c, err));
	else if (c->phase != PHASE_REWRITE)
		OP_TRY(end_survey(c, err));
	else
		return end_round(c, err);
	return 1;
}

OP_DEFINE_CLEANUP(struct op_compaction, op_compaction_end)

int op_compaction_begin(struct op_store *store, uint64_t max_size, struct op_error *err,
			struct op_compaction **ret)
{
	OP_AUTO(op_compaction_end_at) struct op_compaction *c = malloc(sizeof(*c));

	if (!c)
		return op_fail_memory(err);
	*c = (struct op_compaction){
		.survey = { .image = survey_image, .names = survey_names, .block = survey_block },
		.store = store,
		.committer = op_store_committer(store),
		.max_size = max_size,
		.walk = OP_NO_FILE_WALK,
		.rewrite = OP_NO_REWRITE,
	};
	op_store_abort(store);
	OP_TRY(op_history_read(&c->history, c->committer, err));
	OP_TRY(begin_survey(c, PHASE_MEASURE, err));
	*ret = OP_TAKE(c);
	return 0;
}

void op_compaction_end(struct op_compaction *c)
{
	if (!c)
		return;
	op_rewrite_deinit(&c->rewrite);
	op_file_walk_close(&c->walk);
	op_history_deinit(&c->history);
	op_array_deinit(&c->files);
	op_array_deinit(&c->changes);
	free(c->references);
	op_store_resume(c->store);
	free(c);
}
