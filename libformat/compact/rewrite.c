// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/rewrite.h"

#include <fcntl.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/file.h"

/*
 * These bound a rewrite's memory. Beyond them, a window gets several blocks, names get several
 * chunks, and a repeated name may be kept. Merging takes up to 50 times a block's payload.
 */
enum { MAX_MERGED_PAYLOAD = 192 << 10, MERGE_BYTES = 3 << 19, NAME_BATCH = 4096, MAX_SEEN = 60000 };

/*
 * Merging stacks that never repeat costs a second for each megabyte, and saves nothing. So if
 * merging FAIR_TRIAL bytes or more saves under an eighth, COPY_FACTOR times as many are copied.
 */
enum { FAIR_TRIAL = 32 << 10, COPY_FACTOR = 15 };

enum { WRITE_SIZE = 64 << 10, TAIL_STEP = 256 << 10 };

static struct op_rewrite *rewrite_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_rewrite, sink);
}

static uint64_t bytes_so_far(const struct op_rewrite *rewrite)
{
	return rewrite->file.length + rewrite->out.len;
}

static int write_bytes(struct op_rewrite *rewrite, const void *data, size_t len,
		       struct op_error *err)
{
	const struct op_directory *directory = &rewrite->committer->directory;
	const struct op_file_name name = op_sample_file_name(&rewrite->file);

	if (rewrite->fd < 0)
		rewrite->fd = op_directory_create(directory, name.text, err);
	OP_TRY(rewrite->fd);
	if (rewrite->file.length + len > OP_LIMIT_FILE_SIZE)
		return op_fail(err, EFBIG, "%s/%s would be over the limit of %d bytes",
			       directory->path, name.text, OP_LIMIT_FILE_SIZE);
	if (op_write_all(rewrite->fd, data, len) < 0)
		return op_fail_errno(err, "cannot write %s/%s", directory->path, name.text);
	/*
	 * Start the writeback now, or the commit's sync would stall the recorder while the whole
	 * file is written.
	 */
	sync_file_range(rewrite->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	rewrite->file.length += len;
	return 0;
}

static int write_out(struct op_rewrite *rewrite, size_t min_bytes, struct op_error *err)
{
	struct op_buffer *out = &rewrite->out;

	if (out->failed)
		return op_fail_memory(err);
	if (!rewrite->needed || out->len < min_bytes)
		return 0;
	OP_TRY(write_bytes(rewrite, out->data, out->len, err));
	out->len = 0;
	return 0;
}

static int copy_chunk(struct op_rewrite *rewrite, struct op_error *err)
{
	const uint8_t *chunk = rewrite->source->stream.header;
	const size_t size = op_file_walk_chunk_size(rewrite->source);

	/* A large chunk bypasses the buffer, so that it is not in memory twice. */
	if (rewrite->needed && size >= WRITE_SIZE) {
		OP_TRY(write_out(rewrite, 1, err));
		return write_bytes(rewrite, chunk, size, err);
	}
	op_buffer_add(&rewrite->out, chunk, size);
	return write_out(rewrite, WRITE_SIZE, err);
}

static bool is_first(struct op_rewrite *rewrite, const struct op_id *image, uint64_t start,
		     uint64_t size, const char *text)
{
	uint8_t bytes[OP_DIGEST_SIZE];
	struct op_digest digest;

	op_digest_init(&digest);
	op_digest_add(&digest, image, sizeof(*image));
	op_digest_add_u64(&digest, start);
	op_digest_add_u64(&digest, size);
	op_digest_add(&digest, text, strlen(text));
	op_digest_finish(&digest, bytes);
	if (op_intmap_get(&rewrite->seen, op_load_le64(bytes)))
		return false;
	if (rewrite->seen.len < MAX_SEEN)
		op_intmap_put(&rewrite->seen, op_load_le64(bytes), rewrite);
	return true;
}

static int take_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	struct op_rewrite *rewrite = rewrite_of(sink);

