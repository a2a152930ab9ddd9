// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/compact.h"

#include "libformat/calendar.h"
#include "libformat/compact/rewrite.h"
#include "libutil/cleanup.h"

enum { STEP_BYTES = 64 << 10, MIN_BATCH_BYTES = 64 << 10, MAX_BATCH_FILES = 32 };
enum { MIN_GROWTH = 4 << 20, MIN_JOURNAL_GROWTH = 1 << 20 };
/* The journal is rewritten in one step, so the first two also keep that step short. */
enum { MAX_FINE_WINDOWS = 2048, MAX_EXPIRED_BYTES = 1 << 20, FEW_NAME_CHUNKS = 32 };

/*
 * Shares of the size budget, in sixteenths. The gaps between the first three keep compactions rare.
 */
enum {
	SHARE_DUE = 14,
	SHARE_ENOUGH = 12, /* at this size or below, no further round is made */
	SHARE_AFTER_EXPIRY = 10,
	SHARE_AFTER_WHOLE_DAYS = 8, /* the least that is left, in order to drop a day whole */
	SHARE_HOURS = 6,
	SHARE_FINE = 2,
	SHARE_JOINED = 2, /* of one window, since a window can only expire whole */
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

/* What the latest survey found in a file. */
struct survey {
	/* The bytes of blocks that a rewrite would merge, and that it would drop. */
	uint64_t mergeable_bytes, dead_bytes;
	uint64_t name_bytes, name_chunks;
	/*
	 * The bytes of the descriptions and names since the last block. A flush writes those just
	 * before the blocks that need them, so they are charged to the next block's window.
	 */
	uint64_t uncharged_bytes;
	bool has_blocks, has_other_images, damaged;
};

struct surveyed_file {
	uint64_t generation;
	/*
	 * The bytes beyond this were flushed after the compaction began. They describe their own
	 * images and names, so they need not be surveyed.
	 */
	uint64_t tail_offset;
	struct survey found;
};

typedef OP_ARRAY(struct op_file_change) change_list;

struct op_compaction {
	struct op_sink survey;
	struct op_store *store;
	struct op_committer *committer;
	uint64_t max_size;
	uint64_t floor; /* no expiry leaves the session smaller than this */
	enum round round;
	enum phase phase;
	/* The current round has joined or expired a window. */
	bool changed_windows;
	/* The bytes that flushes have added: in all, and up to the start of the current round. */
	uint64_t flushed, flushed_before_round;
	uint64_t size_before_flush;
	bool hurried, lacks_space;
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

	return op_store_size(store) > share(max_size, SHARE_DUE) ||
	       op_store_length(store) > 2 * journal->first_size + MIN_GROWTH ||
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
 * Gathering references needs every block read to its end. Skip it in the coarsening round, which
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
	struct survey *found = &c->files.items[c->at].found;

	found->has_other_images |= !op_id_equal(&image->id, &current_file(c)->image);
	found->uncharged_bytes += op_file_walk_chunk_size(&c->walk);
	return 0;
}

static int survey_names(struct op_sink *sink, OP_UNUSED const struct op_names *names,
			OP_UNUSED struct op_error *err)
{
	struct op_compaction *c = compaction_of(sink);
	struct survey *found = &c->files.items[c->at].found;

	found->name_bytes += op_file_walk_chunk_size(&c->walk);
	found->uncharged_bytes += op_file_walk_chunk_size(&c->walk);
	found->name_chunks++;
	return 0;
}

static int survey_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_compaction *c = compaction_of(sink);
	struct survey *found = &c->files.items[c->at].found;
	struct op_past_window *window = op_history_find(&c->history, &block->range);
	const size_t size = op_file_walk_chunk_size(&c->walk);
	const uint64_t described = found->uncharged_bytes;

	found->uncharged_bytes = 0;
	found->damaged |= !window;
	if (!window || window->expired) {
		found->dead_bytes += size;
		return 0;
	}
	if (!op_range_equal(&window->range, &block->range) && op_rewrite_can_merge(&c->walk))
		found->mergeable_bytes += size;
	found->has_blocks = true;
	window->bytes += size + described;
	if (!gathers_references(c))
		return 0;
	return op_references_add_block(c->references, &c->walk.stream.unpacker, &c->walk.chunk,
				       err);
}

