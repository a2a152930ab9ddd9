// SPDX-License-Identifier: GPL-2.0-or-later
/* Which records go in which of a session's files. ledger.c makes them durable. */
#include "libformat/store.h"

#include <fcntl.h>

#include "libformat/check.h"
#include "libformat/ledger.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/file.h"
#include "libutil/hash.h"

enum { RECENT_ANON_SLOTS = 256 };

struct batch_file {
	struct op_file_change change;
	bool written;
};

/* All of this is freed when a batch ends, so a store at rest is small. */
struct batch {
	bool begun, replaces;
	bool failed; /* a record was refused, so what is left must not be committed */
	struct op_dict files; /* image id -> struct batch_file */
	struct op_dict owners; /* anonymous image's id -> struct batch_file * */
	struct op_dict runs, windows; /* sets of run ids and of ranges */
	struct op_buffer records; /* for the journal */
	struct op_buffer chunks; /* on their way to a sample file */
	struct op_packer packer;
	const struct batch_file *open_file;
	int fd;
};

struct op_store {
	struct op_sink sink;
	struct op_ledger ledger;
	struct batch batch;
	struct op_dict runs; /* run id -> bool, true if it is committed */
	struct op_dict generations; /* image id -> uint64_t, of its newest committed file */
	/* Anonymous images that need no new description. Forgetting one only repeats a chunk. */
	struct op_id recent_anon[RECENT_ANON_SLOTS];
};

static struct op_store *store_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_store, sink);
}

/* ---- Batches ---- */

static struct batch empty_batch(void)
{
	return (struct batch){ .files = { .value_size = sizeof(struct batch_file) },
			       .owners = { .value_size = sizeof(struct batch_file *) },
			       .fd = -1 };
}