	/*
	 * Always keep the file's own image, because the anonymous images in the file refer to it as
	 * their owner.
	 */
	if (op_id_equal(&image->id, &rewrite->file.image)) {
		uint8_t detail =
			image->segment_count ? OP_FILE_DETAIL_SEGMENTS : OP_FILE_DETAIL_DESCRIBED;

		rewrite->file.detail = OP_MAX(rewrite->file.detail, detail);
	} else if (op_references_have_image(rewrite->references, &image->id)) {
		rewrite->needed = true;
	} else {
		return 0;
	}
	/*
	 * Images share `seen` with names. They cannot collide, because no name starts at UINT64_MAX
	 * with a size above 0.
	 */
	return is_first(rewrite, &image->id, UINT64_MAX, image->segment_count + 1, image->name) ?
		       copy_chunk(rewrite, err) :
		       0;
}

static int compare_names(const void *left, const void *right)
{
	const struct op_kept_name *a = left, *b = right;

	return memcmp(&a->image, &b->image, sizeof(a->image)) ?:
								op_compare_names(&a->name, &b->name);
}

static int write_names(struct op_rewrite *rewrite, struct op_error *err)
{
	OP_AUTO_FREE struct op_name *list = calloc(rewrite->names.len + 1, sizeof(*list));

	if (!list)
		return op_fail_memory(err);
	op_array_sort(&rewrite->names, compare_names);
	for (size_t at = 0; at < rewrite->names.len;) {
		const struct op_kept_name *kept = rewrite->names.items;
		struct op_names names = { kept[at].image, list, 0 };

		for (; at < rewrite->names.len && op_id_equal(&kept[at].image, &names.image); at++)
			list[names.len++] = kept[at].name;
		OP_TRY(op_encode_names(&rewrite->packer, &names, err, &rewrite->out));
	}
	rewrite->names.len = 0;
	op_arena_deinit(&rewrite->name_text);
	return write_out(rewrite, WRITE_SIZE, err);
}

static int take_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	struct op_rewrite *rewrite = rewrite_of(sink);

	for (size_t i = 0; i < names->len; i++) {
		struct op_kept_name kept = { names->image, names->items[i] };

		if (!op_references_have_name(rewrite->references, &kept.image, &kept.name) ||
		    !is_first(rewrite, &kept.image, kept.name.start, kept.name.size,
			      kept.name.name))
			continue;
		rewrite->needed = true;
		kept.name.name = op_arena_strdup(&rewrite->name_text, kept.name.name);
		if (!kept.name.name || !op_array_push(&rewrite->names, kept))
			return op_fail_memory(err);
		if (rewrite->names.len == NAME_BATCH)
			OP_TRY(write_names(rewrite, err));
	}
	return 0;
}

static int write_merged(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_rewrite *rewrite = OP_CONTAINER_OF(sink, struct op_rewrite, merged_sink);

	OP_TRY(op_encode_block(&rewrite->packer, block, err, &rewrite->out));
	return write_out(rewrite, WRITE_SIZE, err);
}

static int end_merge(struct op_rewrite *rewrite, struct op_error *err)
{
	const uint64_t input = rewrite->merge_input, before = bytes_so_far(rewrite);

	rewrite->merge_input = 0;
	OP_TRY(op_block_merge_yield(&rewrite->merge, &rewrite->merge_range, &rewrite->merged_sink,
				    err));
	if (input >= FAIR_TRIAL && bytes_so_far(rewrite) - before > input - input / 8)
		rewrite->bytes_to_copy = COPY_FACTOR * input;
	return 0;
}

static int merge_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	return op_block_merge_add(&OP_CONTAINER_OF(sink, struct op_rewrite, unmerged_sink)->merge,
				  block, err);
}

bool op_rewrite_can_merge(const struct op_file_walk *walk)
{
	return walk->chunk.raw_len <= MAX_MERGED_PAYLOAD;
}

/*
 * A file's blocks are in time order, so the blocks to merge into one window are consecutive. A
 * block that is copied keeps its own range, and readers count it in the window that holds that
 * range.
 */