static int begin_survey(struct op_compaction *c, enum phase phase, struct op_error *err)
{
	c->phase = phase;
	c->at = 0;
	for (size_t i = 0; i < c->files.len; i++)
		c->files.items[i].found = (struct survey){ 0 };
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
	const struct survey *found = &file->found;
	uint64_t reclaimable = found->dead_bytes;

	if (found->damaged || (!found->has_blocks &&
			       !op_references_have_image(c->references, &current_file(c)->image)))
		return true;
	if (c->round == ROUND_EXPIRE)
		return reclaimable || found->name_chunks || found->has_other_images;
	/* If no more windows were joined, the first round has tried to merge the same blocks. */
	if (c->round == ROUND_AGE || c->changed_windows)
		reclaimable += found->mergeable_bytes;
	if (found->name_chunks > (c->round == ROUND_AGE ? FEW_NAME_CHUNKS : 1))
		reclaimable += found->name_bytes;
	return reclaimable > file->tail_offset / 4;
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
	OP_TRY(op_committer_begin(c->committer, err));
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
	op_store_resume(c->store);
	return 0;
}

static int replace_file(struct op_compaction *c, struct op_error *err)
{
	struct op_file_change removal = { .file = *current_file(c) };
	const struct op_file_change addition = { c->rewrite.file, true };

	c->files.items[c->at].generation = addition.file.generation;
	c->files.items[c->at].tail_offset = addition.file.length ? c->rewrite.tail_start : 0;
	op_rewrite_deinit(&c->rewrite);
	c->changed_bytes += removal.file.length;
	removal.file.length = 0;
	if (!op_array_push(&c->changes, removal) ||
	    (addition.file.length && !op_array_push(&c->changes, addition)))
		return op_fail_memory(err);
	/*
	 * A commit costs three syncs, so wait until several small files can share one. But each
	 * copy that waits holds an inode and blocks, which a full disk cannot spare.
	 */
	if (!c->lacks_space && c->changed_bytes < OP_MAX(c->max_size / 32, MIN_BATCH_BYTES) &&
	    c->changes.len < 2 * (size_t)MAX_BATCH_FILES)
		return 0;
	return commit_changes(c, err);
}

/* ---- One file after another ---- */

static int open_file(struct op_compaction *c, struct op_error *err)
{
	const struct op_sample_file *file = current_file(c);

	OP_TRY(op_file_walk_open(&c->walk, &c->committer->directory, op_sample_file_name(file).text,
				 c->files.items[c->at].tail_offset, err));
	c->is_open = true;
	c->walk.outlines = true;
	if (c->phase == PHASE_REWRITE)
		op_rewrite_init(&c->rewrite, c->committer, file, &c->walk, &c->history,
				c->references);
	return 0;
}

/* The work of a step follows the payloads, which may be many times the bytes that are stored. */
static int read_some(struct op_compaction *c, struct op_sink *sink, struct op_error *err)
{
	struct op_file_walk *walk = &c->walk;

	for (uint64_t bytes = 0; bytes < STEP_BYTES && !op_file_walk_is_done(walk);) {
		const uint64_t start = walk->stream.offset;

		walk->chunk.raw_len = 0;
		OP_TRY(op_file_walk_advance(walk, 1, sink, err));
		bytes += OP_MAX(walk->stream.offset - start, walk->chunk.raw_len);
	}
	return 0;
}