/* Start the writeback now, so that the syncs at the commit find little left to wait for. */
static void close_open_file(struct batch *batch)
{
	if (batch->fd >= 0)
		sync_file_range(batch->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	op_close_at(&batch->fd);
	batch->open_file = NULL;
}

static void end_batch(struct batch *batch)
{
	op_close_at(&batch->fd);
	op_dict_deinit(&batch->files);
	op_dict_deinit(&batch->owners);
	op_dict_deinit(&batch->runs);
	op_dict_deinit(&batch->windows);
	op_buffer_deinit(&batch->records);
	op_buffer_deinit(&batch->chunks);
	op_packer_deinit(&batch->packer);
	*batch = empty_batch();
}

static int begin_writing(struct op_store *store, struct op_error *err)
{
	if (!store->batch.begun)
		OP_TRY(op_ledger_begin(&store->ledger, err));
	store->batch.begun = true;
	return 0;
}

/* Runs and commits are written twice: one bad byte in either would cost far more than itself. */
static int repeat_from(struct op_buffer *buffer, size_t start, struct op_error *err)
{
	size_t len = buffer->len - start;

	if (!op_buffer_reserve(buffer, len))
		return op_fail_memory(err);
	op_buffer_add(buffer, buffer->data + start, len);
	return 0;
}

/* ---- Sample files ---- */

static const struct op_sample_file *extensible_file(struct op_store *store, const struct op_id *id)
{
	const uint64_t *generation = op_dict_find(&store->generations, id, sizeof(*id));
	const struct op_sample_file *file =
		generation ? op_journal_find(&store->ledger.journal, *generation) : NULL;

	return file && op_ledger_can_extend(&store->ledger, file) ? file : NULL;
}

/* The file for @id's records. A new one, named after @path, stands in for one that is damaged. */
static int find_file(struct op_store *store, const struct op_id *id, const char *path,
		     struct op_error *err, struct batch_file **ret)
{
	struct batch *batch = &store->batch;
	struct batch_file **owner = op_dict_find(&batch->owners, id, sizeof(*id));
	bool added = false;

	OP_TRY(op_check_id(id, err));
	if (!batch->begun)
		OP_TRY(op_ledger_tidy(&store->ledger, err));
	struct batch_file *file =
		owner ? *owner : op_dict_add(&batch->files, id, sizeof(*id), &added);

	if (!file)
		return op_fail_memory(err);
	if (added) {
		const struct op_sample_file *old =
			batch->replaces ? NULL : extensible_file(store, id);

		file->change.is_new = !old;
		file->change.file =
			old ? *old : op_sample_file_for(id, path, store->ledger.next_generation++);
		/* What was described in a file that is lost must be described again. */
		if (!old && !batch->replaces && op_dict_find(&store->generations, id, sizeof(*id)))
			memset(store->recent_anon, 0, sizeof(store->recent_anon));
	}
	*ret = file;
	return 0;
}

static int open_file(struct op_store *store, struct batch_file *file, struct op_error *err)
{
	const struct op_directory *directory = &store->ledger.directory;
	struct batch *batch = &store->batch;

	if (batch->open_file == file)
		return 0;
	OP_TRY(begin_writing(store, err));
	close_open_file(batch);

	struct op_file_name name = op_sample_file_name(&file->change.file);
	int fd = file->change.file.length ? op_directory_append(directory, name.text, err) :
					    op_directory_create(directory, name.text, err);

	OP_TRY(fd);
	batch->fd = fd;
	batch->open_file = file;
	return 0;
}

/* The buffer for the next chunks of @file, with the header if they are its first. */
static struct op_buffer *chunks_for(struct op_store *store, const struct batch_file *file)
{
	struct op_buffer *chunks = &store->batch.chunks;

	chunks->len = 0;
	if (!file->change.file.length)
		op_add_file_header(chunks, OP_FILE_SAMPLES);
	return chunks;
}

static int write_chunks(struct op_store *store, struct batch_file *file, struct op_error *err)
{
	const struct op_buffer *chunks = &store->batch.chunks;
	struct op_sample_file *stored = &file->change.file;
	const char *path = store->ledger.directory.path;

	if (stored->length + chunks->len > OP_LIMIT_FILE_SIZE)
		return op_hint(err,
			       op_fail(err, EFBIG, "%s/%s would be over the limit of %d bytes",
				       path, op_sample_file_name(stored).text, OP_LIMIT_FILE_SIZE),
			       "Start a new session.");
	OP_TRY(open_file(store, file, err));
	if (op_write_all(store->batch.fd, chunks->data, chunks->len) < 0)
		return op_fail_errno(err, "cannot write %s/%s", path,
				     op_sample_file_name(stored).text);
	stored->length += chunks->len;
	file->written = true;
	return 0;
}

/* ---- Records ---- */

static bool has_run(const struct op_store *store, const struct op_run_id *id)
{
	const bool *committed = op_dict_find(&store->runs, id, sizeof(*id));

	return (committed && *committed && !store->batch.replaces) ||
	       op_dict_find(&store->batch.runs, id, sizeof(*id));
}

static int add_run(struct op_store *store, const struct op_run *run, struct op_error *err)
{
	struct batch *batch = &store->batch;
	size_t start = batch->records.len;

	if (has_run(store, &run->id))
		return 0;
	if (!op_dict_add(&batch->runs, &run->id, sizeof(run->id), NULL) ||
	    !op_dict_add(&store->runs, &run->id, sizeof(run->id), NULL))
		return op_fail_memory(err);
	OP_TRY(op_encode_run(&batch->packer, run, err, &batch->records));
	return repeat_from(&batch->records, start, err);
}

static int add_window(struct op_store *store, const struct op_window *window, struct op_error *err)
{
	struct batch *batch = &store->batch;

	if (!has_run(store, &window->range.run))
		return op_fail(err, EINVAL, "a window came before its run");
	if (!op_dict_add(&batch->windows, &window->range, sizeof(window->range), NULL))
		return op_fail_memory(err);
	return op_encode_window(&batch->packer, window, err, &batch->records);
}

static int write_image(struct op_store *store, struct batch_file *file,
		       const struct op_image *image, struct op_error *err)
{
	OP_TRY(op_encode_image(&store->batch.packer, image, err, chunks_for(store, file)));
	return write_chunks(store, file, err);
}

static int add_anonymous_image(struct op_store *store, const struct op_image *image,
			       struct op_error *err)
{
	const struct op_id *id = &image->id;
	struct batch_file *file;

	OP_TRY(find_file(store, &image->owner, "", err, &file));

	struct batch_file **owner = op_dict_add(&store->batch.owners, id, sizeof(*id), NULL);
	/* The slot decides what is written, so its hash must be the same on every machine. */
	struct op_id *recent =
		&store->recent_anon[op_crc32(0, id, sizeof(*id)) % RECENT_ANON_SLOTS];

	if (!owner)
		return op_fail_memory(err);
	*owner = file;
	if (op_id_equal(recent, id))
		return 0;
	*recent = *id;
	return write_image(store, file, image, err);
}

static int add_image(struct op_store *store, const struct op_image *image, struct op_error *err)
{
	uint8_t detail = image->segment_count ? OP_DETAIL_SEGMENTS : OP_DETAIL_DESCRIBED;
	struct batch_file *file;

	OP_TRY(op_check_image(image, err));
	if (image->kind == OP_IMAGE_ANON)
		return add_anonymous_image(store, image, err);
	OP_TRY(find_file(store, &image->id, image->name, err, &file));
	if (file->change.file.detail >= detail)
		return 0;
	file->change.file.detail = detail;
	return write_image(store, file, image, err);
}

static int add_names(struct op_store *store, const struct op_names *names, struct op_error *err)
{
	struct batch_file *file;

	if (!names->len)
		return 0;
	OP_TRY(find_file(store, &names->image, "", err, &file));
	OP_TRY(op_encode_names(&store->batch.packer, names, err, chunks_for(store, file)));
	return write_chunks(store, file, err);
}

static int add_block(struct op_store *store, const struct op_block *block, struct op_error *err)
{
	struct batch_file *file;

	if (!op_dict_find(&store->batch.windows, &block->range, sizeof(block->range)))
		return op_fail(err, EINVAL, "a block came before its window");
	OP_TRY(find_file(store, &block->image, "", err, &file));
	OP_TRY(op_encode_block(&store->batch.packer, block, err, chunks_for(store, file)));
	return write_chunks(store, file, err);
}

static int note_result(struct op_store *store, int result, struct op_error *err)
{
	store->batch.failed |= result < 0;
	if (err && (result == -EINVAL || result == -E2BIG))
		op_error_set(err, 0, "cannot add to %s: %s", store->ledger.directory.path,
			     err->message);
	return result;
}

#define DEFINE_PUT(what) \
	static int put_##what(struct op_sink *sink, const struct op_##what *record, \
			      struct op_error *err) \
	{ \
		return note_result(store_of(sink), add_##what(store_of(sink), record, err), err); \
	}

DEFINE_PUT(run)
DEFINE_PUT(window)
DEFINE_PUT(image)
DEFINE_PUT(names)
DEFINE_PUT(block)

/* ---- Committing ---- */

typedef OP_ARRAY(struct op_file_change) change_list;

static int list_changes(struct op_store *store, struct op_error *err, change_list *changes)
{
	for (size_t i = 0; i < op_dict_len(&store->batch.files); i++) {
		const struct batch_file *file = op_dict_at(&store->batch.files, i);
		const struct op_id *id = &file->change.file.image;

		/* The index gets its room now, since nothing may fail once the commit is made. */
		if (file->written && (!op_array_push(changes, file->change) ||
				      !op_dict_add(&store->generations, id, sizeof(*id), NULL)))
			return op_fail_memory(err);
	}
	/* A change starts with its generation, so it compares as one. */
	op_array_sort(changes, op_compare_u64);
	return 0;
}

static void adopt_batch(struct op_store *store, const change_list *changes)
{
	for (size_t i = 0; i < op_dict_len(&store->runs); i++) {
		bool *committed = op_dict_at(&store->runs, i);

		*committed = has_run(store, (const void *)op_dict_entry_of(committed)->key);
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
	struct batch *batch = &store->batch;
	bool visible;

	close_open_file(batch);
	OP_TRY(list_changes(store, err, &changes));
	if (changes.len || batch->records.len) {
		OP_TRY(op_encode_commit(&batch->packer, changes.items, changes.len, err, &commit));
		OP_TRY(repeat_from(&commit, 0, err));
	} else if (!batch->replaces || !store->ledger.has_journal) {
		return 0;
	}
	OP_TRY(begin_writing(store, err));

	struct op_transaction transaction = { .changes = changes.items,
					      .change_count = changes.len,
					      .records = &batch->records,
					      .commit = &commit,
					      .replaces = batch->replaces };
	int result = op_ledger_commit(&store->ledger, &transaction, err, &visible);

	if (visible)
		adopt_batch(store, &changes);
	return result;
}

int op_store_commit(struct op_store *store, struct op_error *err)
{
	if (store->batch.failed)
		return op_fail(err, EINVAL, "cannot commit to %s after a failure",
			       store->ledger.directory.path);
	OP_TRY(note_result(store, commit_batch(store, err), err));
	end_batch(&store->batch);
	return 0;
}

void op_store_abort(struct op_store *store)
{
	end_batch(&store->batch);
	memset(store->recent_anon, 0, sizeof(store->recent_anon));
	/* If the disk refuses, the next batch tries again before it writes. */
	op_ledger_tidy(&store->ledger, NULL);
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
	for (size_t i = 0; i < store->ledger.journal.files.len; i++) {
		const struct op_sample_file *file = &store->ledger.journal.files.items[i];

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
	op_ledger_deinit(&store->ledger);
	op_dict_deinit(&store->runs);
	op_dict_deinit(&store->generations);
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
	store->sink = (struct op_sink){ put_run, put_window, put_image, put_names, put_block };
	store->batch = empty_batch();
	store->runs.value_size = sizeof(bool);
	store->generations.value_size = sizeof(uint64_t);

	struct run_reader reader = { { .run = remember_run }, &store->runs };

	OP_TRY(op_ledger_open(top, session_dir, name, access, &reader.sink, err, &store->ledger));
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

uint64_t op_store_size(const struct op_store *store)
{
	return op_journal_size(&store->ledger.journal);
}

struct op_ledger *op_store_ledger(struct op_store *store)
{
	return &store->ledger;
}

void op_store_resume(struct op_store *store)
{
	op_store_abort(store);
	/* Any run may be gone, and one that is written again does no harm. */
	op_dict_deinit(&store->runs);
	op_dict_deinit(&store->generations);
	/* Without memory, some images get a second file. */
	index_files(store, NULL);
}