static int take_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct op_rewrite *rewrite = rewrite_of(sink);
	const struct op_past_window *window = op_history_find(rewrite->history, &block->range);

	if (!window || window->expired)
		return 0;
	rewrite->needed = true;
	if (!op_range_equal(&window->range, &rewrite->merge_range) ||
	    rewrite->merge.bytes > MERGE_BYTES)
		OP_TRY(end_merge(rewrite, err));
	rewrite->merge_range = window->range;
	struct op_file_walk *source = rewrite->source;
	const size_t size = op_file_walk_chunk_size(source);

	if (op_range_equal(&window->range, &block->range) || rewrite->only_copies ||
	    rewrite->bytes_to_copy || !op_rewrite_can_merge(source)) {
		rewrite->bytes_to_copy -= OP_MIN(rewrite->bytes_to_copy, size);
		return copy_chunk(rewrite, err);
	}
	rewrite->merge_input += size;
	const int result = op_decode_chunk(&source->stream.unpacker, &source->chunk,
					   &rewrite->unmerged_sink, err);

	/* The survey checks no samples. A block with bad ones is kept, for readers to report. */
	return result == OP_DAMAGED ? copy_chunk(rewrite, err) : result;
}

void op_rewrite_init(struct op_rewrite *rewrite, struct op_committer *committer,
		     const struct op_sample_file *old, struct op_file_walk *source,
		     const struct op_history *history, const struct op_references *references)
{
	*rewrite = (struct op_rewrite){
		.sink = { .image = take_image, .names = take_names, .block = take_block },
		.file = *old,
		.committer = committer,
		.history = history,
		.references = references,
		.source = source,
		.fd = -1,
		.needed = op_references_have_image(references, &old->image),
		.unmerged_sink.block = merge_block,
		.merged_sink.block = write_merged,
	};
	rewrite->file.generation = committer->next_generation++;
	committer->draft_generation = rewrite->file.generation;
	rewrite->file.length = 0;
	rewrite->file.detail = OP_FILE_DETAIL_NONE;
	op_add_file_header(&rewrite->out, OP_FILE_SAMPLES);
}

void op_rewrite_deinit(struct op_rewrite *rewrite)
{
	if (rewrite->committer)
		rewrite->committer->draft_generation = 0;
	op_close_at(&rewrite->fd);
	op_block_merge_deinit(&rewrite->merge);
	op_intmap_deinit(&rewrite->seen);
	op_array_deinit(&rewrite->names);
	op_arena_deinit(&rewrite->name_text);
	op_packer_deinit(&rewrite->packer);
	op_buffer_deinit(&rewrite->out);
	*rewrite = OP_NO_REWRITE;
}

static int copy_tail(struct op_rewrite *rewrite, uint64_t offset, size_t len, struct op_error *err)
{
	uint8_t *room = op_buffer_reserve(&rewrite->out, len);

	if (!room)
		return op_fail_memory(err);
	if (op_read_at(rewrite->source->stream.fd, room, len, offset) < 0)
		return op_fail_errno(err, "cannot read %s", rewrite->source->path);
	rewrite->out.len += len;
	rewrite->tail_copied += len;
	rewrite->needed = true;
	return write_out(rewrite, 1, err);
}

/* A new file must have the highest generation, and a flush may have taken a later one. */
static int renumber(struct op_rewrite *rewrite, struct op_error *err)
{
	struct op_committer *committer = rewrite->committer;
	const struct op_file_name draft = op_sample_file_name(&rewrite->file);
	const int dir = committer->directory.fd;

	if (!rewrite->file.length || rewrite->file.generation + 1 == committer->next_generation)
		return 0;
	rewrite->file.generation = committer->next_generation++;
	if (renameat(dir, draft.text, dir, op_sample_file_name(&rewrite->file).text) < 0)
		return op_fail_errno(err, "cannot rename %s/%s", committer->directory.path,
				     draft.text);
	return 0;
}

int op_rewrite_finish(struct op_rewrite *rewrite, const struct op_sample_file *old,
		      uint64_t tail_offset, struct op_error *err)
{
	const uint64_t offset = tail_offset + rewrite->tail_copied;

	if (!rewrite->tail_start) {
		OP_TRY(end_merge(rewrite, err));
		OP_TRY(write_names(rewrite, err));
		OP_TRY(write_out(rewrite, 1, err));
		rewrite->tail_start = bytes_so_far(rewrite);
	}
	if (offset < old->length) {
		OP_TRY(copy_tail(rewrite, offset, (size_t)OP_MIN(old->length - offset, TAIL_STEP),
				 err));
		rewrite->file.detail = OP_MAX(rewrite->file.detail, old->detail);
	}
	return tail_offset + rewrite->tail_copied < old->length ? 1 : renumber(rewrite, err);
}