static int advance_file(struct op_compaction *c, struct op_error *err)
{
	const bool rewriting = c->phase == PHASE_REWRITE;
	struct surveyed_file *file = &c->files.items[c->at];

	if (!c->is_open && (!file->tail_offset || (rewriting && !is_worth_rewriting(c)))) {
		c->at++;
		return 0;
	}
	if (!c->is_open)
		OP_TRY(open_file(c, err));
	/* An expiry has planned with the sizes that the blocks have now, and must be quick. */
	c->rewrite.only_copies = c->hurried || c->round == ROUND_EXPIRE;
	OP_TRY(read_some(c, rewriting ? &c->rewrite.sink : &c->survey, err));
	if (!op_file_walk_is_done(&c->walk))
		return 0;
	if (rewriting) {
		const int more =
			op_rewrite_finish(&c->rewrite, current_file(c), file->tail_offset, err);

		if (more)
			return more;
		OP_TRY(replace_file(c, err));
	}
	file->found.damaged |= c->walk.damaged;
	/*
	 * Mark the windows as damaged in the journal before a rewrite discards the damaged bytes.
	 */
	c->history.damaged |= file->found.damaged && !c->damage_is_marked;
	op_file_walk_close(&c->walk);
	c->is_open = false;
	c->at++;
	return 0;
}

/* ---- Rounds ---- */

static uint64_t less(uint64_t value, uint64_t amount)
{
	return value - OP_MIN(value, amount);
}

/* The bytes of surveyed windows that would leave the session at @target bytes. */
static uint64_t blocks_within(const struct op_compaction *c, uint64_t target)
{
	uint64_t size = less(op_store_size(c->store), c->flushed), block_bytes = 0;

	for (size_t i = 0; i < c->files.len; i++)
		size = less(size, c->files.items[i].found.dead_bytes);
	for (size_t i = 0; i < c->history.windows.len; i++)
		block_bytes += c->history.windows.items[i].bytes;
	/* Assume that the rest, such as the journal, shrinks in proportion to the windows. */
	return (uint64_t)((double)less(target, c->flushed) * (double)block_bytes /
			  (double)OP_MAX(size, block_bytes + 1));
}

static void plan_expiry(struct op_compaction *c)
{
	const struct op_retention retention = {
		.aim = blocks_within(c, share(c->max_size, SHARE_AFTER_EXPIRY)),
		.least = blocks_within(c, share(c->max_size, SHARE_AFTER_WHOLE_DAYS)),
		.most = blocks_within(c, share(c->max_size, SHARE_DUE)),
		.floor = blocks_within(c, c->floor),
	};

	op_history_expire(&c->history, retention);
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
	op_history_roll_up(&c->history, hourly, op_day_end, share(c->max_size, SHARE_JOINED));
	op_history_roll_up(&c->history, fine, op_hour_end, share(c->max_size, SHARE_JOINED));
}

static int write_history(struct op_compaction *c, struct op_error *err)
{
	c->damage_is_marked |= c->history.damaged;
	return op_history_write(&c->history, c->committer, err);
}

static int end_survey(struct op_compaction *c, struct op_error *err)
{
	if (c->phase == PHASE_MEASURE) {
		plan(c);
		c->changed_windows = c->history.changed;
	}
	const bool changed = c->history.changed || c->history.damaged;

	if (changed)
		OP_TRY(write_history(c, err));
	if (changed || c->phase == PHASE_MEASURE)
		return begin_survey(c, PHASE_SURVEY, err);
	c->phase = PHASE_REWRITE;
	c->at = 0;
	return 0;
}

static int begin_round(struct op_compaction *c, enum round round, struct op_error *err)
{
	c->round = round;
	c->flushed_before_round = c->flushed;
	return begin_survey(c, PHASE_MEASURE, err);
}

/* Returns 1 if another round follows. */
static int end_round(struct op_compaction *c, struct op_error *err)
{
	OP_TRY(commit_changes(c, err));
	if (c->round == ROUND_EXPIRE)
		op_history_bound_expired(
			&c->history, OP_MIN(share(c->max_size, SHARE_EXPIRED), MAX_EXPIRED_BYTES));
	/*
	 * Rewriting the journal drops its old commits, and records the size that
	 * op_compaction_is_due() measures growth from.
	 */
	OP_TRY(write_history(c, err));
	/* Ignore the flushes during the round, or under a steady load the rounds would not end. */
	if (less(op_store_size(c->store), c->flushed - c->flushed_before_round) <=
		    share(c->max_size, SHARE_ENOUGH) ||
	    (c->round == ROUND_EXPIRE && !c->changed_windows))
		return 0;
	OP_TRY(begin_round(c, c->round == ROUND_AGE && !c->hurried ? ROUND_COARSEN : ROUND_EXPIRE,
			   err));
	return 1;
}

