// SPDX-License-Identifier: GPL-2.0-or-later
/* The sink of a store: it encodes each record, and writes it to the right file of the session. */
#include "libformat/session/store_batch.h"

#include <fcntl.h>

#include "libformat/check.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/hash.h"

static struct op_store *store_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_store, sink);
}

/* ---- Batches ---- */

struct op_batch op_batch_empty(void)
{
	return (struct op_batch){ .files = { .value_size = sizeof(struct op_batch_file) },
				  .owners = { .value_size = sizeof(struct op_batch_file *) },
				  .fd = -1 };
}

/* Start the writeback now, so that the syncs at the commit find little left to wait for. */
void op_batch_close_file(struct op_batch *batch)
{
	if (batch->fd >= 0)
		sync_file_range(batch->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	op_close_at(&batch->fd);
	batch->open_file = NULL;
}

void op_batch_end(struct op_batch *batch)
{
	op_close_at(&batch->fd);
	for (size_t i = 0; i < op_dict_len(&batch->files); i++) {
		struct op_batch_file *file = op_dict_at(&batch->files, i);

		op_buffer_deinit(&file->description);
		op_buffer_deinit(&file->waiting);
	}
	op_dict_deinit(&batch->files);
	op_dict_deinit(&batch->owners);
	op_dict_deinit(&batch->runs);
	op_dict_deinit(&batch->windows);
	op_buffer_deinit(&batch->records);
	op_buffer_deinit(&batch->chunks);
	op_packer_deinit(&batch->packer);
	*batch = op_batch_empty();
}

int op_batch_begin_writing(struct op_store *store, struct op_error *err)
{
	if (!store->batch.begun)
		OP_TRY(op_committer_begin(&store->committer, err));
	store->batch.begun = true;
	return 0;
}

/*
 * Runs and commits are written twice, because one bad byte in a single copy would lose every sample
 * that depends on it.
 */
int op_batch_repeat_from(struct op_buffer *buffer, size_t start, struct op_error *err)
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
		generation ? op_journal_find(&store->committer.journal, *generation) : NULL;

	return file && op_committer_can_extend(&store->committer, file) ? file : NULL;
}

void op_batch_forget_descriptions(struct op_store *store)
{
	memset(store->recent_anon, 0, sizeof(store->recent_anon));
	op_dict_deinit(&store->small_images);
}

/*
 * Find or add the batch's entry for the file of @id. Unless there is a file that can be appended
 * to, the entry is for a new one, named after @path, which gets its generation when it is created.
 */
static struct op_batch_file *list_file(struct op_store *store, const struct op_id *id,
				       const char *path)
{
	bool added = false;
	struct op_batch_file *file = op_dict_add(&store->batch.files, id, sizeof(*id), &added);

	if (!file || !added)
		return file;
	const struct op_sample_file *old =
		store->batch.replaces ? NULL : extensible_file(store, id);

	file->change.is_new = !old;
	file->change.file = old ? *old : op_sample_file_for(id, path, 0);
	file->is_small = !old && !op_id_equal(id, &OP_SHARED_FILE_ID);
	/* The previous file is unusable, so the images described in it must be written again. */
	uint64_t *generation = op_dict_find(&store->generations, id, sizeof(*id));

	if (!old && !store->batch.replaces && generation && *generation) {
		*generation = 0;
		op_batch_forget_descriptions(store);
	}
	return file;
}

static struct op_batch_file *shared_file(struct op_store *store)
{
	return list_file(store, &OP_SHARED_FILE_ID, OP_SHARED_FILE_STEM);
}

/* Find the entry that takes the records of image @id, which is at @path. */
static int find_file(struct op_store *store, const struct op_id *id, const char *path,
		     struct op_error *err, struct op_batch_file **ret)
{
	struct op_batch_file **owner = op_dict_find(&store->batch.owners, id, sizeof(*id));

	OP_TRY(op_check_id(id, err));
	if (!store->batch.begun)
		OP_TRY(op_committer_clean_up(&store->committer, err));
	/* The shared file is listed first, so that its loss is seen before a record is skipped. */
	if (!shared_file(store))
		return op_fail_memory(err);
	*ret = owner ? *owner : list_file(store, id, path);
	return *ret ? 0 : op_fail_memory(err);
}

