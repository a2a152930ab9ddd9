// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens a session for writing, and commits the batches of store_batch.c through committer.c. */
#include "libformat/session/store.h"

#include "libformat/session/store_batch.h"
#include "libutil/cleanup.h"

/* ---- Committing ---- */

typedef OP_ARRAY(struct op_file_change) change_list;

static int list_changes(struct op_store *store, struct op_error *err, change_list *changes)
{
	for (size_t i = 0; i < op_dict_len(&store->batch.files); i++) {
		const struct op_batch_file *file = op_dict_at(&store->batch.files, i);
		const struct op_id *id = &file->change.file.image;

		/*
		 * Add the image to `generations` now, because no allocation may fail after the
		 * commit.
		 */
		if (file->written && (!op_array_push(changes, file->change) ||
				      !op_dict_add(&store->generations, id, sizeof(*id), NULL)))
			return op_fail_memory(err);
	}
	/*
	 * The generation is the first field of a change, so op_compare_u64() sorts changes by
	 * generation.
	 */
	op_array_sort(changes, op_compare_u64);
	return 0;
}

static void mark_batch_committed(struct op_store *store, const change_list *changes)
{
	for (size_t i = 0; i < op_dict_len(&store->runs); i++) {
		bool *committed = op_dict_at(&store->runs, i);

		*committed =
			op_batch_has_run(store, (const void *)op_dict_entry_of(committed)->key);
	}
	for (size_t i = 0; i < changes->len; i++) {
		const struct op_sample_file *file = &changes->items[i].file;
		uint64_t *generation =
			op_dict_find(&store->generations, &file->image, sizeof(file->image));

		*generation = file->generation;
	}
}

static int commit_batch(struct op_store *store, struct op_error *err)
{
	OP_AUTO(op_array_deinit_at) change_list changes = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer commit = { 0 };
	struct op_batch *batch = &store->batch;
	bool visible;

	OP_TRY(op_batch_write_small_images(store, err));
	op_batch_close_file(batch);
	OP_TRY(list_changes(store, err, &changes));
	if (changes.len || batch->records.len) {
		OP_TRY(op_encode_commit(&batch->packer, changes.items, changes.len, err, &commit));
		OP_TRY(op_batch_repeat_from(&commit, 0, err));
	} else if (!batch->replaces || !store->committer.has_journal) {
		return 0;
	}
	OP_TRY(op_batch_begin_writing(store, err));

	struct op_transaction transaction = { .changes = changes.items,
					      .change_count = changes.len,
					      .records = &batch->records,
					      .commit = &commit,
					      .replaces = batch->replaces };
	int result = op_committer_commit(&store->committer, &transaction, err, &visible);

	if (visible)
		mark_batch_committed(store, &changes);
	return result;
}

int op_store_commit(struct op_store *store, struct op_error *err)
{
	if (store->batch.failed)
		return op_fail(err, EINVAL, "cannot commit to %s after a failure",
			       store->committer.directory.path);
	OP_TRY(op_batch_note_result(store, commit_batch(store, err), err));
	op_batch_end(&store->batch);
	return 0;
}

void op_store_abort(struct op_store *store)
{
	op_batch_end(&store->batch);
	op_batch_forget_descriptions(store);
	/* If the cleanup fails, the next batch tries it again before writing. */
	op_committer_clean_up(&store->committer, NULL);
}

int op_store_mark_cut(struct op_store *store, struct op_error *err)
{
	OP_AUTO_CLOSE int fd =
		op_directory_create(&store->committer.directory, OP_CUT_MARK_NAME, err);

	return fd >= 0 || fd == -EEXIST ? 0 : fd;
}

void op_store_begin_replacement(struct op_store *store)
{
	op_store_abort(store);
	store->batch.replaces = true;
}

/* ---- Opening ---- */

struct run_reader {
	struct op_sink sink;
	struct op_dict *runs;
};

static int remember_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct op_dict *runs = OP_CONTAINER_OF(sink, struct run_reader, sink)->runs;
	bool *committed = op_dict_add(runs, &run->id, sizeof(run->id), NULL);

	if (!committed)
		return op_fail_memory(err);
	*committed = true;
	return 0;
}

static int index_files(struct op_store *store, struct op_error *err)
{
	for (size_t i = 0; i < store->committer.journal.files.len; i++) {
		const struct op_sample_file *file = &store->committer.journal.files.items[i];

		if (!file->length)
			continue;
		uint64_t *generation =
			op_dict_add(&store->generations, &file->image, sizeof(file->image), NULL);

		if (!generation)
			return op_fail_memory(err);
		*generation = file->generation;
	}
	return 0;
}

static void free_store(struct op_store *store)
{
	op_committer_deinit(&store->committer);
	op_dict_deinit(&store->runs);
	op_dict_deinit(&store->generations);
	op_dict_deinit(&store->small_images);
	free(store);
}

OP_DEFINE_CLEANUP(struct op_store, free_store)

int op_store_open_at(int top, const char *session_dir, const char *name,
		     const struct op_store_access *access, struct op_error *err,
		     struct op_store **ret)
{
	OP_AUTO(free_store_at) struct op_store *store = calloc(1, sizeof(*store));

	if (!store)
		return op_fail_memory(err);
	store->sink = op_batch_sink();
	store->batch = op_batch_empty();
	store->runs.value_size = sizeof(bool);
	store->generations.value_size = sizeof(uint64_t);
	store->small_images.value_size = sizeof(struct op_small_image);

	struct run_reader reader = { { .run = remember_run }, &store->runs };

	OP_TRY(op_committer_open(top, session_dir, name, access, &reader.sink, err,
				 &store->committer));
	OP_TRY(index_files(store, err));
	*ret = OP_TAKE(store);
	return 0;
}

int op_store_open_or_set_aside(int top, const char *session_dir, const char *name,
			       const struct op_store_access *access,
			       const struct op_notices *notices, struct op_error *err,
			       struct op_store **ret)
{
	struct op_error damage = { 0 };
	int result = op_store_open_at(top, session_dir, name, access, &damage, ret);
	char aside[32];

	if (result != -EBADMSG) {
		if (result < 0 && err)
			*err = damage;
		return result;
	}
	result = -EEXIST;
	for (unsigned int number = 1; result == -EEXIST; number++) {
		snprintf(aside, sizeof(aside), "damaged-%u", number);
		result = op_store_rename_at(top, session_dir, name, aside, err);
	}
	OP_TRY(result);
	op_notify(notices, "Recording goes on in an empty session.",
		  "%s; its files are kept as the session %s", damage.message, aside);
	return op_store_open_at(top, session_dir, name, access, err, ret);
}

void op_store_close(struct op_store *store)
{
	if (!store)
		return;
	op_store_abort(store);
	free_store(store);
}

struct op_sink *op_store_sink(struct op_store *store)
{
	return &store->sink;
}

uint64_t op_store_length(const struct op_store *store)
{
	return op_journal_size(&store->committer.journal);
}

struct op_committer *op_store_committer(struct op_store *store)
{
	return &store->committer;
}

void op_store_repeat_images(struct op_store *store, bool repeat)
{
	store->repeats_images = repeat;
}

void op_store_resume(struct op_store *store)
{
	op_store_abort(store);
	/*
	 * Compaction may have removed any run, so forget them all. Writing a run twice is harmless.
	 */
	op_dict_deinit(&store->runs);
	op_dict_deinit(&store->generations);
	/* If this runs out of memory, the only effect is that some images get a second file. */
	index_files(store, NULL);
}