/*
 * A hurried compaction goes straight to the expiry. It first joins windows by age, or the journal
 * would keep a record of every flush, and completes the file that it is rewriting.
 */
static bool skips_to_expiry(const struct op_compaction *c)
{
	if (!c->hurried || c->round == ROUND_EXPIRE)
		return false;
	if (c->phase == PHASE_REWRITE)
		return !c->is_open && c->at < c->files.len;
	return c->phase == PHASE_SURVEY || c->round == ROUND_COARSEN;
}

static int skip_to_expiry(struct op_compaction *c, struct op_error *err)
{
	op_file_walk_close(&c->walk);
	c->is_open = false;
	OP_TRY(commit_changes(c, err));
	return begin_round(c, ROUND_EXPIRE, err);
}

int op_compaction_step(struct op_compaction *c, struct op_error *err)
{
	/* A failed flush may have left a cleanup due, which would later remove finished copies. */
	OP_TRY(op_committer_clean_up(c->committer, err));
	if (skips_to_expiry(c))
		OP_TRY(skip_to_expiry(c, err));
	else if (c->at < c->files.len)
		OP_TRY(advance_file(c, err));
	else if (c->phase != PHASE_REWRITE)
		OP_TRY(end_survey(c, err));
	else
		return end_round(c, err);
	return 1;
}

/* ---- Flushes between the steps ---- */

int op_compaction_before_flush(struct op_compaction *c, struct op_error *err)
{
	/* The flush must add to the finished copies, and not to the files that they replace. */
	OP_TRY(commit_changes(c, err));
	c->size_before_flush = op_store_size(c->store);
	return 0;
}

void op_compaction_after_flush(struct op_compaction *c)
{
	const uint64_t size = op_store_size(c->store);

	c->flushed += less(size, c->size_before_flush);
	/* Leave three quarters of the room above SHARE_DUE for the flushes during the expiry. */
	c->hurried |= size > c->max_size ||
		      (size > share(c->max_size, SHARE_DUE) && c->flushed > c->max_size / 32);
}

void op_compaction_spare_space(struct op_compaction *c)
{
	c->hurried = c->lacks_space = true;
}

void op_compaction_set_floor(struct op_compaction *c, uint64_t size)
{
	c->floor = size;
}

bool op_compaction_is_hurried(const struct op_compaction *c)
{
	return c->hurried;
}

/* ---- Beginning and ending ---- */

static int list_files(struct op_compaction *c, struct op_error *err)
{
	const struct op_journal *journal = &c->committer->journal;

	for (size_t i = 0; i < journal->files.len; i++) {
		const struct surveyed_file file = { .generation =
							    journal->files.items[i].generation,
						    .tail_offset = journal->files.items[i].length };

		if (file.tail_offset && !op_array_push(&c->files, file))
			return op_fail_memory(err);
	}
	return 0;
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
		/* A compaction may begin within a flush, and miss op_compaction_before_flush(). */
		.size_before_flush = op_store_size(store),
		.walk = OP_NO_FILE_WALK,
		.rewrite = OP_NO_REWRITE,
	};
	/* The compaction may drop any run or image, so later flushes must not rely on those. */
	op_store_resume(store);
	op_store_repeat_images(store, true);
	OP_TRY(op_history_read(&c->history, c->committer, SIZE_MAX, err));
	OP_TRY(list_files(c, err));
	OP_TRY(begin_round(c, ROUND_AGE, err));
	*ret = OP_TAKE(c);
	return 0;
}

void op_compaction_end(struct op_compaction *c)
{
	if (!c)
		return;
	c->committer->needs_cleanup |= c->is_open || c->changes.len;
	op_rewrite_deinit(&c->rewrite);
	op_file_walk_close(&c->walk);
	op_history_deinit(&c->history);
	op_array_deinit(&c->files);
	op_array_deinit(&c->changes);
	free(c->references);
	op_store_repeat_images(c->store, false);
	op_store_resume(c->store);
	free(c);
}