static int open_file(struct op_store *store, struct op_batch_file *file, struct op_error *err)
{
	const struct op_directory *directory = &store->committer.directory;
	struct op_batch *batch = &store->batch;

	if (batch->open_file == file)
		return 0;
	OP_TRY(op_batch_begin_writing(store, err));
	op_batch_close_file(batch);

	struct op_file_name name = op_sample_file_name(&file->change.file);
	int fd = file->change.file.length ? op_directory_append(directory, name.text, err) :
					    op_directory_create(directory, name.text, err);

	OP_TRY(fd);
	batch->fd = fd;
	batch->open_file = file;
	return 0;
}

static int append(struct op_store *store, struct op_batch_file *file,
		  const struct op_buffer *chunks, struct op_error *err)
{
	struct op_sample_file *stored = &file->change.file;
	const char *path = store->committer.directory.path;

	if (chunks->failed)
		return op_fail_memory(err);
	if (!chunks->len)
		return 0;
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

/* Create @file, with its header and the chunks that waited for it. */
static int create_file(struct op_store *store, struct op_batch_file *file, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer header = { 0 };

	file->is_small = false;
	file->change.file.generation = store->committer.next_generation++;
	op_add_file_header(&header, OP_FILE_SAMPLES);
	OP_TRY(append(store, file, &header, err));
	OP_TRY(append(store, file, &file->description, err));
	OP_TRY(append(store, file, &file->waiting, err));
	op_buffer_deinit(&file->description);
	op_buffer_deinit(&file->waiting);
	return 0;
}

static int write_to(struct op_store *store, struct op_batch_file *file,
		    const struct op_buffer *chunks, struct op_error *err)
{
	if (chunks->len && !file->change.file.length)
		OP_TRY(create_file(store, file, err));
	return append(store, file, chunks, err);
}

/* Return the batch's buffer for the next record's chunks, emptied. */
static struct op_buffer *next_chunks(struct op_store *store)
{
	store->batch.chunks.len = 0;
	return &store->batch.chunks;
}

/* Write the chunks just encoded to @file, or let them wait if its image is still small. */
static int write_chunks(struct op_store *store, struct op_batch_file *file, struct op_error *err)
{
	const struct op_buffer *chunks = &store->batch.chunks;
	const struct op_id *id = &file->change.file.image;
	const struct op_small_image *small = op_dict_find(&store->small_images, id, sizeof(*id));

	if (!file->is_small ||
	    (small ? small->bytes : 0) + file->waiting.len + chunks->len >= OP_OWN_FILE_BYTES)
		return write_to(store, file, chunks, err);
	op_buffer_add(&file->waiting, chunks->data, chunks->len);
	return file->waiting.failed ? op_fail_memory(err) : 0;
}

int op_batch_write_small_images(struct op_store *store, struct op_error *err)
{
	for (size_t i = 0; i < op_dict_len(&store->batch.files); i++) {
		const struct op_batch_file *file = op_dict_at(&store->batch.files, i);
		const struct op_sample_file *own = &file->change.file;

		if (!file->is_small)
			continue;
		struct op_batch_file *shared = shared_file(store);
		struct op_small_image *small =
			op_dict_add(&store->small_images, &own->image, sizeof(own->image), NULL);

		if (!shared || !small)
			return op_fail_memory(err);
		if (small->detail < own->detail) {
			OP_TRY(write_to(store, shared, &file->description, err));
			small->detail = own->detail;
		}
		OP_TRY(write_to(store, shared, &file->waiting, err));
		small->bytes += (uint32_t)file->waiting.len;
	}
	/* Forgetting bounds the memory. It only repeats descriptions and delays own files. */
	if (op_dict_len(&store->small_images) > OP_MAX_SMALL_IMAGES)
		op_dict_deinit(&store->small_images);
	return 0;
}

/* ---- Records ---- */

bool op_batch_has_run(const struct op_store *store, const struct op_run_id *id)
{
	const bool *committed = op_dict_find(&store->runs, id, sizeof(*id));

	return (committed && *committed && !store->batch.replaces) ||
	       op_dict_find(&store->batch.runs, id, sizeof(*id));
}

static int add_run(struct op_store *store, const struct op_run *run, struct op_error *err)
{
	struct op_batch *batch = &store->batch;
	size_t start = batch->records.len;

	if (op_batch_has_run(store, &run->id))
		return 0;
	if (!op_dict_add(&batch->runs, &run->id, sizeof(run->id), NULL) ||
	    !op_dict_add(&store->runs, &run->id, sizeof(run->id), NULL))
		return op_fail_memory(err);
	OP_TRY(op_encode_run(&batch->packer, run, err, &batch->records));
	return op_batch_repeat_from(&batch->records, start, err);
}

static int add_window(struct op_store *store, const struct op_window *window, struct op_error *err)
{
	struct op_batch *batch = &store->batch;

	if (!op_batch_has_run(store, &window->range.run))
		return op_fail(err, EINVAL, "a window came before its run");
	if (!op_dict_add(&batch->windows, &window->range, sizeof(window->range), NULL))
		return op_fail_memory(err);
	return op_encode_window(&batch->packer, window, err, &batch->records);
}

static int write_image(struct op_store *store, struct op_batch_file *file,
		       const struct op_image *image, struct op_error *err)
{
	OP_TRY(op_encode_image(&store->batch.packer, image, err, next_chunks(store)));
	return write_chunks(store, file, err);
}

static int add_anonymous_image(struct op_store *store, const struct op_image *image,
			       struct op_error *err)
{
	const struct op_id *id = &image->id;
	struct op_batch_file *file;

	OP_TRY(find_file(store, &image->owner, "", err, &file));

	struct op_batch_file **owner = op_dict_add(&store->batch.owners, id, sizeof(*id), NULL);
	/*
	 * Collisions in this cache decide which chunks are repeated, so the hash must be the same
	 * on every machine.
	 */
	struct op_id *recent =
		&store->recent_anon[op_crc32(0, id, sizeof(*id)) % OP_RECENT_ANON_SLOTS];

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
	uint8_t detail = image->segment_count ? OP_FILE_DETAIL_SEGMENTS : OP_FILE_DETAIL_DESCRIBED;
	struct op_batch_file *file;

	OP_TRY(op_check_image(image, err));
	if (image->kind == OP_IMAGE_ANON)
		return add_anonymous_image(store, image, err);
	OP_TRY(find_file(store, &image->id, image->name, err, &file));
	if (file->change.file.detail >= detail && !store->repeats_images)
		return 0;
	file->change.file.detail = OP_MAX(file->change.file.detail, detail);
	if (file->is_small)
		return op_encode_image(&store->batch.packer, image, err, &file->description);
	return write_image(store, file, image, err);
}

static int add_names(struct op_store *store, const struct op_names *names, struct op_error *err)
{
	struct op_batch_file *file;

	if (!names->len)
		return 0;
	OP_TRY(find_file(store, &names->image, "", err, &file));
	OP_TRY(op_encode_names(&store->batch.packer, names, err, next_chunks(store)));
	return write_chunks(store, file, err);
}

static int add_block(struct op_store *store, const struct op_block *block, struct op_error *err)
{
	struct op_batch_file *file;

	if (!op_dict_find(&store->batch.windows, &block->range, sizeof(block->range)))
		return op_fail(err, EINVAL, "a block came before its window");
	OP_TRY(find_file(store, &block->image, block->kind == OP_BLOCK_PROCESSES ? "processes" : "",
			 err, &file));
	OP_TRY(op_encode_block(&store->batch.packer, block, err, next_chunks(store)));
	return write_chunks(store, file, err);
}

int op_batch_note_result(struct op_store *store, int result, struct op_error *err)
{
	store->batch.failed |= result < 0;
	if (err && (result == -EINVAL || result == -E2BIG))
		op_error_set(err, 0, "cannot add to %s: %s", store->committer.directory.path,
			     err->message);
	return result;
}

#define DEFINE_PUT(what) \
	static int put_##what(struct op_sink *sink, const struct op_##what *record, \
			      struct op_error *err) \
	{ \
		return op_batch_note_result(store_of(sink), \
					    add_##what(store_of(sink), record, err), err); \
	}

DEFINE_PUT(run)
DEFINE_PUT(window)
DEFINE_PUT(image)
DEFINE_PUT(names)
DEFINE_PUT(block)

struct op_sink op_batch_sink(void)
{
	return (struct op_sink){ .run = put_run,
				 .window = put_window,
				 .image = put_image,
				 .names = put_names,
				 .block = put_block };
}
