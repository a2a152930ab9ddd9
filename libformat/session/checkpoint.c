// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/checkpoint.h"

#include <fcntl.h>
#include <stdio.h>

#include "libformat/session/committer.h"
#include "libformat/session/file_walk.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/file.h"

/* The search for a checkpoint reads this much of the journal's end, and then twice as much. */
enum { FIRST_SEARCH = 32 << 10 };

/* ---- Writing ---- */

struct latest_time {
	struct op_sink sink;
	int64_t time;
};

static int note_time(struct op_sink *sink, const struct op_window *window,
		     OP_UNUSED struct op_error *err)
{
	struct latest_time *latest = OP_CONTAINER_OF(sink, struct latest_time, sink);
	const int64_t end = OP_MAX(window->start, window->end) + window->utc_offset;

	latest->time = OP_MAX(latest->time, end);
	return 0;
}

/* The clock may have been set back, so the last window need not be the latest. */
static int encode_checkpoint(const struct op_committer *committer, struct op_error *err,
			     struct op_buffer *out)
{
	OP_AUTO(op_file_walk_close) struct op_file_walk walk = OP_NO_FILE_WALK;
	OP_AUTO(op_packer_deinit) struct op_packer packer = { 0 };
	struct latest_time latest = { { .window = note_time }, INT64_MIN };

	OP_TRY(op_file_walk_open(&walk, &committer->directory, OP_JOURNAL_NAME,
				 committer->journal.length, err));
	OP_TRY(op_file_walk_advance(&walk, UINT64_MAX, &latest.sink, err));
	if (walk.damaged)
		return op_fail(err, EBADMSG, "%s is damaged", walk.path);
	op_buffer_add_zigzag(&packer.payload, latest.time);
	return op_pack_chunk(&packer, OP_CHUNK_CHECKPOINT, 0, err, out);
}

int op_store_checkpoint(struct op_store *store, struct op_error *err)
{
	struct op_committer *committer = op_store_committer(store);
	OP_AUTO(op_array_deinit_at) OP_ARRAY(struct op_file_change) files = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer record = { 0 };

	op_store_resume(store);
	OP_TRY(encode_checkpoint(committer, err, &record));
	for (size_t i = 0; i < committer->journal.files.len; i++) {
		struct op_file_change listed = { committer->journal.files.items[i], true };

		/* Every writer must describe the image again, even one that starts later. */
		listed.file.detail = OP_FILE_DETAIL_NONE;
		if (listed.file.length && !op_array_push(&files, listed))
			return op_fail_memory(err);
	}
	OP_TRY(op_committer_begin(committer, err));
	return op_committer_commit_changes(committer,
					   (struct op_transaction){ .changes = files.items,
								    .change_count = files.len,
								    .records = &record,
								    .synced = true },
					   err);
}

/* ---- Reading ---- */

/* Set *@ret to the offset in @part of the last checkpoint whose windows all ended before @since. */
static bool find_checkpoint(struct op_cursor part, int64_t since, size_t *ret)
{
	bool found = false;

	while (op_cursor_left(&part)) {
		struct op_error ignored;
		struct op_chunk chunk;
		/* The part begins anywhere, so its first bytes are no chunk. */
		const int result = op_read_chunk(&part, "", &ignored, &chunk);

		if (result < 0)
			return false;
		if (result || chunk.kind != OP_CHUNK_CHECKPOINT || chunk.flags)
			continue;
		struct op_cursor payload = op_cursor_over(chunk.stored, chunk.stored_len);

		if (op_cursor_zigzag(&payload) < since && !payload.failed) {
			*ret = chunk.offset;
			found = true;
		}
	}
	return found;
}

static bool read_from_checkpoint(int fd, int64_t since, struct op_buffer *content)
{
	const off_t size = lseek(fd, 0, SEEK_END);

	if (size <= OP_FILE_HEADER_SIZE || size > OP_LIMIT_FILE_SIZE)
		return false;
	const size_t most = (size_t)size - OP_FILE_HEADER_SIZE;

	for (size_t len = OP_MIN(most, FIRST_SEARCH);; len = OP_MIN(most, 2 * len)) {
		uint8_t *header = op_buffer_reserve(content, OP_FILE_HEADER_SIZE + len);
		size_t offset = 0;

		if (!header)
			return false;
		uint8_t *part = header + OP_FILE_HEADER_SIZE;

		if (op_read_at(fd, part, len, (uint64_t)size - len) < 0)
			return false;
		if (find_checkpoint(op_cursor_over(part, len), since, &offset)) {
			memmove(part, part + offset, len - offset);
			content->len = OP_FILE_HEADER_SIZE + len - offset;
			return op_read_at(fd, header, OP_FILE_HEADER_SIZE, 0) == 0;
		}
		if (len == most)
			return false;
	}
}

struct survey {
	struct op_sink sink;
	struct op_span span;
	struct op_dict runs;
	bool has_window_in_span;
};

static void survey_deinit(struct survey *survey)
{
	op_dict_deinit(&survey->runs);
}

static int survey_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct survey *survey = OP_CONTAINER_OF(sink, struct survey, sink);

	return op_dict_add(&survey->runs, &run->id, sizeof(run->id), NULL) ? 0 :
									     op_fail_memory(err);
}

/* An import may add windows to a run that it finds before the checkpoint. */
static int survey_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct survey *survey = OP_CONTAINER_OF(sink, struct survey, sink);
	const int64_t start = window->start + window->utc_offset;

	if (!op_dict_find(&survey->runs, &window->range.run, sizeof(window->range.run)))
		return op_fail(err, ENOENT, "a window's run is before the checkpoint");
	survey->has_window_in_span |= start >= survey->span.since && start < survey->span.until;
	return 0;
}

/* If the span is empty, the message gives the times of the whole session. */
static bool serves_span(const struct op_journal_file *file, struct op_span span)
{
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	OP_AUTO(survey_deinit)
	struct survey survey = { .sink = { .run = survey_run, .window = survey_window },
				 .span = span };

	return op_read_records(file->content.data, file->journal.length, OP_FILE_JOURNAL,
			       file->path, &unpacker, &survey.sink, NULL) == 0 &&
	       survey.has_window_in_span;
}

/* A compaction replaces files by new ones, in which old and new records are mixed. */
static bool has_only_grown(const struct op_journal *before, const struct op_journal *now)
{
	for (size_t i = 0; i < now->files.len; i++) {
		const struct op_sample_file *file = &now->files.items[i];
		const struct op_sample_file *old = op_journal_find(before, file->generation);

		if (file->length < OP_FILE_HEADER_SIZE || (old && old->length > file->length))
			return false;
	}
	return true;
}

bool op_journal_file_read_recent(int dir, const char *path, struct op_span span,
				 struct op_journal_file *ret, struct op_journal *before)
{
	struct op_error ignored;

	if (asprintf(&ret->path, "%s/" OP_JOURNAL_NAME, path) < 0) {
		ret->path = NULL;
		return false;
	}
	ret->fd = op_open_regular(dir, OP_JOURNAL_NAME, O_NOFOLLOW);
	if (ret->fd < 0 || !read_from_checkpoint(ret->fd, span.since, &ret->content) ||
	    op_journal_parse(&ret->content, ret->path, &ignored, &ret->journal) < 0 ||
	    ret->journal.damaged || !ret->journal.length)
		return false;
	const struct op_buffer to_first_commit = { .data = ret->content.data,
						   .len = ret->journal.first_length };

	return op_journal_parse(&to_first_commit, ret->path, &ignored, before) == 0 &&
	       has_only_grown(before, &ret->journal) && serves_span(ret, span);
}
