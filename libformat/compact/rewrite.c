// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/compact/rewrite.h"

#include <fcntl.h>

#include "libutil/cleanup.h"
#include "libutil/cursor.h"
#include "libutil/file.h"

/*
 * The first three values bound a rewrite's memory. Beyond them, a window gets several blocks, names
 * get several chunks, and a repeated name may be kept.
 */
enum { MERGE_BYTES = 3 << 19, NAME_BATCH = 4096, MAX_SEEN = 60000, WRITE_SIZE = 64 << 10 };

static struct op_rewrite *rewrite_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct op_rewrite, sink);
}

static int write_out(struct op_rewrite *rewrite, size_t min_bytes, struct op_error *err)
{
	struct op_buffer *out = &rewrite->out;

	if (out->failed)
		return op_fail_memory(err);
	if (!rewrite->needed || out->len < min_bytes)
		return 0;
	const struct op_file_name name = op_sample_file_name(&rewrite->file);

	if (rewrite->fd < 0)
		rewrite->fd = op_directory_create(rewrite->directory, name.text, err);
	OP_TRY(rewrite->fd);
	if (rewrite->file.length + out->len > OP_LIMIT_FILE_SIZE)
		return op_fail(err, EFBIG, "%s/%s would be over the limit of %d bytes",
			       rewrite->directory->path, name.text, OP_LIMIT_FILE_SIZE);
	if (op_write_all(rewrite->fd, out->data, out->len) < 0)
		return op_fail_errno(err, "cannot write %s/%s", rewrite->directory->path,
				     name.text);
	/*
	 * Start the writeback now, or the commit's sync would stall the recorder while the whole
	 * file is written.
	 */
	sync_file_range(rewrite->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	rewrite->file.length += out->len;
	out->len = 0;
	return 0;
}

static int copy_chunk(struct op_rewrite *rewrite, struct op_error *err)
{
	op_buffer_add(&rewrite->out, rewrite->source->stream.header,
		      op_file_walk_chunk_size(rewrite->source));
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
	return op_block_merge_yield(&rewrite->merge, &rewrite->merge_range, &rewrite->merged_sink,
				    err);
}

static int merge_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	return op_block_merge_add(&OP_CONTAINER_OF(sink, struct op_rewrite, unmerged_sink)->merge,
				  block, err);
}

/* A file's blocks are in time order, so the blocks to merge into one window are consecutive. */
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
	if (op_range_equal(&window->range, &block->range))
		return copy_chunk(rewrite, err);
	return rewrite->source->outlines ?
		       op_file_walk_decode_block(rewrite->source, &rewrite->unmerged_sink, err) :
		       merge_block(&rewrite->unmerged_sink, block, err);
}

void op_rewrite_init(struct op_rewrite *rewrite, struct op_committer *committer,
		     const struct op_sample_file *old, struct op_file_walk *source,
		     const struct op_history *history, const struct op_references *references)
{
	*rewrite = (struct op_rewrite){
		.sink = { .image = take_image, .names = take_names, .block = take_block },
		.file = *old,
		.directory = &committer->directory,
		.history = history,
		.references = references,
		.source = source,
		.fd = -1,
		.needed = op_references_have_image(references, &old->image),
		.unmerged_sink.block = merge_block,
		.merged_sink.block = write_merged,
	};
	rewrite->file.generation = committer->next_generation++;
	rewrite->file.length = 0;
	rewrite->file.detail = OP_FILE_DETAIL_NONE;
	op_add_file_header(&rewrite->out, OP_FILE_SAMPLES);
}

void op_rewrite_deinit(struct op_rewrite *rewrite)
{
	op_close_at(&rewrite->fd);
	op_block_merge_deinit(&rewrite->merge);
	op_intmap_deinit(&rewrite->seen);
	op_array_deinit(&rewrite->names);
	op_arena_deinit(&rewrite->name_text);
	op_packer_deinit(&rewrite->packer);
	op_buffer_deinit(&rewrite->out);
	*rewrite = OP_NO_REWRITE;
}

int op_rewrite_finish(struct op_rewrite *rewrite, struct op_error *err)
{
	OP_TRY(end_merge(rewrite, err));
	OP_TRY(write_names(rewrite, err));
	return write_out(rewrite, 1, err);
}
